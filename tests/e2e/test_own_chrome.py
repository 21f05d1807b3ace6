"""The profile @chrome, in a real windowed Chromium whose user goes on working; and `cdp_url`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.e2e.users_chrome import REPORTS, UsersChrome
from tests.rig import OFFLINE_CHROMIUM, Tab, alive, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Xvfb")
FORM = """<label>Name <input></label><select aria-label=Size><option>S<option>L</select>
<button onclick="out.textContent = confirm('Send?') + ' ' + document.querySelector('input').value">Send</button><p id=out></p>"""


@pytest.fixture
def chrome(tmp_path, site):
    notes = site.page(
        f"<textarea autofocus onkeydown=\"if (event.key == 'F2') answer = confirm('Mine?')\"></textarea>{REPORTS}",
        title="Notes",
        headers={"Set-Cookie": "users-own=biscuit-of-the-user; HttpOnly; Path=/"},
    )
    hung = site.page("<script>setTimeout(() => { for (;;); }, 2000)</script>", title="Hung").replace(
        "127.0.0.1", "localhost"
    )
    with closing(UsersChrome(tmp_path, site)) as chrome:
        chrome.start(
            notes, site.page(f"<input aria-label=Draft value=half>{REPORTS}", title="Expenses"), hung
        )
        wait_for(lambda: {"Notes", "Expenses"} <= chrome.pages.keys() and not chrome.is_asking())
        yield chrome


@pytest.fixture
def home(new_home, chrome):
    # The engine is one that could not start, as none may be needed.
    return new_home("camoufox", chrome_data=chrome.data, browser="/nothing/camoufox")


def granted(home, name):
    assert "for an hour" in home.ctl("authorize", "--session", name, "--profile", "@chrome").stdout
    return home.client(name, profile="@chrome", cwd=home.path.parent)


def first_tab(chrome, client, url, allow=True):
    with ThreadPoolExecutor() as pool:
        opened = pool.submit(Tab, client, url)
        chrome.answer(allow=allow)
        return opened.result()


@pytest.mark.slow
def test_agents_work_behind_the_users_back_without_touching_it(home, chrome, site, fails):
    with fails("locked", "--profile @chrome"):
        Tab(home.client("one", profile="@chrome"), site.page(""))
    assert "Remote debugging is on" in home.ctl("doctor").stdout
    assert not chrome.is_asking()
    one, two = granted(home, "one"), granted(home, "two")
    tab = first_tab(chrome, one, site.page(FORM + "<script>sessionStorage.token = 'crumb'</script>"))
    assert (
        "biscuit"
        in two.call(
            "web_fetch", url=site.route(lambda request: request.reply(request.headers["Cookie"]))
        ).text
    )

    chrome.xdotool("mousemove", 60, 170, "click", 1)
    words = "the user types on and on meanwhile"
    with ThreadPoolExecutor() as pool:
        typing = pool.submit(chrome.xdotool, "type", "--delay", 60, words)
        tab.act(
            {"action": "type", "on": "Name", "text": "Ada"}, {"action": "select", "on": "Size", "text": "L"}
        )
        assert tab.call("screenshot").images
        other = Tab(
            two,
            site.page(
                f"<iframe src='{site.page('<button>Inner</button>').replace('127.0.0.1', 'a.localhost')}'></iframe>"
            ),
        )
        assert "Clicked" in other.click('"Inner"')
        typing.result()
    assert "Send?" in tab.click('"Send"')
    assert "true Ada" in tab.act({"action": "accept"})
    wait_for(lambda: chrome.pages["Notes"]["text"] == words)
    assert (
        chrome.pages["Notes"]["visible"],
        chrome.pages["Notes"]["dark"],
        tab.js("matchMedia('(prefers-color-scheme: dark)').matches"),
    ) == ("visible", True, True)
    assert chrome.pages["Expenses"]["visible"] == "hidden"
    with fails("blocked", "clipboard"):
        tab.act({"action": "press", "text": "Control+v"})

    # A popup comes to the front, and is sent back. A download is in both places.
    file = site.serve("a,b", mime="text/csv", headers={"Content-Disposition": "attachment; filename=a.csv"})
    tab.text = tab.call(
        "navigate",
        url=site.page(f"<a target=_blank href={site.page('Popped')}>Pop</a> <a href={file}>Get</a>"),
    ).text
    assert "A new tab opened" in tab.click('"Pop"')
    wait_for(lambda: "Notes" in chrome.xdotool("getactivewindow", "getwindowname"))
    tab.click('"Get"')
    [saved] = wait_for(lambda: one.call("camofox_downloads").data["downloads"])
    assert Path(saved["path"]).read_text() == (chrome.downloads / "a.csv").read_text() == "a,b"

    # The user's own dialog waits for the user.
    chrome.xdotool("mousemove", 60, 170, "click", 1, "key", "F2")
    tab.snapshot()
    wait_for(lambda: chrome.xdotool("key", "Return") or "answer" in chrome.pages["Notes"])
    assert chrome.pages["Notes"]["answer"] is True

    assert home.status()["server"]["state"] == "stopped"
    on_disk = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert b"biscuit" not in on_disk and b"crumb" not in on_disk
    assert "neither reads nor changes" in home.ctl("profiles", "delete", "@chrome").stderr


@pytest.mark.slow
def test_a_borrowed_tab_goes_back_and_a_restart_replays_nothing(home, chrome, site, fails):
    client, order = granted(home, "one"), site.page(f"Ordered{REPORTS}", title="Order")
    with fails("unavailable", "did not allow"):
        first_tab(chrome, client, order, allow=False)
    tab = first_tab(chrome, client, order)
    with fails("not_found") as caught:
        client.call("pifox_borrow_tab", match="Payroll")
    assert "Notes" not in caught.value.text
    with fails("unavailable", "does not answer"):
        client.call("pifox_borrow_tab", match="Hung")
    borrowed = client.call("pifox_borrow_tab", match="expenses")
    assert '"Draft" [e1] = "half"' in borrowed.text
    client.call("camofox_type", ref="e1", text="whole")
    assert "stays open" in client.call("camofox_close_tab", tabId=borrowed.data["tabId"]).text
    assert '= "whole"' in client.call("pifox_borrow_tab", match="expenses").text

    home.ctl("revoke", "--session", "one")
    wait_for(lambda: home.status()["chrome"] == "stopped")
    chrome.pages.clear()
    wait_for(lambda: "Expenses" in chrome.pages)
    assert "Order" not in chrome.pages and alive(chrome.process)

    client = granted(home, "two")
    tab = first_tab(chrome, client, order)
    chrome.stop()
    with fails("no_such_tab", "replayed"):
        tab.snapshot()
    with fails("unavailable", "chrome://inspect"):
        Tab(client, order)
    assert site.count(order) == 2


def test_host_rules_that_cannot_hold_refuse_it(new_home, site, fails):
    with fails("blocked", "cannot be enforced"):
        Tab(granted(new_home(deny_hosts="example.com"), "one"), site.page(""))


def test_a_browser_at_an_address_takes_the_engines_place(new_home, site, tmp_path):
    flags = [
        "--headless",
        "--no-sandbox",
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path}",
        "about:blank",
    ]
    with subprocess.Popen([OFFLINE_CHROMIUM, *flags], stderr=subprocess.DEVNULL) as grid:
        try:
            told = tmp_path / "DevToolsActivePort"
            port = wait_for(lambda: told.exists() and told.read_text().split())[0]
            home = new_home(
                "camoufox", cdp_url=f"http://127.0.0.1:{port}?token=hush", browser="/nothing/camoufox"
            )
            tab = Tab(home.client("work"), site.page(FORM))
            tab.act({"action": "type", "on": "Name", "text": "Ada"}, {"action": "click", "on": '"Send"'})
            assert "true Ada" in tab.act({"action": "accept"})
            tab.js("document.cookie = 'who=ada'; localStorage.who = 'ada'")
            assert Tab(home.client(profile="other"), site.page("")).js("document.cookie") == ""
            assert "hush" not in home.ctl("status").stdout + home.ctl("config").stdout
            home.ctl("daemon", "stop")
            assert Tab(home.client(), site.page("")).js("[document.cookie, localStorage.who]") == [
                "who=ada",
                "ada",
            ]
            assert alive(psutil.Process(grid.pid))
        finally:
            grid.terminate()
