"""A person takes a tab from its agent, works in it, and hands it back. What they type stays theirs."""

from contextlib import suppress

import msgspec
import trio

from pifoxd.browser.errors import BrowserError
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.snapshot.items import TOP
from pifoxd.tabs import aim, observe
from pifoxd.tabs.tab import Tab
from pifoxd.tabs.tabs import Tabs

ASK_SECONDS = 1


class _Focus(msgspec.Struct):
    doc: str
    frame: int  # the node of the frame that has the focus, or 0
    value: str


async def take(tab: Tab) -> None:
    """The agent's call on the tab ends at once, as its result would show the person's input."""
    if tab.handoff.is_held:
        return
    tab.handoff.is_held, tab.last_alert = True, ""
    tab.handoff.notify()
    if tab.running:
        tab.running.cancel()
    async with tab.lock:
        if page := tab.live:
            tab.handoff.since = page.activity.mark()
            with trio.move_on_after(ASK_SECONDS), suppress(BrowserError, ToolError):
                await aim.disarm(page, tab.guarded or TOP)
                tab.guarded = None


def hand_back(tabs: Tabs, tab: Tab) -> None:
    """With the tab that it was opened from, and the popups of each."""
    held = [one for one in tabs if one.handoff.is_held]
    family = {tab.id}
    for _ in held:
        family |= {one.id for one in held if one.opener in family} | {
            one.opener for one in held if one.id in family
        } - {""}
    for one in held:
        if one.id in family:
            _return(one)


def _return(tab: Tab) -> None:
    handoff = tab.handoff
    if page := tab.live:
        # A page may send or log each key as it is typed, which no mask would match.
        page.activity.forget_traffic(handoff.since)
    tab.notes.append("A person has used this tab, and handed it back. What they typed is masked.")
    tab.used = trio.current_time()
    handoff.is_held, handoff.since = False, None
    handoff.returns += 1
    handoff.notify()


async def seal_focus(tab: Tab, page: Page) -> str:
    """Makes the field with the focus count as a password field. Gives what it holds."""
    frame = TOP
    with trio.move_on_after(ASK_SECONDS), suppress(BrowserError, ToolError):
        for _ in range(observe.MAX_FRAME_DEPTH):
            focus = await page.script(_Focus, "sealFocus", frame=frame.number)
            if not (
                inner := focus.frame and await observe.child_frame(tab, page, frame, focus.doc, focus.frame)
            ):
                return focus.value
            frame = inner
    return ""
