"""Choose a page's main part. The model's scores propose, and a few rules keep the result whole."""

from functools import cache
from importlib.resources import files
from itertools import compress, pairwise
from typing import Any

import msgspec

from pifoxd.markdown import features, furniture
from pifoxd.markdown.blocks import Block
from pifoxd.markdown.layout import Layout

SURE = 2.6  # A score past which the remaining trees are not worth their time.
NEWS_CUT = 1.2  # A news page has more around its text that reads like it.
MIDST = 0.6  # The share of a box that is kept, past which the rest of it is too.
AGREES = 0.6
OVERRULES_NAME = 0.7  # On a news page, a box that calls itself furniture stays only with this chance.
SMALL_PAGE = 400
BRIEF_PAGE = 1000  # Characters. There is little to save on it, and too little for the model to go by.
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


def _boxes(page: Layout, chances: list[float], *, is_news: bool) -> set[int]:
    threshold = min(_threshold(page, chances) * (NEWS_CUT if is_news else 1), max(chances))
    passed = [chance >= threshold for chance in chances]
    kept = page.totals([unit.chars * on for unit, on in zip(page.units, passed, strict=True)])
    is_furniture = furniture.marks(page, kept, with_captions=is_news)
    surest = min(OVERRULES_NAME, max(chances)) if is_news else 0
    passed = [
        on and (chance >= surest or not is_furniture[unit.box] or unit.blocks[0].level == 1)
        for unit, on, chance in zip(page.units, passed, chances, strict=True)
    ]
    keep = {unit.box for unit in compress(page.units, passed)}
    return keep | _within(page, passed, kept, is_furniture, is_news=is_news) | _rest_of_manual(page, kept)


def _within(
    page: Layout, passed: list[bool], kept: list[float], is_furniture: list[bool], *, is_news: bool
) -> set[int]:
    """What stands in the midst of kept text stays too, however short, unless it is furniture."""
    loose = page.totals([0 if is_furniture[unit.box] else unit.chars for unit in page.units])
    place_of = {block: place for place, block in enumerate(page.blocks)}
    ends = [
        place_of[block]
        for unit in compress(page.units, passed)
        for block in (unit.blocks[0], unit.blocks[-1])
    ]
    first, last = min(ends), max(ends)
    found = set()
    for unit, on in zip(page.units, passed, strict=True):
        if on or is_furniture[unit.box]:
            continue
        around, is_plain = unit.box, True
        while around and not kept[around]:
            is_plain = is_plain and not page.boxes[around].names.strip()
            around = page.boxes[around].parent
        is_structure = any(map(_is_structure, unit.blocks))
        if unit.linked > unit.chars / 2 and not (is_structure and is_plain and not is_news):
            continue
        start = place_of[unit.blocks[0]]
        # A list may also end the content.
        is_inside = first < start < last or (is_structure and start == last + 1 and around > 0)
        if (page.size[0] < BRIEF_PAGE and start > first) or (
            is_inside
            and kept[around] > MIDST * (loose[around] - unit.chars)
            and (is_structure or not is_news)
        ):
            found.add(unit.box)
    return found


def _is_structure(block: Block) -> bool:
    return block.tag in ("li", "dt", "dd") or block.kind == "row" or block.markdown.startswith("$")


def _is_teaser(block: Block) -> bool:
    """Such as "Read more:" and another article's title."""
    label, colon, title = block.text.partition(":")
    return bool(colon) and len(label) < 20 and block.linked > 0.9 * len(title) > 25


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
    chrome = [at in page.left_out for at in range(len(page.boxes))]
    for box in page.inner:
        chrome[box.index] |= chrome[box.parent] or box.tag in _CHROME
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
        is_news = features.score_of(page.vocabulary, model.weights.kinds["news"]) > 0
        kept = _blocks(page, _boxes(page, chances, is_news=is_news))
        if is_news:
            kept = [on and not _is_teaser(block) for on, block in zip(kept, page.blocks, strict=True)]
        chosen = sum(len(block.text) for block in compress(page.blocks, kept))
        if chosen >= min(page.size[0], SMALL_PAGE) / 2:
            return kept
    return [True] * len(page.blocks)
