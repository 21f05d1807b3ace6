import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import npm
from tests.hosts.rig import Pi


@pytest.fixture(scope="session")
def modules(node):
    """node_modules with the hosts of package.json."""
    with npm.installed(Path(__file__).parent, node) as folder:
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
