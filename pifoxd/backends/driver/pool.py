"""The pages of one profile. A new page is costly, so one is opened ahead, and that of a fetch is used again."""

from collections.abc import Callable, Sequence

import trio

from pifoxd.backends.driver.link import Waiter
from pifoxd.backends.driver.page import CLOSED, DriverPage
from pifoxd.backends.driver.profile import Profile
from pifoxd.browser.errors import BrowserRefused, PageLost

OPEN_SECONDS = 4, 8, 24  # for each try at a new page
KEPT_SECONDS = 60  # for a scratch page that no one borrows again

SessionStorage = Sequence[tuple[str, str]]


class PagePool:
    def __init__(
        self,
        profile: Profile,
        track: Callable[[int], DriverPage],
        spawn: Callable[..., None],
    ) -> None:
        self.profile, self.track, self._spawn = profile, track, spawn
        self._spare: Waiter | None = None
        self._kept: DriverPage | None = None
        self._is_emptying = self._has_opened = False
        self._opening = 0

    def prepare(self) -> None:
        if not self._spare and self.profile.is_ready and not self.profile.is_leaving:
            self._spare = self._begin(())

    async def open(self, session_storage: SessionStorage) -> DriverPage:
        spare = None
        if not session_storage:
            spare, self._spare = self._spare, None
        if spare and spare.done.is_set() and (spare.error or spare.result.activity.ended):
            spare = None
        waiter = spare or self._begin(session_storage)
        try:
            await self.profile.until(lambda: waiter.done.is_set() or self.profile.is_leaving)
        except trio.Cancelled:  # A page that opens for a caller who has left would never be closed.
            waiter.fail(PageLost())
            if waiter.result:
                waiter.result.close()
            raise
        if not isinstance(waiter.result, DriverPage):
            raise waiter.error or PageLost()
        return waiter.result

    def drop_idle_pages(self) -> None:
        spare, self._spare, self._kept = self._spare, None, None
        if spare:
            spare.fail(PageLost())
            if spare.result:
                spare.result.close()
        self.profile.notify()

    async def take_kept(self) -> DriverPage | None:
        await self.profile.until(lambda: not self._is_emptying, 0.1)
        page, self._kept = self._kept, None
        self.profile.notify()
        return page if page and not page.activity.ended else None

    async def keep(self, page: DriverPage) -> None:
        if self._kept or self._is_emptying:
            return page.close()
        self._is_emptying = True
        is_empty = await page.empty()
        self._is_emptying, self._kept = False, page if is_empty else None
        self.profile.notify()
        if not (
            is_empty
            and await self.profile.until(
                lambda: self._kept is not page or self.profile.is_leaving, KEPT_SECONDS
            )
        ):
            self._kept = None
            page.close()
        return None

    def _begin(self, session_storage: SessionStorage) -> Waiter:
        self._spawn(self._open_for, waiter := Waiter(), session_storage)
        return waiter

    async def _open_for(self, waiter: Waiter, session_storage: SessionStorage) -> None:
        """A browser can lose a page that it is opening, with an error or without a word, so it is asked again."""
        profile = self.profile
        failures: list[Exception] = []

        async def ask(over: trio.Event) -> None:
            try:
                page = self.track(await profile.ask("open", sessionStorage=session_storage))
            except (PageLost, BrowserRefused) as error:
                failures.append(error)
                if CLOSED.search(str(error)):  # The news of a crash may be just behind.
                    await profile.until(lambda: profile.is_leaving, 0.5)
            else:
                self._has_opened = True
                if waiter.done.is_set():
                    page.close()
                else:
                    waiter.result = page
                    waiter.done.set()
            over.set()
            profile.notify()

        async def settled(over: trio.Event, seconds: float) -> bool:
            await profile.until(lambda: waiter.done.is_set() or over.is_set() or profile.is_leaving, seconds)
            return waiter.done.is_set() or profile.is_leaving

        self._opening += 1
        # One whose very first page was lost may never open another, and nothing is lost by starting it again.
        for seconds in OPEN_SECONDS if self._has_opened else OPEN_SECONDS[:2]:
            self._spawn(ask, over := trio.Event())
            if await settled(over, seconds + self._opening / 2):  # The others are ahead of it.
                break
        self._opening -= 1
        if not (waiter.done.is_set() or failures):
            profile.leave("the browser opened no page")
        error = failures[-1] if failures else PageLost()
        waiter.fail(PageLost() if profile.is_leaving or CLOSED.search(str(error)) else error)
        profile.notify()
