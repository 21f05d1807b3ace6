"""What changed between two looks at one document."""

from bisect import bisect_left
from collections import defaultdict, deque
from typing import NamedTuple

from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item, Key, parents


class Diff(NamedTuple):
    signs: dict[int, str]  # by line: `+` new, `~` changed or moved, ` ` came into view
    removed: list[Item]
    moved: set[int]


def compare(before: dict[Key, Item], lines: list[Item], shown: set[Key]) -> Diff:
    was = _counterparts(before, lines)
    moved = _out_of_order(before, was) | _rehoused(before, lines, was)
    signs = {}
    for at, line in enumerate(lines):
        old = was.get(at)
        if old and old.key in shown:
            shown.add(line.key)
        if line.role == "more":
            continue
        if not old and not line.old:
            signs[at] = "+"
        elif old and (at in moved or _facts(old) != _facts(line)):
            signs[at] = "~"
        elif not line.away and line.key not in shown:
            signs[at] = " "
    staying = {old.key for old in was.values()} | {line.key for line in lines}
    removed = [old for key, old in before.items() if key not in staying and old.role != "more"]
    # A row or list item is news only along with what it holds.
    signs = {at: sign for at, sign in signs.items() if not _bare(lines[at]) or signs.get(at + 1) == sign}
    return Diff(signs, [old for old in removed if not _bare(old)], moved)


def outermost(before: dict[Key, Item], removed: list[Item]) -> list[Item]:
    """Without the lines that went with a named holder, such as the fields of a dialog."""
    gone = {line.key for line in removed}
    holders = _named_holders(list(before.values())) if removed else {}
    return [line for line in removed if holders[line.key] not in gone]


def _bare(line: Item) -> bool:
    return line.role in ("row", "listitem") and not line.name


def _facts(line: Item) -> tuple[object, ...]:
    return line.role, line.name, line.state, line.value, line.options


def _counterparts(before: dict[Key, Item], lines: list[Item]) -> dict[int, Item]:
    """What each line was. Text that a page draws anew is the same text to the reader."""
    now = {line.key for line in lines}
    redrawn: dict[str, deque[Item]] = defaultdict(deque)
    for key, line in before.items():
        if key not in now and not line.acts and line.role != "more":
            redrawn[render.line(line)].append(line)
    was = {}
    for at, line in enumerate(lines):
        old = before.get(line.key)
        if not old and redrawn and not (line.acts or line.old) and (same := redrawn.get(render.line(line))):
            old = same.popleft()
        if old and "more" not in (old.role, line.role):
            was[at] = old
    return was


def _named_holders(lines: list[Item]) -> dict[Key, Key | None]:
    found: dict[Key, Key | None] = {}
    for line, at in zip(lines, parents(lines), strict=True):
        found[line.key] = None if at < 0 else lines[at].key if lines[at].name else found[lines[at].key]
    return found


def _rehoused(before: dict[Key, Item], lines: list[Item], was: dict[int, Item]) -> set[int]:
    """The lines that went from one holder to another, such as a card to the next column."""
    then, now = _named_holders(list(before.values())), _named_holders(lines)
    return {
        at
        for at, old in was.items()
        if (first := then[old.key]) != (second := now[lines[at].key]) and first in now and second in then
    }


def _out_of_order(before: dict[Key, Item], was: dict[int, Item]) -> set[int]:
    """The lines outside a longest run that kept its order."""
    ranks = {key: rank for rank, key in enumerate(before)}
    common = [(ranks[old.key], at) for at, old in was.items() if not _bare(old)]
    tails: list[int] = []
    lengths = []
    for rank, _ in common:
        length = bisect_left(tails, rank)
        tails[length : length + 1] = [rank]
        lengths.append(length)
    moved = set()
    wanted = len(tails) - 1
    for (_, at), length in zip(reversed(common), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            moved.add(at)
    return moved
