"""Reads what an application shows, as a tree of widgets. Blocking."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Any

from jeepney import Message

from pifoxd.snapshot.items import Portion
from pifoxd.toolkit.desktop.bus import PREFIX, ROOT_PATH, Bus, Node, attribute, method
from pifoxd.toolkit.desktop.messages import App, Box

MOST_WIDGETS = 5000
MOST_CHILDREN = 150  # Of more, only those in sight are asked about.
MOST_TEXT = 200_000
LABELLED_BY = 2
SCREEN, WINDOW = 0, 1  # what coordinates are counted from
_CLASS_NAME = re.compile(r"(Gtk|Adw)[A-Z]\w+")  # Older GTK 4 gives it where there is no name.
# AT-SPI's numbers, as toolkits word the names in their own ways.
ROLES = {
    2: "alert", 6: "canvas", 7: "check box", 8: "check menu item", 10: "column header", 11: "combo box", 16: "dialog",
    18: "canvas", 19: "dialog", 23: "frame", 26: "image", 27: "image", 29: "label", 32: "list item", 33: "menu",
    34: "menu bar", 35: "menu item", 37: "page tab", 38: "page tab list", 40: "password text", 41: "menu",
    42: "progress bar", 43: "button", 44: "radio button", 45: "radio menu item", 48: "scroll bar", 49: "scroll pane",
    51: "slider", 52: "spin button", 54: "status bar", 55: "table", 56: "table cell", 57: "column header",
    60: "terminal", 61: "text", 62: "button", 63: "tool bar", 65: "tree", 66: "table", 69: "window", 73: "label",
    79: "entry", 83: "heading", 88: "link", 90: "table row", 91: "tree item", 98: "list box", 103: "progress bar",
    116: "label", 130: "switch",
}  # fmt: skip


class State(IntFlag):
    ACTIVE = 1 << 1
    BUSY = 1 << 3
    CHECKED = 1 << 4
    EDITABLE = 1 << 7
    EXPANDABLE = 1 << 9
    EXPANDED = 1 << 10
    FOCUSABLE = 1 << 11
    FOCUSED = 1 << 12
    MODAL = 1 << 16
    MULTI_LINE = 1 << 17
    PRESSED = 1 << 20
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    VERTICAL = 1 << 29
    VISIBLE = 1 << 30
    INDETERMINATE = 1 << 32


@dataclass(eq=False)
class Widget:
    node: Node
    parent: Widget | None
    states: State = field(default=State(0))
    role: str = ""
    name: str = ""
    interfaces: frozenset[str] = frozenset()
    box: Box = field(default=Box(0, 0, 0, 0))  # the part in sight, counted from its window
    count: int = 0  # of all its children
    text: str = ""
    value: str = ""
    hint: str = ""
    portion: Portion | None = None
    tells_showing: bool = False  # Some toolkits give that state only to windows.
    children: list[Widget] = field(default_factory=list)

    @property
    def is_disabled(self) -> bool:
        return State.SENSITIVE not in self.states and self.role != "page tab"

    @property
    def window(self) -> Widget:
        return self.parent.window if self.parent else self

    def walk(self) -> Iterator[Widget]:
        yield self
        for child in self.children:
            yield from child.walk()


class Reader:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._kinds: dict[Node, tuple[str, frozenset[str]]] = {}  # These never change.

    def read(self, app: App) -> list[Widget]:
        """Its windows."""
        found = self._bus.ask(method(Node(app.bus, ROOT_PATH), "Accessible.GetChildren")) if app.bus else None
        level = windows = self._shown([Widget(Node(*one), None) for one in found or ()])
        everything, met = list(level), {one.node for one in level}
        while level and len(everything) < MOST_WIDGETS:
            children = {one.node: one for one in self._children(level) if one.node not in met}
            met.update(children)  # A list that is open may be both a window and its control's child.
            level = self._shown(list(children.values()))
            everything += level
            for widget in level:
                assert widget.parent
                widget.parent.children.append(widget)
        for widget in everything:
            widget.children = _in_order_seen(_below_head(widget.children))
        self._add_contents(everything)
        if len(self._kinds) > 10 * MOST_WIDGETS:
            self._kinds.clear()
        return windows

    def _each(self, widgets: list[Widget], *calls: Callable[[Node], Message]) -> Iterator[tuple[Any, ...]]:
        """Each widget, with the answers to these calls on it."""
        answers = self._bus.ask_all([call(widget.node) for call in calls for widget in widgets])
        size = len(widgets)
        return zip(widgets, *(answers[n * size : (n + 1) * size] for n in range(len(calls))), strict=True)

    def _shown(self, widgets: list[Widget]) -> list[Widget]:
        for widget, words in self._each(widgets, lambda node: method(node, "Accessible.GetState")):
            widget.states = State(words[0] | words[1] << 32) if words else State(0)
        for widget in widgets:
            if widget.parent and State.SHOWING in widget.states:
                widget.window.tells_showing = True
        widgets = [
            one
            for one in widgets
            if one.states & (State.SHOWING if one.window.tells_showing else State.VISIBLE)
        ]
        for widget, role, interfaces in self._each(
            [one for one in widgets if one.node not in self._kinds],
            lambda node: method(node, "Accessible.GetRole"),
            lambda node: method(node, "Accessible.GetInterfaces"),
        ):
            self._kinds[widget.node] = (
                ROLES.get(role, ""),
                frozenset(one.removeprefix(PREFIX) for one in interfaces or ()),
            )
        for widget, name, count, box in self._each(
            widgets,
            lambda node: attribute(node, "Accessible.Name"),
            lambda node: attribute(node, "Accessible.ChildCount"),
            lambda node: method(node, "Component.GetExtents", "u", WINDOW),
        ):
            widget.role, widget.interfaces = self._kinds[widget.node]
            widget.name, widget.count = _plain(name), count or 0
            widget.box = _clipped(Box(*(box or (0, 0, 0, 0))), widget)
        return [
            one
            for one in widgets
            if not one.box.is_empty or (one.role == "page tab" and State.SHOWING in one.states)
        ]

    def _children(self, level: list[Widget]) -> list[Widget]:
        few = [one for one in level if 0 < one.count <= MOST_CHILDREN]
        found = [
            Widget(Node(*node), parent)
            for parent, nodes in self._each(few, lambda node: method(node, "Accessible.GetChildren"))
            for node in nodes or ()
        ]
        for parent in level:
            if parent.count > MOST_CHILDREN:
                calls = [
                    method(parent.node, "Accessible.GetChildAtIndex", "i", at)
                    for at in self._in_sight(parent)
                ]
                found += [Widget(Node(*node), parent) for node in self._bus.ask_all(calls) if node]
        return found

    def _in_sight(self, parent: Widget) -> list[int]:
        """The places of the children around those that are drawn at its top and its bottom."""
        x, y, width, height = parent.box
        points = [
            (x + width * part // 8, y + height * step // 12 + 2) for part in (1, 4) for step in range(12)
        ]
        points.append((x + width // 8, y + height - 3))
        hits = self._bus.ask_all(
            [method(parent.node, "Component.GetAccessibleAtPoint", "iiu", *at, WINDOW) for at in points]
        )
        asked = [
            method(Node(*hit), "Accessible.GetIndexInParent")
            for hit in hits
            if hit and hit[0] and not hit[1].endswith("/null")
        ]
        places = [at for at in self._bus.ask_all(asked) if at is not None and at >= 0]
        if not places:
            return list(range(min(parent.count, MOST_WIDGETS)))
        columns = (
            self._bus.ask(attribute(parent.node, "Table.NColumns")) if "Table" in parent.interfaces else 0
        )
        columns = max(columns or 1, 1)
        places = [at for at in places if at >= columns] or places  # without a table's head
        margin = columns * (2 + (max(places) - min(places)) // columns // 10)
        around = range(max(min(places) - margin, 0), min(max(places) + margin + columns, parent.count))
        return sorted({*range(columns), *around})

    def _add_contents(self, widgets: list[Widget]) -> None:
        texts = [
            one
            for one in widgets
            if "Text" in one.interfaces
            and (not one.name or "EditableText" in one.interfaces or one.role == "text")
        ]
        for widget, text in zip(texts, texts_of(self._bus, [one.node for one in texts]), strict=True):
            widget.text = text.replace("\ufffc", "")[:MOST_TEXT]
        for widget, now, least, most in self._each(
            [one for one in widgets if "Value" in one.interfaces],
            lambda node: attribute(node, "Value.CurrentValue"),
            lambda node: attribute(node, "Value.MinimumValue"),
            lambda node: attribute(node, "Value.MaximumValue"),
        ):
            if now is not None and widget.role not in ("scroll bar", "progress bar"):
                widget.value = f"{now:.10g}"
            elif None not in (now, least, most) and most > least:
                widget.value = f"{(now - least) / (most - least):.0%}"
        self._add_labels(
            [
                one
                for one in widgets
                if State.FOCUSABLE in one.states and not one.name and one.role != "table cell"
            ]
        )
        for table in widgets:
            if table.count > len(table.children) and "Table" in table.interfaces:
                self._add_portion(table)

    def _add_labels(self, widgets: list[Widget]) -> None:
        for widget, relations, description, attributes in self._each(
            widgets,
            lambda node: method(node, "Accessible.GetRelationSet"),
            lambda node: attribute(node, "Accessible.Description"),
            lambda node: method(node, "Accessible.GetAttributes"),
        ):
            labels = [Node(*node) for kind, nodes in relations or () if kind == LABELLED_BY for node in nodes]
            widget.name = _plain(self._bus.ask(attribute(labels[0], "Accessible.Name"))) if labels else ""
            widget.hint = (attributes or {}).get("placeholder-text") or description or ""

    def _add_portion(self, table: Widget) -> None:
        if cells := [one for one in table.children if one.role == "table cell"]:
            ends = self._bus.ask_all(
                [method(one.node, "Accessible.GetIndexInParent") for one in (cells[0], cells[-1])]
            )
            rows = [method(table.node, "Table.GetRowAtIndex", "i", at or 0) for at in ends]
            first, last, total = self._bus.ask_all([*rows, attribute(table.node, "Table.NRows")])
            if None not in (first, last, total) and last - first + 1 < total:
                table.portion = Portion("rows", first + 1, last + 1, total)


def _clipped(box: Box, widget: Widget) -> Box:
    """A pane that scrolls hides what is outside it. A menu lies over everything."""
    holder = widget.parent
    while holder and holder.role not in ("scroll pane", "menu"):
        holder = holder.parent
    return box.within(holder.box) if holder and holder.role == "scroll pane" else box


def _in_order_seen(widgets: list[Widget]) -> list[Widget]:
    """Row by row. A grid lists its children as they were added."""
    rows: list[list[Widget]] = []
    for widget in sorted(widgets, key=lambda one: one.box.y):
        if rows and widget.box.middle[1] < max(one.box.y + one.box.height for one in rows[-1]):
            rows[-1].append(widget)
        else:
            rows.append([widget])
    return [widget for row in rows for widget in sorted(row, key=lambda one: one.box.x)]


def texts_of(bus: Bus, nodes: list[Node]) -> list[str]:
    counts = bus.ask_all([attribute(node, "Text.CharacterCount") for node in nodes])
    calls = [
        method(node, "Text.GetText", "ii", 0, count or 0) for node, count in zip(nodes, counts, strict=True)
    ]
    return [text or "" for text in bus.ask_all(calls)]


def _plain(name: str | None) -> str:
    return "" if not name or _CLASS_NAME.fullmatch(name) else name.strip()


def _below_head(widgets: list[Widget]) -> list[Widget]:
    """A table's rows scroll under its head."""
    edge = max((one.box.y + one.box.height for one in widgets if one.role == "column header"), default=None)
    if edge is None:
        return widgets
    for cell in (inner for one in widgets if one.role == "table cell" for inner in one.walk()):
        cell.box = cell.box.within(Box(cell.box.x, edge, cell.box.width, 1 << 20))
    return [one for one in widgets if not one.box.is_empty]
