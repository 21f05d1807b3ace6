"""Boxes that say of themselves that they are no part of the content."""

import re

from pifoxd.markdown.layout import Layout

_TAGS = {"nav", "footer", "form", "dialog"}
_NAME = re.compile(
    r"ads?|adv|advert\w*|sponsor\w*|promo\w*|banner|shar(e|ing)\w*|social|follow|related\w*|recommend\w*|popular"
    r"|trending|teasers?|newsletter|subscri\w+|signup|cta|comments?|gallery|carousel|slideshow|tags|breadcrumbs?"
    r"|toc|pagination|menu|nav|navigation|toolbar|byline|author|meta|modal|cookie|paywall|player"
)
_OF_PICTURE = re.compile(r"caption|credits?|copyright|photo|image|img|media|video|<figure")


def marks(page: Layout, kept: list[float], *, with_captions: bool) -> list[bool]:
    """For each box, whether it is within furniture. A box that holds much of the content is none, by any name."""
    named = {
        key
        for key, words in page.names.items()
        if key[0] in _TAGS
        or any(map(_NAME.fullmatch, words))
        or (with_captions and any(map(_OF_PICTURE.fullmatch, words)))
    }
    marked = [False] * len(page.boxes)
    for box in page.inner:
        is_own = (box.tag, box.names) in named and kept[box.index] < 0.3 * kept[0]
        marked[box.index] = marked[box.parent] or is_own
    return marked
