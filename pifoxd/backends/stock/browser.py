"""The back end for a camofox that has no driver: its plain REST routes.

That server closes every tab of a profile, other clients' included, on several ordinary events.
What keeps them from happening:

    a third failed navigation in a row   `Profile`: a route that counts them is used only
                                         while a failure is affordable, and the count is then reset
    a request that finds its page closed `StockTab`: a tab closes only after its requests have ended,
                                         and a page that can close itself is probed before each
    an error with certain words in it    `tasks/resident.js`: scripts never throw

It also recycles a tab when there are too many (`Stock.open` refuses first), reaps idle ones (they
are touched each minute), and runs three scripts of a profile at a time (`Profile.slots`).
"""

import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import msgspec
import structlog
import trio

from pifoxd.backends.stock.page import StockPage
from pifoxd.backends.stock.rest import FAILURES, Rejected, Rest
from pifoxd.browser.activity import Event
from pifoxd.browser.capabilities import STOCK_CAMOFOX
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.browser.interface import Browser, Page
from pifoxd.common.changes import Changes
from pifoxd.common.errors import ToolError
from pifoxd.policy.rules import Rules
from pifoxd.profiles.folders import is_throwaway

log = structlog.get_logger()
SERVER_TABS = 50  # camofox's default MAX_TABS_GLOBAL
COOKIE_BATCH, COOKIE_BYTES = 500, 90_000
RECOVERY_SECONDS = 20
TOUCH_SECONDS = 60


class Profile:
    """What our pages of one `userId` share."""

    def __init__(self, browser: Stock, name: str) -> None:
        self.name = name
        self.rest_api, self.changes = browser.rest_api, browser.changes
        self.pages: list[StockPage] = []  # until the server has closed them
        self.opening = trio.Lock()
        # Scripts that may hang get two of the server's three places, so one is always moving.
        self.slots = trio.Semaphore(2)
        self._browser = browser
        self._navigating = 0
        self._resetting = self._failed = False

    async def reserve_navigation(self) -> bool:
        """Whether a navigation may be left to the server now. If so, `end_navigation` must follow."""
        await self.changes.until(lambda: self._navigating < 2 and not self._resetting, 2)
        # Counted before we ask, so that none can fail unseen between the answer and this sum.
        others = self._navigating
        self._navigating += 1
        affordable = False
        try:
            affordable = (await self.rest_api.health()).consecutive_failures + others < 2
            return affordable
        finally:
            if not affordable:
                self.end_navigation(failed=False)

    def end_navigation(self, *, failed: bool) -> None:
        self._navigating -= 1
        self._failed |= failed
        if failed and not self._resetting:
            self._resetting = True
            self._browser.spawn(self._reset_failures)
        self.changes.notify()

    async def _reset_failures(self) -> None:
        """Only a success resets the count, and a jump within a loaded document cannot fail."""
        page = None
        try:
            with suppress(*FAILURES):
                page = await self._browser.open(self.name)
                await page.visit(url := f"{self.rest_api.url}/health")
                while self._failed and page.activity.url.startswith(url):
                    self._failed = False
                    await page.request("POST", "/navigate", url=f"{url}#")
        finally:
            if page:
                page.close()
            self._resetting = False
            self.changes.notify()

    async def poll_tabs(self, seconds: float) -> int | None:
        """Takes in new popups, and counts the profile's tabs. None while a busy page holds up the list."""
        with trio.move_on_after(seconds), suppress(*FAILURES):
            tabs = (await self.rest_api.json("GET", "/tabs", userId=self.name))["tabs"]
            for tab in tabs:
                # Each tab that we open has a group of its own, and the server puts its popups there.
                kin = [page for page in self.pages if page.group == tab["listItemId"]]
                if kin and tab["tabId"] not in kin[0].family:
                    opener = max(kin, key=lambda page: (not page.activity.ended, page.acted_at))
                    popup = self._browser.track(self, tab["tabId"], opener.group, opener.family)
                    popup.activity.url = tab["url"]
                    opener.offer_popup(popup)
                    opener.record("popup", Event(url=tab["url"]))
            return len(tabs)
        return None


