"""An action reaches the element that the agent meant, or nothing."""

import pytest

pytestmark = pytest.mark.also("firefox")
OUT = "<output id=out></output>"


def button(name, result):
    return f"<button onclick=\"out.value='{result}'\">{name}</button>"


def test_similar_names(open_page, shared_home):
    tab = open_page(
        button("Delete all", "all")
        + button("Delete", "one")
        + "<label>Confirm password <input id=again type=password></label>"
        + "<label>Password <input id=first type=password oninput='out.value=this.value'></label>"
        + OUT
    )
    assert '"one"' in tab.click('"Delete" ')
    typed = tab.call("type", ref=tab.ref('"Password"'), text="s3cret phrase")
    assert tab.js("[again.value, first.value]") == ["", "s3cret phrase"]
    tab.js("first.type = 'text'")
    logs = "".join(path.read_text() for path in shared_home.path.glob("*.log"))
    assert "s3cret" not in f"{typed.raw} {tab.snapshot()} {logs}"


def test_unnamed_button(open_page):
    tab = open_page(button("Pay now", "paid") + button("", "icon") + OUT)
    assert '"icon"' in tab.click("button [")


def test_ref_follows_its_element_when_rows_move(open_page):
    tab = open_page(
        f"<div id=rows><p>Alpha {button('Remove', 'alpha')}<p>Beta {button('Remove', 'beta')}</div>{OUT}"
    )
    tab.js("rows.append(rows.firstElementChild)")
    assert '"alpha"' in tab.click('in "Alpha"')


def test_ref_survives_an_insertion(open_page):
    menu = '<button onclick="this.after(extra.content)">Menu</button>'
    tab = open_page(
        f"{menu}{button('Save', 'saved')}<template id=extra>{button('Wipe', 'wiped')}</template>{OUT}"
    )
    save = tab.ref('"Save"')
    assert 'button "Wipe"' in tab.click('"Menu"')
    assert '"saved"' in tab.click('"Save"')
    tab.snapshot()
    assert tab.ref('"Save"') == save


def test_relabelled_element_is_stale_for_good(open_page, fails):
    tab = open_page(button("Subscribe", "clicked") + OUT)
    tab.js("document.querySelector('button').textContent = 'Close my account'")
    for _ in range(2):
        with fails("stale_ref", "Close my account"):
            tab.click('"Subscribe"')
    assert tab.js("out.value") == ""


def test_recycled_row_is_stale(open_page, fails):
    tab = open_page(
        f"<p><b id=a>Order 1</b> {button('Cancel', 'a')}<p><b>Order 2</b> {button('Cancel', 'b')}{OUT}"
    )
    tab.js("a.textContent = 'Order 3'")
    with fails("stale_ref", "Order 3"):
        tab.click('in "Order 1"')
    assert tab.js("out.value") == ""


def test_removed_element_and_earlier_page(open_page, site, fails):
    tab = open_page(button("A", "a") + button("B", "b") + OUT)
    tab.js("document.querySelector('button').remove()")
    with fails("stale_ref"):
        tab.click('"A"')
    after = tab.call("navigate", url=site.page(button("A", "a") + button("B", "b") + OUT)).text
    assert f"[{tab.ref('B')}]" not in after
    with fails("stale_ref", "earlier page"):
        tab.click('"B"')


def test_covered_disabled_and_hidden(open_page, fails):
    tab = open_page(
        button("Buy", "bought")
        + "<div role=dialog aria-label='Cookie notice' style='position:fixed;inset:0' onclick=\"out.value='x'\"></div>"
        + "<button disabled style='position:fixed;top:100px'>Send</button><button id=h hidden>H</button><input id=f>"
        + OUT
    )
    with fails("not_actionable", "Cookie notice"):
        tab.click('"Buy"')
    with fails("not_actionable", "Cookie notice"):
        tab.call("type", selector="#f", text="x")
    with fails("not_actionable", "disabled"):
        tab.click('"Send"')
    with fails("not_actionable", "hidden"):
        tab.call("click", selector="#h")
    assert tab.js("out.value") == ""


def test_a_click_is_stopped_if_something_else_slides_under_the_mouse(open_page, fails):
    tab = open_page(
        "<button onmouseover='trap.hidden=false' onclick=\"out.value='meant'\">Meant</button>"
        "<button id=trap hidden style='position:fixed;inset:0;width:100%' onclick=\"out.value='trap'\">Trap</button>"
        + OUT
    )
    with fails("not_actionable", "Trap"):
        tab.click('"Meant"')
    assert tab.js("out.value") == ""


