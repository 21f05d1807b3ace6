"""Crashes, hangs and bad neighbours cost as little as they can."""

import os
import subprocess
import threading
from contextlib import suppress

import psutil
import pytest

from tests.rig import Tab, Wire, alive, wait_for


def kill_pages(home):
    for process in home.pages():
        with suppress(psutil.NoSuchProcess):
            process.kill()


KILLS = {
    "page": kill_pages,
    "browser": lambda home: home.browser().kill(),
    "server": lambda home: home.tree()[0].kill(),
    "daemon": lambda home: home.daemon().kill(),
}


@pytest.fixture
def home(own_homes, backend):
    return own_homes(backend)


@pytest.mark.parametrize("victim", KILLS)
def test_a_tab_comes_back_and_its_action_is_not_replayed(home, site, fails, victim):
    client, effect = home.client(victim), site.route(lambda request: KILLS[victim](home))
    tab = Tab(
        client,
        site.page(
            f"<button onclick=\"x = new XMLHttpRequest; x.open('POST', '{effect}', false); x.send(); for (;;);\">Pay</button>"
        ),
    )
    old, before = tab.ref('"Pay"'), home.tree()
    with fails("outcome_unknown"):
        tab.click('"Pay"')
    with fails("stale_ref", "reopened", 'button "Pay"') as caught:
        tab.call("click", ref=old)
    assert f"[{old}]" not in caught.value.text
    assert site.count(effect, "POST") == 1
    if victim != "page":
        assert not any(map(alive, before))
    if victim in ("browser", "server"):
        assert client.status()["server"]["lastExit"]["expected"] is False
    client.call("camofox_close_tab")


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_the_next_daemon_clears_up_after_both_were_killed(new_home, site, backend):
    home = new_home(backend)
    done = site.page("Thanks")
    tab = Tab(home.client("work"), site.page(f"<form method=post action={done}><button>Send</button></form>"))
    tab.click('"Send"')
    left = home.tree()
    bystander = subprocess.Popen(["sleep", "100"], env=home.env)
    try:
        for process in home.browser(), left[0]:
            process.suspend()
        (daemon := home.daemon()).kill()
        left[0].kill()
        wait_for(lambda: not alive(left[0]) and not alive(daemon))
        tab.client = home.client("work")
        assert "not sent again" in tab.snapshot()
        assert 'button "Send"' in tab.text
        assert (site.count(done, "POST"), site.count(done)) == (1, 0)
        assert not any(map(alive, left))
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()


def test_the_server_exits_by_itself_without_its_daemon(new_home, site, backend):
    home = new_home(backend)
    with home.client("work") as client:
        Tab(client, site.page(""))
    tree = home.tree()
    home.daemon().kill()
    wait_for(lambda: not any(map(alive, tree)))


def test_an_action_whose_effect_is_cut_off_is_no_success(home, site, fails):
    # A timer asks for it, so the click has been taken by then. The second request keeps the call waiting.
    effect, never = site.route(lambda request: KILLS["page"](home)), site.serve("", delay=100)
    with home.client() as client:
        tab = Tab(
            client,
            site.page(
                f"<button onclick=\"fetch('{never}'); setTimeout(fetch, 500, '{effect}')\">Pay</button>"
            ),
        )
        with fails("outcome_unknown", 'Clicked button "Pay"'):
            tab.click('"Pay"')
        assert "reopened" in tab.snapshot()


@pytest.mark.slow
def test_a_frozen_browser_is_replaced(home, site):
    tab = Tab(home.client("frozen"), site.page("Thawed"))
    frozen = home.browser()
    frozen.suspend()
    assert '"Thawed"' in tab.snapshot()
    assert not alive(frozen)


@pytest.mark.parametrize("victim", ["page", "browser"])
def test_a_crash_under_a_frozen_page_leaves_no_process_and_its_look_is_tried_again(home, site, victim):
    with home.client() as client, Wire(home) as wire:
        Tab(client, site.page(""))  # so that the next page is younger than the record of the start
        wire.start("camofox_create_tab", url=site.page("Thawed"))
        wire.read()
        frozen = home.pages()
        for process in frozen:
            process.suspend()
        wire.start("camofox_snapshot", screenshot=False)
        wait_for(lambda: any(one["calls"] for one in client.status()["sessions"]))
        KILLS[victim](home)
        text = wire.read()["result"]["content"][0]["text"]
    assert "reopened" in text and '"Thawed"' in text
    assert not any(map(alive, frozen))


