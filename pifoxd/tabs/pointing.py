"""The steps that use the mouse."""

import math
import re
from contextlib import suppress

import msgspec
import trio

from pifoxd.browser.base import Asked, Gone, Spot
from pifoxd.errors import ToolError
from pifoxd.page import render
from pifoxd.page.items import TOP, Item
from pifoxd.tabs import aiming
from pifoxd.tabs.hand import Hand
from pifoxd.tabs.steps import DIRECTIONS, Step

DRAG_MOVES = 8
_REF = re.compile(r"e\d+")


class Scrolled(msgspec.Struct):
    moved: int
    at: int
    end: int
    x: float
    y: float


async def click(hand: Hand, step: Step, item: Item | None) -> str:
    button, count = (
        "right" if step.action == "right_click" else "left",
        1 + (step.action == "double_click"),
    )
    if item and not step.placed:
        landed = await hand.at(item, "point", lambda aimed: hand.page.click(aimed.spot, button, count))
        if landed == "chooser":
            hand.tab.notes.append("It asks for a file: use camofox_act's upload on it.")
    else:
        spot = await _point(hand, step, item)
        await hand.unaimed(lambda: hand.page.click(spot, button, count))
    return {
        "click": "Clicked {}",
        "double_click": "Double-clicked {}",
        "right_click": "Right-clicked {}",
    }[step.action]


async def check(hand: Hand, step: Step, item: Item) -> str:
    wanted = step.action == "check"
    before = (await aiming.aim(hand.tab, hand.page, item, "none")).facts.checked
    if before is None:
        raise ToolError("not_actionable", f"The {render.label(item)} cannot be checked; click it instead.")
    if before == wanted:
        return f"Left {{}} {step.action}ed, as it was"
    await hand.at(item, "point", lambda aimed: hand.page.click(aimed.spot))
    with suppress(ToolError, Asked, Gone):
        if (await aiming.aim(hand.tab, hand.page, item, "none")).facts.checked != wanted:
            return f"Clicked {{}}, but it is not {step.action}ed"
    return f"{step.action.title()}ed {{}}"


async def hover(hand: Hand, step: Step, item: Item | None) -> str:
    spot = await _point(hand, step, item)
    await hand.unaimed(lambda: hand.page.move(spot))
    return "Hovered over {}"


async def drag(hand: Hand, step: Step, item: Item | None) -> str:
    page, onto = hand.page, None
    if step.to:
        is_ref = _REF.fullmatch(step.to)
        onto = await aiming.resolve(hand.tab, page, step.to if is_ref else None, None if is_ref else step.to)
        await aiming.aim(hand.tab, page, onto, "none")
    start = await _point(hand, step, item)

    async def send() -> None:
        await page.move(start)
        await page.button(down=True)
        try:
            x, y = start.x, start.y
            if onto:
                box = await aiming.box(hand.tab, page, onto)
                x, y = box.x + box.width / 2, box.y + box.height / 2
                # A sortable list gives way only once the pointer is past the middle.
                x += max(-1, min(1, x - start.x)) * min(3, box.width / 4)
                y += max(-1, min(1, y - start.y)) * min(3, box.height / 4)
            # Pages start a drag only after some movement, and choose a drop target on the move after that.
            end = Spot(x + step.dx, y + step.dy)
            for number in range(1, DRAG_MOVES):
                share = number / DRAG_MOVES
                await page.move(
                    Spot(start.x + (end.x - start.x) * share, start.y + (end.y - start.y) * share)
                )
            # An engine may drop a move that goes nowhere.
            await page.move(Spot(end.x - math.copysign(1, end.x - start.x), end.y))
            await page.move(end)
        finally:
            with trio.move_on_after(1, shield=True):
                await page.button(down=False)

    await hand.unaimed(send)
    return "Dragged {}" + (f" to {aiming.name(hand.tab, onto)}" if onto else "")


async def scroll(hand: Hand, step: Step, item: Item | None) -> str:
    dx, dy = int(step.dx), int(step.dy)
    if item and not (step.text or dx or dy):
        await hand.unaimed(lambda: aiming.box(hand.tab, hand.page, item))
        return "Scrolled to {}"
    if step.text or not (dx or dy):
        dx, dy = (sign * (abs(dx or dy) or 500) for sign in DIRECTIONS[step.text or "down"])
    node, frame = (
        (await aiming.aim(hand.tab, hand.page, item, "none")).spot.node if item else None,
        item.frame if item else TOP,
    )
    said = ["Scrolled {}"]

    async def send() -> None:
        moved = await hand.page.script(Scrolled, "scroll", node, dx, dy, frame=frame.number)
        if moved.end > 0:
            said[0] += f" by {moved.moved} px, to {moved.at} of {moved.end}"
        elif not item:
            # Nothing has a scroll bar, but a map, a slide show or a frame may answer to the wheel.
            await hand.page.wheel(Spot(moved.x, moved.y), dx, dy)
            await hand.page.script(bool, "change", 100)

    await hand.send(send, frame)
    return said[0] if item else said[0].replace(" {}", "")


async def _point(hand: Hand, step: Step, item: Item | None) -> Spot:
    if step.x is None or step.y is None:
        assert item
        return (await aiming.aim(hand.tab, hand.page, item, "hover")).spot
    if item:
        box = await aiming.box(hand.tab, hand.page, item)
        return Spot(box.x + step.x, box.y + step.y)
    size = await hand.page.script(dict[str, float], "sizes")
    if not (0 <= step.x < size["width"] and 0 <= step.y < size["height"]):
        message = f"`x` and `y` must lie in the viewport, {size['width']:g} by {size['height']:g}."
        raise ToolError("invalid_arguments", message)
    return Spot(step.x, step.y)