class Stock(Browser):
    capabilities = STOCK_CAMOFOX

    def __init__(self, rest_api: Rest, tab_limit: int, nursery: trio.Nursery, rules: Rules) -> None:
        self.rules = rules
        self.rest_api = rest_api
        self.changes = Changes()
        self._tab_limit = tab_limit
        self._nursery = nursery
        self._profiles: dict[str, Profile] = {}
        self._creating = 0
        self._end = ""

    @property
    def pages(self) -> list[StockPage]:
        return [page for profile in self._profiles.values() for page in profile.pages]

    def spawn(self, task: Callable[..., Awaitable[object]], *args: object) -> None:
        async def run() -> None:
            try:
                await task(*args)
            except Exception:  # An odd answer from a server that is not ours must not end the daemon.
                log.exception("task failed")

        self._nursery.start_soon(run)

    async def open(self, profile: str, session_storage: Sequence[tuple[str, str]] = ()) -> StockPage:
        _refuse_throwaway(profile)
        owner = self._profiles.setdefault(profile, Profile(self, profile))
        # The tab is made by a task of its own, so that a caller who leaves cannot leak it.
        deliver, delivered = trio.open_memory_channel[Page | Exception](0)
        self._creating += 1
        self.spawn(self._open_for, owner, deliver)
        with delivered:
            outcome = await delivered.receive()
        if isinstance(outcome, StockPage):
            return outcome
        assert isinstance(outcome, Exception)
        raise outcome

    async def _open_for(self, profile: Profile, deliver: trio.MemorySendChannel[Page | Exception]) -> None:
        outcome: Page | Exception
        try:
            async with profile.opening:
                await self._make_room(profile)
                outcome = await self._create(profile)
        except Exception as error:
            outcome = error
            if isinstance(error, PageLost):
                self._lose(error)
        try:
            await deliver.send(outcome)
        except trio.BrokenResourceError:
            if isinstance(outcome, Page):
                outcome.close()
        self._creating -= 1
        self.changes.notify()

    async def _make_room(self, profile: Profile) -> None:
        with trio.move_on_after(RECOVERY_SECONDS):
            while (await self.rest_api.health()).recovering:
                await trio.sleep(0.25)
        for _ in range(2):
            everyone = (await self.rest_api.health()).active_tabs
            count = await profile.poll_tabs(0.5)
            if count is None:
                # The server's total leaves out popups that have closed themselves, but its limit does not.
                count = everyone + sum(page.popup for page in profile.pages)
            if count < self._tab_limit and everyone < max(SERVER_TABS, self._tab_limit):
                return
            await self.changes.until(lambda: not any(page.activity.ended for page in profile.pages), 2)
        raise ToolError(
            "limit",
            f"The adopted camofox is full ({count} tabs in this profile, {everyone} in all), and would close "
            "someone's tab to make room; close one first.",
        )

    async def _create(self, profile: Profile) -> StockPage:
        group = f"pifox-{secrets.token_hex(8)}"
        try:
            made = await self.rest_api.json("POST", "/tabs", userId=profile.name, sessionKey=group)
        except Rejected as error:
            self.error = f"tabs do not open: {error}"
            with suppress(*FAILURES):
                await self.rest_api.send("DELETE", f"/tabs/group/{group}", userId=profile.name)
            message = f"The camofox at {self.rest_api.url} cannot open a tab ({error}); see its log."
            raise ToolError("unavailable", message) from None
        self.error = None
        return self.track(profile, made["tabId"], group, set())

    def track(self, profile: Profile, name: str, group: str, family: set[str]) -> StockPage:
        profile.pages.append(StockPage(self, profile, name, group, family))
        return profile.pages[-1]

    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        _refuse_throwaway(profile)
        path, rest = f"/sessions/{quote(profile, safe='')}/cookies", self.rest_api
        for batch in _batches(cookies):
            try:
                await rest.send("POST", path, bearer=rest.api_key, cookies=batch)
            except Rejected as error:
                if error.status != 403:
                    raise BrowserRefused(str(error)) from None
                message = "The adopted camofox takes cookies only with its CAMOFOX_API_KEY; set PIFOX_API_KEY to it."
                raise ToolError("blocked", message) from None

    async def watch(self) -> str:
        tabs, misses, touched = 0, 0, trio.current_time()
        while self.alive:
            # Popups and downloads come a moment after input, and nothing announces them.
            await self.changes.until(self._any_recent_input, 2)
            await trio.sleep(0.1)
            try:
                health = await self.rest_api.health()
            except PageLost as error:
                if (misses := misses + 1) == 2:
                    self._lose(error)
                continue
            misses, changed, tabs = 0, health.active_tabs != tabs, health.active_tabs
            due = trio.current_time() - touched > TOUCH_SECONDS
            touched = trio.current_time() if due else touched
            for profile in self._profiles.values():
                if changed and profile.pages:
                    self.spawn(profile.poll_tabs, 40)
            for page in self.pages:
                if due or changed or page.had_recent_input:
                    self.spawn(page.poll, changed)
        return self._end

    def _lose(self, cause: PageLost) -> None:
        self.alive, self._end = False, f"the adopted server stopped answering ({cause})"
        self.changes.notify()

    def _any_recent_input(self) -> bool:
        return not self.alive or any(page.had_recent_input for page in self.pages)

    async def leave(self) -> None:
        """Closes our tabs and has logins saved. The server goes on."""
        was_alive, self.alive = self.alive, False
        for page in self.pages:
            page.record("lost", Event())
            page.close()
        if was_alive:
            await self.changes.until(lambda: not (self.pages or self._creating))
            for profile in self._profiles:
                # It saves them on an import, and otherwise only when it stops in good order.
                with suppress(*FAILURES):
                    await self.add_cookies(profile, [])


def _refuse_throwaway(profile: str) -> None:
    if is_throwaway(profile):
        raise STOCK_CAMOFOX.refusal("keep a throwaway profile off its disk")


def _batches(cookies: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    size = 0
    for cookie in cookies:
        weight = len(msgspec.json.encode(cookie)) + 1
        if batch and (len(batch) == COOKIE_BATCH or size + weight > COOKIE_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(cookie)
        size += weight
    yield batch
