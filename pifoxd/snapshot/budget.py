"""Chooses the lines that fit. What does not fit becomes named parts, so nothing is out of reach."""

from collections.abc import Iterable, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item, Key, parents, subtree_ends
from pifoxd.snapshot.refs import Part, Refs

PART_BYTES = 400  # of budget for each part that a gap may be split into
SMALL_GAP = 100  # bytes; such lines cost little more than the part that would stand for them
PART_LINES = 120  # a gap with no headings is split no finer than this
FOLDED = " as on the last page"


class Gap(NamedTuple):
    start: int
    end: int
    name: str
    is_folded: bool = False

    @property
    def remark(self) -> str:
        return FOLDED if self.is_folded else ""


class Fitted(NamedTuple):
    rows: list[str]
    shown: list[Item]
    first_gap: int | None  # the first line left out


def fit(
    lines: list[Item],
    budget: int,
    refs: Refs,
    *,
    by_view: bool,
    end: Key | None = None,
    folded: Set[int] = frozenset(),
) -> Fitted:
    """With `by_view`, dialogs and then what is in view come first; otherwise the lines go in order.

    `folded` lines are left out in any case, as the agent knows them.
    """
    in_dialog = _in_dialogs(lines) if by_view else set()
    order: Iterable[int] = [at for at in range(len(lines)) if at not in folded]
    if by_view:
        order = sorted(order, key=lambda at: (at not in in_dialog, lines[at].away < 0, abs(lines[at].away)))
    holders = parents(lines)
    room = budget
    while True:
        kept, used = _take(lines, order, holders, room)
        used += _fill(lines, kept, holders)
        gaps = _gaps(lines, kept, folded, budget // PART_BYTES)
        over = used + sum(len(f"{gap.name}{gap.remark}".encode()) + 19 for gap in gaps) - budget
        if over <= 0 or not kept:
            break
        room = min(room, used) - over

    rows = [(at, lines[at]) for at in kept] + [(gap.start, gap) for gap in gaps]
    rows.sort(key=lambda row: (row[0] not in in_dialog, row[0]))
    texts = []
    for _, row in rows:
        if isinstance(row, Gap):
            part = Part(lines[row.start].key, lines[row.end].key if row.end < len(lines) else end)
            texts.append(f"part {row.name} [{refs.of(part)}]{row.remark}")
        else:
            texts.append(render.indent(row) + render.line(row, refs.of(row) if row.acts else ""))
    return Fitted(
        texts, [lines[at] for at in kept], next((gap.start for gap in gaps if not gap.is_folded), None)
    )


def _in_dialogs(lines: list[Item]) -> set[int]:
    starts = [at for at, line in enumerate(lines) if line.role.endswith("dialog")]
    ends = subtree_ends(lines) if starts else []
    return {at for start in starts for at in range(start, ends[start])}


def _take(lines: list[Item], order: Iterable[int], holders: list[int], room: int) -> tuple[set[int], int]:
    kept: set[int] = set()
    used = 0
    for at in order:
        if lines[at].role == "more":
            continue
        chain = []
        while at >= 0 and at not in kept:
            chain.append(at)
            at = holders[at]
        cost = sum(render.size(lines[link]) for link in chain)
        if used + cost > room:
            break
        used += cost
        kept.update(chain)
    return kept, used


def _runs(kept: set[int], count: int) -> list[tuple[int, int]]:
    edges = [-1, *sorted(kept), count]
    return [(before + 1, after) for before, after in pairwise(edges) if after > before + 1]


def _fill(lines: list[Item], kept: set[int], holders: list[int]) -> int:
    """Keeps small gaps too, and gives their cost."""
    used = 0
    for start, end in _runs(kept, len(lines)) if kept else ():
        run = range(start, end)
        if len(run) > 4 or any(lines[at].role == "more" for at in run):
            continue
        cost = sum(render.size(lines[at]) for at in run)
        if cost <= SMALL_GAP and all(holders[at] in (-1, *run) or holders[at] in kept for at in run):
            kept.update(run)
            used += cost
    return used


def _gaps(lines: list[Item], kept: set[int], folded: Set[int], most: int) -> list[Gap]:
    gaps, runs = [], []
    for start, end in _runs(kept, len(lines)):
        for is_folded, group in groupby(range(start, end), folded.__contains__):
            places = list(group)
            a, b = places[0], places[-1] + 1
            if is_folded:
                gaps.append(Gap(a, b, _ends(lines[a:b]), is_folded=True))
            else:
                runs.append((a, b))
    cuts = [_cuts(lines, *run) for run in runs]
    spare, wanted = max(most - len(runs), 0), sum(map(len, cuts))
    for (start, end), possible in zip(runs, cuts, strict=True):
        count = min(len(possible), len(possible) * spare // max(wanted, 1))
        starts = [start, *(possible[n * len(possible) // count] for n in range(count))]
        gaps += [Gap(a, b, _name(lines[a:b])) for a, b in zip(starts, [*starts[1:], end], strict=True)]
    return sorted(gaps)


def _is_heading(line: Item) -> bool:
    return bool(line.name) and "heading" in (line.role, line.state)


def _cuts(lines: list[Item], start: int, end: int) -> list[int]:
    headings = [at for at in range(start + 1, end) if _is_heading(lines[at])]
    return headings or list(range(start + PART_LINES, end, PART_LINES))


def _name(lines: list[Item]) -> str:
    names = [line.name for line in lines if _is_heading(line)]
    first = next((line.name for line in lines if line.name), lines[0].role)
    if names and names[-1] != first:
        return f"{quote(first, 40)} to {quote(names[-1], 40)}"
    return quote(first, 60)


def _ends(lines: list[Item]) -> str:
    names = [line.name for line in lines if line.name] or [lines[0].role]
    return f"{quote(names[0], 30)} to {quote(names[-1], 30)}"
