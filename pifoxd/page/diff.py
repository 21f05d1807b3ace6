"""What changed between two looks at one document."""

from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from pifoxd.page import render
from pifoxd.page.items import Item, Key


class Diff(NamedTuple):
    signs: dict[int, str]  # by line: `+` new, `~` changed or moved, ` ` came into view
    removed: list[Item]


def compare(before: dict[Key, Item], lines: list[Item], shown: set[Key]) -> Diff:
    now = {line.key for line in lines}
    removed = [line for key, line in before.items() if key not in now and line.role != "more"]
    # A page that draws the same text again has not changed for the reader.
    redrawn = Counter(render.line(line) for line in removed if not line.acts)
    moved = _moved(before, lines)
    signs = {}
    for at, line in enumerate(lines):
        old = before.get(line.key)
        if line.role == "more":
            continue
        if (old is None or old.role == "more") and not line.old:
            if redrawn[text := render.line(line)] > 0 and not line.acts:
                redrawn[text] -= 1
                shown.add(line.key)
            else:
                signs[at] = "+"
        elif old and old.role != "more" and (at in moved or _facts(old) != _facts(line)):
            signs[at] = "~"
        elif not line.away and line.key not in shown:
            signs[at] = " "
    gone = []
    for line in removed:
        if line.acts or redrawn[text := render.line(line)] > 0:
            gone.append(line)
            if not line.acts:
                redrawn[text] -= 1
    return Diff(signs, gone)


def _facts(line: Item) -> tuple[object, ...]:
    return line.name, line.state, line.value, line.options


def _moved(before: dict[Key, Item], lines: list[Item]) -> set[int]:
    """The lines outside a longest run that kept its order."""
    ranks = {key: rank for rank, key in enumerate(before)}
    common = [(ranks[line.key], at) for at, line in enumerate(lines) if line.key in ranks]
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
