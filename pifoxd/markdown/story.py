"""Where a box stands to the page's story: the one run of paragraphs that an article is.

Comments and teasers read like the story. They differ in that they come after it, and as cards of one shape.
"""

from collections import Counter

from pifoxd.markdown.layout import Layout, Unit

_SENTENCE = 50  # Bytes.
_REACH = (1, 0.8, 0.5, 0.25)  # How much a paragraph counts for its box and for those around it.
_AROUND = {"figure": 1, "aside": 2, "header": 4, "footer": 8, "form": 16, "nav": 32}


def table(page: Layout, rough: list[float], said: list[float]) -> list[list[float]]:
    """One row of features for each unit."""
    boxes, units, size, up = page.boxes, page.units, page.size, page.up
    sentences = list(map(prose, units))
    title = page.title_box()
    holds_title = ancestors(page, title)
    card = cards(page)
    teases = page.totals(
        [any(one.linked > 0.8 * len(one.text) > 20 for one in unit.blocks) for unit in units]
    )
    score = [1.0] + [0.0] * (len(boxes) - 1)
    for unit, chars, odds in zip(units, sentences, rough, strict=True):
        at, worth = unit.box, chars * odds * (0.3 if card[unit.box] and teases[card[unit.box]] else 1)
        for reach in _REACH if chars else ():
            score[at] += worth * reach
            if not at:
                break
            at = up[at]
    story = max(range(len(boxes)), key=score.__getitem__)
    mass = page.totals([chars * odds for chars, odds in zip(sentences, rough, strict=True)])
    holds_story = ancestors(page, story)

    depth, joint, around, article = ([0] * len(boxes) for _ in range(4))
    for box in page.inner:
        at, parent = box.index, box.parent
        joint[at] = at if at in holds_story else joint[parent]
        depth[at] = 0 if at in holds_story else depth[parent] + (size[parent] > size[at])
        around[at] = 0 if at in holds_story else around[parent] | _AROUND.get(box.tag, 0)
        article[at] = at if box.tag == "article" else article[parent]
    inside = [place for place, unit in enumerate(units) if joint[unit.box] == story and sentences[place]] or [
        0
    ]
    shapes = Counter[tuple[str, str]]()
    for place in inside:
        shapes[boxes[units[place].box].tag, boxes[units[place].box].names] += sentences[place]
    whole = [mass[story] / (mass[0] + 1), mass[story], score[story] / (mass[story] + 1)]

    rows, heading, since, gap = [], 0.0, 0, 0
    for place, unit in enumerate(units):
        at, first = unit.box, unit.blocks[0]
        own_card, text = card[at] if card[at] not in holds_story else 0, first.text[:60]
        if first.level:
            heading, since = said[place], 0
        gap = 0 if place <= inside[-1] else gap + (rough[place] < 0.4)
        rows.append([
            joint[at] == story, depth[at], size[story] / size[joint[at]], mass[story] / (mass[joint[at]] + 1),
            place - inside[0], place - inside[-1], gap, heading, since,
            shapes[boxes[at].tag, boxes[at].names] / (shapes.total() + 1), sentences[place] / unit.chars,
            sum(len(one.text) for one in unit.blocks if one.tag == "p") / unit.chars, first.tag == "li",
            first.tag == "figcaption", first.tag == "blockquote",
            size[own_card] if own_card else 0, teases[own_card] if own_card else -1, teases[up[at]],
            *(bool(around[at] & bit) for bit in _AROUND.values()),
            bool(article[at]) and article[at] not in holds_story, article[at] in holds_title, at == title,
            sum(map(str.isdigit, text)) / len(text), unit.blocks[-1].text.endswith(("…", "...", "…]")),
            unit.follows_picture, *whole,
        ])  # fmt: skip
        since += unit.chars
    return rows


def prose(unit: Unit) -> int:
    """The size of its sentences. In bytes, a sentence of Chinese is about as long as one of English."""
    sizes = ((len(block.text.encode()), block.linked / len(block.text)) for block in unit.blocks)
    return int(sum(size * (1 - 2 * linked) for size, linked in sizes if size > _SENTENCE and linked < 0.5))


def ancestors(page: Layout, box: int) -> set[int]:
    found = {0, box}
    while box := page.boxes[box].parent:
        found.add(box)
    return found


def cards(page: Layout) -> list[int]:
    """For each box, the nearest around it that holds several units and is one of three or more of its shape."""
    count = page.totals([len(unit.blocks) for unit in page.units])
    shapes = {box.index: (box.parent, box.tag, box.names.lstrip().partition(" ")[0]) for box in page.inner}
    alike = Counter(shapes.values())
    card = [0] * len(page.boxes)
    for box in page.inner:
        is_card = count[box.index] > 1 and alike[shapes[box.index]] > 2
        card[box.index] = box.index if is_card else card[box.parent]
    return card
