"""The `press` step, and keys for the steps that type."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pifoxd.browser.errors import BrowserError, BrowserRefused
from pifoxd.browser.interface import Point
from pifoxd.common.errors import ToolError
from pifoxd.snapshot.items import Item
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import outcomes, wording
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending, guarded, unaimed
from pifoxd.tabs.input.steps import Step, key_name

_MOVES_FOCUS = re.compile("Tab|Arrow|Home|End")


async def send_keys(context: Context, point: Point, text: str, *, framed: bool = False) -> None:
    """Under a guard. With `framed`, it asks before each key whether the focus is still in the guarded element."""
    page = context.page
    # As a key, a line break could send a message, and a tab would move on to another field.
    for piece in re.findall(r"[\n\t]+|." if framed else r"[\n\t]+|[^\n\t]{1,40}", text):
        if framed and not await page.script(bool, "admitsInput", frame=point.frame):
            return
        if piece[0] in "\n\t":
            await page.insert(point, piece)
        else:
            await page.type_keys(piece)


async def press(context: Context, step: Step) -> outcomes.Pressed:
    item = await context.optional_element_of(step)
    outcome = outcomes.Pressed(key_name(step.text or ""), context.name(item) if item else None)
    guards: Iterator[Sending]
    if item:
        guards = guarded(context, item, Purpose.FOCUS)
    elif context.typed_into and outcome.key != "Escape":
        guards = guarded(context, context.typed_into, Purpose.KEYS)
    else:
        guards = unaimed(context)
    for guard in guards:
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
