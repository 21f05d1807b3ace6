"""The `scroll` step."""

import msgspec
import trio

from pifoxd.browser.interface import Point
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot.items import TOP, Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending, settle, unaimed
from pifoxd.tabs.input.steps import DIRECTIONS, Step

USUAL_PIXELS = 500


class _Wheel(msgspec.Struct):
    x: float
    y: float
    screen: float


class _Moved(msgspec.Struct):
    moved: int = 0
    at: int | None = None
    end: int | None = None
    answered: bool = False
    new_text: bool = False
    wheel: _Wheel | None = None  # where to turn it, as nothing there has a scroll bar


async def scroll(context: Context, step: Step) -> outcomes.Scrolled | outcomes.ScrolledTo:
    item = await context.optional_element_of(step)
    dx, dy = int(step.dx), int(step.dy)
    if item and not (step.text or dx or dy or step.until):
        name = context.name(item)
        for guard in unaimed(context):
            async with guard:
                await aim.box(context.tab, context.page, item)
        return outcomes.ScrolledTo(name)
    if step.text or not (dx or dy):
        dx, dy = (sign * (abs(dx or dy) or USUAL_PIXELS) for sign in DIRECTIONS[step.text or "down"])
    outcome = outcomes.Scrolled(context.name(item) if item else None, outcomes.Scroll(0))
    if item:
        await aim.facts_of(context.tab, context.page, item)
        item = aim.checked(item)
    if step.until:
        await _scroll_until(context, step, item, dx, dy)
        outcome.found = step.until
    else:
        moved = await _scroll_once(context, item, dx, dy, by_screen=False)
        outcome.scroll, outcome.answered = outcomes.Scroll(moved.moved, moved.at, moved.end), moved.answered
    return outcome


async def _scroll_once(context: Context, item: Item | None, dx: int, dy: int, *, by_screen: bool) -> _Moved:
    page, frame = context.page, item.frame if item else TOP
    moved = _Moved()
    async with Sending(context, frame):
        moved = await page.script(_Moved, "scroll", item and item.id, dx, dy, by_screen, frame=frame.number)
        if wheel := moved.wheel:
            point = Point(wheel.x, wheel.y, frame.number, item.id if item else 0)
            if item and frame.parent:
                point = (await aim.at(context.tab, page, item, Purpose.HOVER)).point
            share = min(wheel.screen / max(abs(dx), abs(dy)), 1) if by_screen else 1
            await page.wheel(point, round(dx * share), round(dy * share))
            moved = await page.script(_Moved, "afterWheel", abs(dy) >= abs(dx), frame=frame.number)
    return moved


async def _scroll_until(context: Context, step: Step, item: Item | None, dx: int, dy: int) -> None:
    frame, down = item.frame if item else TOP, abs(dy) >= abs(dx)
    deadline = trio.current_time() + step.timeout / 1000
    stops = 0
    while not await context.page.script(
        bool, "revealText", item and item.id, down, step.until, frame=frame.number
    ):
        if stops == 2:
            raise ToolError(
                "not_found", f"Scrolled as far as it goes, and {quote(step.until, 100)} did not show."
            )
        if trio.current_time() > deadline:
            message = f"Scrolled for {step.timeout} ms, and {quote(step.until, 100)} did not show yet; repeat this to go on."
            raise ToolError("timeout", message)
        moved = await _scroll_once(context.midway(), item, dx, dy, by_screen=True)
        stops = 0 if moved.moved or moved.new_text else stops + 1
        if stops == 1:  # More may be on its way.
            await context.page.script(bool, "change", 600, frame=frame.number)
            await settle(context, frame)
    if context.is_last_step:
        await settle(context, frame)
