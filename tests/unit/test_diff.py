"""The old view plus the diff is the new view, read from their text alone."""

import re
from itertools import count
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from pifoxd.snapshot.items import Item, outline
from pifoxd.snapshot.view import View

ROOM = 100_000


class Page:
    """Groups of lines, each with a name of its own."""

    def __init__(self, random, reuses_nodes):
        self.random, self.reuses_nodes, self.numbers = random, reuses_nodes, count(1)
        self.groups = [self.group() for _ in range(random.randint(1, 4))]

    def line(self):
        number, role = next(self.numbers), self.random.choice(["text", "button", "checkbox"])
        return {"id": number, "role": role, "name": f"line {number}", "state": ""}

    def group(self):
        return next(self.numbers), [self.line() for _ in range(self.random.randint(1, 12))]

    def change(self):
        random = self.random
        lines = random.choice(self.groups)[1]
        at = random.randrange(len(lines))
        kind = random.choice(["add", "cut", "rename", "tick", "redraw", "move", "add group", "cut group"])
        if kind == "add":
            lines.insert(random.randint(0, len(lines)), self.line())
        elif kind == "cut":
            del lines[at : at + random.randint(0, len(lines) - 1)]
        elif kind == "rename":
            lines[at]["name"] = f"line {next(self.numbers)}"
        elif kind == "tick" and lines[at]["role"] == "checkbox":
            lines[at]["state"] = "" if lines[at]["state"] else "checked"
        elif kind == "redraw":
            for line in lines:
                line["id"] = next(self.numbers)
        elif kind == "move" and len(lines) > 1:
            line, into = lines.pop(at), random.choice(self.groups)[1]
            into.insert(random.randint(0, len(into)), line)
        elif kind == "add group":
            self.groups.insert(random.randint(0, len(self.groups)), self.group())
        elif kind == "cut group" and len(self.groups) > 1:
            self.groups.pop(random.randrange(len(self.groups)))

    def look(self):
        items = []
        for number, lines in self.groups:
            items.append(Item(number, "region", f"group {number}", doc="d"))
            for at, line in enumerate(lines):
                node = (number * 100 + at) * 10_000 + len(line["role"]) if self.reuses_nodes else line["id"]
                acts = line["role"] != "text"
                items.append(
                    Item(node, line["role"], line["name"], 1, acts=acts, state=line["state"], doc="d")
                )
        return outline(items)


class Told(str):
    """A row that this diff has brought."""


def name_in(row):
    return re.search(r'"[^"]*"', row)[0]


def patched(view, diff):
    """Applies a diff as the manual tells a reader to."""
    rows, at, is_range = list(view), 0, False

    def place(words):
        return next(n for n, row in enumerate(rows) if words in row and not isinstance(row, Told))

    for told in diff:
        sign, (row, _, was) = told[0], told[2:].removesuffix(" moved").partition(" (was ")
        if row.startswith("… and the"):
            is_range = True
        elif sign == "-":
            found = place(name_in(row))
            end = found + 1
            while row.endswith("and all in it") and end < len(rows) and rows[end].startswith(" "):
                end += 1
            at, is_range = at if is_range else found, False
            del rows[at:end]
        elif sign == " ":
            at = place(name_in(row)) + 1
        elif sign == "+":
            rows.insert(at, Told(row))
            at += 1
        else:
            found = place(f"[{was[:-1]}]" if was.startswith("e") else was[:-1] or name_in(row))
            if told.endswith(" moved"):
                del rows[found]
                found = at - (found < at)
                rows.insert(found, "")
            rows[found], at = Told(row), found + 1
    return list(map(str, rows))


@settings(max_examples=400)
@given(st.integers(), st.booleans(), st.integers(1, 5))
def test_a_view_and_its_diffs_are_the_fresh_view(seed, reuses_nodes, changes):
    page, view = Page(Random(seed), reuses_nodes), View()
    known = view.first(page.look(), ROOM).rows
    for _ in range(3):
        for _ in range(changes):
            page.change()
        shown = view.changes(page.look(), ROOM)
        known = patched(known, shown.rows) if shown.is_diff else shown.rows
        assert known == view.first(page.look(), ROOM).rows, "\n".join(shown.rows)
