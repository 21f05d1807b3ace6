"""Which lines of a diff an agent is told, and in what order. Applied to its old view, they give the new one."""

from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from msgspec.structs import replace

from pifoxd.snapshot import diff, render
from pifoxd.snapshot.diff import Diff
from pifoxd.snapshot.items import Item, Key, parents, subtree_ends
from pifoxd.snapshot.refs import Refs

LONGEST_RUN = 6  # Of more removed lines in a row, only the ends are named.
FAR = 1600  # pixels from the view
MOST_FAR = 30  # lines
# These lie over the page, so it does not matter which line they follow.
POPUPS = ("dialog", "alertdialog", "menu", "listbox", "tooltip", "alert")
_PROMISES = {"expanded", "disabled", "active", "highlighted"}


class Plan(NamedTuple):
    signs: dict[int, str]  # by line: `+` new, `~` changed or moved, ` ` came into view, `.` only says where
    removals: dict[int, list[str]]  # the rows that go before each line
    left_out: int


class News:
    def __init__(self, changes: Diff, shown: Container[Key], refs: Refs) -> None:
        self.diff, self._shown, self._refs = changes, shown, refs
        self.signs = {at: sign for at in range(len(changes.lines)) if (sign := self._sign(at))}
        self.removed = [place for place in changes.removed if not changes.before[place].is_bare]

    @property
    def is_new_page(self) -> bool:
        added = sum(sign == "+" for sign in self.signs.values())
        return not self.diff.before or (len(self.removed) > LONGEST_RUN and added * 2 > len(self.diff.lines))

    def shows_effect(self, echo: Key | None) -> bool:
        """False if no more has changed than a clock, the field `echo`, or a control that promises more."""
        lines = self.diff.lines
        ticking = sum(lines[at].ticks for at in self.signs)
        if len(self.removed) > ticking:
            return True
        for at, sign in self.signs.items():
            line, old = lines[at], self.diff.old(at)
            gained = set(line.state.split()) - set(old.state.split()) if old else set()
            is_slight = sign == "~" and (line.key == echo or line.role == "canvas" or gained & _PROMISES)
            if not (line.ticks or is_slight):
                return True
        return False

    def keeps_ref(self, at: int) -> bool:
        """Whether a control is the one that it was, or a copy that can only mean the same."""
        line, old = self.diff.lines[at], self.diff.old(at)
        if not old or old.key == line.key:
            return self._refs.is_current(line)
        leads = line.url == old.url and line.url.startswith("http") and not line.url.endswith("#")
        return leads and not self._refs.given(line)

    def _sign(self, at: int) -> str:
        line, old = self.diff.lines[at], self.diff.old(at)
        if line.role == "more" or line.is_bare:
            return ""
        if not old and not line.old:
            return "+"
        was_shown = (old or line).key in self._shown
        if old and (at in self.diff.moved or diff.has_changed(old, line)):
            return "~"
        if was_shown and line.acts and not self.keeps_ref(at):
            return "~"
        return " " if not (line.away or was_shown) else ""

    def plan(self, room: int) -> Plan | None:
        """What fits, the nearest to the view first. None if not even the removals do."""
        lines, (removals, untold) = self.diff.lines, self._removals()
        room -= sum(len(row.encode()) + 1 for rows in removals.values() for row in rows)
        if room < 0:
            return None
        holders = parents(lines)
        chosen: dict[int, str] = {}
        far = 0
        for at in sorted(self.signs, key=lambda at: abs(lines[at].away)):
            if (far := far + (abs(lines[at].away) > FAR)) > MOST_FAR:
                break
            wanted = {at: self.signs[at], **self._places(at, holders[at], removals)}
            new = {one: self.signs.get(one, sign) for one, sign in wanted.items() if one not in chosen}
            room -= sum(
                render.size(as_place(lines[one]) if sign == "." else lines[one]) + 16
                for one, sign in new.items()
            )
            if room < 0:
                break
            chosen |= new
        return Plan(chosen, removals, untold + len(self.signs.keys() - chosen.keys()))

    def _places(self, at: int, holder: int, removals: dict[int, list[str]]) -> dict[int, str]:
        """The lines that say where one is: its holder, and the line before it."""
        lines, sign = self.diff.lines, self.signs[at]
        found = {}
        if holder >= 0 and holder == at - 1 and lines[holder].is_bare and sign != "~":
            found[holder] = sign if sign == " " or holder not in self.diff.was else "."
        if sign == "+" or at in self.diff.moved:
            if holder >= 0 and lines[holder].name:
                found[holder] = "."
            before = at - 1
            while before >= 0 and lines[before].is_bare:
                before -= 1
            is_placed = before + 1 in removals or lines[at].role in POPUPS
            if before >= 0 and not is_placed and lines[before].role != "more":
                found[before] = "."
        return found

    def _removals(self) -> tuple[dict[int, list[str]], int]:
        """The rows for removed lines that the agent has seen, and how many others there are."""
        before, gone = self.diff.before, set(self.diff.removed)
        if not self.removed:
            return {}, 0
        steady = {place: at for at, place in self.diff.was.items() if at not in self.diff.moved}
        ends = subtree_ends(before)
        twins = Counter((line.role, line.name, line.hint, line.context) for line in before if line.acts)
        runs: dict[int, list[str]] = {}
        at = untold = skip_to = 0
        for place, line in enumerate(before):
            if place < skip_to or line.is_bare:
                continue
            if place in steady:
                at = steady[place] + 1
            elif place in gone and line.key not in self._shown:
                untold += 1
            elif place in gone:
                is_twin = twins[line.role, line.name, line.hint, line.context] > 1
                row = "- " + render.line(as_place(line, 80))
                holds = ends[place] - place - 1
                if holds and all(
                    one in gone or before[one].role == "more" for one in range(place, ends[place])
                ):
                    row, skip_to = f"{row} and all in it", ends[place]
                runs.setdefault(at, []).append(row + (was(self._refs.given(line)) if is_twin else ""))
        return {at: _shortened(rows) for at, rows in runs.items()}, untold


def was(ref: str) -> str:
    return f" (was {ref})" if ref else ""


def as_place(line: Item, most: int = 40) -> Item:
    """Just enough of a line to know it by."""
    name, caption = (
        text[: most - 1] + "…" if len(text) > most else text for text in (line.name, line.caption)
    )
    return replace(line, name=name, caption=caption, value="", options=(), portion=None)


def _shortened(rows: list[str]) -> list[str]:
    if len(rows) <= LONGEST_RUN:
        return rows
    return [*rows[:2], f"- … and the {len(rows) - 3} lines up to", rows[-1]]
