"""A result says what happened and what changed, once the page has settled."""

import json
import re
import struct
from pathlib import Path

import pytest

from tests.bench.form_site import FormSite, do_form_task
from tests.rig import Tab, ref

also_firefox = pytest.mark.also("firefox")


def size(png):
    assert png.startswith(b"\x89PNG")
    return struct.unpack(">II", png[16:24])


@also_firefox
def test_the_form_task_takes_three_small_calls(client, site):
    form = FormSite(site)
    results = do_form_task(lambda tool, arguments: client.call(tool, **arguments).text, form.url)
    form.check(results[-1])
    assert len(results) == 3
    assert sum(len(text.encode()) for text in results) < 1500


@also_firefox
def test_a_click_waits_for_what_it_began(open_page, site):
    data, page = site.serve("Fetched", delay=0.7), site.page("<h1>Arrived</h1>", delay=0.7)
    tab = open_page(
        f"<button onclick=\"fetch('{data}').then(r => r.text()).then(t => out.value = t)\">Fetch</button>"
        "<button onclick=\"out.value = 'Saving'; setTimeout(() => out.value = 'Saved', 250)\">Save</button>"
        f"<a href={page}>Next</a><output id=out></output>"
    )
    assert '"Fetched"' in tab.click('"Fetch"')
    assert '"Saved"' in tab.click('"Save"')
    assert 'heading "Arrived"' in tab.click('"Next"')
    assert site.count(page) == 1


def test_polls_and_animations_do_not_hold_a_result(open_page, site):
    poll = site.serve("", delay=100)
    tab = open_page(
        f"<button onclick=\"fetch('{poll}?2'); out.value = 'Sent'\">Send</button><output id=out></output><i id=spin></i>"
        f"<script>fetch('{poll}?1');"
        "(function turn(t) { spin.style.rotate = t + 'deg'; requestAnimationFrame(turn) })()</script>"
    )
    assert "still loading" in tab.text
    result = tab.click('"Send"')
    assert '"Sent"' in result
    assert "still loading" not in result


@also_firefox
def test_script_drawn_pages_and_redirects(client, site):
    data = site.serve("Drawn late", delay=0.2)
    final = site.page(
        f"<body><script>fetch('{data}').then(r => r.text()).then(t => document.body.append(t))</script>"
    )
    tab = Tab(client, site.page(f"<script>location.replace('{final}')</script>"))
    assert '"Drawn late"' in tab.text
    assert tab.first.data["url"] == final


@also_firefox
def test_dialogs(open_page, fails):
    tab = open_page(
        "<button onclick=\"out.value = confirm('Really delete?')\">Delete</button>"
        "<button onclick=\"out.value = prompt('Name?')\">Ask</button>"
        "<button onclick=\"alert('Done'); out.value = 'after'\">Tell</button><output id=out></output>"
    )
    assert "Really delete?" in tab.click('"Delete"')
    assert "Really delete?" in tab.snapshot()
    with fails("dialog_open"):
        tab.call("click", selector="text=Ask")
    assert '"true"' in tab.act({"action": "accept"})
    assert '"Ada"' in tab.act(
        {"action": "click", "selector": "text=Ask"}, {"action": "accept", "text": "Ada"}
    )
    assert '"false"' in tab.act({"action": "click", "selector": "text=Delete"}, {"action": "dismiss"})
    told = tab.call("click", selector="text=Tell").text
    assert '"Done"' in told
    assert '"after"' in told


@also_firefox
def test_popups_join_their_opener_and_may_close_themselves(open_page, client, site):
    popup = site.page("<button onclick='window.close()'>Done</button>", title="Popup")
    tab = open_page(
        f"<button onclick=\"window.open('{popup}')\">Open</button><a href={popup} target=_blank>Link</a>"
    )
    opened = re.search(r"new tab opened: (\w+)", tab.click('"Open"'))[1]
    assert "Clicked" in client.call("camofox_click", tabId=opened, selector="button").text
    assert "new tab opened" in tab.click('"Link"')
    listed = [one["tabId"] for one in client.call("camofox_list_tabs").data["tabs"]]
    assert len(listed) == 2
    assert opened not in listed


