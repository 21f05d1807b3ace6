import re
import shutil
import subprocess
import sys

import pytest

from pifoxctl.commands import doctor_libraries
from tests.rig import ROOT, free_port
from tests.stock_server import shared_install


def verdicts(result):
    return [tuple(line.split()[:2]) for line in result.stdout.splitlines()]


@pytest.mark.also("stock")
def test_doctor_ends_with_a_live_click_and_screenshot(shared_home):
    assert shared_home.ctl("setup").returncode == 0
    result = shared_home.ctl("doctor")
    assert result.returncode == 0, result.stdout + result.stderr
    assert {("ok", layer) for layer in ("node", "server", "open", "click", "screenshot")} <= set(
        verdicts(result)
    )
    assert "note daemon" not in result.stdout


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_doctor_finds_that_the_engine_does_all_that_pifox_assumes(new_home, backend):
    home = new_home(backend)
    assert home.ctl("setup").returncode == 0
    result = home.ctl("doctor", "--full")
    assert result.returncode == 0, result.stdout + result.stderr
    assert " and 0 failed" in result.stdout
    assert backend == "firefox" or "ok   A partitioned cookie" in result.stdout


@pytest.mark.parametrize(
    ("settings", "layer", "remedy"),
    [
        ({"engine": "chrome"}, "config", "Use one of"),
        ({"browser": "/no/such"}, "programs", "PIFOX_BROWSER"),
        ({"cache": "/no/such"}, "node", "`pifoxctl setup`"),
        ({"url": "http://127.0.0.1:{port}"}, "server", "PIFOX_URL"),
    ],
)
def test_doctor_names_what_mends_a_layer(new_home, settings, layer, remedy):
    result = new_home(**{key: value.format(port=free_port()) for key, value in settings.items()}).ctl(
        "doctor"
    )
    assert (result.returncode, verdicts(result)[-1]) == (1, ("FAIL", layer))
    assert remedy in result.stdout.splitlines()[-1]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("apt-get"), reason="Needs ldd and apt.")
@pytest.mark.slow
def test_doctor_names_the_packages_of_missing_libraries(new_home, tmp_path):
    # A real executable, made to need a library that no system has.
    with open("/bin/sh", "rb") as shell:
        (tmp_path / "browser").write_bytes(shell.read().replace(b"libc.so.6", b"libXt.so9"))
    subprocess.run(["chmod", "+x", tmp_path / "browser"], check=True)
    shared_install()
    result = new_home(browser=tmp_path / "browser").ctl("doctor")
    assert verdicts(result)[-1] == ("FAIL", "libraries")
    assert re.search(r"lacks libXt\.so9\. Run `sudo apt-get install libxt6(t64)?`", result.stdout)
    remedy = doctor_libraries.remedy(["libgtk-3.so.0", "libpango-1.0.so.0", "libasound.so.2", "libodd.so"])
    assert re.search(
        r"install libasound2(t64)? libgtk-3-0(t64)?`, and install what provides libodd.so", remedy
    )


@pytest.mark.slow
def test_the_demo_runs_on_a_system_browser_when_camoufox_cannot_be_had(new_home, tmp_path):
    install = shared_install()
    (tmp_path / "compiled").symlink_to(install.env["NODE_COMPILE_CACHE"])
    wrapper = (
        (ROOT / "tests/loopback-chromium").read_text().replace("exec chromium", f"exec {install.browser}")
    )
    (tmp_path / "chromium").write_text(wrapper)
    (tmp_path / "chromium").chmod(0o755)
    mirror = f"http://127.0.0.1:{free_port()}"
    home = new_home("camoufox", cache=tmp_path, node=install.node, camofox_entry=install.entry, mirror=mirror)
    home.env["PATH"] = f"{tmp_path}:{home.env['PATH']}"
    result = home.ctl("demo")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "uses this machine's chromium instead" in result.stdout
    assert sorted(re.findall(r"read +Welcome, (\w+)!", result.stdout)) == ["Blue", "Green", "Red"]
    assert len(re.findall(r"^Session .*: (red|green|blue),", result.stdout, re.MULTILINE)) == 3
    assert "The server stopped" in result.stdout
    assert not home.socket.exists()
