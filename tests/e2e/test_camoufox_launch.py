"""The default engine's launch, through the real camofox and camoufox-js, as far as a stub executable."""

import json
import os
import shutil
import sys

import pytest

from pifoxctl import PifoxError
from pifoxd.profiles import folders
from pifoxd.supervisor.setup import layout, pins
from tests.rig import free_port
from tests.stock_server import shared_install

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The stub has Linux's layout.")

STUB = """#!{python}
import json, os, sys
json.dump({{"args": sys.argv[1:], "env": dict(os.environ)}}, open({record!r}, "w"))
sys.exit("I am only a stub")
"""
# camoufox-js checks what it sets against the engine's list of properties.
PROPERTIES = {
    "str": """navigator.userAgent navigator.doNotTrack navigator.appCodeName navigator.appName
        navigator.appVersion navigator.oscpu navigator.platform navigator.product headers.Accept-Encoding
        webGl:renderer webGl:vendor locale:language locale:region locale:script locale:all""",
    "double": """navigator.hardwareConcurrency navigator.maxTouchPoints screen.availLeft screen.availTop
        screen.availWidth screen.availHeight screen.height screen.width screen.colorDepth screen.pixelDepth
        screen.pageXOffset screen.pageYOffset window.outerHeight window.outerWidth window.innerHeight
        window.innerWidth window.screenX window.screenY window.history.length battery:chargingTime
        battery:dischargingTime canvas:aaOffset humanize:maxTime""",
    "bool": "navigator.globalPrivacyControl battery:charging canvas:aaCapOffset humanize allowMainWorld",
    "array": "fonts webGl:supportedExtensions webGl2:supportedExtensions",
    "dict": """webGl:contextAttributes webGl:parameters webGl:shaderPrecisionFormats
        webGl2:contextAttributes webGl2:parameters webGl2:shaderPrecisionFormats""",
}


@pytest.fixture
def bundle(tmp_path):
    """A stub where the set-up puts the pinned Camoufox."""
    folder = tmp_path / "my cache" / f"camoufox-{pins.CAMOUFOX}"
    (folder / "fontconfig/lin").mkdir(parents=True)
    listed = [
        {"property": name, "type": kind} for kind, names in PROPERTIES.items() for name in names.split()
    ]
    (folder / "properties.json").write_text(json.dumps(listed))
    (folder / "version.json").write_text('{"version": "152.0.4", "release": "beta.30"}')
    (folder / "camoufox-bin").write_text(STUB.format(python=sys.executable, record=str(tmp_path / "record")))
    (folder / "camoufox-bin").chmod(0o755)
    (folder / layout.MARKER).touch()
    return folder


@pytest.fixture
def launch(new_home, bundle, tmp_path):
    install = shared_install()
    (bundle.parent / "compiled").symlink_to(install.env["NODE_COMPILE_CACHE"])

    def launch(error, variables=(), **settings):
        settings |= {"cache": bundle.parent, "node": install.node, "camofox_entry": install.entry}
        home = new_home("camoufox", mirror=f"http://127.0.0.1:{free_port()}", **settings)
        if hasattr(launch, "home"):  # The machine of an earlier launch is in its home.
            folders.folder(home.path, "pi").mkdir(parents=True)
            shutil.copy(launch.home / "fingerprint.json", folders.folder(home.path, "pi"))
        launch.home = folders.folder(home.path, "pi")
        home.env |= {"HOME": str(tmp_path / "home"), "KAGI_TOKEN": "hunter2", **dict(variables)}
        with pytest.raises(PifoxError, match=error):
            home.client().request("pifox/start")
        assert not (tmp_path / "home/.cache/camoufox").exists()
        assert "geoip setup failed" not in (home.path / "camofox.log").read_text()
        record = tmp_path / "record"
        return json.loads(record.read_text()) if record.exists() else None

    return launch


def engine_config(started):
    chunks = sorted(name for name in started["env"] if name.startswith("CAMOU_CONFIG_"))
    return json.loads("".join(started["env"][name] for name in chunks))


def test_the_pinned_engine_starts_with_a_fingerprint_and_an_ordinary_window(launch, bundle):
    started = launch("I am only a stub", {"CAMOFOX_LOCALE": "de-DE", "CAMOFOX_TIMEZONE": "Europe/Berlin"})
    config = engine_config(started)
    assert "-juggler-pipe" in started["args"]
    assert ("-headless" in started["args"]) != bool(layout.which("Xvfb"))
    assert not {"humanize", "window.history.length"} & config.keys()
    assert (config["window.outerWidth"], config["window.outerHeight"]) == (1280, 860)
    assert config["window.screenX"] + 1280 <= config.get("screen.availLeft", 0) + config["screen.width"]
    assert "Firefox/152" in config["navigator.userAgent"]
    assert config["locale:region"] == "DE"
    assert "addons" not in config
    assert started["env"]["FONTCONFIG_PATH"] == str(bundle / "fontconfig/lin")
    assert "hunter2" not in str(started)


def test_ones_own_camoufox_is_only_read(launch, bundle, tmp_path):
    own = bundle.rename(tmp_path / "unzipped")
    for name in ("version.json", layout.MARKER):
        (own / name).unlink()
    (own / "application.ini").write_text("[App]\nVersion=150.0.2-beta.25\n")
    before = sorted(os.listdir(own))
    proxy = {"PROXY_HOST": "127.0.0.1", "PROXY_PORT": str(free_port())}
    config = engine_config(launch("I am only a stub", proxy, browser=own / "camoufox-bin", humanize=0.4))
    assert (config["humanize"], config["humanize:maxTime"]) == (True, 0.4)
    assert "Firefox/150" in config["navigator.userAgent"]
    assert sorted(os.listdir(own)) == before


@pytest.mark.slow
def test_the_machine_stays_through_restarts_settings_and_upgrades(launch, bundle, tmp_path):
    first = engine_config(launch("I am only a stub"))
    (bundle / "version.json").write_text('{"version": "153.0.1", "release": "beta.31"}')
    second = engine_config(
        launch("I am only a stub", {"CAMOFOX_LOCALE": "de-DE", "CAMOFOX_TIMEZONE": "Europe/Berlin"})
    )
    differing = {key for key in first | second if first.get(key) != second.get(key)}
    assert {key for key in differing if not key.startswith("locale:")} == {"navigator.userAgent"}
    assert second["navigator.userAgent"] == first["navigator.userAgent"].replace("152.0", "153.0")
    assert second["locale:region"] == "DE"

    (launch.home / "fingerprint.json").write_text('{"version": 1, "conf')
    assert engine_config(launch("I am only a stub")) != second
    assert [path.read_text() for path in launch.home.glob("fingerprint.json.damaged-*")] == [
        '{"version": 1, "conf'
    ]


def test_camoufox_js_never_replaces_the_engine(launch, bundle):
    (bundle / "version.json").write_text('{"version": "152.0.4", "release": "2"}')
    assert launch("pifoxctl setup --force") is None
    assert (bundle / "camoufox-bin").exists()