def test_downloads_and_page_errors(open_page, site, shared_home):
    file = site.serve("a,b", headers={"Content-Disposition": 'attachment; filename="../../x.csv"'})
    tab = open_page(f"<a href={file}>Get</a><button onclick='nothing()'>Break</button>")
    for text in tab.click('"Get"'), tab.call("navigate", url=file).text:
        path = Path(re.search(r"Downloaded .* to (\S+)", text)[1])
        assert (path.parent, path.read_text(), path.stat().st_mode & 0o777) == (
            shared_home.path / "artifacts",
            "a,b",
            0o600,
        )
    assert "nothing is not defined" in tab.click('"Break"')


@also_firefox
def test_errors_and_challenges_are_named(open_page, client, fails):
    refused = open_page("No", status=403)
    assert "403 Forbidden" in refused.text
    assert refused.first.data["status"] == 403
    assert "403" not in refused.call("navigate", url="about:blank").text.partition("about:blank")[2]
    assert "bot check" in open_page("Checking your browser", title="Just a moment...", status=503).text
    with fails("navigation_failed"):
        client.call("camofox_create_tab", url="http://127.0.0.1:1/")
    assert len(client.call("camofox_list_tabs").data["tabs"]) == 2


def test_a_click_that_navigates_its_frame(open_page, site):
    inner = site.page(f"<a href={site.page('Second')}>Next</a>")
    assert '"Second"' in open_page(f"<iframe src={inner}></iframe>").click('"Next"')


def test_act_stops_at_the_first_failure(open_page, fails):
    tab = open_page("<input id=a><input id=b><button disabled>Go</button>")
    steps = [
        {"action": "type", "selector": "#a", "text": "one"},
        {"action": "click", "selector": "button"},
        {"action": "type", "selector": "#b", "text": "two"},
    ]
    with fails("not_actionable", "Step 2 of 3", "Typed into", '= "one"') as caught:
        tab.act(*steps)
    assert caught.value.data["error"]["ran"] == 1
    with fails("invalid_arguments", "Step 2"):
        tab.act(steps[2], {"action": "click"})
    assert tab.js("b.value") == ""


@also_firefox
def test_every_kind_of_step(open_page, site, fails):
    other = site.page("Other")
    tab = open_page(
        "<script>const log = []</script>"
        "<button ondblclick=\"log.push('double')\" oncontextmenu=\"log.push('right'); return false\">M</button>"
        "<input type=checkbox id=c style='display:none'><label for=c>Agree</label>"
        "<select multiple aria-label=Many id=m><option>a<option>b<option value=3>c</select>"
        "<span style='cursor:pointer' onmouseover=\"log.push('hover')\">H</span>"
        "<input aria-label=K onkeydown='log.push(event.key)'>"
        "<div draggable=true ondragstart=\"event.dataTransfer.setData('text', 'x')\">Box</div>"
        "<div id=bin ondragover='return false' ondrop=\"log.push('drop'); return false\">Bin</div>"
        "<canvas width=90 height=90"
        " onclick='log.push([event.offsetX, event.offsetY].map(v => Math.round(v / 10)).join())'></canvas>"
        "<button onclick=\"setTimeout(() => this.after('Later'), 900)\">Slow</button>"
        f"<a href={other}>Away</a><div style='height:3000px'></div>"
    )
    tab.act(
        {"action": "double_click", "on": '"M"'},
        {"action": "right_click", "on": '"M"'},
        {"action": "check", "on": '"Agree"'},
        {"action": "check", "on": '"Agree"'},
        {"action": "select", "on": '"Many"', "values": ["a", "3"]},
        {"action": "hover", "on": '"H"'},
        {"action": "type", "on": '"K"', "text": "ab", "keys": True},
        {"action": "press", "text": "esc"},
        {"action": "click", "on": "canvas", "x": 20, "y": 70},
        {"action": "click", "on": '"Slow"'},
        {"action": "wait", "text": "Later"},
        {"action": "scroll", "text": "down", "dy": 300},
    )
    assert tab.js("[log, c.checked, [...m.selectedOptions].map(o => o.label), scrollY]") == [
        ["double", "right", "hover", "a", "b", "Escape", "2,7"], True, ["a", "c"], 300,
    ]  # fmt: skip
    with fails("not_found", '"a", "b", "c"'):
        tab.act({"action": "select", "on": '"Many"', "text": "z"})
    with fails("timeout"):
        tab.act({"action": "wait", "selector": "#never", "timeout": 50})
    assert '"Other"' in tab.act({"action": "click", "on": '"Away"'}, {"action": "wait", "url": other})
    assert 'button "M"' in tab.act({"action": "back"})
    assert '"Other"' in tab.act({"action": "forward"}, {"action": "reload"})
    assert site.count(other) >= 2


