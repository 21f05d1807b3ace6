"""Packages from npm for the tests, installed once for each version of a lock."""

import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.rig import ROOT, Home


def find_node():
    with Home() as home:
        done = home.ctl("setup", "--print-node")
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def with_node(node):
    return {**os.environ, "PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"}


@contextmanager
def installed(source, node):
    """Gives the folder in which the package.json of `source` is installed. No other process uses it meanwhile."""
    folder = ROOT / ".cache" / source.name
    folder.mkdir(parents=True, exist_ok=True)
    lock, stamp = (source / "package-lock.json").read_text(), folder / "installed"
    with (folder / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != lock:
            for path in (*source.glob("package*.json"), *source.glob(".npmrc")):
                shutil.copy(path, folder)
            subprocess.run(
                ["npm", "ci", "--ignore-scripts", "--no-audit"], cwd=folder, env=with_node(node), check=True
            )
            stamp.write_text(lock)
        yield folder
