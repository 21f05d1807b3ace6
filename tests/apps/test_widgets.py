"""Real widget libraries, worked by ref with the first call that an agent would try, and judged by their own state."""

import pytest

from pifoxctl import ToolFailed
from tests.rig import Tab

CODE = 'def f(x):\n    if x:\n        return [\n            "é",\n        ]\n\n\treturn (0  +  1)'
PROSE = "Dear Ann,\n\n- one\n- two\n  1. <b>in</b> & out\n\nThanks"
LONG = "".join(f"    line_{n} = [{n}, 'and some more words']\n" for n in range(2400)) + "end"
FRUIT, TEXT = 'combobox "Fruit"', 'textbox "Text"'


def typing(on, text, **more):
    return {"action": "type", "on": on, "text": text, **more}


def choosing(text, on=FRUIT):
    return {"action": "select", "on": on, "values" if isinstance(text, list) else "text": text}


ONE = [
    "mui?select",
    "mui?autocomplete",
    "antd?select",
    "react?select",
    "react?fixed",
    "react?radix",
    "plain?select",
    "plain?select2",
]
MANY = [
    "mui?multiple",
    "mui?tags",
    "mui?dialog",
    "antd?multiple",
    "react?multiple",
    "plain?multiple",
    "plain?select2Multiple",
]
LARGE = ["mui?remote", "antd?virtual", "antd?search", "react?remote"]
CODE_EDITORS = ["editors?codemirror", "editors?codemirror5", "monaco?editor", "monaco?textarea"]
RICH_EDITORS = ["editors?tiptap", "editors?quill", "react?draft"]
EDITORS = CODE_EDITORS + RICH_EDITORS

# For each widget: a step, and the state that it must lead to.
MAIN = {
    **{name: (choosing("Grape"), "Grape") for name in ONE},
    **{name: (choosing(["Cherry", "Mango"]), ["Cherry", "Mango"]) for name in MANY},
    **{name: (choosing("Room 150"), "Room 150") for name in LARGE},
    **{name: (typing(TEXT, CODE), CODE) for name in CODE_EDITORS},
    **{name: (typing(TEXT, PROSE), PROSE) for name in RICH_EDITORS},
    "react?menu": (choosing("Grape", 'button "Fruit"'), "Grape"),
    "mui?text": (typing("Notes", CODE), CODE),
    "mui?slider": (typing("slider", "75"), 75),
    "mui?switch": ({"action": "check", "on": "Gift"}, True),
    "mui?date": (typing('textbox "Due"', "2031-03-04"), "2031-03-04"),
    "mui?sections": (typing('spinbutton "Month"', "2031-03-04"), "2031-03-04"),
    "antd?slider": (typing("slider", "777"), 777),
    "antd?number": (typing('spinbutton "Amount"', "12.50"), 12.5),
    "antd?date": (
        [typing('textbox "Due"', "2031-03-04"), {"action": "press", "text": "Enter"}],
        "2031-03-04",
    ),
    "antd?code": (typing("OTP Input 1", "481516"), "481516"),
    "react?slider": (typing("slider", "72.5"), 72.5),
    "react?phone": (typing("Phone", "555-123-4567"), "5551234567"),
    "react?money": (typing("Amount", "1234.5"), "1234.5"),
    "react?code": (typing("Code", "481516"), "481516"),
    "react?sortable": (
        {"action": "drag", "on": '"Apple"', "onto": '"Cherry"', "hold": 400},
        ["Banana", "Cherry", "Apple"],
    ),
    "editors?terminal": (typing("Terminal input", "ls -l"), "ls -l"),
    "monaco?long": ({"action": "scroll", "on": TEXT, "until": "item_150 ", "timeout": 60_000}, True),
    "plain?input": (typing("Notes", "new"), "new"),
    "plain?range": (typing("slider", "75"), 75),
    "plain?grid": ({"action": "scroll", "until": "Room 200", "timeout": 60_000}, True),
    "plain?map": ({"action": "scroll", "on": '"Map"', "dy": -300}, True),
}
FURTHER = {
    **{f"{name} again": (choosing("Apple"), "Apple") for name in ONE},
    **{f"{name} again": (choosing("Cherry"), ["Apple", "Cherry"]) for name in MANY},
    **{f"{name} 100kB": (typing(TEXT, LONG), LONG) for name in EDITORS},
    **{f"{name} line": (typing(TEXT, "f(x) = [1"), "f(x) = [1") for name in EDITORS},
    **{f"{name} empty": (typing(TEXT, ""), "") for name in EDITORS},
    **{
        f"{name} append": (typing(TEXT, "!\n  new", append=True), "old one\nold two!\n  new")
        for name in EDITORS
    },
    "mui?text 100kB": (typing("Notes", LONG), LONG),
}


def work(client, gallery, name, steps):
    tab = Tab(client, gallery(name.split()[0]))
    steps = [dict(step) for step in (steps if isinstance(steps, list) else [steps])]
    for step in steps:
        if "onto" in step:
            step["to"] = tab.ref(step.pop("onto"))
    return tab, tab.act(*steps)


def check(client, gallery, name, steps, state):
    tab, result = work(client, gallery, name, steps)
    assert tab.js("state()") == state, result
    assert "could not be read" not in result or "terminal" in name
    view = tab.snapshot()
    assert " expanded" not in view or "date" in name
    assert "dialog" in view or "dialog" not in name


@pytest.mark.parametrize("name", MAIN)
def test_main_case(client, gallery, name):
    check(client, gallery, name, *MAIN[name])


@pytest.mark.apps
@pytest.mark.parametrize("name", FURTHER)
def test_further_case(client, gallery, name):
    check(client, gallery, name, *FURTHER[name])


@pytest.mark.apps
@pytest.mark.parametrize("name", ONE + MANY)
def test_a_missing_option_changes_nothing_and_leaves_no_list_open(client, gallery, name):
    tab = Tab(client, gallery(name))
    before = tab.js("state()")
    with pytest.raises(ToolFailed, match='"Mango"') as failure:
        tab.act(choosing("Quince"))
    assert failure.value.code == "not_found"
    assert tab.js("state()") == before
    assert " expanded" not in tab.snapshot()


@pytest.mark.parametrize(
    ("name", "step", "holds"),
    [
        ("react?whole", typing("Amount", "12.50"), '"1250"'),
        ("react?code", typing("Code", "48151623"), '"481516"'),
        ("react?phone", typing("Phone", "+1 555 123 4567"), '"(155) 512-3456"'),
    ],
)
def test_an_altered_value_is_a_mismatch(client, gallery, fails, name, step, holds):
    with fails("mismatch", holds):
        work(client, gallery, name, step)
