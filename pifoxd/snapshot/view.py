"""What an agent has seen of one tab, and the ways to show it more."""

from collections.abc import Container, Set
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import budget, diff, news, render, search
from pifoxd.snapshot.items import Item, Key, Outline, subtree_ends
from pifoxd.snapshot.news import News, Plan
from pifoxd.snapshot.refs import Numbering, Part, Refs

SHORTEST_FOLD = 4  # lines
ECHO = 60  # characters of a value that the agent has just typed
_PLACE_STATES = {"current", "active", "selected", "highlighted"}


class Shown(NamedTuple):
    rows: list[str]
    next_offset: int | None = None
    is_diff: bool = False
    left_out: int = 0  # changes or matches that did not fit
    has_portion: bool = False  # Some line has only a part of its content.


def _cut(line: Item, most: int) -> Item:
    return replace(line, name=line.name[: most - 1] + "…") if len(line.name) > most else line


def _likeness(line: Item) -> tuple[object, ...]:
    return (
        line.role,
        line.name,
        line.hint,
        line.value,
        line.url,
        frozenset(line.state.split()) - _PLACE_STATES,
    )


class View:
    def __init__(self, numbering: Numbering | None = None) -> None:
        self.refs = Refs(numbering or Numbering())
        self._doc = ""
        self._known: list[Item] | None = None
        self._furniture: set[tuple[object, ...]] = set()  # as the agent saw it on the page before
        self._shown: set[Key] = set()
        self._offsets: dict[int, Key] = {}

    def enter(self, doc: str) -> None:
        """Notes which document the tab holds. Another one voids all refs."""
        if doc != self._doc:
            self._doc = doc
            self.refs.clear()
            self.forget()
            self._shown, self._offsets = set(), {}

    def forget(self) -> None:
        """Makes the next report a whole view, not a diff."""
        if self._known is not None:
            self._furniture = {
                _likeness(line) for line in self._known if line.furniture and line.key in self._shown
            }
        self._known = None

    def marks(self, part: Item | Part | None, offset: int) -> list[int]:
        """The nodes whose places `expand` or `page_on` will need."""
        keys = [self._offsets.get(offset), *(part if isinstance(part, Part) else [part and part.key])]
        return [abs(key[1]) for key in keys if key]

    def first(self, page: Outline, room: int, *, folds: bool = False) -> Shown:
        """With `folds`, a header, sidebar or footer that the last page had too is a part."""
        self.forget()
        folded = self._familiar(page.lines) if folds else set()
        self._known, self._shown = page.lines, {page.lines[at].key for at in folded}
        fitted = self._fit(page.lines, room, by_view=True, folded=folded)
        has_portion = any(line.portion for line in fitted.shown)
        return Shown(fitted.rows, self._offset(page.lines, fitted.first_gap), has_portion=has_portion)

    def _familiar(self, lines: list[Item]) -> set[int]:
        found: set[int] = set()
        for is_same, places in groupby(
            range(len(lines)), lambda at: lines[at].furniture and _likeness(lines[at]) in self._furniture
        ):
            if is_same and len(run := list(places)) >= SHORTEST_FOLD:
                found.update(run)
        return found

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

    def news(self, page: Outline) -> News | None:
        """What has changed since the last look. None if there was none at this document."""
        if self._known is None:
            return None
        return News(diff.compare(self._known, page.lines), self._shown, self.refs)

    def changes(
        self, page: Outline, room: int, found: News | None = None, echoes: Container[Key] = ()
    ) -> Shown:
        """A diff against the last look, or the whole view if that says it better. `echoes` were just typed into."""
        found = found or self.news(page)
        plan = found.plan(room) if found and not (found.is_new_page and page.lines) else None
        if not (found and plan):
            return self.first(page, room, folds=True)
        return self._tell(found, plan, echoes)

    def late_changes(self, page: Outline, room: int) -> list[str]:
        """A diff, if it is small. Otherwise it is left for the next one."""
        found = self.news(page)
        plan = found.plan(room) if found and not found.is_new_page else None
        return self._tell(found, plan, ()).rows if found and plan and not plan.left_out else []

    def _tell(self, found: News, plan: Plan, echoes: Container[Key]) -> Shown:
        lines, shown = found.diff.lines, set()
        old_refs = {at: self.refs.given(old) for at in plan.signs if (old := found.diff.old(at))}
        for at, place in found.diff.was.items():
            old = found.diff.before[place]
            if old.key in self._shown:
                shown.add(lines[at].key)
                if old.key != lines[at].key and old.acts and found.keeps_ref(at):
                    self.refs.pass_on(old, lines[at])
        shown.update(line.key for line in lines if line.key in self._shown and line.old)
        rows = []
        for at in sorted(plan.signs.keys() | plan.removals.keys()):
            rows += plan.removals.get(at, [])
            if sign := plan.signs.get(at):
                line = lines[at]
                old = found.diff.old(at) if line.key in shown else None
                row = self._changed_row(sign, line, old, old_refs.get(at, ""), line.key in echoes)
                rows.append(f"{row} moved" if sign == "~" and at in found.diff.moved else row)
        self._known = lines
        self._shown = shown | {lines[at].key for at, sign in plan.signs.items() if sign != "."}
        has_portion = any(lines[at].portion and sign == "+" for at, sign in plan.signs.items())
        return Shown(rows, is_diff=True, left_out=plan.left_out, has_portion=has_portion)

    def _changed_row(self, sign: str, line: Item, old: Item | None, old_ref: str, is_echo: bool) -> str:
        ref, shown = self.refs.of(line) if line.acts else "", line
        if sign == ".":
            return f"  {render.indent(line)}{render.line(news.as_place(line), ref)}"
        if old and old.options == line.options:
            shown = replace(shown, options=())
        if is_echo and len(line.value) > ECHO:
            shown = replace(shown, value=line.value[: ECHO - 1] + "…")
        if old and diff.is_redrawn(old, line):
            shown = replace(shown, state="redrawn")
        row = f"{sign} {render.indent(line)}{render.line(shown, ref)}"
        if old and not line.acts and old.name != line.name:
            return row + news.was(quote(old.name, 40))
        return row + news.was(old_ref) if old and old_ref != ref else row

    def _row(self, line: Item, wanted: str | None = None) -> str:
        self._shown.add(line.key)
        return render.indent(line) + render.line(line, self.refs.of(line) if line.acts else "", wanted=wanted)

    def _fit(
        self,
        lines: list[Item],
        room: int,
        *,
        by_view: bool,
        end: Key | None = None,
        folded: Set[int] = frozenset(),
    ) -> budget.Fitted:
        fitted = budget.fit(lines, room, self.refs, by_view=by_view, end=end, folded=folded)
        self._shown.update(line.key for line in fitted.shown)
        return fitted

    def _offset(self, lines: list[Item], gap: int | None) -> int | None:
        if gap is None:
            return None
        self._offsets[gap + 1] = lines[gap].key
        return gap + 1
