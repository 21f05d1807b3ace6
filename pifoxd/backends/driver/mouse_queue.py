"""Mouse input for an engine that has one queue for all its pages, as Camoufox has.

What is in that queue cannot be taken back, and is delivered however late. So input waits here, where a call
that fails takes it along, and enters the engine's queue only when nothing is ahead of it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import structlog
import trio

from pifoxd.backends.driver.link import Link, Waiter

log = structlog.get_logger()
PROBE_SECONDS = 0.1  # An answer that is later than this may be for input that has left the queue.
HOLD_SECONDS = 10  # How long a page may hold up the others, as while its dialog waits for an agent.
REMEDY_SECONDS = 3


class Sender(Protocol):
    """A page, as the queue knows it."""

    number: int

    def check_ready(self) -> None:
        """Raises if the page cannot take input now."""

    def dismiss_for_others(self) -> bool:
        """Dismisses its dialog. False if it has none."""

    def abandon(self) -> None: ...


class _Sent(NamedTuple):
    page: Sender
    answer: Waiter
    at: float


class MouseQueue:
    def __init__(self, link: Link, end_browser: Callable[[str], None]) -> None:
        self._link = link
        self._end_browser = end_browser
        self._turn = trio.StrictFIFOLock()
        self._last: _Sent | None = None

    async def send(self, page: Sender, path: str, args: Sequence[object]) -> Waiter:
        """Hands input to the engine once it can be delivered at once. The answer comes when the page has taken it."""
        async with self._turn:
            await self._until_empty(page, HOLD_SECONDS)
            page.check_ready()
            answer = self._link.start("page", page=page.number, path=path, args=args)
            self._last = _Sent(page, answer, trio.current_time())
            return answer

    async def clear_lost(self, page: Sender, answer: Waiter) -> None:
        """For input that a page at rest has not answered, and so never will."""
        async with self._turn:
            if self._last and self._last.answer is answer:
                await self._until_empty(page, 0)

    async def _until_empty(self, asker: Sender, hold_seconds: float) -> None:
        last, link = self._last, self._link
        if not last or await link.until(last.answer.done.is_set, PROBE_SECONDS):
            return
        asker.check_ready()
        # This goes through the queue too, and does no harm if it is late.
        probe = link.start("page", page=asker.number, path="bringToFront", args=[])

        async def empties(seconds: float) -> bool:
            return await link.until(lambda: last.answer.done.is_set() or probe.done.is_set(), seconds)

        if not await empties(max(last.at + hold_seconds - trio.current_time(), REMEDY_SECONDS)):
            log.warning("mouse queue jammed", page=last.page.number)
            if not (last.page.dismiss_for_others() and await empties(REMEDY_SECONDS)):
                last.page.abandon()
                if not await empties(REMEDY_SECONDS):
                    self._end_browser("its mouse input was jammed")
        if last.answer.done.is_set() or not probe.error:
            self._last = None
