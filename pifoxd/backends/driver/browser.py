"""The back end for our own server: its pages and profiles, by way of the driver plugin."""

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import structlog
import trio

from pifoxd.backends.driver.link import Link, Message, Waiter
from pifoxd.backends.driver.mouse_queue import MouseQueue
from pifoxd.backends.driver.page import CLOSED, DriverPage
from pifoxd.browser import scripts
from pifoxd.browser.activity import Event
from pifoxd.browser.capabilities import ENGINES
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.browser.interface import Browser, Page
from pifoxd.common.changes import Changes
from pifoxd.common.errors import ToolError
from pifoxd.policy.rules import Rules
from pifoxd.profiles import folders

log = structlog.get_logger()
PROBE_SECONDS = 2
FROZEN_SECONDS = 8
OPEN_SECONDS = 4, 8, 24  # for each try at a new page
KEPT_SECONDS = 60  # for a scratch page that no one borrows again


class Driver(Browser):
    def __init__(
        self, stream: trio.abc.Stream, nursery: trio.Nursery, engine: str, rules: Rules, home: Path
    ) -> None:
        self.rules = rules
        self._home = home
        self.capabilities = ENGINES[engine]
        self.link = Link(stream, self._on_event)
        self.mouse_queue = MouseQueue(self.link, self.end) if self.capabilities.shares_mouse_queue else None
        self.pages: dict[int, DriverPage] = {}
        self._nursery = nursery
        self._changes = Changes()
        self._end: str | None = None
        self._spares: dict[str, DriverPage | None] = {}  # None while it is being opened
        self._opening = 0
        self._kept: dict[str, DriverPage | None] = {}  # None while it is being emptied
        self._notices: dict[str, list[str]] = {}
        nursery.start_soon(self._run_link)

    async def start(self) -> None:
        await self.link.request("start", script=scripts.resident())

    def spawn(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        if self.alive:
            self._nursery.start_soon(task, *args)

    async def open(self, profile: str) -> Page:
        await self._changes.until(lambda: self._spares.get(profile, True) or not self.alive)
        spare = self._spares.pop(profile, None)
        if spare and not spare.activity.ended:
            return spare
        # A page that opens for a caller who has left would never be closed.
        waiter = Waiter()
        self.spawn(self._open_for, profile, waiter)
        try:
            await self._changes.until(lambda: waiter.done.is_set() or not self.alive)
        except trio.Cancelled:
            waiter.fail(PageLost())
            if waiter.result:
                waiter.result.close()
            raise
        if not isinstance(waiter.result, Page):
            raise waiter.error or PageLost()
        return waiter.result

    async def borrow(self, profile: str) -> Page:
        await self._changes.until(lambda: self._kept.get(profile, True), 0.1)
        if page := self._kept.get(profile):
            del self._kept[profile]
            self._changes.notify()
            if not page.activity.ended:
                return page
        return await self.open(profile)

    def give_back(self, profile: str, page: Page) -> None:
        if profile in self._kept:
            return page.close()
        self._kept[profile] = None
        return self.spawn(self._keep, profile, page)

    async def _keep(self, profile: str, page: DriverPage) -> None:
        if await page.empty():
            self._kept[profile] = page
            self._changes.notify()
            if await self._changes.until(lambda: self._kept.get(profile) is not page, KEPT_SECONDS):
                return
        del self._kept[profile]
        self._changes.notify()
        page.close()

    def prepare(self, profile: str) -> None:
        # A new page that took the focus would close the menus of the one in use.
        if profile not in self._spares and (self.capabilities.keeps_focus or not self.pages):
            self._spares[profile] = None
            self.spawn(self._open_spare, profile)

    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        await self._on_profile("addCookies", profile, cookies=cookies)

    async def change_storage(self, profile: str, origin: str, items: list[dict[str, Any]]) -> None:
        await self._on_profile("changeStorage", profile, origin=origin, items=items)

    async def save_logins(self, profile: str, cookies: list[dict[str, Any]]) -> list[int]:
        return list(await self._on_profile("saveLogins", profile, cookies=cookies))

    async def drop(self, profile: str) -> None:
        await self._changes.until(lambda: self._spares.get(profile, True) or not self.alive)
        self._spares.pop(profile, None)
        await self._on_profile("drop", profile)

    def take_notices(self, profile: str) -> list[str]:
        return self._notices.pop(profile, [])

    async def _on_profile(self, op: str, profile: str, **args: object) -> Any:
        try:
            return await self.link.request(op, **self._describe(profile), **args)
        except BrowserRefused as error:
            if CLOSED.search(str(error)):
                raise PageLost from None
            if unwritten := re.match(r"E[A-Z]+: ([^,]+)", str(error)):
                raise ToolError("storage", f"Logins could not be saved: {unwritten[1]}.") from None
            raise

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        found = await self._on_profile("context", profile, path="cookies", args=[])
        return [(cookie["domain"], cookie["value"]) for cookie in found]

    async def watch(self) -> str:
        silent = 0
        await self._changes.until(
            lambda: self._end, 1
        )  # The first probe is costly, and the first tab is waiting.
        while self._end is None:
            heard = self.link.heard
            if silent % PROBE_SECONDS == 0:
                self.link.post("ping")
            await self._changes.until(lambda: self._end, PROBE_SECONDS if silent == 0 else 1)
            # Counted in steps, so that a daemon that was itself stopped does not blame the browser.
            silent = 0 if self.link.heard != heard else silent + (PROBE_SECONDS if silent == 0 else 1)
            if silent >= FROZEN_SECONDS:
                self.end("the browser stopped answering")
        return self._end

    def end(self, reason: str) -> None:
        self._end = self._end or reason
        self.alive = False
        self.link.end()
        while self.pages:
            self.pages.popitem()[1].record("lost", Event())
        self._changes.notify()

    async def _run_link(self) -> None:
        try:
            await self.link.run()
        finally:
            self.end("the server exited")

    async def _open_for(self, profile: str, waiter: Waiter) -> None:
        """A browser can lose a page that it is opening, with an error or without a word, so it is asked again."""
        failures: list[Exception] = []

        async def ask(over: trio.Event) -> None:
            try:
                page = self._track(await self.link.request("open", **self._describe(profile)))
            except (PageLost, BrowserRefused) as error:
                failures.append(error)
            else:
                self.error = None
                if waiter.done.is_set():
                    page.close()
                else:
                    waiter.result = page
                    waiter.done.set()
            over.set()
            self._changes.notify()

        async def settled(over: trio.Event, seconds: float) -> bool:
            await self._changes.until(
                lambda: waiter.done.is_set() or over.is_set() or not self.alive, seconds
            )
            return waiter.done.is_set() or not self.alive

        self._opening += 1
        for seconds in OPEN_SECONDS:
            self.spawn(ask, over := trio.Event())
            if await settled(over, seconds + self._opening / 2):  # The others are ahead of it.
                break
        self._opening -= 1
        if not waiter.done.is_set():
            error = (
                failures[-1] if failures else BrowserRefused("it opens no page") if self.alive else PageLost()
            )
            self.error = str(error).partition("\n")[0] or None
            waiter.fail(PageLost() if CLOSED.search(str(error)) else error)
        self._changes.notify()

    async def _open_spare(self, profile: str) -> None:
        waiter = Waiter()
        await self._open_for(profile, waiter)
        if waiter.result:
            self._spares[profile] = waiter.result
        else:
            del self._spares[profile]
        self._changes.notify()

    def _describe(self, profile: str) -> dict[str, Any]:
        """A profile as the plugin needs it. A throwaway one has no folder."""
        folder = None if folders.is_throwaway(profile) else str(folders.folder(self._home, profile))
        return {"profile": profile, "folder": folder}

    def _track(self, number: int) -> DriverPage:
        def forget() -> None:
            self.pages.pop(number, None)

        if number not in self.pages:
            self.pages[number] = DriverPage(self, number, self.link, self.mouse_queue)
            self.pages[number].closes.add(forget)
        return self.pages[number]

    def _on_event(self, message: Message) -> None:
        if message.event == "disconnected":
            return self.end("the browser exited")
        if message.event == "notice":
            log.warning("profile", profile=message.data.kind, problem=message.data.text)
            return self._notices.setdefault(message.data.kind, []).append(message.data.text)
        page = self.pages.get(message.page)
        if message.event == "popup":
            popup = self._track(message.data.id)
            popup.activity.url = message.data.url
            popup.record("reached", Event(url=message.data.url, kind="document", text=message.data.text))
            if page:
                page.offer_popup(popup)
            else:
                popup.close()
        if page and message.event:
            page.record(message.event, message.data)
            if page.activity.ended:
                page.close()
        return None
