"""`type` leaves a field holding what was asked, or fails and says what it holds."""

import pytest

CODE = "for a in b:\n    c = [\n        1,\n    ]\n\nend"
# It indents and closes brackets for keys, takes a paste as it is, and draws its text apart from its input.
CODE_EDITOR = """
<div style="position:relative"><textarea id=keys aria-label=Source
  style="position:absolute;width:1px;height:1px;padding:0;border:0"></textarea>
<pre id=drawn style="position:relative;margin:0;height:150px">old</pre></div>
<script>
var model = 'old', isAllSelected = false;
function put(text) {
  drawn.textContent = model = (isAllSelected ? '' : model) + text;
  keys.value = '';
  isAllSelected = false;
}
keys.onkeydown = (event) => { if (event.ctrlKey && event.key == 'a') isAllSelected = true };
keys.onpaste = (event) => { event.preventDefault(); put(event.clipboardData.getData('text/plain')) };
keys.oninput = () => put(keys.value.replaceAll('\\n', '\\n  ').replaceAll('[', '[]'));
</script>"""


def typing(on, text, **more):
    return {"action": "type", "on": on, "text": text, **more}


def test_an_editor_that_indents_gets_the_text_as_it_is(open_page):
    tab = open_page(CODE_EDITOR)
    assert "could not be read" not in tab.act(typing("Source", CODE))
    assert tab.js("model") == CODE


def test_an_editor_that_takes_no_way_well_is_a_mismatch(open_page, fails):
    tab = open_page(
        "<div id=e contenteditable aria-label=Title></div>"
        "<script>e.oninput = () => e.textContent = e.textContent.toUpperCase()</script>"
    )
    with fails("mismatch", "ONE"):
        tab.act(typing("Title", "one\ntwo"))


@pytest.mark.parametrize("start", ["<p>old</p>", "old", ""])
def test_an_editable_element_gets_each_line(open_page, start):
    tab = open_page(f"<div id=e contenteditable aria-label=Letter style='border:1px solid'>{start}</div>")
    tab.act(typing("Letter", "Dear Bo,\n\n  Thanks"))
    lines = tab.js("[...e.childNodes].map((line) => line.textContent.replaceAll('\\xa0', ' '))")
    assert lines == ["Dear Bo,", "", "  Thanks"]


def test_append_keeps_what_is_there(open_page):
    tab = open_page(
        "<input id=a aria-label=Name value=Ann><div id=b contenteditable aria-label=Bio><b>Hi</b></div>"
    )
    tab.act(typing("Name", " Lee", append=True), typing("Bio", " there", append=True))
    assert tab.js("[a.value, b.textContent.replace('\\xa0', ' '), b.firstChild.localName]") == [
        "Ann Lee",
        "Hi there",
        "b",
    ]


def test_an_altered_value_is_never_submitted(open_page, fails):
    tab = open_page(
        "<form onsubmit='sent = true; return false'><input aria-label=Sum oninput=\"value = value.replace(/\\D/g, '')\">"
        "<button>Pay</button></form><script>var sent = false</script>"
    )
    with fails("mismatch", "Step 1 of 2", 'holds "1250", not "12.50"'):
        tab.act(typing("Sum", "12.50"), {"action": "click", "on": "Pay"})
    assert tab.js("sent") is False


def test_a_value_that_changes_on_leaving_the_field_is_never_submitted(open_page, fails):
    tab = open_page(
        "<form onsubmit='sent = true; return false'><input aria-label=Sum onblur='value = Math.min(value, 99)'>"
        "<button>Pay</button></form><script>var sent = false</script>"
    )
    with fails("mismatch", 'holds "99", not "250"'):
        tab.act(typing("Sum", "250"), {"action": "click", "on": "Pay"})
    assert tab.js("sent") is False


