"""Further libraries, worked as in test_widgets.py."""

import pytest

from tests.apps.test_widgets import CODE, LONG, PROSE, check, choosing, typing

ONE = {
    "mantine?select": 'textbox "Fruit"',
    "prime?select": '"Fruit',
    "headless?select": "button",
    "lists?tom": "combobox",
    "lists?choices": "combobox",
}
MANY = {
    "mantine?multiple": 'textbox "Fruit"',
    "prime?multiple": '"Fruit',
    "headless?multiple": "button",
    "lists?tomMultiple": "combobox",
    "lists?choicesMultiple": "combobox",
}
LARGE = {"mantine?search": 'textbox "Fruit"', "prime?virtual": '"Fruit', "headless?search": "combobox"}
EDITORS = {"writing?ace": CODE, "writing?lexical": PROSE, "writing?slate": PROSE}
CASES = {
    **{name: (choosing("Grape", on), "Grape") for name, on in ONE.items()},
    **{f"{name} again": (choosing("Apple", on), "Apple") for name, on in ONE.items()},
    **{name: (choosing(["Cherry", "Mango"], on), ["Cherry", "Mango"]) for name, on in MANY.items()},
    **{name: (choosing("Room 150", on), "Room 150") for name, on in LARGE.items()},
    **{name: (typing("textbox", text), text) for name, text in EDITORS.items()},
    **{f"{name} 100kB": (typing("textbox", LONG), LONG) for name in EDITORS},
    **{
        f"{name} append": (typing("textbox", "!\n  new", append=True), "old one\nold two!\n  new")
        for name in EDITORS
    },
    **{name: (typing("slider", "75"), 75) for name in ("mantine?slider", "prime?slider", "lists?slider")},
    "mantine?number": (typing("textbox", "1234.5"), 1234.5),
    "mantine?code": (typing("[e1]", "481516"), "481516"),
    "prime?number": (typing("spinbutton", "1234.5"), 1234.5),
    "prime?phone": (typing('"Phone"', "555-123-4567"), "5551234567"),
}


@pytest.mark.apps
@pytest.mark.parametrize("name", CASES)
def test_further_library(client, further_gallery, name):
    check(client, further_gallery, name, *CASES[name])
