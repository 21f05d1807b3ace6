"""A tab that comes back repeats nothing, and says what it has lost."""

import threading
from contextlib import suppress

import pytest

from pifoxctl import ToolFailed
from tests.rig import Tab, alive, wait_for


@pytest.fixture
def client(own_homes, backend, request):
    with own_homes(backend).client(request.node.name[:150]) as client:
        yield client
        client.request("pifox/release")


def lose_pages(client):
    client.request("pifox/release")


@pytest.mark.slow
def test_the_first_step_is_refused_and_the_lost_input_is_named(client, site, fails):
    sent = site.page("Sent")
    form = f"<form method=post action={sent}><input aria-label=Amount name=n value=100><button>Send</button></form>"
    for step in {"action": "click", "selector": "button"}, {"action": "press", "text": "Enter"}, None:
        tab = Tab(client, site.page(form))
        tab.act({"action": "type", "on": "Amount", "text": "5"})
        lose_pages(client)
        with fails("stale_ref", "reopened", 'textbox "Amount" was lost'):
            tab.act(step) if step else tab.js("document.forms[0].submit()")
        tab.call("close_tab")
    assert site.count(sent, "POST") == 0


def test_a_look_repeats_no_form_and_no_token_but_does_follow_a_link(client, site):
    paid, once, listed = site.page("Paid"), site.page("Confirmed"), site.page("Listed")
    start = site.page(
        f"<form action={paid}><input name=n value=1><button>Pay</button></form>"
        f"<a href={once}?token=abc>Confirm</a> <a href={listed}?page=2>Next</a>"
    )
    for words, url, times in ('"Pay"', paid, 1), ('"Confirm"', once, 1), ('"Next"', listed, 3):
        tab = Tab(client, start)
        tab.click(words)
        for _ in range(2):
            lose_pages(client)
            first = tab.snapshot()
            assert ('button "Pay"' in first) == (times == 1)
        assert site.count(url) == times
    direct = Tab(client, f"{once}?token=def")
    lose_pages(client)
    assert "token=def, which may" in direct.snapshot()
    assert site.count(once) == 2


@pytest.mark.slow
def test_a_typed_password_stays_masked_and_off_the_disk(new_home, backend, site):
    home, password = new_home(backend), "plum-4711-tree"
    echo = site.page("Welcome", headers={"Cache-Control": "max-age=999"})
    later = site.page(f"<p>Yours is {password}")
    tab = Tab(
        home.client("work"),
        site.page(f"<form action={echo}><input type=password name=p aria-label=Pin></form>"),
    )
    tab.call("type", ref=tab.ref("Pin"), text=password, pressEnter=True)
    daemon = home.daemon()
    tab.client.request("pifox/exit")
    wait_for(lambda: not alive(daemon))
    files = [path for path in home.path.rglob("*") if path.is_file()]
    assert [path for path in files if password.encode() in path.read_bytes()] == []
    shown = tab.client.call("camofox_list_tabs").text + tab.snapshot() + tab.call("navigate", url=later).text
    assert password not in shown
    assert "Yours is ••••" in shown and "stands for a password" in shown


def test_a_password_is_masked_on_its_own_site_alone(client, site):
    tab = Tab(client, site.page("<input type=password aria-label=Pin>"))
    tab.call("type", ref=tab.ref("Pin"), text="admin")
    manual = site.page("<h1>Run django-admin</h1>", title="admin guide")
    elsewhere = manual.replace("127.0.0.1", "docs.localhost")
    assert "django-admin" in client.call("web_fetch", url=elsewhere).text
    assert "django-admin" in Tab(client, elsewhere).text
    assert "admin guide" in client.call("camofox_list_tabs").text
    assert "django-••••" in client.call("web_fetch", url=manual).text


@pytest.mark.only("chromium")
def test_a_busy_page_is_left_to_finish(client, site, fails):
    tab = Tab(client, site.page("<input aria-label=Note>"))
    tab.act({"action": "type", "on": "Note", "text": "draft"})
    url, release = site.held()
    with fails("timeout"):
        tab.js(f"x = new XMLHttpRequest; x.open('GET', '{url}', false); x.send()", timeout=100)
    with fails("timeout", "left to finish"):
        tab.snapshot()
    release.set()
    assert '= "draft"' in tab.snapshot()


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_an_address_that_does_not_answer_may_have_done_its_work(client, site, fails):
    with fails("outcome_unknown", "may have done its work"):
        Tab(client, site.held()[0])


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_a_download_keeps_the_browser_running(new_home, site):
    home, rest = new_home(idle_shutdown_ms=300), threading.Event()

    def trickle(request):
        request.reply(bytes(9999), mime="application/zip", headers={"Content-Length": 10000})
        rest.wait(60)
        request.wfile.write(b"1")

    tab = Tab(home.client("work"), site.page(f"<a href={site.route(trickle)}>Get</a>"))
    assert "Still downloading" in tab.click('"Get"')
    threading.Timer(2, rest.set).start()  # several idle delays
    wait_for(lambda: home.status()["server"]["state"] == "stopped")
    assert rest.is_set()
    assert [path.stat().st_size for path in home.path.glob("artifacts/*")] == [10000]


@pytest.mark.slow
def test_the_page_that_takes_the_memory_pays(new_home, backend, site):
    client = new_home(backend, memory_budget_mb=1500).client()
    draft = Tab(client, site.page("<input aria-label=Note>"))
    draft.act({"action": "type", "on": "Note", "text": "draft"})
    greedy = Tab(client, site.page("Greedy").replace("127.0.0.1", "greedy.localhost"))
    with suppress(ToolFailed):  # It may be ended as it runs.
        greedy.js("window.hoard = Array.from({length: 16}, () => new Uint8Array(1e8).fill(1)); 0")

    def closed():
        return [tab["tabId"] for tab in client.call("camofox_list_tabs").data["tabs"] if not tab["open"]]

    wait_for(lambda: greedy.id in closed())
    assert "memory_budget_mb" in greedy.snapshot()
    assert '= "draft"' in draft.snapshot()
