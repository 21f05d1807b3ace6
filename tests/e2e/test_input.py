"""Input arrives while its call lasts or never, and no page holds up another's."""

import pytest

from pifoxd.tabs.aim import LEASE_MS
from tests.rig import CAMOUFOX, Tab, Wire, wait_for

COUNTER = "<button onclick='this.append(`+`)'>Count</button>"
ASKS = "<button onclick='out.value = confirm(`Sure?`)'>Ask</button><output id=out></output>"
on_camoufox = pytest.mark.only("camoufox")


@pytest.fixture
def unmended(new_home, tmp_path, backend):
    """A home whose Camoufox lacks PiFox's mends, as a user's own has on macOS. The launcher runs it where it lies."""
    (tmp_path / "properties.json").symlink_to(CAMOUFOX.with_name("properties.json"))
    (launcher := tmp_path / "camoufox-bin").write_text(f'#!/bin/sh\nexec "{CAMOUFOX}" "$@"\n')
    launcher.chmod(0o755)
    if "// ---- PiFox" in CAMOUFOX.with_name("camoufox.cfg").read_text():
        pytest.skip("this Camoufox is the managed one, which has the mends")
    return new_home(backend, browser=launcher)


@pytest.mark.also("firefox")
@pytest.mark.slow
def test_a_click_that_a_busy_page_gets_to_after_its_call_is_stopped(shared_home, site):
    client = shared_home.client("late")
    hovered, done = site.serve(""), site.serve("")
    # It is busy for longer than input may take to arrive. Then it tells what it got.
    busy = f"""this.onmouseover = null; navigator.sendBeacon('{hovered}');
        for (const end = Date.now() + {LEASE_MS + 500}; Date.now() < end; );
        setTimeout(fetch, 1000, '{done}')"""
    tab = Tab(
        client,
        site.page(
            f"<p style='height:50px'></p><button onmouseover=\"{busy}\" onclick='this.append(`ed`)'>Press</button>"
        ),
    )
    with Wire(shared_home) as wire:
        wire.send("pifox/attach", session=client.session)
        wire.read()
        number = wire.start("camofox_click", selector="button")
        wait_for(lambda: site.count(hovered, "POST"))
        wire.cancel(number)
        wait_for(lambda: site.count(done), 60)
    assert tab.js("document.querySelector('button').textContent") == "Press"
    assert '"Pressed"' in tab.click('"Press"')
    tab.call("close_tab")


@pytest.mark.also("firefox")
def test_typing_ends_with_its_call(shared_home, client, site):
    held, release = site.held()
    hold = f"const x = new XMLHttpRequest(); x.open('GET', '{held}', false); x.send()"
    with Wire(shared_home) as wire:
        wire.start(
            "camofox_create_tab", url=site.page(f"<input id=f oninput=\"if (f.value == 'a') {{ {hold} }}\">")
        )
        wire.read()
        step = {"action": "type", "selector": "#f", "text": "abcdefgh", "keys": True}
        number = wire.start("camofox_act", steps=[step])
        wait_for(lambda: site.count(held))
        wire.cancel(number)
        wire.send("ping")
        wire.read()
        release.set()
        wire.start(
            "camofox_evaluate", expression="await new Promise((done) => setTimeout(done, 500)); f.value"
        )
        assert wire.read()["result"]["structuredContent"]["result"] == "a"


def test_a_dialog_holds_up_no_other_session(shared_home, open_page, site):
    asking = open_page(ASKS)
    with shared_home.client() as other:
        counting = Tab(other, site.page(COUNTER))
        assert "Sure?" in asking.click('"Ask"')
        assert '"Count+"' in counting.click('"Count"')
        assert '"true"' in asking.act({"action": "accept"})
        assert counting.js("document.body.textContent") == "Count+"


@on_camoufox
def test_a_press_does_not_land_on_the_dialog_that_the_move_before_it_opened(open_page):
    tab = open_page(
        "<div style='position:fixed;inset:0' onmousemove='this.onmousemove = null; out.value = confirm(`Sure?`)'"
        " onclick='out.value += ` clicked`'></div><output id=out></output>"
    )
    assert "Sure?" in tab.act({"action": "click", "x": 640, "y": 60})
    tab.act({"action": "dismiss"})
    assert tab.js("out.value") == "false"


@on_camoufox
def test_a_spinning_page_among_many_freezes_no_other(shared_home, open_page, site):
    others, pressed = [open_page(COUNTER) for _ in range(9)], site.serve("")
    spins = f"<button onmousedown=\"navigator.sendBeacon('{pressed}')\" onmouseup='for (;;);'>Spin</button>"
    with Wire(shared_home) as wire:
        wire.start("camofox_create_tab", url=site.page(spins))
        wire.read()
        wire.start("camofox_click", selector="button")
        wait_for(lambda: site.count(pressed, "POST"))
        assert all('"Count+"' in tab.click('"Count"') for tab in others)


@on_camoufox
def test_without_the_mends_a_cancelled_click_is_never_sent_and_a_dialog_gives_way(unmended, site):
    asking, counting = Tab(unmended.client(), site.page(ASKS)), Tab(unmended.client("b"), site.page(COUNTER))
    assert "Sure?" in asking.click('"Ask"')
    with Wire(unmended) as wire:
        wire.send("pifox/attach", session="b")
        wire.read()
        number = wire.start("camofox_click", selector="button")
        wait_for(lambda: any(one["calls"] for one in unmended.status()["sessions"]))
        wire.cancel(number)
        wire.send("ping")
        wire.read()
    assert '"true"' in asking.act({"action": "accept"})
    assert '"Count+"' in counting.click('"Count"')

    assert "Sure?" in asking.click('"Ask"')
    assert '"Count++"' in counting.call("click", selector="button").text
    assert "was dismissed, as it held up the mouse" in asking.snapshot()
    assert '"false"' in asking.text


@on_camoufox
def test_without_the_mends_a_page_that_jams_the_queue_is_reopened(unmended, site):
    jams = site.page("<button onmouseup='for (;;);'>Jam</button>")
    jamming, counting = Tab(unmended.client("a"), jams), Tab(unmended.client(), site.page(COUNTER))
    with Wire(unmended) as wire:
        wire.send("pifox/attach", session="a")
        wire.read()
        pressed = site.serve("")
        jamming.js(f"onmousedown = () => navigator.sendBeacon('{pressed}'); 0")
        wire.start("camofox_click", selector="button")
        wait_for(lambda: site.count(pressed, "POST"))
        text = counting.click('"Count"')
        assert '"Count+"' in text and "reopened" not in text
        assert wire.read()["result"]["structuredContent"]["error"]["code"] == "outcome_unknown"
    assert "reopened" in jamming.snapshot()
