"""An old daemon makes way for new code once it is idle."""

import compileall
import re
import shutil
import time

import pytest

import pifoxctl
from pifoxd.lifecycle import QUIET_SECONDS
from tests.rig import ROOT, wait_for


@pytest.fixture
def installed(new_home, tmp_path):
    """A home whose commands and daemons run a copy of PiFox, and a function that sets its version."""
    for package in ("pifoxd", "pifoxctl"):
        shutil.copytree(
            ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("node_modules", "__pycache__")
        )
    home = new_home()
    home.env["PYTHONPATH"] = str(tmp_path)

    def install(version):
        file = tmp_path / "pifoxd/common/protocol.py"
        file.write_text(re.sub(r'VERSION = ".*"', f'VERSION = "{version}"', file.read_text()))
        compileall.compile_file(file, force=True, quiet=1)

    return home, install


def version(client):
    return client.status()["daemon"]["version"]


@pytest.mark.slow
def test_it_is_replaced_only_when_no_tab_would_be_lost(installed, site):
    home, install = installed
    busy = home.client()
    busy.call("camofox_create_tab", url=site.page("Hello"))
    install("99.0.0")
    time.sleep(QUIET_SECONDS)
    assert version(home.client()) == pifoxctl.__version__
    busy.call("camofox_close_tab")
    time.sleep(QUIET_SECONDS)
    assert version(home.client()) == version(busy) == "99.0.0"


@pytest.mark.slow
def test_one_that_was_started_to_stay_restarts_itself(installed):
    home, install = installed
    home.ctl("daemon", "start")
    daemon = home.daemon()
    install("99.0.0")
    wait_for(lambda: (home.path / "pifoxd.log").read_text().count("daemon ready") == 2)
    assert version(home.client()) == "99.0.0" and home.daemon() == daemon


def test_a_newer_client_replaces_it_and_never_loops(installed):
    home, install = installed
    install("0.0.1")
    holder = home.client()
    first = holder.status()["daemon"]["pid"]
    time.sleep(QUIET_SECONDS)
    # This client is newer, yet it can only start the old code again.
    assert home.client().status()["daemon"]["pid"] != first
    assert (home.path / "pifoxd.log").read_text().count("daemon ready") == 2
