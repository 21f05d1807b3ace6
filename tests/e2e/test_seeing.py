"""A view has what a person sees, in the order seen, and nothing else."""

import io
import re

import pytest
from PIL import Image

from tests.rig import Tab

PICTURE = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='160' height='60'/%3E"


def lines(text):
    """The page's lines, with no ref's number."""
    return re.sub(r"\[e\d+\]", "[e]", text.partition("<page>\n")[2].partition("\n</page>")[0]).split("\n")


VIEWS = {
    "raised and struck text": (
        "<p>£7<sup>50</sup><p>Now <s>£12</s> £9<p>101<sub>2</sub>",
        ['"£7^50"', '"Now ~~£12~~ £9"', '"101_2"'],
    ),
    "text that CSS draws": (
        "<style>b::before{content:attr(data-size)} p::after{content:' (required)'}</style>"
        "<b role=button tabindex=0 data-size=Large></b><p>Name",
        ['button "Large" [e]', '"Name (required)"'],
    ),
    "a diff's signs and indentation": (
        "<style>td[id]::before{content:attr(id)} code{white-space:pre}</style><table>"
        "<tr><td id=7><td id=-><td><code>  <i>return</i> a</code><tr><td id=8><td id=+><td><code>  return b</code>",
        ['"7 | - |   return a"', '"8 | + |   return b"'],
    ),
    "lines that are placed out of order": (
        "<style>p{position:absolute;margin:0;font-family:monospace}</style><div style='position:relative;height:70px'>"
        "<p style='top:40px'>end<p style='top:0'>begin<p style='top:20px'>&nbsp;&nbsp;work</div>",
        ['"begin"', '"  work"', '"end"'],
    ),
    "a grid with a pinned column": (
        "<div role=grid aria-rowcount=500 style='display:flex'>"
        "<div><div role=row aria-rowindex=1><span role=gridcell>A1</span></div>"
        "<div role=row aria-rowindex=2><span role=gridcell>A2</span></div></div>"
        "<div><div role=row aria-rowindex=1><span role=gridcell>Tea</span></div>"
        "<div role=row aria-rowindex=2><span role=gridcell>Rice</span></div></div></div>",
        ["grid [e] (only rows 1 to 2 of 500)", ' row "A1 | Tea" [e]', ' row "A2 | Rice" [e]'],
    ),
    "what is out of sight": (
        "<button>Shown</button><div style='content-visibility:hidden;height:9px'><button>Behind</button></div>"
        "<input style='position:absolute;left:-4000px'><span style='position:absolute;top:-9000px'>ruler</span>"
        "<p style='opacity:0'>faded</p><div aria-hidden=true><div>1</div><div>2</div><div>3</div></div>",
        ['button "Shown" [e]'],
    ),
    "an image with no alt text": (f'<img width=160 height=60 src="{PICTURE}">', ["img [e]"]),
    "a menu that is its own trigger": (
        "<div role=menu tabindex=0 aria-expanded=false style='cursor:pointer'>More<a role=menuitem hidden>Quit</a></div>",
        ['button "More" [e] collapsed'],
    ),
    "a list that arrow keys move through": (
        "<ul><li><span tabindex=0>one.txt</span><li><span tabindex=-1>two.txt</span></ul>",
        ['clickable "one.txt" [e]', 'clickable "two.txt" [e]'],
    ),
    "an editor's blank line": (
        "<div contenteditable aria-label=Notes><div>a</div><div><br></div><div>b</div></div>",
        ['textbox "Notes" [e] = "a\\n\\nb"'],
    ),
}


@pytest.mark.parametrize("kind", VIEWS)
def test_a_view_is_what_a_person_sees(open_page, kind):
    body, expected = VIEWS[kind]
    assert lines(open_page(body).text) == expected


@pytest.mark.parametrize(
    "name",
    ["id", "children", "parentElement", "matches", "closest", "nodeType", "role", "textContent", "style"],
)
@pytest.mark.only("chromium")
def test_a_field_may_have_the_name_of_its_form_s_property(open_page, name):
    tab = open_page(
        f"<form style='max-height:90px;overflow:auto' onsubmit='document.title = 1; return false'><label>Town "
        f"<input name={name}></label><button>Keep</button><div style='height:300px'></div></form><img name={name}>"
    )
    tab.act({"action": "type", "on": '"Town"', "text": "Oslo"}, {"action": "click", "on": '"Keep"'})
    assert tab.js("document.querySelectorAll('input')[0].value") == "Oslo"


def test_extract_never_turns_a_number_into_another(open_page):
    tab = open_page("<p id=a>£7<sup>50</sup><p id=b><del>12</del> 9<p id=c>10<sup>3</sup>")
    fields = [{"name": name, "selector": f"#{name}", "type": "number"} for name in "abc"]
    result = tab.call("extract", fields=fields).text
    assert not re.search(r"\b(750|129|103)\b", result)


def test_a_stack_trace_is_its_message_and_place(open_page):
    frames = "".join(f"\n    at step{n} (http://localhost/app.js:{n}:1)" for n in range(30))
    tab = open_page(f"<pre>TypeError: no such key{frames}</pre>")
    assert "no such key" in tab.text
    assert "step0" in tab.text
    assert "step9" not in tab.text
    assert "step29" in tab.call("read", ref=tab.ref("stack")).text