@pytest.mark.slow
def test_a_spinning_page_costs_only_its_own_tab(client, shared_home, site, fails):
    spinning, other = Tab(client, site.page("Spins")), Tab(client, site.page("<button>Fine</button>"))
    with fails("timeout"):
        spinning.js("for (;;);", timeout=200)
    assert "Clicked" in other.click('"Fine"')
    assert len(client.call("camofox_list_tabs").data["tabs"]) == 2
    with fails("timeout", "left to finish"):
        spinning.snapshot()
    again = spinning.call("navigate", url=spinning.first.data["url"]).text
    assert "reopened" in again and '"Spins"' in again


def test_closing_ends_a_call_that_hangs(client, shared_home, site):
    with Wire(shared_home) as wire:
        wire.start("camofox_create_tab", url=site.page(""))
        wire.read()
        stuck = wire.start("camofox_evaluate", expression="new Promise(() => {})")
        wire.start("camofox_close_tab")
        results = {reply["id"]: reply["result"] for reply in (wire.read(), wire.read())}
    assert [number for number, result in results.items() if result.get("isError")] == [stuck]


@pytest.mark.slow
def test_what_wipes_stock_camofox_leaves_a_neighbour_alone(client, shared_home, site, fails):
    mine = Tab(client, site.page("<script>kept = 1</script>"))
    with shared_home.client() as rude:
        for _ in range(4):
            with fails("navigation_failed"):
                Tab(rude, "http://127.0.0.1:1/")
            Tab(rude, site.page("Down", status=503))
        tabs = [Tab(rude, site.page("<script>throw new Error('Browser closed')</script>")) for _ in range(8)]
        busy = [
            threading.Thread(target=_ignoring, args=(shared_home, site.serve("", delay=1))) for _ in range(4)
        ]
        [thread.start() for thread in busy]
        tabs[0].js("for (let n = 0; n < 40; n++) open('about:blank')", timeout=60_000)
        assert mine.js("kept") == 1
        [thread.join() for thread in busy]
        assert len(rude.call("camofox_list_tabs").data["tabs"]) <= 32
    assert mine.js("kept") == 1


def _ignoring(home, url):
    with home.client() as client:
        Tab(client, url)


@pytest.mark.slow
def test_over_the_budget_idle_tabs_are_parked_and_unsent_input_is_spared(new_home, site, backend):
    home = new_home(backend)
    client = home.client()
    draft, old, recent = (
        Tab(client, site.page(f"<input aria-label={name}>")) for name in ("Draft", "Old", "Recent")
    )
    draft.call("type", selector="input", text="unsent")
    old.snapshot()
    recent.snapshot()
    (home.path / "config.toml").write_text("memory_budget_mb = 1\n")
    client.request("pifox/reload")

    def parked():
        return [tab["tabId"] for tab in client.call("camofox_list_tabs").data["tabs"] if not tab["open"]]

    assert wait_for(parked) == [old.id]
    assert "reopened" in old.snapshot()


def test_a_released_session_returns_to_its_tabs(shared_home, site):
    with shared_home.client("returning") as client:
        tab = Tab(client, site.page("Again"))
        client.request("pifox/release")
    with shared_home.client("returning") as tab.client:
        assert [one["open"] for one in tab.client.call("camofox_list_tabs").data["tabs"]] == [False]
        assert '"Again"' in tab.snapshot()
        tab.call("close_tab")


@pytest.mark.slow
def test_a_home_that_cannot_be_written_gives_a_clear_error(new_home, site, fails):
    home = new_home()
    tab = Tab(home.client("work"), site.page("One"))
    for name in "artifacts", "sessions":  # even root cannot make a file under a file
        with suppress(FileNotFoundError):
            os.rename(home.path / name, home.path / f"{name}.kept")
        (home.path / name).touch()
    assert "could not be saved" in tab.call("navigate", url=site.page("<p style='height:3000px'>Two")).text
    assert "could not be saved" in tab.call("evaluate", expression="'x'.repeat(60000)").text
    with fails("storage", "artifacts"):
        tab.call("screenshot", fullPage=True)