def test_drag_and_file_chooser(open_page, tmp_path, fails):
    (tmp_path / "a.txt").write_text("x")
    tab = open_page(
        "<div draggable=true>Box</div><p id=bin ondragover='return false' ondrop=\"this.append(' full')\">Bin</p>"
        "<input type=file hidden id=f><button onclick='f.click()'>Attach</button>"
    )
    assert '"Bin full"' in tab.act({"action": "drag", "on": '"Box"', "to": "#bin"})
    tab.act({"action": "upload", "on": '"Attach"', "text": "a.txt"})
    assert tab.js("f.files[0].name") == "a.txt"
    with fails("not_actionable", "no file chooser"):
        tab.act({"action": "upload", "selector": "#bin", "text": "a.txt"})


@also_firefox
def test_text_stays_text(open_page, fails):
    tab = open_page(
        "<form onsubmit='sent = true; return false'><input id=line value=old><textarea id=area></textarea></form>"
        '<div contenteditable id=rich onkeydown="if (event.key.length == 1 && !event.ctrlKey) model += event.key">old</div>'
        "<script>let sent = false, model = ''</script>"
    )
    odd = "a\"'`${x}\\ \u2028 😀\n\tb"
    tab.call("type", selector="#area", text=odd)
    with fails("invalid_arguments", "takes one line"):
        tab.call("type", selector="#line", text="one\ntwo")
    tab.act({"action": "type", "selector": "#rich", "text": "Hi there", "keys": True})
    assert tab.js("[area.value, line.value, sent, model, rich.textContent]") == [
        odd, "old", False, "Hi there", "Hi there",
    ]  # fmt: skip
    tab.call("type", selector="#line", text="", pressEnter=True)
    assert tab.js("[line.value, sent]") == ["", True]


@also_firefox
def test_evaluate(open_page, fails):
    tab = open_page("<p id=p>", headers={"Content-Security-Policy": "script-src 'none'"})
    undefined = {"$type": "undefined"}
    for source, result in {
        "1 + 1;": 2,
        "{a: 1}": {"a": 1},
        "() => document.title": "Test",
        "async function f() { return 3 }": 3,
        "await Promise.resolve(4)": 4,
        "const a = 2; a * 3 // six": 6,
        "const a = await 7;\na + 1": 8,
        "if (true) return 9": 9,
        "for (const n of [1, 2]) await n;": undefined,
        "[undefined, NaN, 10n]": [
            undefined,
            {"$type": "number", "value": "NaN"},
            {"$type": "bigint", "value": "10"},
        ],
        "const o = {}; o.o = o; o": {"o": {"$type": "cycle"}},
        "document.querySelector('p')": {"$type": "node", "value": "p#p"},
        "'😀'.slice(0, 1) + '\\\\ud83d'": "\ufffd\\ud83d",
    }.items():
        assert tab.js(source) == result, source
    with fails("script_error", "Browser closed"):
        tab.js("throw new Error('Browser closed')")
    with fails("script_error", "SyntaxError"):
        tab.js("1 +")
    tab.js("window.kept = 1")
    with fails("timeout"):
        tab.js("new Promise(() => {})", timeout=100)
    assert tab.js("kept") == 1


def test_long_text_is_cut_and_saved(open_page):
    result = open_page("").call("evaluate", expression="'😀\\u2028'.repeat(200000)")
    assert len(result.text.encode()) <= 50_000
    assert result.data["result"] == "😀\u2028" * 200000
    path = Path(result.text.rpartition(" ")[2])
    assert (path.read_text().count("😀"), path.stat().st_mode & 0o777) == (200000, 0o600)


@also_firefox
def test_screenshots(open_page, fails, tmp_path):
    tab = open_page(
        "<body style='margin:0'><div style='height:19950px'></div>"
        "<button style='all:unset;display:block;width:120px;height:50px'>B</button>"
    )
    assert max(size(tab.call("snapshot").images[0])) <= 2000
    assert size(tab.call("screenshot", ref=tab.ref('"B"'), savePath="b.png").images[0]) == (120, 50)
    assert size((tmp_path / "b.png").read_bytes()) == (120, 50)
    whole = tab.call("screenshot", fullPage=True)
    assert [size(Path(tile["path"]).read_bytes())[1] for tile in whole.data["tiles"]] == [2000] * 10
    assert all(max(size(image)) <= 2000 for image in whole.images)
    tab.js("document.body.style.height = '9000000px'")
    with fails("limit"):
        tab.call("screenshot", fullPage=True)


