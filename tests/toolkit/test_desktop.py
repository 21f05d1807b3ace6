"""The computer_use tools, on real GTK applications."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil
import pytest
from PIL import Image

from pifoxctl import Client
from pifoxd.toolkit import needs
from pifoxd.toolkit.desktop import private
from tests.rig import alive, ref, wait_for

pytestmark = pytest.mark.skipif(
    bool(needs.of_desktop(os.environ, is_private=True)) or not shutil.which("zenity"),
    reason="it needs Linux, Xvfb and zenity",
)
FOREIGN = "Zoë ß 日本語 😀"


class App:
    def __init__(self, client, app):
        self.client = client
        self.first = client.call("computer_use_get_app_state", app=app)
        self.name, self.text = self.first.data["app"], self.first.text

    def do(self, tool, **arguments):
        return self.client.call(f"computer_use_{tool}", app=self.name, **arguments).text

    def click(self, line, text=None):
        return self.do("click", element_index=ref(text or self.text, line))

    def until(self, line):
        return wait_for(
            lambda: line in (text := self.do("get_app_state", disableDiff=True, screenshot=False)) and text
        )


def answer(folder):
    return wait_for(lambda: (folder / "answer").read_text())


def test_a_form_gets_exactly_what_was_typed(client, tmp_path, fails):
    form = "zenity --forms --add-entry=Name --add-password=Pin --add-combo=Fruit --combo-values=fig\\|pear"
    app = App(client, f"sh -c '{form} > answer'")
    assert Image.open(io.BytesIO(app.first.images[0])).width < 600
    assert f'= "{FOREIGN}"' in app.do("type_text", text=FOREIGN)
    assert f'{FOREIGN}éЖ"' in app.do("press_key", key="eacute Ж")
    with fails("invalid_arguments", "one line"):
        app.do("type_text", text="a\nb")
    app.click('"Pin"')
    assert "1234" not in app.do("type_text", text="1234")
    menu = app.click('combobox "Fruit"')
    with fails("not_actionable", "open menu"):
        app.click('"OK"')
    assert '= "pear"' in app.click('"pear"', menu)
    with fails("stale_ref"):
        app.click('"fig"', menu)
    with fails("not_actionable", "takes no text"):
        app.do("type_text", text="a b")
    app.click('"OK"')
    assert answer(tmp_path) == f"{FOREIGN}éЖ|1234|pear\n"


def test_a_long_list_says_what_is_drawn_and_scrolls(client, tmp_path, fails):
    app = App(client, "sh -c 'zenity --list --column=Item $(seq -f item%g 400) > answer'")
    assert "only rows 1 to" in app.text and "of 400" in app.text
    app.do("scroll", direction="down", pages=100)
    with fails("stale_ref"):
        app.click('"item2"')
    app.do("click", element_index=ref(app.until('"item400"'), '"item399"').removeprefix("e"))
    app.click('"OK"')
    assert answer(tmp_path) == "item399\n"


@pytest.mark.skipif(not shutil.which("gtk4-demo"), reason="it needs gtk-4-examples")
def test_gtk_4(client):
    app = App(client, "gtk4-demo --run=entry_undo")
    text = app.until("textbox")
    app.do("click", element_index=ref(text.split('window "Undo')[1].split("\nwindow")[0], "textbox"))
    assert f'= "{FOREIGN}"' in app.do("type_text", text=FOREIGN)


def test_a_desktop_is_its_sessions_alone_and_ends_with_it(home, client, fails):
    with home.client() as owner:
        App(owner, "zenity --info --text=Mine")
        [running] = [
            one
            for session in home.status()["sessions"]
            if session["name"] == owner.session
            for one in session["running"]
        ]
        tree = psutil.Process(running["pid"]).children(recursive=True)
        folder = psutil.Process(next(one.pid for one in tree if one.name() == "zenity")).environ()[
            "XDG_RUNTIME_DIR"
        ]
        assert owner.call("computer_use_list_apps").data["running"] == ["zenity"]
        assert client.call("computer_use_list_apps").data["running"] == []
        with fails("not_found"):
            client.call("computer_use_press_key", app="zenity", key="Return")
        with fails("unavailable", "ended with code 3"):
            App(owner, "sh -c 'exit 3'")
    wait_for(lambda: not any(map(alive, tree)) and not os.path.exists(folder))


@pytest.fixture
def users_display(tmp_path):
    """A display with a window manager, and two applications of the user's."""
    code = f"""
import json, os, pathlib, subprocess, sys
from {private.__name__} import open_display
open_display(pathlib.Path(sys.argv[1]))
subprocess.Popen(["openbox"], stdout=subprocess.DEVNULL)
subprocess.Popen("zenity --entry > answer", shell=True)
subprocess.Popen(["gtk3-icon-browser"])
for name in "zenity", "gtk3-icon-browser":
    subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--class", name], stdout=subprocess.DEVNULL)
print(json.dumps(dict(os.environ)), flush=True)
sys.stdin.read()
"""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", code, folder], cwd=tmp_path, **pipes) as process:
            environment = json.loads(process.stdout.readline())
            yield {name: environment[name] for name in ("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")}
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.terminate()


def test_the_users_own_applications_need_a_grant_each(home, users_display, tmp_path, fails):
    with Client(
        "guest", env=home.env | users_display | {"WAYLAND_DISPLAY": "", "XDG_SESSION_TYPE": "x11"}
    ) as client:
        with fails("locked", "--app zenity"):
            App(client, "@zenity")
        assert home.ctl("authorize", "--session", "guest", "--app", "zenity").returncode == 0
        wait_for(lambda: client.call("computer_use_list_apps").data["running"] == ["@zenity"])
        with fails("locked"):
            App(client, "@gtk3-icon-browser")
        app = App(client, "@zenity")
        app.until("textbox")
        with fails("blocked"):
            app.do("press_key", key="alt+Tab")
        app.do("type_text", text=f"{FOREIGN}\n")
        assert answer(tmp_path) == f"{FOREIGN}\n"
        with (
            Client("guest", env=home.env | {"WAYLAND_DISPLAY": "wayland-0"}) as wayland,
            fails("unsupported", "Wayland"),
        ):
            App(wayland, "@zenity")
        client.request("pifox/release")
