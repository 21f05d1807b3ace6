"""Scrolling, modifiers and dragging, and what a refusal says is in the way."""

import pytest

from tests.rig import Tab, wait_for

SHEET = """
<div role=group aria-label=Log tabindex=0 id=log style="height:90px;overflow:hidden"></div>
<script>
var first = 0;
const draw = () => log.innerHTML = [0, 1, 2, 3].map((n) => `<div>entry ${first + n}.</div>`).join('');
log.onwheel = (event) => { event.preventDefault(); first = Math.min(first + 3, 30); draw() };
draw();
</script>"""


def test_an_open_drawer_scrolls_and_not_the_page_behind_it(open_page):
    tab = open_page(
        "<div style='height:3000px'>Shop</div><div role=dialog aria-modal=true style='position:fixed;inset:0 0 0 75%'>"
        "<div id=terms style='height:200px;overflow:auto'><p style='height:500px;margin:0'>Terms</div></div>"
    )
    assert "by 300 px, to 300 of 300" in tab.call("scroll").text
    assert tab.js("[scrollY, terms.scrollTop]") == [0, 300]
    assert "at its end" in tab.call("scroll").text


def test_what_moves_only_by_the_wheel_gets_the_wheel(open_page, fails):
    tab = open_page(SHEET)
    tab.act({"action": "scroll", "on": "Log", "until": "entry 20."})
    assert "entry 20." in tab.snapshot()
    with fails("not_found", "as far as it goes"):
        tab.act({"action": "scroll", "on": "Log", "until": "entry 99."})


def test_a_scroll_that_moves_nothing_says_so(open_page):
    assert "nothing moved" in open_page("<p>Short").call("scroll").text


def test_modifiers_are_held_for_the_click_alone(open_page):
    tab = open_page(
        "<button onclick='held.push([event.shiftKey, event.altKey])'>Row</button><script>held = []</script>"
    )
    tab.act({"action": "click", "on": "Row", "modifiers": ["Shift", "Alt"]}, {"action": "click", "on": "Row"})
    assert tab.js("held") == [[True, True], [False, False]]


def test_a_link_that_is_clicked_with_control_becomes_a_tab(open_page, site, client):
    url = site.page("<h1>Other</h1>")
    tab = open_page(f"<a href={url}>Other</a>")
    result = tab.act({"action": "click", "on": "Other", "modifiers": ["Control"]})
    assert (
        url in result or "may have opened a tab" in result
    )  # A tab in the background is slow on a busy machine.
    wait_for(lambda: url in client.call("camofox_list_tabs").text)


def test_a_drag_holds_before_it_moves(open_page):
    tab = open_page("""<p id=a role=button>One</p><p id=b role=button>Two</p><script>
        var pressedAt, heldFor;
        a.onpointerdown = (event) => pressedAt = event.timeStamp;
        onpointermove = (event) => { if (event.buttons) heldFor ??= event.timeStamp - pressedAt };</script>""")
    tab.act({"action": "drag", "on": "One", "to": tab.ref("Two"), "hold": 300})
    assert tab.js("heldFor") >= 290


def test_a_field_is_clicked_through_the_value_that_is_drawn_over_it(open_page):
    tab = open_page(
        "<label for=i>Size</label><div onmousedown='opened = true' style='position:relative;width:200px;border:1px solid'>"
        "<input id=i role=combobox readonly style='position:absolute;inset:0;opacity:0'>"
        "<div style='position:relative'>Large</div></div>"
    )
    tab.click("combobox")
    assert tab.js("opened")


def test_an_open_menu_is_named_as_the_obstacle(open_page, fails):
    tab = open_page(
        "<body style='pointer-events:none'><button>Save</button>"
        "<div role=menu aria-label=File style='pointer-events:auto'><div role=menuitem>New</div></div>"
    )
    with fails("not_actionable", 'menu "File"', "close"):
        tab.click("Save")


def test_a_lone_button_is_refused_once_its_row_is_another(open_page, fails):
    tab = open_page("<table><tr><td id=job>Job 7<td><button>Abort</button></table>")
    tab.js("job.textContent = 'Job 8'")
    with fails("stale_ref", "Job 8"):
        tab.click("Abort")


def test_a_status_beside_a_button_does_not_void_its_ref(open_page):
    tab = open_page(
        "<div role=toolbar><button id=add onclick='added = true'>Add</button><span id=s>Link: down</span></div>"
        "<section><p>Note 1</p><button>Add</button></section>"
    )
    tab.js("s.textContent = 'Link: up'")
    tab.click('in "Link')
    assert tab.js("added")


def test_a_toolbar_that_is_drawn_again_keeps_its_refs(open_page):
    tab = open_page(
        "<div id=bar role=toolbar><button onclick='went = true'>Back</button><button>Next</button></div>"
    )
    tab.js("void (bar.innerHTML += '')")
    tab.click("Back")
    assert tab.js("went")


def test_a_board_keeps_its_ref_as_it_fills(open_page):
    tab = open_page("<div id=board tabindex=0 style='height:200px' onmouseup='this.append(\"card \")'></div>")
    step = {"action": "click", "ref": tab.ref("board")}
    tab.act(step, step)
    assert tab.js("board.textContent") == "card card "


@pytest.fixture
def draft(open_page):
    tab = open_page(
        "<input id=d aria-label=Draft><script>onbeforeunload = (event) => event.preventDefault()</script>"
    )
    tab.act({"action": "click", "on": "Draft"}, {"action": "type", "on": "Draft", "text": "unsaved"})
    return tab


def test_navigating_asks_the_pages_leave_prompt(draft, site, fails):
    away = site.page("<h1>Away</h1>")
    with fails("dialog_open", "whether to leave"):
        draft.call("navigate", url=away)
    draft.act({"action": "dismiss"})
    assert draft.js("d.value") == "unsaved"
    with fails("dialog_open"):
        draft.call("navigate", url=away)
    assert 'heading "Away"' in draft.call("navigate", url=away).text


def test_a_reload_is_not_claimed_before_the_prompt_is_answered(draft):
    said = draft.act({"action": "reload"})
    assert "whether to leave" in said
    assert "Reloaded" not in said
    draft.act({"action": "accept"})
    assert draft.js("performance.getEntriesByType('navigation')[0].type") == "reload"


def test_closing_names_the_leave_prompt(draft):
    assert "would have asked" in draft.call("close_tab").text


@pytest.mark.parametrize("locale", [{"LC_ALL": "C"}, {"LC_ALL": "", "LANG": "xx_YY.UTF-8"}])
@pytest.mark.slow
def test_a_file_name_beyond_ascii_is_uploaded_in_any_locale(new_home, backend, site, tmp_path, locale):
    home = new_home(backend)
    home.env |= locale
    (tmp_path / "crème.txt").write_text("four")
    tab = Tab(home.client(cwd=tmp_path), site.page("<input id=f type=file aria-label=Scan>"))
    tab.act({"action": "upload", "on": "Scan", "text": "crème.txt"})
    assert tab.js("[f.files[0].name, f.files[0].size]") == ["crème.txt", 4]