VIRTUAL = """<div id=pane style='height:200px;overflow:auto'><div id=rows style='height:6000px;position:relative'></div></div>
<script>(pane.onscroll = () => { const first = Math.floor(pane.scrollTop / 20); rows.innerHTML = '';
for (let n = first; n < Math.min(first + 12, 300); n++)
  rows.innerHTML += `<div style="position:absolute;top:${n * 20}px;height:20px">Order ${n % 7 ? n : 'void'}</div>`
})()</script>"""


def test_a_virtual_list_says_which_part_is_drawn_and_read_gives_all(open_page):
    tab = open_page(VIRTUAL)
    assert "only" in lines(tab.text)[0]
    assert lines(tab.call("read", ref=tab.ref("only ")).text) == [
        f"Order {n if n % 7 else 'void'}" for n in range(300)
    ]
    assert tab.js("pane.scrollTop") == 0


def test_read_by_ref_gives_a_field_exactly_but_no_password(open_page, fails):
    text = "".join(f"  line {n}\t*a* <b>\n\n" for n in range(200)) + "end"
    tab = open_page(
        f"<textarea aria-label=Log>{text}</textarea><input type=password aria-label=Pin value=1234>"
    )
    assert text in tab.call("read", ref=tab.ref('"Log"')).text
    with fails("blocked"):
        tab.call("read", ref=tab.ref('"Pin"'))


def test_a_snapshot_of_one_element(open_page, fails):
    tab = open_page("<p>Before<div id=card><p>Inside</p><button>Open</button></div><p>After<p id=no hidden>x")
    assert lines(tab.snapshot(selector="#card")) == ['"Inside"', 'button "Open" [e]']
    with fails("not_actionable", "hidden"):
        tab.snapshot(selector="#no")


def test_a_sidebar_that_was_just_seen_is_one_line(client, site):
    sidebar = "<nav>" + "".join(f"<a href=/to{n}>Chapter {n}</a> " for n in range(12)) + "</nav>"
    second = site.page(f"{sidebar}<main><h1>Second</h1></main>")
    tab = Tab(client, site.page(f"{sidebar}<main><a href={second}>Onward</a></main>"))
    tab.text = tab.click('"Onward"')
    assert 'heading "Second"' in tab.text
    assert "Chapter 5" not in tab.text
    assert 'link "Chapter 5"' in tab.snapshot(ref=tab.ref("as on the last page"))


def test_view_chooses_what_comes_with_an_action(open_page):
    tab = open_page("<h1>Till</h1><button onclick='out.value++'>Add</button><output id=out>0</output>")
    add = tab.ref('"Add"')
    assert "<page>" not in tab.call("click", ref=add, view="none").text
    changes = tab.call("click", ref=add).text
    assert '"2"' in changes
    assert "Till" not in changes
    assert "Till" in tab.call("click", ref=add, view="full").text


def test_labels_are_drawn_on_the_picture_alone(open_page):
    tab = open_page(
        "<button style='position:absolute;left:100px;top:100px;width:80px;height:50px'>Go</button>"
    )
    before = tab.js("document.documentElement.outerHTML")
    plain, labelled = (
        Image.open(io.BytesIO(tab.call("screenshot", labels=labels).images[0])).convert("RGB")
        for labels in (False, True)
    )
    assert labelled.getpixel((100, 140)) == (200, 0, 70) != plain.getpixel((100, 140))
    assert tab.js("document.documentElement.outerHTML") == before


def test_a_full_screenshot_names_a_pane_that_it_cuts(open_page):
    tab = open_page(
        "<body style='margin:0;height:100vh;overflow:hidden'><main style='height:100%;overflow:auto'>"
        "<p style='height:3000px'>Long</main>"
    )
    assert "scroll that for the rest" in tab.call("screenshot", fullPage=True).text


@pytest.mark.only("chromium")
@pytest.mark.slow
def test_a_query_reaches_a_far_frame(open_page):
    frames = "".join(f"<iframe srcdoc='<button>Seat {n}.</button>'></iframe>" for n in range(120))
    assert 'button "Seat 77."' in open_page(frames).snapshot(query="Seat 77.")


def test_an_image_in_a_tab_says_what_it_is(client, site):
    picture = io.BytesIO()
    Image.new("RGB", (90, 90)).save(picture, "PNG")
    assert "This is an image" in Tab(client, site.serve(picture.getvalue(), mime="image/png")).text


def test_a_query_in_a_long_table_misses_no_way_of_showing_its_words(open_page):
    rows = [f"<tr><td>Order {n}<td><button>Ship</button>" for n in range(900)]
    rows[200] = "<tr><td>Two<td><b>Over</b>due<td><button>Ship</button>"
    rows[300] = "<tr><td>Three<td><span class=late></span>"
    rows[400] = "<tr><td>Four<td><input id=note aria-label=Note>"
    rows[500] = "<tr><td>Five<td><button aria-label='Mark overdue'>!</button>"
    rows[600] = "<tr><td>Six<td><div id=host></div>"
    tab = open_page(f"""<style>.late::after {{ content: 'Overdue' }}</style><table>{"".join(rows)}</table>
        <script>note.value = 'overdue'; host.attachShadow({{mode: 'open'}}).innerHTML = 'Overdue'</script>""")
    found = tab.snapshot(query="overdue")
    assert all(f'"{row}' in found for row in ("Two", "Three", "Four", "Five", "Six"))
    assert '"Order 777' in tab.snapshot(query="777 button ship")
