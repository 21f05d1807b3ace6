"""The steps that use the keyboard."""

import re
from contextlib import suppress

import msgspec

from pifoxd.browser.errors import BrowserError, BrowserRefused
from pifoxd.browser.interface import Point
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import TOP, Frame, Item
from pifoxd.tabs import observe
from pifoxd.tabs.aim import Kind, Purpose, Target
from pifoxd.tabs.input import native, outcomes, wording
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded, unaimed
from pifoxd.tabs.input.steps import Step, key_name

REAL_KEYS = 300  # an editor gets the end of a longer text as keys, and the rest in one go
_MOVES_FOCUS = re.compile("Tab|Arrow|Home|End")


class Focus(msgspec.Struct):
    doc: str
    secret: bool
    frame: int


async def type_text(context: Context, step: Step) -> outcomes.Typed:
    if not (item := await context.optional_element_of(step)):
        frame, is_secret = await _focus(context)
        if is_secret:
            context.passwords.add(step.text)
        for unaimed_guard in unaimed(context):
            async with unaimed_guard:
                await _keys(context, Point(0, 0, frame.number), step.text)
        return outcomes.Typed(None)
    if item.role in ("button", "link", "checkbox", "radio", "file"):  # A space would press it.
        raise ToolError(
            "not_actionable", f"The {render.label(item)} does not take typing; choose a text field."
        )
    outcome = outcomes.Typed(context.name(item))
    for guard in guarded(context, item, Purpose.REPLACE):
        async with guard as target:
            await (
                _enter_secret(context, step, target) if step.secret else _enter(context, step, item, target)
            )
    context.tab.edited = True
    return outcome


async def _enter_secret(context: Context, step: Step, target: Target) -> None:
    value = context.stored_secrets.release(step.text, target.facts.origin, masked=target.facts.secret)
    # In the checked document itself: keys would go wherever the focus is by then.
    if not await context.page.script(bool, "insertAimed", value, frame=target.point.frame):
        raise ToolError("stale_ref", "The page was replaced, so nothing was typed; take a snapshot.")


async def _enter(context: Context, step: Step, item: Item, target: Target) -> None:
    point, facts = target
    if facts.secret:
        context.passwords.add(step.text)
    if facts.kind is Kind.SELECT:
        await native.choose(context, target, item, [step.text])
    elif facts.kind is Kind.STEPPED and not step.keys:
        await native.set_value(context, target, item, [step.text])
    elif not step.text:
        if not facts.empty:
            await context.page.press("Delete")
    elif step.keys or facts.kind is not Kind.FIELD or item.role == "combobox":  # its list may need keys
        bulk = 0 if step.keys else max(len(step.text) - REAL_KEYS, 0)
        if bulk:
            await context.page.insert(point, step.text[:bulk])
        await _keys(context, point, step.text[bulk:])
    else:
        await context.page.insert(point, step.text)


async def _focus(context: Context, frame: Frame = TOP) -> tuple[Frame, bool]:
    """The frame that has the focus, and whether that is in a password field. In a frame out of reach, it may be."""
    focus = await context.page.script(Focus, "focusIsSecret", frame=frame.number)
    if not focus.frame:
        return frame, focus.secret
    child = await observe.child_frame(context.tab, context.page, frame, focus.doc, focus.frame)
    return await _focus(context, child) if child else (frame, True)


async def _keys(context: Context, point: Point, text: str) -> None:
    # As a key, a line break could send a message, and a tab would move on to another field.
    for piece in re.findall(r"[\n\r\t]+|[^\n\r\t]{1,40}", text):
        if piece[0] in "\n\r\t":
            await context.page.insert(point, piece)
        else:
            await context.page.type_keys(piece)


async def press(context: Context, step: Step) -> outcomes.Pressed:
    item = await context.optional_element_of(step)
    outcome = outcomes.Pressed(key_name(step.text), context.name(item) if item else None)
    for guard in guarded(context, item, Purpose.FOCUS) if item else unaimed(context):
        async with guard:
            try:
                await context.page.press(outcome.key)
            except BrowserRefused:
                raise ToolError(
                    "invalid_arguments", "`text` must name a key, such as Enter or Control+a."
                ) from None
    if context.is_last_step and _MOVES_FOCUS.search(outcome.key):
        await _note_focus(context, item)
    return outcome


async def _note_focus(context: Context, before: Item | None) -> None:
    """No line of the page shows that the focus has moved."""
    with suppress(BrowserError):
        found = await context.page.script_or_none(Item, "focusHolder")
        if found and found.acts and not (before and before.key == found.key):
            context.tab.notes.append(f"The focus is on {wording.full_name(context.name(found))}.")
