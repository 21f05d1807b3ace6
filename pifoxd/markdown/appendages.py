"""What is hung on an article, and may outweigh it: comments, galleries and other articles' teasers.

These go before the model looks, as it judges each box against the rest. On a page that has no article besides, such
as a forum's thread or a front page, they are the content and stay.
"""

import re

from pifoxd.markdown import story
from pifoxd.markdown.layout import Layout

ARTICLE = 700  # Bytes of sentences in one run.
TEASER = 1000
_THREAD = re.compile(r"@(forums?|threads?|topics?|discussion\w*|qapage|questions?|issues|pull|comments|t)")
_DECLARED = {"@article", "@newsarticle", "@blogposting", "@reportagenewsarticle"}
_COMMENTS = {"comment", "comments", "commentlist", "disqus"}
_GALLERY = {"gallery", "slideshow"}


def find(page: Layout) -> set[int]:
    """Their boxes."""
    if not page.units or any(map(_THREAD.fullmatch, page.vocabulary)):
        return set()
    holds_title = story.ancestors(page, page.title_box())
    cards = story.cards(page)
    teasers = {
        cards[unit.box]
        for unit in page.units
        if any(
            block.level and block.linked > 0.8 * len(block.text) and "](" in block.markdown
            for block in unit.blocks
        )
        and page.size[cards[unit.box]] < TEASER
    }
    kinds = [""] * len(page.boxes)
    for box in page.inner:
        names = page.names[box.tag, box.names]
        own = (
            "comment"
            if names & _COMMENTS
            else "gallery"
            if names & _GALLERY
            else ("teaser" if box.index in teasers else "")
        )
        kinds[box.index] = kinds[box.parent] or ("" if box.index in holds_title else own)

    runs = [0] * len(page.boxes)
    for unit in page.units:
        if not kinds[unit.box]:
            chars = story.prose(unit)
            runs[unit.box] += chars
            if (up := page.up[unit.box]) != unit.box and len(unit.blocks) < 4:
                runs[up] += chars
    article = max(range(len(runs)), key=runs.__getitem__)
    if runs[article] < ARTICLE:
        return set()
    found = {at for at, kind in enumerate(kinds) if kind == "comment" and at > article}
    if page.vocabulary & _DECLARED:
        # Cards beside the article's own text are its sections, as in "The ten best".
        own_boxes = {article, page.up[article]} - {0}
        found |= {at for at, kind in enumerate(kinds) if kind == "gallery"}
        found |= {
            at
            for at, kind in enumerate(kinds)
            if kind == "teaser" and at > article and not own_boxes & story.ancestors(page, at)
        }
    return found
