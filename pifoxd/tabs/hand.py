"""Sends input to a tab once, and waits for what that began."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from pifoxd.browser.base import Asked, Gone, Moved, Page, Refused
from pifoxd.errors import ToolError
from pifoxd.page import render
from pifoxd.page.items import TOP, Frame, Item
from pifoxd.policy.named import Named
from pifoxd.tabs import aiming, loading
from pifoxd.tabs.aiming import Aimed, Need
from pifoxd.tabs.secrets import Secrets
from pifoxd.tabs.tab import Tab

TRIES = 3  # only after input that the guard stopped, which the page never saw


class Hand:
    def __init__(
        self, tab: Tab, page: Page, secrets: Secrets, uploadable: Callable[[str], Path], named: Named
    ) -> None:
        self.named = named
        self.tab, self.page = tab, page
        self.secrets, self.uploadable = secrets, uploadable
        self.last = True  # Only the last step of a call waits for timers.

    async def send(self, send: Callable[[], Awaitable[object]], frame: Frame = TOP) -> str:
        """Sends input and lets the page settle. Gives what the guard saw of it."""
        page, mark = self.page, self.page.activity.mark()
        self.tab.sent = True
        try:
            with suppress(Asked, Moved):
                await send()
        except Gone:
            if page.activity.fate != "closed":
                raise
        try:
            landed, notes = await loading.settle(page, mark, frame.number, patient=self.last)
            blocked = await aiming.stand_down(page, frame.parent)
            if landed != "unknown" and self.tab.guarded == frame:
                self.tab.guarded = None
            if blocked:
                return "blocked"
        except (Gone, Asked, Refused):
            return "unknown"  # The input went out, and the report will say what became of the page.
        self.tab.notes += notes
        return landed

    async def at(self, item: Item, need: Need, send: Callable[[Aimed], Awaitable[object]]) -> str:
        for _ in range(TRIES):
            await self._lift_old_guard()
            self.tab.guarded = item.frame
            aimed = await aiming.aim(self.tab, self.page, item, need)
            landed = await self.send(lambda: send(aimed), item.frame)  # noqa: B023
            if not landed and need == "point":
                message = f"The {render.label(item)} did not confirm the click; take a snapshot before you repeat it."
                raise ToolError("outcome_unknown", message)
            if landed != "blocked":
                return landed
        raise ToolError(
            "not_actionable", f"The {render.label(item)} keeps moving away; wait, then try again."
        )

    async def unaimed(self, send: Callable[[], Awaitable[object]]) -> None:
        for _ in range(TRIES):
            await self._lift_old_guard()
            await self.page.script(type(None), "begin", aiming.lease(self.page))
            if await self.send(send) != "blocked":
                return
        raise ToolError(
            "timeout", "The page is too busy to take input, so nothing was done; try again later."
        )

    async def _lift_old_guard(self) -> None:
        """A guard outlives a call that was cut off, to stop its input. It must not stop the next call's."""
        if self.tab.guarded:
            await aiming.stand_down(self.page, self.tab.guarded)
            self.tab.guarded = None