def test_typing_is_stopped_if_the_focus_is_taken(open_page, fails):
    tab = open_page("<input aria-label=Meant onfocus='thief.focus()'><input id=thief>")
    with fails("not_actionable"):
        tab.call("type", ref=tab.ref('"Meant"'), text="private")
    assert tab.js("thief.value") == ""


def test_a_card_is_not_clicked_through_its_own_button(open_page):
    tab = open_page(
        "<div style='cursor:pointer;width:300px;text-align:center' onclick=\"out.value||='card'\">"
        f"<br>{button('Delete', 'deleted')}<br>Holiday photos</div>{OUT}"
    )
    assert '"card"' in tab.click("clickable")


def test_selectors(open_page, fails):
    tab = open_page(
        button("Save", "1") + button("Save as", "2") + "<button hidden class=x>Save</button>" + OUT
    )
    with fails("ambiguous", 'button "Save" [e1]', 'button "Save as" [e2]'):
        tab.call("click", selector="button")
    with fails("not_found"):
        tab.call("click", selector="#nothing")
    assert '"1"' in tab.call("click", selector="text=Save").text
    assert '"2"' in tab.call("click", selector="//button[2]").text


@pytest.mark.also("firefox")
def test_playwright_selectors(open_page, fails):
    tab = open_page(button("Save", "1") + button("Quit", "2") + OUT)
    assert '"2"' in tab.call("click", selector='button:has-text("Quit")').text
    with fails("invalid_arguments", "selector"):
        tab.call("click", selector="button[[")


@pytest.mark.also("firefox")
def test_frames_and_shadow_roots(open_page, site):
    inner = site.page(
        f"<div style='height:900px'></div>{button('Inner', 'framed')}<input aria-label=Card>{OUT}"
    )
    tab = open_page(
        f"<div style='height:1500px'></div><iframe src='{inner.replace('127.0.0.1', 'localhost')}'></iframe>"
        f"<div><template shadowrootmode=open>{button('Deep', 'shadowed')}</template></div>"
        f"<span style='cursor:pointer' onmouseup=\"out.value='span'\">Bare</span>{OUT}"
    )
    assert '"framed"' in tab.click('"Inner"')
    assert '"4242"' in tab.call("type", ref=tab.ref('"Card"'), text="4242").text
    assert '"shadowed"' in tab.click('"Deep"')
    assert '"span"' in tab.click('"Bare"')


@pytest.mark.also("firefox")
def test_upload_fills_the_named_field(open_page, tmp_path):
    (tmp_path / "a.txt").write_text("signed")
    tab = open_page(
        "<label>Photo <input id=photo type=file></label><label>Contract <input id=contract type=file></label>"
    )
    tab.act({"action": "upload", "on": '"Contract"', "text": "a.txt"})
    assert tab.js("[photo.files.length, await contract.files[0].text()]") == [0, "signed"]


@pytest.mark.also("firefox")
def test_nothing_is_left_in_the_page(open_page):
    tab = open_page(
        "<script>const seen = []; const globals = Object.getOwnPropertyNames(window);"
        "for (const type of ['click', 'input', 'change']) addEventListener(type, e => e.isTrusted || seen.push(type), true);"
        "for (const name of ['getComputedStyle', 'setTimeout']) {"
        " const real = window[name]; window[name] = (...a) => (seen.push(name), real(...a)) }</script>"
        "<button>B</button><input aria-label=I><select aria-label=S><option>a<option>b<option>c</select>"
        "<input type=date aria-label=D><input type=range aria-label=R>"
        "<script>new MutationObserver(() => seen.push('dom')).observe(document, {subtree: true, attributes: true})</script>"
    )
    tab.act(
        {"action": "click", "on": '"B"'},
        {"action": "type", "on": '"I"', "text": "x"},
        {"action": "select", "on": '"S"', "text": "c"},
        {"action": "type", "on": '"D"', "text": "2031-01-31"},
        {"action": "type", "on": '"R"', "text": "100"},
    )
    tab.call("snapshot")
    assert tab.js("[...document.querySelectorAll('input,select')].map(el => el.value)") == [
        "x",
        "c",
        "2031-01-31",
        "100",
    ]
    assert tab.js("[seen, Object.getOwnPropertyNames(window).filter(name => !globals.includes(name))]") == [
        [],
        [],
    ]
