"""Runs one step. Those that have no element are here too: dialogs, history and waiting."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import trio

from pifoxd.browser.base import Moved, Refused, unsupported
from pifoxd.errors import ToolError
from pifoxd.page.quote import quote
from pifoxd.tabs import aiming, filling, loading, pointing
from pifoxd.tabs.hand import Hand
from pifoxd.tabs.steps import Step

# In the words that each gives, {} stands for the element. `steps.check` has seen to those that need one.
_ON_ELEMENTS: dict[str, Callable[[Hand, Step, Any], Awaitable[str]]] = {
    **dict.fromkeys(("click", "double_click", "right_click"), pointing.click),
    **dict.fromkeys(("check", "uncheck"), pointing.check),
    "hover": pointing.hover,
    "drag": pointing.drag,
    "scroll": pointing.scroll,
    "type": filling.type_text,
    "select": filling.select,
    "press": filling.press,
    "upload": filling.upload,
}


async def run(hand: Hand, step: Step, *, last: bool) -> str:
    """Gives a few words on what it did."""
    hand.last = last
    activity = hand.page.activity
    if step.action in ("accept", "dismiss"):
        return await _answer(hand, step)
    if activity.dialog:
        asks = quote(activity.dialog.text, 200)
        raise ToolError("dialog_open", f"A dialog asks {asks}; answer with camofox_act: accept or dismiss.")
    if step.action == "wait":
        return await _wait(hand, step)
    if step.action in ("back", "forward", "reload"):
        return await _travel(hand, step)
    if not await loading.arrival(activity):
        raise ToolError("timeout", loading.still_loading(activity))
    item = await aiming.resolve(hand.tab, hand.page, step.ref, step.selector) if step.targeted else None
    what = aiming.name(hand.tab, item) if item else f"({step.x:g}, {step.y:g})" if step.placed else ""
    did = await _ON_ELEMENTS[step.action](hand, step, item)
    return did.replace("{}", what, 1).strip()


async def _answer(hand: Hand, step: Step) -> str:
    activity, accept = hand.page.activity, step.action == "accept"
    if not hand.page.sees_dialogs:
        unsupported("answer dialogs, as it dismisses each at once")
    if not activity.dialog and any(" an alert, " in note for note in hand.tab.notes):
        return "Closed the alert"
    if not await activity.until(lambda: activity.dialog, 0.5):
        raise ToolError(
            "not_actionable", "No dialog is open (an alert closes by itself); go on without this."
        )
    dialog = activity.dialog
    assert dialog
    await hand.send(lambda: hand.page.answer(dialog, accept=accept, text=step.text))
    return f"{step.action.title()}ed the dialog {quote(dialog.text, 100)}"


async def _travel(hand: Hand, step: Step) -> str:
    activity = hand.page.activity
    if step.action == "reload" and activity.document and activity.document.method == "POST":
        raise ToolError("blocked", "A reload would send the form again; navigate to a page instead.")
    before = activity.url, activity.commits
    try:
        await hand.send(lambda: hand.page.travel(step.action))
    except Refused as error:
        raise ToolError("navigation_failed", f"That page did not load ({quote(str(error), 200)}).") from None
    if (activity.url, activity.commits) == before and not activity.dialog:
        raise ToolError("not_actionable", f"There is no page to go {step.action} to; navigate instead.")
    return "Reloaded" if step.action == "reload" else f"Went {step.action}"


async def _wait(hand: Hand, step: Step) -> str:
    what = quote(step.url or step.text or step.selector or step.ref or "", 100) + " to go" * step.gone
    mark = hand.page.activity.mark()
    deadline = trio.current_time() + step.timeout / 1000
    while True:
        with suppress(Moved):
            if await _present(hand, step) != step.gone:
                break
        if trio.current_time() > deadline:
            raise ToolError("timeout", f"Waited {step.timeout} ms for {what} in vain; check the page.")
        await trio.sleep(0.05)
    hand.tab.notes += (await loading.settle(hand.page, mark, patient=False, acted=False)).notes
    return f"Waited for {what}"


async def _present(hand: Hand, step: Step) -> bool:
    if step.url:
        return step.url in hand.page.activity.url
    if step.selector:
        return (await aiming.find(hand.tab, hand.page, step.selector)).shown
    if step.ref:
        item = await aiming.resolve(hand.tab, hand.page, step.ref, None)
        return await hand.page.script(bool, "isThere", item.doc, item.id, frame=item.frame.number)
    return await hand.page.script(bool, "shows", step.text) or (
        await hand.page.script(bool, "hasFrames")
        and (await aiming.find(hand.tab, hand.page, f"text={step.text}")).shown
    )
