"""PiFox installed outside the checkout. `make test-install` runs the slow part."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.rig import ROOT

UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"]
    subprocess.run([*build, "sdist"], cwd=ROOT, check=True)
    subprocess.run(["tar", "xf", *folder.glob("*.tar.gz")], cwd=folder, check=True)
    subprocess.run([*build, "wheel"], cwd=next(folder.glob("*/")), check=True)
    return next(folder.glob("*.whl"))


def try_out(bin, home, tmp_path):
    env = home.env | {
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": "",
        "XDG_RUNTIME_DIR": "",
        "DBUS_SESSION_BUS_ADDRESS": "",
    }
    for words in (["demo"], ["install", "pi"], ["install", "systemd"]):
        done = subprocess.run(
            [bin / "pifoxctl", *words], env=env, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    for written in (".pi/agent/extensions/pifox/index.js", ".config/systemd/user/pifoxd.service"):
        paths = [
            line
            for line in (tmp_path / written).read_text().splitlines()
            if "PATH=" not in line and "CACHE=" not in line
        ]
        assert str(tmp_path) in str(paths) and str(ROOT) not in str(paths)
    subprocess.run([bin / "pifoxd", "--version"], check=True)


@pytest.mark.slow
def test_the_wheel_is_whole_and_runs(wheel, new_home, tmp_path):
    packed = set(zipfile.ZipFile(wheel).namelist())
    sources = [
        path for package in ("pifoxd", "pifoxctl") for path in (ROOT / package).rglob("*") if path.is_file()
    ]
    assert {
        str(path.relative_to(ROOT)) for path in sources if not {"__pycache__", "node_modules"} & {*path.parts}
    } <= packed

    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([*UV, "pip", "install", "--offline", "--no-deps", "--python", venv, wheel], check=True)
    # It borrows the dependencies. A folder added so does not have its own .pth files read, so no checkout.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    try_out(venv / "bin", new_home(), tmp_path)


@pytest.mark.skipif(not os.environ.get("PIFOX_TEST_INSTALL"), reason="slow: `make test-install` runs it")
@pytest.mark.timeout(600)
@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_real_install_runs_the_demo(source, installer, wheel, new_home, tmp_path):
    what = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    bin = Path(tmp_path, "venv", "bin")
    if installer == "pip":
        subprocess.run([sys.executable, "-m", "venv", bin.parent], check=True)
        subprocess.run([bin / "pip", "install", "--quiet", what], check=True)
    else:
        env = os.environ | {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(bin)}
        subprocess.run([*UV, "tool", "install", "--python", sys.executable, what], env=env, check=True)
    try_out(bin, new_home(), tmp_path)
