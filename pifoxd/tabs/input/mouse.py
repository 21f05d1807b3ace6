"""The steps that use the mouse."""

import math
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Literal

import trio

from pifoxd.browser.errors import DialogOpen, PageLost
from pifoxd.browser.interface import Point
from pifoxd.browser.loading import Landing
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim, locate
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import outcomes, wording
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded, settle, unaimed
from pifoxd.tabs.input.steps import Step

DRAG_MOVES = 8
_REF = re.compile(r"e\d+")


async def click(context: Context, step: Step) -> outcomes.Clicked:
    item = await context.optional_element_of(step)
    button: Literal["left", "right"] = "right" if step.action == "right_click" else "left"
    count = 2 if step.action == "double_click" else 1
    outcome = outcomes.Clicked(context.name_or_place(step, item), button, count)
    if item and not step.placed:
        for guard in guarded(context, item, Purpose.CLICK):
            async with guard as target, _holding(context, step.modifiers):
                if target.facts.link:
                    context.page.activity.addresses.append(target.facts.link.partition("#")[0])
                if step.modifiers and target.facts.link:
                    await context.page.expect_tab(target.facts.link)
                await context.page.click(target.point, button, count)
        if guard.landing is Landing.CHOOSER:
            context.tab.notes.append("It asks for a file: use camofox_act's upload on it.")
    else:
        point = await _point(context, step, item)
        for unaimed_guard in unaimed(context):
            async with unaimed_guard, _holding(context, step.modifiers):
                await context.page.click(point, button, count)
    return outcome


@asynccontextmanager
async def _holding(context: Context, keys: Sequence[str]) -> AsyncIterator[None]:
    held = []
    try:
        for key in keys:
            held.append(key)
            await context.page.hold_key(key, down=True)
        yield
    finally:
        for key in reversed(held):
            await context.page.hold_key(key, down=False)


async def click_element(context: Context, item: Item) -> None:
    """A plain click, as part of another step."""
    for guard in guarded(context, item, Purpose.CLICK):
        async with guard as target:
            await context.page.click(target.point)


async def check(context: Context, step: Step) -> outcomes.Checked:
    item = await context.element_of(step)
    outcome = outcomes.Checked(context.name(item), wanted=step.action == "check")
    before = (await aim.facts_of(context.tab, context.page, item)).checked
    if before is None:
        raise ToolError("not_actionable", f"The {render.label(item)} cannot be checked; click it instead.")
    outcome.already = before == outcome.wanted
    if not outcome.already:
        await click_element(context, item)
        now = await _is_checked(context, item)
        if now == before and not context.is_last_step:
            await settle(context, item.frame)
            now = await _is_checked(context, item)
        if now is not None and now != outcome.wanted:
            state = {True: "checked", False: "unchecked", "mixed": "mixed"}[now]
            why = "; choose another radio button instead" if item.role == "radio" and now else ""
            raise ToolError(
                "mismatch", f"The {wording.full_name(outcome.target)} was clicked, but is {state}{why}."
            )
        outcome.unread = now is None
    return outcome


async def _is_checked(context: Context, item: Item) -> bool | str | None:
    """None if it can no longer be asked."""
    with suppress(ToolError, DialogOpen, PageLost):
        return (await aim.facts_of(context.tab, context.page, aim.checked(item))).checked
    return None


async def hover(context: Context, step: Step) -> outcomes.Hovered:
    item = await context.optional_element_of(step)
    outcome = outcomes.Hovered(context.name_or_place(step, item))
    point = await _point(context, step, item)
    for guard in unaimed(context):
        async with guard:
            await context.page.move(point)
    return outcome


async def drag(context: Context, step: Step) -> outcomes.Dragged:
    page, item, onto = context.page, await context.optional_element_of(step), None
    outcome = outcomes.Dragged(context.name_or_place(step, item), None)
    if step.to:
        ref, selector = (step.to, None) if _REF.fullmatch(step.to) else (None, step.to)
        onto = await locate.resolve(context.tab, page, ref, selector)
        await aim.facts_of(context.tab, page, onto)
        outcome.onto = context.name(onto)
    await drag_from(context, await _point(context, step, item), onto, (step.dx, step.dy), step.hold)
    return outcome


async def drag_from(
    context: Context, start: Point, onto: Item | None, shift: tuple[float, float], hold_ms: int = 0
) -> None:
    page = context.page
    for guard in unaimed(context):
        async with guard:
            await page.move(start)
            await page.button(down=True)
            try:
                await trio.sleep(hold_ms / 1000)
                end = await _drop_point(context, start, onto) if onto else start
                await _glide(context, start, Point(end.x + shift[0], end.y + shift[1]))
            finally:
                with trio.move_on_after(1, shield=True):
                    await page.button(down=False)


async def _drop_point(context: Context, start: Point, onto: Item) -> Point:
    """Just past the middle, as a sortable list gives way only then."""
    box = await aim.box(context.tab, context.page, onto)
    x, y = box.x + box.width / 2, box.y + box.height / 2
    x += max(-1, min(1, x - start.x)) * min(3, box.width / 4)
    y += max(-1, min(1, y - start.y)) * min(3, box.height / 4)
    return Point(x, y)


async def _glide(context: Context, start: Point, end: Point) -> None:
    """Pages start a drag only after some movement, and choose a drop target on the move after that."""
    for number in range(1, DRAG_MOVES):
        share = number / DRAG_MOVES
        await context.page.move(
            Point(start.x + (end.x - start.x) * share, start.y + (end.y - start.y) * share)
        )
    # An engine may drop a move that goes nowhere.
    await context.page.move(Point(end.x - math.copysign(1, end.x - start.x), end.y))
    await context.page.move(end)


async def _point(context: Context, step: Step, item: Item | None) -> Point:
    """Where a step points: at its element, at `x` and `y` in that, or at `x` and `y` in the viewport."""
    if step.x is None or step.y is None:
        assert item
        return (await aim.at(context.tab, context.page, item, Purpose.HOVER)).point
    if item:
        box = await aim.box(context.tab, context.page, item)
        return Point(box.x + step.x, box.y + step.y)
    size = await context.page.script(dict[str, float], "sizes")
    if not (0 <= step.x < size["width"] and 0 <= step.y < size["height"]):
        message = f"`x` and `y` must lie in the viewport, {size['width']:g} by {size['height']:g}."
        raise ToolError("invalid_arguments", message)
    return Point(step.x, step.y)