def test_formatting_is_reported_and_goes_on(open_page):
    tab = open_page(
        "<input aria-label=Card oninput=\"value = value.replace(/ /g, '').replace(/(.{4})(?=.)/g, '$1 ')\">"
    )
    assert '(it holds "4000 1234 5678")' in tab.act(typing("Card", "400012345678"))


def test_a_cut_password_is_a_mismatch_that_shows_no_part_of_it(open_page, fails):
    tab = open_page("<input type=password aria-label=Pin maxlength=8>")
    with fails("mismatch", "holds 8 characters, not the 13") as failure:
        tab.act(typing("Pin", "tangerine-sky"))
    assert "tanger" not in failure.value.text


def test_a_code_is_spread_over_its_boxes(open_page):
    boxes = "".join(f"<input aria-label='Digit {n}' maxlength=1 size=1>" for n in range(4))
    tab = open_page(f"<div id=row oninput='event.target.nextSibling?.focus()'>{boxes}</div>")
    tab.act(typing("Digit 0", "7031"))
    assert tab.js("[...row.children].map((box) => box.value)") == ["7", "0", "3", "1"]


def test_no_key_follows_the_focus_to_another_field(open_page, fails):
    tab = open_page(
        "<input aria-label=Town oninput='if (value.length == 2) chat.focus()'><p><label>Chat <input id=chat></label>"
    )
    with fails("mismatch", "moved the focus"):
        tab.act(typing("Town", "Leiden", keys=True))
    assert tab.js("chat.value") == ""


def test_enter_does_not_follow_the_focus_into_a_dialog(open_page, fails):
    tab = open_page(
        "<input aria-label=Find oninput='offer.showModal()'>"
        "<dialog id=offer><button onclick='bought = true'>Buy</button></dialog><script>var bought = false</script>"
    )
    with fails("not_actionable", "Buy"):
        tab.call("type", ref=tab.ref("Find"), text="x", pressEnter=True)
    assert tab.js("bought") is False


def test_a_slider_is_set_by_the_input_that_its_thumb_hides(open_page):
    tab = open_page(
        "<div style='position:relative;width:16px;height:16px;margin:30px;background:red'>"
        "<input id=r type=range aria-label=Gain max=1000 step=10 style='position:absolute;clip:rect(0 0 0 0)'></div>"
    )
    tab.act(typing("Gain", "730"))
    assert tab.js("r.value") == "730"


def test_a_long_text_is_not_sent_key_by_key(open_page):
    tab = open_page(
        "<textarea id=t aria-label=Notes onkeydown='presses++'></textarea><script>var presses = 0</script>"
    )
    text = "a line of notes\n" * 7000
    tab.act(typing("Notes", text))
    assert tab.js("[t.value.length, presses < 5]") == [len(text), True]


def test_arguments_are_taken_as_meant(open_page):
    tab = open_page("<input id=z aria-label=Zip>")
    tab.call("type", ref=tab.ref("Zip"), text=90210)
    assert tab.js("z.value") == "90210"
    tab.call("act", steps='[{"action": "type", "selector": "#z", "text": 7}]')
    assert tab.js("z.value") == "7"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"action": "type"}, "needs `text`"),
        ({"action": "type", "values": ["a"]}, "cannot take `values`"),
        ({"action": "click", "text": "Control"}, "`modifiers`"),
    ],
)
def test_an_argument_that_a_step_cannot_use_is_an_error(open_page, fails, step, words):
    tab = open_page("<input id=z aria-label=Zip value=kept>")
    with fails("invalid_arguments", words):
        tab.act({**step, "on": "Zip"})
    assert tab.js("z.value") == "kept"


def test_a_page_that_checks_a_field_when_a_key_comes_up(open_page):
    tab = open_page(
        "<input aria-label=Code onkeyup='go.disabled = !this.value'><button id=go disabled onclick='went = 1'>Go</button>"
    )
    tab.act(typing("Code", "abc"), {"action": "click", "on": '"Go"'})
    assert tab.js("went") == 1
