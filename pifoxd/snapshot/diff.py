"""What changed between two looks at one document. Lines are matched by what they say, as pages reuse nodes."""

from bisect import bisect_left
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from pifoxd.snapshot.items import Item, parents

LONGEST_MATCHED = 1500  # lines on each side between two that stayed; the search for more takes too long

Signature = tuple[object, ...]


class Diff(NamedTuple):
    before: list[Item]
    lines: list[Item]
    was: dict[int, int]  # for each line that is still there, its place before
    moved: set[int]
    removed: list[int]  # places before

    def old(self, at: int) -> Item | None:
        return self.before[self.was[at]] if at in self.was else None


def compare(before: list[Item], lines: list[Item]) -> Diff:
    old, new = _signatures(before), _signatures(lines)
    places = {line.key: at for at, line in enumerate(before) if line.role != "more"}
    same_nodes = {
        at: places[line.key] for at, line in enumerate(lines) if line.key in places and line.role != "more"
    }
    was = {at: place for at, place in same_nodes.items() if new[at] == old[place]}
    _match_by_text(was, before, lines, old, new)
    taken = set(was.values())
    for at, place in same_nodes.items():
        if at not in was and place not in taken and lines[at].role != "text":
            was[at] = place
    was = dict(sorted(was.items()))
    moved = _out_of_order({at: place for at, place in was.items() if not lines[at].is_bare})
    moved |= _rehoused(before, lines, was)
    for at in [at for at in moved if not lines[at].acts]:  # With no ref to follow, it goes and comes.
        moved.remove(at)
        del was[at]
    taken = set(was.values()) | _out_of_reach(before, lines, was)
    return Diff(before, lines, was, moved, [place for place in places.values() if place not in taken])


def has_changed(old: Item, new: Item) -> bool:
    return _facts(old) != _facts(new) or is_redrawn(old, new)


def is_redrawn(old: Item, new: Item) -> bool:
    """Whether a canvas shows another picture."""
    return None not in (old.picture, new.picture) and old.picture != new.picture


def _facts(line: Item) -> tuple[object, ...]:
    return line.role, line.name, line.caption, line.state, line.value, line.options, line.portion


def _signatures(lines: list[Item]) -> list[Signature]:
    found: list[Signature] = [()] * (len(lines) + 1)
    for at in reversed(range(len(lines))):
        line = lines[at]
        found[at] = (
            (line.role, found[at + 1][:3])
            if line.is_bare
            else (line.role, line.name, line.hint, line.binding)
        )
    return found


def _match_by_text(
    was: dict[int, int], before: list[Item], lines: list[Item], old: list[Signature], new: list[Signature]
) -> None:
    """Pairs the lines that say the same, between those whose nodes have kept their order."""
    moved, taken = _out_of_order(was), set(was.values())
    steady = [(-1, -1), *(pair for pair in was.items() if pair[0] not in moved), (len(lines), len(before))]
    for (start, old_start), (end, old_end) in pairwise(steady):
        if end - start == 1 or old_end - old_start == 1:
            continue
        comers = [
            at
            for at in range(start + 1, end)
            if at not in was and not lines[at].old and lines[at].role != "more"
        ]
        leavers = [
            place
            for place in range(old_start + 1, old_end)
            if place not in taken and before[place].role != "more"
        ]
        matcher = SequenceMatcher(
            None,
            [old[place] for place in leavers[:LONGEST_MATCHED]],
            [new[at] for at in comers[:LONGEST_MATCHED]],
        )
        for old_at, new_at, count in matcher.get_matching_blocks():
            was.update(zip(comers[new_at : new_at + count], leavers[old_at : old_at + count], strict=True))


def _out_of_reach(before: list[Item], lines: list[Item], was: dict[int, int]) -> set[int]:
    """What was in a frame that could not be read this time."""
    hidden: set[int] = set()
    for at, place in was.items():
        if lines[at].role == "iframe" and lines[at].state == "unread":
            end = place + 1
            while end < len(before) and before[end].depth > before[place].depth:
                end += 1
            hidden.update(range(place + 1, end))
    return hidden


def _named_holders(lines: list[Item]) -> list[int]:
    found: list[int] = []
    for at in parents(lines):
        found.append(at if at < 0 or lines[at].name else found[at])
    return found


def _rehoused(before: list[Item], lines: list[Item], was: dict[int, int]) -> set[int]:
    """The lines that went from one holder to another, such as a card to the next column."""
    then, now, staying = _named_holders(before), _named_holders(lines), set(was.values())
    return {
        at
        for at, place in was.items()
        if now[at] in was and then[place] in staying and was[now[at]] != then[place]
    }


def _out_of_order(was: dict[int, int]) -> set[int]:
    """The lines outside a longest run that kept its order."""
    tails: list[int] = []
    lengths = []
    for place in was.values():
        length = bisect_left(tails, place)
        tails[length : length + 1] = [place]
        lengths.append(length)
    moved = set()
    wanted = len(tails) - 1
    for at, length in zip(reversed(was), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            moved.add(at)
    return moved
