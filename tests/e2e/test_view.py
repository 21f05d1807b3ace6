"""The live view, and handing a tab to a person."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.e2e.person import Person
from tests.rig import Tab, Wire, wait_for

AT = "position:fixed;left:0;width:200px;height:40px;top"
GATE = f"""<body style='background:blue'><form action=DONE method=post>
<input name=code aria-label=Code style='{AT}:50px' oninput="fetch('/typing?so-far=' + value); console.log(value)">
<input name=word aria-label=Word style='{AT}:100px'></form>
<button style='{AT}:150px' onclick="document.body.style.background = confirm('Sure?') ? 'lime' : 'red'">Ask</button>
<button style='{AT}:200px' onclick="window.open('POPUP')">Open</button><div style='height:3000px'></div>"""


@pytest.fixture
def home(new_home, backend):
    return new_home(backend)


@pytest.fixture
def visit(shared_homes):
    with shared_homes("chromium").client() as own:
        yield lambda url: Person(own, url)


def view_of(home):
    return home.ctl("view", "--print").stdout.strip()


@pytest.mark.also("firefox")
def test_a_person_is_asked_works_in_the_tab_and_hands_it_back(home, site, visit, fails, tmp_path):
    (tmp_path / "notify-send").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/told')
    (tmp_path / "notify-send").chmod(0o700)
    home.env["PATH"] = f"{tmp_path}:{home.env['PATH']}"
    client = home.client("agent")
    popup = site.page(
        "<body style='background:yellow' onclick=\"opener.document.title = 'Allowed'; window.close()\"><p style='height:90vh'>"
    )
    tab = Tab(client, site.page(GATE.replace("POPUP", popup), title="<b>Gate</b>"))
    client.call("camofox_trace", action="start", screenshots=False)
    with ThreadPoolExecutor() as pool, home.client("agent") as waiter:
        asked = pool.submit(waiter.call, "pifox_handoff", reason="Enter the code <i>now</i>.", timeout=400)
        wait_for(lambda: "asks for you: Enter the code" in home.ctl("status").stdout)
        person = visit(url := view_of(home))
        assert "<b>Gate</b>" in person.sees("The agent asks: Enter the code <i>now</i>.")
        person.sees_colour(0, 0, 1)
        person.takes_over()
        for call in "snapshot", "close_tab":
            with fails("locked", "A person has"):
                tab.call(call)

        person.clicks(100, 70)
        person.types(*"48151x", "Backspace", "6", "Tab")
        person.pastes("größe 日本")
        person.clicks(100, 170)
        person.sees("The page asks: Sure?")
        person.presses("OK")
        person.sees_colour(0, 1, 0)
        person.clicks(100, 220)
        person.sees_colour(1, 1, 0)
        person.clicks(100, 100)
        person.sees_colour(0, 1, 0)
        person.tab.act({"action": "hover", "selector": "#picture"})
        person.tab.js(
            "picture.dispatchEvent(new WheelEvent('wheel', {deltaY: 300, clientX: 900, clientY: 400}))"
        )
        assert not asked.done()
        person.presses("Hand back")
        result = asked.result()

    assert result.data["handedBack"] and 'textbox "Code"' in result.text and "Allowed" in result.text
    assert tab.js("[...document.forms[0]].map((one) => one.value.length)") == [6, 8]
    assert wait_for(lambda: tab.js("scrollY"))
    assert tab.js("document.forms[0].code.value") == "••••"
    seen = [result.raw, tab.snapshot(), tab.call("console").raw, tab.call("network").raw, client.status()]
    trace = client.call("camofox_trace", action="stop").data["path"]
    files = [
        path.read_text()
        for path in (*home.path.glob("*.log"), *home.path.glob("sessions/*"), home.path / trace)
    ]
    assert not re.search(f"4815|größe|{url.partition('#')[2]}", json.dumps([seen, files], ensure_ascii=False))
    assert "Enter the code &lt;i&gt;now" in (tmp_path / "told").read_text()


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_taking_over_ends_the_agents_call_and_keeps_the_browser_up(new_home, backend, site, visit):
    home = new_home(backend, idle_shutdown_ms=3000)
    client = home.client("agent")
    Tab(client, site.page("Waiting"))
    with Wire(home) as wire:
        wire.send("pifox/attach", session="agent")
        wire.start("camofox_act", steps=[{"action": "wait", "text": "never", "timeout": 60_000}])
        person = visit(view_of(home))
        person.takes_over()
        assert "A person has" in [wire.read(), wire.read()][1]["result"]["content"][0]["text"]
    server = client.status()["server"]["pid"]
    wait_for(lambda: client.status()["server"]["uptime"] > 12)
    assert client.status()["server"]["pid"] == server
    assert "still has" in client.call("pifox_handoff", reason="Done?", timeout=1).text

    person.sees("act")
    person.tab.act({"action": "click", "selector": "text=Revoke"}, {"action": "accept"})
    person.sees("locked")
    assert client.status()["sessions"][0]["locked"]


def test_nobody_comes(open_page, client):
    tab = open_page("Please verify you are human", status=403)
    assert "pifox_handoff" in tab.text
    result = client.call("pifox_handoff", reason="Pass the check.", timeout=1)
    assert not result.data["handedBack"] and "Nobody came" in result.text


@pytest.mark.only("chromium")
def test_only_its_own_page_with_the_token_gets_in(home, site, fails):
    client = home.client()
    Tab(client, site.page(""))
    assert "websockets" not in " ".join(one.path for one in home.daemon().memory_maps())
    assert "view" not in json.dumps(client.call("pifox_status").raw)
    url, _, token = view_of(home).partition("#")
    origin, socket = url.rstrip("/"), f"ws://{urlsplit(url).netloc}/socket"
    assert httpx.get(url, headers={"Host": "rebound.test"}, trust_env=False).status_code == 403
    with pytest.raises(InvalidStatus):
        connect(socket, origin=site.url, proxy=None)
    with connect(socket, origin=origin, proxy=None) as wrong, pytest.raises(ConnectionClosed):
        wrong.send(token[:-1])
        wrong.recv()
    with connect(socket, origin=origin, proxy=None) as right:
        right.send(token)
        right.send("{not json")
        assert len(json.loads(right.recv())["sessions"]) == 1
    for address in f"{url}#{token}", url.replace("127.0.0.1", "localhost"), site.redirect(url):
        with fails("blocked", "for people"):
            Tab(client, address)


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_the_view_is_accessible_light_and_dark_and_fits_a_phone(home, site, visit):
    Tab(home.client("agent"), site.page("<body style='background:blue'>", title="A long title " * 20))
    person = visit(view_of(home))
    person.sees_colour(0, 0, 1)
    person.takes_over()
    for emulation in {"colorScheme": "light"}, {"colorScheme": "dark", "device": "phone"}:
        person.tab.call("emulate", **emulation)
        assert person.tab.call("audit").data["faults"] == []
    assert person.tab.js("document.documentElement.scrollWidth <= screen.width")
    person.tab.js("for (const _ of 'ab') keys.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}))")
    person.types("Enter")
    person.sees("Take over")


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_login_without_a_display(home, site, visit):
    env = {name: value for name, value in home.env.items() if "DISPLAY" not in name} | {"SSH_CONNECTION": "1"}
    form = site.page(
        "<body style='background:blue;height:90vh' onclick=\"document.cookie = 'who=ada'; style.background = 'lime'\">"
    )
    command = [sys.executable, "-m", "pifoxctl", "login", form, "--profile", "work"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as login:
        try:
            person = visit(login.stdout.readline().split()[1])
            assert "ssh -N -L" in login.stdout.readline()
            person.sees("Sign in for the profile work")
            person.sees_colour(0, 0, 1)
            person.takes_over()
            person.clicks(100, 100)
            person.sees_colour(0, 1, 0)
            person.presses("Hand back")
            assert login.wait(60) == 0
        finally:
            login.kill()
    home.ctl("daemon", "stop")
    assert Tab(home.client(profile="work"), site.page("")).js("document.cookie") == "who=ada"


@pytest.mark.only("chromium")
@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("zenity")), reason="it needs Xvfb and zenity")
def test_a_private_desktop_and_a_command_show(new_home, backend, visit):
    home = new_home(backend, toolkit="desktop,shell")
    client = home.client("agent")
    client.call("computer_use_get_app_state", app="zenity --info", screenshot=False)
    client.call("exec_command", cmd="sleep 600", yield_time_ms=0)
    person = visit(view_of(home))
    assert "Take over" not in person.sees("zenity")
    person.sees("$ sleep 600")
    wait_for(lambda: person.tab.js("picture.width") == 1280 and person.colour_at(600, 430) == [1, 1, 1, 1])
    assert person.colour_at(5, 5) == [0, 0, 0, 1]
