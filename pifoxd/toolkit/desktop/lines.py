"""From widgets to the items that a page would give, so that they get the same refs, diffs and budgets. No I/O."""

from collections import Counter
from itertools import groupby, pairwise

from pifoxd.snapshot.items import Item
from pifoxd.toolkit.desktop.bus import Node
from pifoxd.toolkit.desktop.tree import State, Widget

_CONTROLS = {
    "button": "button",
    "check box": "checkbox",
    "switch": "switch",
    "radio button": "radio",
    "combo box": "combobox",
    "entry": "textbox",
    "password text": "textbox",
    "spin button": "spinbutton",
    "slider": "slider",
    "link": "link",
    "menu": "menu",
    "menu item": "menuitem",
    "check menu item": "menuitemcheckbox",
    "radio menu item": "menuitemradio",
    "page tab": "tab",
    "list item": "option",
    "tree item": "treeitem",
    "table cell": "cell",
    "column header": "columnheader",
    "terminal": "terminal",
    "canvas": "canvas",
}
_OTHERS = {
    "frame": "window",
    "window": "window",
    "dialog": "dialog",
    "alert": "alertdialog",
    "heading": "heading",
    "progress bar": "progressbar",
    "table": "table",
    "tree": "tree",
    "list box": "listbox",
    "menu bar": "menubar",
    "tool bar": "toolbar",
    "status bar": "status",
    "page tab list": "tablist",
}
_FIELDS = ("text", "entry", "password text", "spin button", "slider")
_WORDS = {
    State.CHECKED: "checked",
    State.PRESSED: "pressed",
    State.INDETERMINATE: "mixed",
    State.SELECTED: "selected",
    State.EXPANDED: "expanded",
    State.FOCUSED: "focused",
}


class Numbers(dict[Node, int]):
    def __missing__(self, node: Node) -> int:
        self[node] = len(self) + 1
        return self[node]


def items(windows: list[Widget], numbers: Numbers) -> list[Item]:
    found: list[Item] = []
    for window in windows:
        _add(window, 0, (), numbers, found)
    twins = Counter((one.role, one.name) for one in found if one.acts)
    for item in found:
        if twins[item.role, item.name] < 2 or item.role == "cell":
            item.row, item.context = item.context, ()
    return found


def _add(widget: Widget, depth: int, row: tuple[str, ...], numbers: Numbers, found: list[Item]) -> None:
    if widget.role in ("button", "list item") and not widget.name:
        widget.name = "".join(_words([widget]))
    is_inner = widget.parent and (widget.role, widget.box) == (widget.parent.role, widget.parent.box)
    if not is_inner and (item := _item(widget, numbers[widget.node], depth)):
        item.context = row if item.acts else ()
        found.append(item)
    for label, field in pairwise(widget.children):
        is_beside = label.role == "label" and label.box.holds(label.box.x, field.box.middle[1])
        if (
            is_beside and field.role == "combo box" and field.name != label.name
        ):  # It is named by what it holds.
            field.name, field.value = label.name, field.name
        elif is_beside and field.role in _FIELDS and not field.name:
            field.name = label.name
    if widget.role in ("list item", "table row"):
        row = _words([widget])
    for (is_cell, _), group in groupby(widget.children, lambda one: (one.role == "table cell", one.box.y)):
        children, inner = list(group), depth + 1
        is_row = is_cell and widget.role != "table cell"
        if is_row:
            found.append(Item(numbers[children[0].node], "row", "", inner, piece=1))
        for child in children:
            _add(child, inner + 1 if is_row else inner, _words(children) if is_row else row, numbers, found)


def _words(widgets: list[Widget]) -> tuple[str, ...]:
    """What names a row: its first text."""
    names = (one.name for widget in widgets for one in widget.walk() if one.role in ("label", "table cell"))
    return tuple(name for name in names if any(map(str.isalpha, name)))[:1]


def _item(widget: Widget, number: int, depth: int) -> Item | None:
    if widget.role == "label" or (widget.role == "text" and "EditableText" not in widget.interfaces):
        text = widget.text or widget.name
        return Item(number, "text", text, depth) if text else None
    if widget.role == "image":
        return Item(number, "img", widget.name, depth) if widget.name else None
    if widget.role == "scroll bar":
        name = "scrolled down" if State.VERTICAL in widget.states else "scrolled right"
        return Item(number, "scrollbar", name, depth, acts=True, value=widget.value) if widget.value else None
    role = "textbox" if widget.role == "text" else _CONTROLS.get(widget.role)
    if widget.role == "table cell" and widget.children:
        role = None  # Its parts stand for it.
    elif (
        widget.role == "table cell"
        and not (widget.name or widget.text)
        and widget.interfaces & {"Text", "Image"}
    ):
        return None
    words = [word for state, word in _WORDS.items() if state in widget.states]
    if State.EXPANDABLE in widget.states and State.EXPANDED not in widget.states:
        words.append("collapsed")
    if not role:
        name = "" if widget.role == "table cell" else widget.name
        state = "modal" if State.MODAL in widget.states else ""
        return Item(
            number,
            _OTHERS.get(widget.role, "group"),
            name,
            depth,
            state=state,
            value=widget.value,
            portion=widget.portion,
            acts=bool(widget.portion),
        )
    if widget.is_disabled:
        words.append("disabled")
    elif role == "textbox" and State.EDITABLE not in widget.states:
        words.append("readonly")
    value = widget.text or widget.value
    if widget.role == "password text":
        value = "•" * len(value)
        words.append("password")
    return Item(
        number, role, widget.name, depth, acts=True, state=" ".join(words), value=value, hint=widget.hint
    )
