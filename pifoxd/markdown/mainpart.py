"""Choose a page's main part. The model's scores propose, and a few rules keep the result whole."""

from functools import cache
from importlib.resources import files
from itertools import compress, pairwise
from typing import Any

import msgspec

from pifoxd.markdown import features
from pifoxd.markdown.features import Layout

SURE = 2.6  # A score past which the remaining trees are not worth their time.
NOTE = 20  # Characters. Shorter text is a button or a label.
AGREES = 0.6
SMALL_PAGE = 400
_CHROME = {"nav", "footer"}


class Model(msgspec.Struct):
    weights: features.Weights
    trees: list[Any]  # A tree is a score, or [feature, threshold, tree if at most that, tree if above].
    credit: str = ""


@cache
def shipped() -> Model:
    return msgspec.json.decode(files(__package__).joinpath("mainpart.json").read_bytes(), type=Model)


def _predict(trees: list[Any], row: list[float]) -> float:
    score = 0.0
    for node in trees:
        while type(node) is list:
            node = node[2] if row[node[0]] <= node[1] else node[3]
        score += node
        if not -SURE < score < SURE:
            break
    return features.chance(score)


def _threshold(page: Layout, chances: list[float]) -> float:
    """The cut with the best expected F1, which is half that F1: the less sure the model, the more it keeps."""
    ranked = sorted(zip(chances, (unit.chars for unit in page.units), strict=True), reverse=True)
    wanted = sum(chance * chars for chance, chars in ranked)
    hits = taken = best = 0.0
    for chance, chars in ranked:
        hits, taken = hits + chance * chars, taken + chars
        best = max(best, hits / (taken + wanted))
    return best


def _boxes(page: Layout, chances: list[float]) -> set[int]:
    threshold = _threshold(page, chances)
    passed = [chance >= threshold for chance in chances]
    keep = {unit.box for unit in compress(page.units, passed)}
    # Text in the midst of kept text stays too, whatever its name: it may be a warning or a version note.
    kept = page.totals([unit.chars * on for unit, on in zip(page.units, passed, strict=True)])
    for unit in page.units[passed.index(True) : -1 - passed[::-1].index(True)]:
        if unit.box not in keep and unit.chars > NOTE and unit.linked < unit.chars / 2:
            around = unit.box
            while around and page.size[around] == page.size[unit.box]:
                around = page.boxes[around].parent
            if kept[around] > 0.7 * (page.size[around] - unit.chars):
                keep.add(unit.box)
    return keep | _rest_of_manual(page, kept)


def _rest_of_manual(page: Layout, kept: list[float]) -> set[int]:
    """Where a page with code marks its main part, and the model agrees, all of that part stays."""
    code = page.totals([any("`" in block.markdown for block in unit.blocks) for unit in page.units])
    inside: set[int] = set()
    for box in page.inner:
        at = box.index
        marked = box.tag in ("main", "article") or "main" in box.names.split()
        if (box.parent in inside and box.tag not in _CHROME) or (
            marked and code[at] and kept[at] > AGREES * page.size[at]
        ):
            inside.add(at)
    return {unit.box for unit in page.units if unit.box in inside}


def _blocks(page: Layout, keep: set[int]) -> list[bool]:
    blocks = page.blocks
    chrome = [False] * len(page.boxes)
    for box in page.inner:
        chrome[box.index] = chrome[box.parent] or box.tag in _CHROME
    kept = [block.box in keep or (block.kind == "code" and not chrome[block.box]) for block in blocks]
    places = [place for place, block in enumerate(blocks) if block.text or block.kind == "row"]
    # A table goes with the text that leads to it, and a heading with the text under it.
    for last, place in pairwise(places):
        kept[place] |= blocks[place].kind == "row" and kept[last]
    for following, place in pairwise(reversed(places)):
        block, under = blocks[place], blocks[following]
        if block.level and kept[following] and not 0 < under.level <= block.level:
            kept[place] |= not chrome[block.box]
        # So does a picture with the text on both sides.
        if kept[place] and kept[following]:
            for between in range(place + 1, following):
                kept[between] |= "![" in blocks[between].markdown
    return kept


def choose(page: Layout, model: Model) -> list[bool]:
    """Which blocks are the main part: all of them, if the page has none."""
    if page.units:
        chances = [_predict(model.trees, row) for row in features.table(page, model.weights)]
        kept = _blocks(page, _boxes(page, chances))
        chosen = sum(len(block.text) for block in compress(page.blocks, kept))
        if chosen >= min(page.size[0], SMALL_PAGE) / 2:
            return kept
    return [True] * len(page.blocks)