@also_firefox
@pytest.mark.slow
def test_a_large_page_is_small_and_all_in_reach(client, site):
    tab = Tab(client, f"{site.url}/library/stdtypes.html")
    assert len(tab.snapshot().encode()) <= 12_000
    part = re.findall(r"^part .*\[(e\d+)\]", tab.text, re.MULTILINE)[3]
    assert 500 < len(tab.snapshot(ref=part).encode()) <= 12_000
    tab.snapshot(query="sys.get_int_max_str_digits()")
    link = re.search(r'link "sys.get_int_max_str_digits\(\)" \[(e\d+)\]', tab.text)[1]
    assert "/library/sys.html#sys.get_int_max_str_digits" in tab.call("click", ref=link).text


def test_an_icon_has_a_ref_before_its_file_has_come(open_page, site):
    late = site.serve("", delay=100)
    tab = open_page("<p>Post</p>")
    icon = f"<span class=like style='content:url({late});height:14px;cursor:pointer'></span>"
    tab.js(f"document.body.insertAdjacentHTML('beforeend', {icon!r})")
    assert ref(tab.snapshot(), 'hint "like"')


def test_paging_reaches_every_row_once(open_page):
    tab = open_page("<table>" + "".join(f"<tr><td>Row {n}.<td><button>Remove</button>" for n in range(900)))
    result = tab.call("snapshot", screenshot=False)
    texts = [result.text]
    while offset := result.data.get("nextOffset"):
        result = tab.call("snapshot", screenshot=False, offset=offset)
        texts.append(result.text)
    assert max(len(text.encode()) for text in texts) <= 12_000
    assert re.findall(r'\] in "Row (\d+)', "\n".join(texts)) == [str(n) for n in range(900)]


def test_dialog_and_view_come_first_and_far_changes_show(open_page):
    rows = "".join(f"<p>Line {n} <b>of</b> filler text</p>" for n in range(1500))
    tab = open_page(
        f"<p id=top>Fine</p>{rows}<button onclick=\"top_.textContent = 'Went wrong'\">Low</button>"
        "<dialog id=d><button>Close</button></dialog><script>const top_ = document.getElementById('top')</script>"
    )
    assert '"Went wrong"' in tab.call("click", selector="text=Low").text
    assert '"Line 1499 of' in tab.snapshot()
    tab.js("d.showModal()")
    assert tab.snapshot().split("<page>\n")[1].startswith("dialog")
    assert ref(tab.text, '"Close"')


def test_arguments_and_tab_names(open_page, client, fails):
    first = open_page("", title="Invoices")
    assert client.call("camofox_evaluate", tabId=None, expression="1").data["tabId"] == first.id
    second = open_page("", title="Inbox")
    assert client.call("camofox_snapshot", tabId="inbox", ref="", offset="0").data["tabId"] == second.id
    for code, word, tool, arguments in [
        ("invalid_arguments", "`tabId`", "camofox_snapshot", {}),
        ("ambiguous", second.id, "camofox_snapshot", {"tabId": "In"}),
        ("invalid_arguments", "'tabId'", "camofox_snapshot", {"tab_id": "x"}),
        ("invalid_arguments", "`url`", "camofox_create_tab", {}),
        ("invalid_arguments", "`url`", "camofox_create_tab", {"url": 5}),
        ("invalid_arguments", "down", "camofox_scroll", {"direction": "sideways"}),
        ("invalid_arguments", "steps[0].action", "camofox_act", {"steps": [{"action": "jump"}]}),
        (
            "invalid_arguments",
            "@google_search",
            "camofox_navigate",
            {"tabId": first.id, "macro": "@no", "query": "x"},
        ),
        ("blocked", "outside", "camofox_create_tab", {"url": "file:///nothing/page.html"}),
    ]:
        with fails(code, word):
            client.call(tool, **arguments)


def test_default_tools_are_few_and_small(client):
    tools = client.request("tools/list")["tools"]
    assert len(tools) == 19
    told = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    assert len(json.dumps(told).encode()) <= 9000
