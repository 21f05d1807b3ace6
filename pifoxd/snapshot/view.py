"""What an agent has seen of one tab, and the ways to show it more."""

from typing import NamedTuple

from msgspec.structs import replace

from pifoxd.common.errors import ToolError
from pifoxd.common.words import counted
from pifoxd.snapshot import budget, diff, render, search
from pifoxd.snapshot.items import Item, Key, Outline, parents, subtree_ends
from pifoxd.snapshot.refs import Part, Refs

REMOVED = 6  # removed lines that a diff names


class Shown(NamedTuple):
    rows: list[str]
    next_offset: int | None = None
    is_diff: bool = False
    left_out: int = 0  # changes or matches that did not fit


def _cut(line: Item, most: int) -> Item:
    return replace(line, name=line.name[: most - 1] + "…") if len(line.name) > most else line


class View:
    def __init__(self, first_ref: int = 1) -> None:
        self.refs = Refs(first_ref)
        self._doc = ""
        self._known: dict[Key, Item] = {}
        self._shown: set[Key] = set()
        self._offsets: dict[int, Key] = {}

    def enter(self, doc: str) -> None:
        """Notes which document the tab holds. Another one voids all refs."""
        if doc != self._doc:
            self._doc = doc
            self.refs.clear()
            self._known, self._shown, self._offsets = {}, set(), {}

    def forget(self) -> None:
        """Makes the next report a whole view, not a diff."""
        self._known = {}

    def marks(self, part: Item | Part | None, offset: int) -> list[int]:
        """The nodes whose places `expand` or `page_on` will need."""
        keys = [self._offsets.get(offset), *(part if isinstance(part, Part) else [part and part.key])]
        return [key[1] for key in keys if key]

    def first(self, page: Outline, room: int) -> Shown:
        self._known = {line.key: line for line in page.lines}
        self._shown = set()
        fitted = self._fit(page.lines, room, by_view=True)
        return Shown(fitted.rows, self._offset(page.lines, fitted.first_gap))

    def page_on(self, page: Outline, offset: int, room: int) -> Shown:
        """From a line number on. One that we gave out means the same element even if the page has changed."""
        start = page.places.get(self._offsets.get(offset, ("", 0, 0)), offset - 1)
        if start >= len(page.lines) and offset not in self._offsets:
            raise ToolError("invalid_arguments", f"`offset` is past the page's {len(page.lines)} lines.")
        fitted = self._fit(page.lines[start:], room, by_view=False)
        gap = None if fitted.first_gap is None else start + fitted.first_gap
        return Shown(fitted.rows, self._offset(page.lines, gap))

    def expand(self, page: Outline, part: Item | Part, offset: int, room: int) -> Shown:
        """What a part leaves out becomes smaller parts. An element goes on by `offset`."""
        lines = self.within(page, part)
        if isinstance(part, Part):
            return Shown(self._fit(lines, room, by_view=False, end=part.end).rows)
        rows: list[str] = []
        for at in range(max(offset - 1, 0), len(lines)):
            if (room := room - render.size(lines[at])) < 0:
                return Shown(rows, at + 1, left_out=len(lines) - at)
            rows.append(self._row(lines[at]))
        return Shown(rows)

    def within(self, page: Outline, part: Item | Part) -> list[Item]:
        start = page.places.get(part.start if isinstance(part, Part) else part.key)
        if start is None:
            raise ToolError("stale_ref", "That part of the page is gone; take a new snapshot.")
        if isinstance(part, Part):
            return page.lines[start : page.places.get(part.end) if part.end else None]
        return page.lines[start : subtree_ends(page.lines)[start]] if start < len(page.lines) else []

    def find(self, lines: list[Item], query: str, offset: int, room: int) -> Shown:
        found = search.matches(lines, query)
        skipped = max(offset - 1, 0)
        rows: list[str] = []
        printed: set[int] = set()
        hits = set(found)

        def drawn(at: int) -> tuple[Item, str | None]:
            if at in hits:
                return lines[at], query.lower()
            return _cut(lines[at], 100) if lines[at].role == "text" else lines[at], None

        for number, group in enumerate(search.with_context(lines, found[skipped:]), skipped):
            if found[number] in printed:
                continue
            new = [at for at in group if at not in printed]
            if sum(render.size(*drawn(at)) + 4 for at in new) > room:
                if rows:
                    return Shown(rows, number + 1, left_out=len(found) - number)
                new = [found[number]]  # What surrounds it would not fit any result.
            added = [self._row(*drawn(at)) for at in new]
            if rows:
                added.insert(0, "…")
            room -= sum(len(row.encode()) + 1 for row in added)
            rows += added
            printed.update(new)
        return Shown(rows)

    def changes(self, page: Outline, room: int) -> Shown:
        """A diff against the last look, or the whole view if that says it better."""
        lines = page.lines
        if not self._known:
            return self.first(page, room)
        signs, removed, moved = diff.compare(self._known, lines, self._shown)
        signs |= {at: "~" for at, line in enumerate(lines) if line.acts and not self._current(line)}
        added = sum(sign == "+" for sign in signs.values())
        if len(removed) > REMOVED and added * 2 > len(lines):
            return self.first(page, room)
        holders = parents(lines)
        before, self._known = self._known, {line.key: line for line in lines}
        told = diff.outermost(before, [line for line in removed if line.key in self._shown])[:REMOVED]
        self._shown &= self._known.keys()
        rows = ["- " + render.line(replace(_cut(line, 80), value="", options=())) for line in told]
        if rest := len(removed) - len(told):
            rows.append(f"- {counted(rest, 'more line' if told else 'line')}")
        room -= sum(len(row.encode()) + 1 for row in rows)
        chosen: dict[int, str] = {}
        for at in sorted(signs, key=lambda at: abs(lines[at].away)):
            # Where a line is: in its holder, and if it has moved, after the line before it.
            wanted = {at, at - 1} if at in moved else {at}
            if (signs[at] == "+" or at in moved) and lines[holders[at]].name:
                wanted.add(holders[at])
            new = [one for one in wanted if one >= 0 and one not in chosen and lines[one].role != "more"]
            if (room := room - sum(render.size(lines[one]) + 2 for one in new)) < 0:
                break
            chosen |= {one: signs.get(one, " ") for one in new}
        for at, sign in sorted(chosen.items()):
            line = lines[at]
            if line.key in self._shown and line.key in before and before[line.key].options == line.options:
                line = replace(line, options=())
            rows.append(f"{sign} {self._row(line)}")
        return Shown(rows, is_diff=True, left_out=len(signs.keys() - chosen.keys()))

    def _current(self, line: Item) -> bool:
        return line.key not in self._shown or self.refs.is_current(line)

    def _row(self, line: Item, wanted: str | None = None) -> str:
        self._shown.add(line.key)
        return render.indent(line) + render.line(line, self.refs.of(line) if line.acts else "", wanted=wanted)

    def _fit(self, lines: list[Item], room: int, *, by_view: bool, end: Key | None = None) -> budget.Fitted:
        fitted = budget.fit(lines, room, self.refs, by_view=by_view, end=end)
        self._shown.update(line.key for line in fitted.shown)
        return fitted

    def _offset(self, lines: list[Item], gap: int | None) -> int | None:
        if gap is None:
            return None
        self._offsets[gap + 1] = lines[gap].key
        return gap + 1
