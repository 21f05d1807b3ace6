"""Draws refs on a picture of the viewport. The page itself is not touched."""

import io
from itertools import groupby
from typing import NamedTuple

from pifoxd.browser.interface import Page
from pifoxd.snapshot import news, render
from pifoxd.snapshot.items import Frame, outline
from pifoxd.tabs import observe
from pifoxd.tabs.aim import Box
from pifoxd.tabs.tab import Tab

MOST = 300
COLOUR = (200, 0, 70)


class Label(NamedTuple):
    ref: str
    box: Box
    line: str  # for a ref that the agent has not seen yet


async def find(tab: Tab, page: Page) -> list[Label]:
    """The controls that are in view and not covered."""
    lines = outline((await observe.observe(tab, page)).items).lines
    labels, refs = [], tab.view.refs
    in_view = [line for line in lines if line.acts and not line.away]
    for (doc, frame), group in groupby(in_view, lambda line: (line.doc, line.frame)):
        items = list(group)
        corner = await _corner(page, frame)
        boxes = await page.script(
            list[Box | None], "boxesInView", doc, [item.id for item in items], frame=frame.number
        )
        for item, box in zip(items, boxes, strict=True):
            if box and corner:
                known, ref = refs.given(item), refs.of(item)
                placed = Box(box.x + corner[0], box.y + corner[1], box.width, box.height)
                labels.append(
                    Label(ref, placed, "" if known == ref else render.line(news.as_place(item), ref))
                )
    return labels[:MOST]


async def _corner(page: Page, frame: Frame) -> tuple[float, float] | None:
    """Where a frame's viewport begins in the tab's."""
    x = y = 0.0
    while frame.parent:
        corner = await page.script_or_none(Box, "frameCorner", frame.owner, frame=frame.parent.number)
        if not corner:
            return None
        x, y, frame = x + corner.x, y + corner.y, frame.parent
    return x, y


def draw(image: bytes, labels: list[Label], corner: tuple[float, float], *, jpeg: bool) -> bytes:
    """`corner` is where the picture begins in the viewport."""
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.open(io.BytesIO(image)).convert("RGB")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(12)
    for _, box, _ in labels:
        x, y = box.x - corner[0], box.y - corner[1]
        pen.rectangle((x, y, x + box.width, y + box.height), outline=COLOUR)
    for ref, box, _ in labels:
        # Above the corner, so that a small icon stays in sight.
        x, y = box.x - corner[0], max(box.y - corner[1] - (12 if box.height < 40 else 0), 0)
        pen.rectangle((x, y, x + pen.textlength(ref, font) + 3, y + 12), fill=COLOUR)
        pen.text((x + 2, y - 1), ref, fill="white", font=font)
    saved = io.BytesIO()
    picture.save(saved, "JPEG" if jpeg else "PNG")
    return saved.getvalue()
