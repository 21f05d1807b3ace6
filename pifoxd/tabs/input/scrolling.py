"""The `scroll` step."""

import msgspec

from pifoxd.browser.interface import Point
from pifoxd.snapshot.items import TOP
from pifoxd.tabs import aim
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending, unaimed
from pifoxd.tabs.input.steps import DIRECTIONS, Step

USUAL_PIXELS = 500


class _Moved(msgspec.Struct):
    moved: int
    at: int
    end: int
    x: float
    y: float


async def scroll(context: Context, step: Step) -> outcomes.Scrolled | outcomes.ScrolledTo:
    page, item = context.page, await context.optional_element_of(step)
    dx, dy = int(step.dx), int(step.dy)
    if item and not (step.text or dx or dy):
        name = context.name(item)
        for guard in unaimed(context):
            async with guard:
                await aim.box(context.tab, page, item)
        return outcomes.ScrolledTo(name)
    if step.text or not (dx or dy):
        dx, dy = (sign * (abs(dx or dy) or USUAL_PIXELS) for sign in DIRECTIONS[step.text or "down"])
    node = (await aim.facts_of(context.tab, page, item)).node if item else None
    frame = item.frame if item else TOP
    outcome = outcomes.Scrolled(context.name(item) if item else None, None)
    async with Sending(context, frame):
        moved = await page.script(_Moved, "scroll", node, dx, dy, frame=frame.number)
        if moved.end > 0:
            outcome.scroll = outcomes.Scroll(moved.moved, moved.at, moved.end)
        elif not item:
            # Nothing has a scroll bar, but a map, a slide show or a frame may answer to the wheel.
            await page.wheel(Point(moved.x, moved.y), dx, dy)
            await page.script(bool, "change", 100)
    return outcome
