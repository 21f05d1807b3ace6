"""A result tells all that an action did, and says that nothing changed only when that is so."""

import pytest

from tests.e2e.test_seeing import lines
from tests.rig import Tab, wait_for

NOTHING = "Nothing on the page changed"


def test_a_click_that_does_nothing_says_so(open_page):
    assert NOTHING in open_page("<button>Idle</button>").click('"Idle"')


def test_a_list_that_reuses_its_nodes_names_what_left(open_page):
    tab = open_page(
        "<p>Red<p>Green<p>Blue</p><button onclick=\"const [a, b, c] = document.querySelectorAll('p');"
        "a.firstChild.data = 'Green'; b.firstChild.data = 'Blue'; c.remove()\">Shift</button>"
    )
    assert lines(tab.click('"Shift"')) == ['- "Red"']


def test_controls_that_are_drawn_again_the_same_are_no_news(open_page):
    tab = open_page(
        "<div role=toolbar id=bar></div><button onclick='draw(); out.value = 1'>Run</button><output id=out></output>"
        "<script>(draw = () => bar.innerHTML = '<button onclick=\"out.value = 2\">Undo</button><button>Redo</button>')()</script>"
    )
    assert "Undo" not in tab.click('"Run"')
    assert '"2"' in tab.click('"Undo"')


def test_what_only_left_the_budget_is_not_gone(open_page):
    tab = open_page(
        "<div><h1>Top</h1><button id=more>More</button></div><div id=list></div><script>more.onclick = () => {"
        "list.innerHTML = '<div><b>Row</b> <a href=#a>open</a></div>'.repeat(900); list.lastChild.scrollIntoView() }</script>"
    )
    results = tab.click('"More"') + tab.act({"action": "hover", "on": '"More"'})
    assert "\n- " not in results


@pytest.mark.parametrize(
    "closing",
    [
        "box.animate({opacity: 0}, 280).finished.then(() => box.remove())",
        "let left = 25; setInterval(() => --left ? box.style.opacity = left / 25 : box.remove(), 15)",
        "box.style.transition = 'opacity .3s'; box.style.opacity = 0; box.ontransitionend = () => box.remove()",
    ],
    ids=["animation", "timer", "transition"],
)
def test_a_fade_is_waited_for(open_page, closing):
    tab = open_page(
        f'<h1>Page</h1><div id=box><p>Tip of the day</p><button onclick="{closing}">Close</button></div>'
    )
    assert '- "Tip of the day"' in tab.click('"Close"')


def test_a_first_paint_is_waited_for(open_page):
    tab = open_page(
        "<script>setTimeout(() => document.body.innerHTML = '<h1>Board</h1>', 1500)</script><body>"
    )
    assert 'heading "Board"' in tab.text


@pytest.mark.only("chromium")
def test_a_page_that_stays_empty_is_called_so(open_page):
    assert "still empty" in open_page("<script>app = 1</script>").text


def test_a_shared_worker_is_not_loading(client, site):
    worker = site.serve("onconnect = () => {}", mime="text/javascript")
    url = site.page(f"<p>Ready<script>new SharedWorker('{worker}')</script>")
    tab = Tab(client, url)
    assert "loading" not in tab.text + tab.call("navigate", url=url).text


def test_each_request_is_named_when_nothing_else_shows(open_page, site):
    vote = site.serve("ok", path="/vote", headers={"Cache-Control": "no-store"})
    tab = open_page(f"<button onclick=\"fetch('{vote}', {{method: 'POST'}})\">Vote</button>")
    for _ in range(4):
        result = tab.click('"Vote"')
        assert 'POST "/vote" answered 200' in result
        assert NOTHING not in result


def test_a_failed_request_is_named_beside_a_change(open_page, site):
    refused = site.serve("no", path="/refused", status=422)
    tab = open_page(
        f"<button onclick=\"fetch('{refused}?k=secret', {{method: 'POST'}}); this.append('!')\">Buy</button>"
    )
    assert 'POST "/refused" answered 422' in tab.click('"Buy"')


def test_a_running_download_is_named(open_page, site):
    def trickle(request):
        request.send_response(200)
        request.send_header("Content-Disposition", "attachment; filename=big.bin")
        request.send_header("Content-Type", "application/octet-stream")
        request.send_header("Content-Length", "200000")
        request.end_headers()
        request.wfile.write(bytes(100_000))
        site.closing.wait(8)
        request.wfile.write(bytes(100_000))

    result = open_page(f"<a href={site.route(trickle)}>Get</a>").click('"Get"')
    assert 'Still downloading "big.bin"' in result
    assert NOTHING not in result


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "<canvas id=c></canvas><button onclick=\"c.getContext('2d').fillRect(9, 9, 30, 9)\">Do</button>",
            "redrawn",
        ),
        ("<button onclick=\"this.style.background = 'red'\">Do</button>", "style"),
        (
            "<style>svg{visibility:hidden} .is-checked svg{visibility:visible}</style>"
            "<a href=# onclick=\"this.className = 'is-checked';"
            "return false\"><svg class=check width=14 height=14><path d='M1 7l4 4 8-9'/></svg> Do</a>",
            "checked",
        ),
    ],
    ids=["canvas", "colour", "tick"],
)
def test_a_change_that_is_only_in_pixels_is_named(open_page, body, words):
    result = open_page(body).click('"Do"')
    assert words in result
    assert NOTHING not in result


def test_what_comes_late_leads_the_next_result(open_page):
    tab = open_page("<button>Idle</button><p id=news>Quiet")
    tab.js("void setTimeout(() => news.textContent = 'Mail has come', 200)")
    wait_for(lambda: tab.js("news.textContent") != "Quiet")
    before, _, after = tab.click('"Idle"').partition("Clicked")
    assert "Before this call" in before
    assert "Mail has come" in before
    assert "Mail has come" not in after


def test_a_page_that_reloads_itself_still_has_a_tab(client, site):
    tab = Tab(client, site.page("<p>Again<script>setTimeout(() => location.reload(), 300)</script>"))
    assert f"Tab {tab.id}" in tab.text
    assert "Again" in tab.text or "no view" in tab.text
