"""PiFox's copy of Camoufox, and browsers that are Snaps."""

import sys
from pathlib import Path

import pytest

from pifoxctl import hosts
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.supervisor import child
from pifoxd.supervisor.setup import Install, engine, layout, mends, snap

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's layouts")
BUNDLE = {
    "camoufox-bin": "launcher",
    "properties.json": "[]",
    "camoufox.cfg": "// theirs",
    "defaults/pref/local-settings.js": "// theirs",
    "defaults/pref/channel.js": "// theirs",
    "fontconfig/linux/fonts.conf": '<fontconfig><dir prefix="cwd">fonts</dir></fontconfig>',
    "fonts/a.ttf": "font",
}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_linked_copy_is_mended_once_and_its_source_is_only_read(tmp_path):
    own, ours = tmp_path / "own", tmp_path / "a & b"
    for name, text in BUNDLE.items():
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        (own / name).write_text(text)
    ours.mkdir()
    engine.link_own(own / "camoufox-bin", ours)
    for _ in range(2):
        mends.apply(ours)
    assert contents(own) == BUNDLE
    assert not (ours / "camoufox-bin").is_symlink()
    assert (ours / "camoufox.cfg").read_text().startswith("// theirs")
    assert (ours / "camoufox.cfg").read_text().count("function pifoxMendMouseQueue") == 1
    assert "sandbox_enabled" in (ours / "defaults/pref/local-settings.js").read_text()
    assert (ours / "defaults/pref/channel.js").read_text() == "// theirs"
    assert f"<dir>{tmp_path}/a &amp; b/fonts</dir>" in (ours / "fontconfig/lin/fonts.conf").read_text()


@pytest.fixture
def ubuntu(tmp_path, monkeypatch):
    """Ubuntu's launchers: a link to `snap`, and a script that runs that."""

    def program(name, text):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    program("snap", "\x7fELF")
    (tmp_path / "chromium").symlink_to("snap")
    program(
        "firefox", '#!/bin/sh\nif ! [ -x /snap/bin/firefox ]; then exit 1; fi\nexec /snap/bin/firefox "$@"\n'
    )
    program("google-chrome", "#!/bin/sh\n# Not /snap/bin/chromium.\nexec /opt/chrome\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(layout, "USUAL_FOLDERS", ())
    return tmp_path


def test_another_build_comes_before_a_snap(ubuntu):
    assert layout.system_browser("chromium") == str(ubuntu / "google-chrome")
    assert layout.system_browser("firefox") == str(ubuntu / "firefox")
    assert [snap.name_of(str(ubuntu / name)) for name in ("chromium", "firefox", "google-chrome")] == [
        "chromium",
        "firefox",
        None,
    ]


def test_a_snap_gets_folders_that_it_can_reach_and_a_unit_that_lets_it_start(ubuntu, monkeypatch):
    folder = child.private_folder(Install(ubuntu, ubuntu, ubuntu / "firefox", {}))
    assert Path(folder).parent == ubuntu / "home/snap/firefox/common"
    settings = config.Settings(home=ubuntu, cache=ubuntu, socket=ubuntu, engine="firefox")
    units = "".join(hosts.unit_files({}, for_snap=layout.uses_snap(settings)).values())
    assert "NoNewPrivileges=" not in units
    assert "NoNewPrivileges=yes" in "".join(hosts.unit_files({}).values())
    monkeypatch.setattr(snap, "may_start", lambda: False)
    with pytest.raises(ToolError, match="is a Snap"):
        layout.plan(settings)
