import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.hosts.rig import Pi
from tests.rig import ROOT, Home


@pytest.fixture(scope="session")
def node():
    with Home() as home:
        done = home.ctl("setup", "--print-node")
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


@pytest.fixture(scope="session")
def modules(node):
    """node_modules with the hosts of package.json, installed once for each version of the lock."""
    here, folder = Path(__file__).parent, ROOT / ".cache" / "hosts"
    folder.mkdir(parents=True, exist_ok=True)
    lock, installed = (here / "package-lock.json").read_text(), folder / "installed"
    with (folder / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not installed.exists() or installed.read_text() != lock:
            for name in ("package.json", "package-lock.json"):
                shutil.copy(here / name, folder)
            env = {**os.environ, "PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit"], cwd=folder, env=env, check=True)
            installed.write_text(lock)
    return folder / "node_modules"


@pytest.fixture
def home(shared_homes):
    """The daemon and Chromium that all tests share. Do not stop them."""
    return shared_homes("chromium")


@pytest.fixture
def new_pi(node, modules, tmp_path_factory):
    with ExitStack() as stack:

        def make(home, package="@earendil-works/pi-coding-agent"):
            path = os.pathsep.join([os.path.dirname(sys.executable), str(node.parent), os.defpath])
            # Each pi has a new HOME, and would otherwise compile itself again.
            env = {**home.env, "PATH": path, "NODE_COMPILE_CACHE": str(modules.parent / "compiled")}
            pi = Pi([node, modules / package / "dist/bundle/cli.js"], tmp_path_factory.mktemp("pi"), env)
            stack.callback(pi.close)
            return pi

        yield make
