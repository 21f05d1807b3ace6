"""What the main-part model knows about a box.

The model has two stages. First, weights for common words give each box a rough score, and the page a score for
each kind of page. Then trees look at the box among its neighbours: how much of the likely content its ancestors
hold, how much of it is links, where it stands from the title, and how the boxes of the same name scored.
"""

import math
from collections import Counter
from itertools import accumulate, repeat

import msgspec

from pifoxd.markdown import story
from pifoxd.markdown.layout import Layout

_FAR = 999
_LANDMARK_BITS = {"main": 1, "article": 2}
FADE = 0.85  # How much of its ancestors' names a box inherits, at each box that has siblings.


class Weights(msgspec.Struct):
    names: dict[str, float]
    words: dict[str, float]
    kinds: dict[str, dict[str, float]]


def chance(score: float) -> float:
    return 1 / (1 + math.exp(-max(score, -30)))


def score_of(words: set[str], weights: dict[str, float]) -> float:
    return sum(map(weights.get, words, repeat(0.0)))


def table(page: Layout, weights: Weights) -> list[list[float]]:
    """One row of features for each unit. Change it, and the model must be trained again."""
    boxes, units, size = page.boxes, page.units, page.size
    named = {key: score_of(words, weights.names) for key, words in page.names.items()}
    own, path, worst = ([0.0] * len(boxes) for _ in range(3))
    up = page.up
    landmark = [0] * len(boxes)
    for box in page.inner:
        at, parent = box.index, box.parent
        own[at] = score = 0.0 if page.is_wrapper(box) else named[box.tag, box.names]
        path[at] = path[parent] * (FADE if size[parent] > size[at] else 1) + score
        worst[at] = min(worst[parent], score)
        landmark[at] = landmark[parent] | _LANDMARK_BITS.get(box.tag, 0)

    said = [score_of(unit.words, weights.words) for unit in units]
    rough = [chance(path[unit.box] + score) for unit, score in zip(units, said, strict=True)]
    likely = [unit.chars * odds for unit, odds in zip(units, rough, strict=True)]
    good, linked = page.totals(likely), page.totals([unit.linked for unit in units])
    all_good = good[0]
    before = [0.0, *accumulate(likely)]

    # The spine runs from the body down through the boxes that hold much of the likely content. A unit's
    # branch is the box by which it leaves the spine.
    fork, branch, core = [0] * len(boxes), [0] * len(boxes), 0
    for box in page.inner:
        at, parent = box.index, box.parent
        if good[at] > 0.4 * all_good:
            fork[at] = branch[at] = core = at
        else:
            fork[at], branch[at] = fork[parent], at if fork[parent] == parent else branch[parent]
    start = next((place for place, unit in enumerate(units) if fork[unit.box] == core), 0)
    h1 = next((block.box for block in page.blocks if block.level == 1 and block.text), None)
    title = next((place for place, unit in enumerate(units) if unit.box == h1), None)
    copies = Counter(unit.blocks[0].text for unit in units)
    keys = [
        (boxes[unit.box].tag, boxes[unit.box].names, boxes[boxes[unit.box].parent].names) for unit in units
    ]
    twins: dict[tuple[str, str, str], tuple[int, float, float]] = {}
    for key, unit, value in zip(keys, units, likely, strict=True):
        count, chars, mass = twins.get(key, (0, 0, 0))
        twins[key] = count + 1, chars + unit.chars, mass + value
    whole = [
        *(score_of(page.vocabulary, kind) for kind in weights.kinds.values()),
        *(good[core] / all_good, max(likely) / all_good, all_good, all_good / size[0]),
    ]
    beside = [0.0, *rough, 0.0]
    seen: set[str] = set()

    rows = []
    placed = story.table(page, rough, said)
    for place, unit in enumerate(units):
        at, text = unit.box, unit.blocks[0].text
        one, limb, joint = up[at], branch[at], fork[at]
        two = up[one]
        count, chars, mass = twins[keys[place]]
        rows.append([
            rough[place], said[place], path[at], worst[at], own[at], landmark[at],
            unit.chars, unit.linked / unit.chars, len(unit.blocks), likely[place] / all_good,
            unit.blocks[0].level, unit.blocks[-1].text[-1] in ".!?:。", len(unit.words & page.title),
            text in seen, copies[text], count, chars / count, mass / chars, mass / all_good,
            before[place] / all_good, place / len(units), place - start,
            _FAR if title is None else place - title,
            _FAR if title is None else (before[place] - before[title]) / all_good,
            beside[place], beside[place + 2], path[at] - path[core],
            good[joint] / all_good, good[joint] / size[joint], good[joint] / good[core],
            size[one], good[one] / size[one], good[one] / all_good, linked[one] / size[one],
            size[two], good[two] / size[two], good[two] / all_good, linked[two] / size[two],
            size[limb], good[limb] / size[limb], good[limb] / all_good, linked[limb] / size[limb],
            *placed[place], *whole,
        ])  # fmt: skip
        seen.add(text)
    return rows
