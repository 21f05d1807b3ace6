"""Sending input once. A step sends it in a `with` block, which waits afterwards for what the input began.

    for guard in guarded(context, item, Purpose.CLICK):
        async with guard as target:
            await context.page.click(target.point)

Inside the page, the guard stops input that is late or that lands on another element. Only then does the loop run
again, as the page has seen nothing.
"""

from collections.abc import Iterator
from contextlib import suppress

from pifoxd.browser import loading
from pifoxd.browser.activity import Mark
from pifoxd.browser.errors import BrowserError, BrowserRefused, DialogOpen, DocumentGone, PageLost
from pifoxd.browser.loading import Landing
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import TOP, Frame, Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Purpose, Target
from pifoxd.tabs.input.context import Context

TRIES = 3
STRAY_CLICK = "A click was stopped, as it was late or met another element; a listener of the whole page may have seen it."


class Sending:
    """A block that sends something, with no guard."""

    def __init__(self, context: Context, frame: Frame = TOP) -> None:
        self.landing = Landing.UNKNOWN
        self._context, self._frame = context, frame

    async def __aenter__(self) -> object:
        self._mark = self._context.page.activity.mark()
        self._context.delivery.sent = True
        return None

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        """A dialog, a navigation, or a page that closes itself is an effect of the input, and no failure."""
        closed_itself = isinstance(error, PageLost) and self._context.page.activity.ended == "closed"
        if error and not (closed_itself or isinstance(error, DialogOpen | DocumentGone)):
            if isinstance(error, ToolError | BrowserRefused):
                with suppress(BrowserError, ToolError):
                    await self._lift_guard()
            return False
        with suppress(PageLost, DialogOpen, BrowserRefused):  # The report will say what became of the page.
            await self._settle()
        return True

    async def _settle(self) -> None:
        tab, page = self._context.tab, self._context.page
        settled = await loading.settle(
            page, self._mark, self._frame.number, patient=self._context.is_last_step
        )
        stopped_outside = await aim.disarm(page, self._frame.parent)
        is_replaced = page.activity.commits > self._mark.commits
        if is_replaced or (settled.landed is not Landing.UNKNOWN and tab.guarded == self._frame):
            tab.guarded = None
        self.landing = Landing.STOPPED if stopped_outside else settled.landed
        tab.notes += settled.notes

    async def _lift_guard(self) -> None:
        """A guard outlives a call that was cut off, to stop its input. It must not stop the next call's."""
        tab = self._context.tab
        if tab.guarded:
            await aim.disarm(self._context.page, tab.guarded)
            tab.guarded = None


class Guard(Sending):
    """A block that sends input to one element."""

    def __init__(self, context: Context, item: Item, purpose: Purpose) -> None:
        super().__init__(context, item.frame)
        self._item, self._purpose = item, purpose

    async def __aenter__(self) -> Target:
        await self._lift_guard()
        self._context.tab.guarded = self._frame
        target = await aim.at(self._context.tab, self._context.page, self._item, self._purpose)
        await super().__aenter__()
        return target


class UnaimedGuard(Sending):
    """A block that sends input to a point, or to wherever the focus is."""

    async def __aenter__(self) -> None:
        await self._lift_guard()
        await self._context.page.perform("begin", aim.lease(self._context.page))
        await super().__aenter__()


def guarded(context: Context, item: Item, purpose: Purpose) -> Iterator[Guard]:
    for _ in range(TRIES):
        yield (guard := Guard(context, item, purpose))
        if guard.landing is Landing.NOTHING and purpose is Purpose.CLICK:
            message = (
                f"The {render.label(item)} did not confirm the click; take a snapshot before you repeat it."
            )
            raise ToolError("outcome_unknown", message)
        if guard.landing is not Landing.STOPPED:
            return
        if purpose is Purpose.CLICK:
            context.tab.notes.append(STRAY_CLICK)
    raise ToolError("not_actionable", f"The {render.label(item)} keeps moving away; wait, then try again.")


def unaimed(context: Context) -> Iterator[UnaimedGuard]:
    for _ in range(TRIES):
        yield (guard := UnaimedGuard(context))
        if guard.landing is not Landing.STOPPED:
            return
    raise ToolError("timeout", "The page is too busy to take input, so nothing was done; try again later.")


async def settle(context: Context, frame: Frame = TOP, mark: Mark | None = None) -> None:
    """Waits for the page's timers too, after input that did not."""
    page = context.page
    with suppress(PageLost, BrowserRefused):
        context.tab.notes += (
            await loading.settle(page, mark or page.activity.mark(), frame.number, acted=False)
        ).notes
