"""The back end for our own server: its pages and profiles, by way of the driver plugin."""

from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import structlog
import trio

from pifoxd.backends.driver import profile as profiles
from pifoxd.backends.driver.link import Link, Message
from pifoxd.backends.driver.mouse_queue import MouseQueue
from pifoxd.backends.driver.page import DriverPage
from pifoxd.backends.driver.pool import PagePool
from pifoxd.backends.driver.profile import FROZEN_SECONDS, Place, Profile, Storing
from pifoxd.browser import scripts
from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.admission import CERTIFICATE
from pifoxd.browser.capabilities import ENGINES
from pifoxd.browser.developing import Device
from pifoxd.browser.errors import BrowserError, BrowserRefused, PageLost
from pifoxd.browser.interface import Browser, Page
from pifoxd.common.changes import Changes
from pifoxd.common.hosts import endpoint
from pifoxd.common.listeners import Listeners
from pifoxd.policy.rules import Rules

log = structlog.get_logger()
PROBE_SECONDS = 2
KEEP_SECONDS = 3  # that a result waits for the journal
MOST_NOTICES = 20


class Driver(Browser):
    def __init__(
        self,
        stream: trio.abc.Stream,
        nursery: trio.Nursery,
        storing: Storing,
        rules: Rules,
        unreached: Mapping[tuple[str, int], str],
    ) -> None:
        """`unreached` has the proxy's reasons, where a browser knows only that the proxy failed."""
        self.rules = rules
        self.capabilities = ENGINES[storing.engine]
        self.link = Link(stream, self._on_event)
        self.pages: dict[int, DriverPage] = {}
        self.launches = Listeners[[]]()
        self._nursery, self._storing, self._unreached = nursery, storing, unreached
        self._changes = Changes()
        self._end: str | None = None
        self._pools: dict[str, PagePool] = {}  # by the profiles whose browsers run
        self._untrusted: deque[tuple[str, str]] = deque(
            maxlen=50
        )  # addresses, with their certificates' faults
        self._notices: dict[str, list[str]] = {}
        nursery.start_soon(self._run_link)

    async def start(self, first: tuple[str, Place] | None) -> None:
        """With the profile that is expected first, so that a browser that cannot start fails the start."""
        await self.link.request("start", script=scripts.resident())
        if first:
            await self._pool(*first)

    def spawn(self, task: Callable[..., Awaitable[object]], *args: object) -> None:
        async def run() -> None:
            try:
                await task(*args)
            except Exception:
                log.exception("task failed")

        if self.alive:
            self._nursery.start_soon(run)

    async def open(self, profile: str, session_storage: Sequence[tuple[str, str]] = ()) -> Page:
        pool = await self._pool(profile)
        try:
            page = await pool.open(session_storage)
        except BrowserRefused as error:
            self.error = str(error).partition("\n")[0]
            raise
        self.error = None
        return page

    async def borrow(self, profile: str) -> Page:
        return await (await self._pool(profile)).take_kept() or await self.open(profile)

    def give_back(self, profile: str, page: Page) -> None:
        if (pool := self._pools.get(profile)) and isinstance(page, DriverPage):
            self.spawn(pool.keep, page)

    def prepare(self, profile: str) -> None:
        if pool := self._pools.get(profile):
            # A new page that took the focus would close the menus of the one in use.
            is_alone = not any(page.profile is pool.profile for page in self.pages.values())
            if self.capabilities.keeps_focus or is_alone:
                pool.prepare()

    async def check_after_loss(self, profile: str) -> None:
        if (pool := self._pools.get(profile)) and pool.profile.is_ready:
            pool.drop_idle_pages()
            await pool.profile.check()
            if pool.profile.is_leaving:
                await self._changes.until(lambda: self._pools.get(profile) is not pool or not self.alive)

    async def devices(self) -> list[Device]:
        return msgspec.convert(await self.link.request("devices"), list[Device])

    async def keep_logins(self, profile: str) -> None:
        if pool := self._pools.get(profile):
            pool.profile.used_at = trio.current_time()
            with trio.move_on_after(KEEP_SECONDS), suppress(BrowserError):
                await pool.profile.save(only_if_changed=True)

    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        await (await self._pool(profile)).profile.add_cookies(cookies)

    async def change_storage(self, profile: str, origin: str, items: list[dict[str, Any]]) -> None:
        await (await self._pool(profile)).profile.change_storage(origin, items)

    async def save_logins(self, profile: str, cookies: list[dict[str, Any]]) -> list[int]:
        if not cookies and profile not in self._pools:
            return []
        return await (await self._pool(profile)).profile.finish_import(cookies)

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        own = (await self._pool(profile)).profile
        await own.save()
        return [(cookie["domain"], cookie["value"]) for cookie in own.cookies()]

    async def close_profile(self, profile: str) -> None:
        if pool := self._pools.get(profile):
            pool.profile.leave()
            await self._changes.until(lambda: self._pools.get(profile) is not pool or not self.alive)

    def close_unused(self, in_use: Collection[str], seconds: Callable[[str], float]) -> None:
        now = trio.current_time()
        for name, pool in self._pools.items():
            if name in in_use or not pool.profile.is_ready:
                pool.profile.used_at = now
            elif now - pool.profile.used_at > seconds(name):
                pool.profile.leave()

    async def close_all(self) -> None:
        for pool in self._pools.values():
            pool.profile.leave()
        await self._changes.until(lambda: not (self._pools and self.alive))

    def take_notices(self, profile: str) -> list[str]:
        return self._notices.pop(profile, [])

    async def watch(self) -> str:
        silent = 0
        while self._end is None:
            heard = self.link.heard
            if silent % PROBE_SECONDS == 0:
                self.link.post("ping")
            await self._changes.until(lambda: self._end, PROBE_SECONDS if silent == 0 else 1)
            # Counted in steps, so that a daemon that was itself stopped does not blame the server.
            silent = 0 if self.link.heard != heard else silent + (PROBE_SECONDS if silent == 0 else 1)
            if silent >= FROZEN_SECONDS:
                self.end("the server stopped answering")
        return self._end

    def end(self, reason: str) -> None:
        self._end = self._end or reason
        self.alive = False
        self.link.end()
        for pool in self._pools.values():
            pool.profile.leave(reason)
        while self.pages:
            self.pages.popitem()[1].record("lost", Event())
        self._changes.notify()

    async def _run_link(self) -> None:
        try:
            await self.link.run()
        finally:
            self.end("the server exited")

    async def _pool(self, name: str, place: Place | None = None) -> PagePool:
        """The pages of a profile, whose browser is started if need be."""
        await self._changes.until(
            lambda: not (self.alive and name in self._pools and self._pools[name].profile.is_leaving)
        )
        if not self.alive:
            raise PageLost
        pool = self._pools.get(name) or self._add_pool(name, place or self._place(name))
        profile = pool.profile
        await profile.until(lambda: profile.is_ready or profile.is_leaving or profile.is_gone)
        if profile.failure:
            raise profile.failure
        if profile.is_leaving:
            raise PageLost
        profile.used_at = trio.current_time()
        return pool

    def _place(self, name: str) -> Place:
        return profiles.prepare(self._storing, name)

    def _new_page(self, number: int, profile: Profile, queue: MouseQueue | None) -> DriverPage:
        return DriverPage(self, number, self.link, profile, queue)

    def _add_pool(self, name: str, place: Place) -> PagePool:
        def tell(text: str) -> None:
            log.warning("profile", profile=name, problem=text)
            self._notices[name] = [*self._notices.get(name, []), text][-MOST_NOTICES:]

        def track(number: int) -> DriverPage:
            def forget() -> None:
                self.pages.pop(number, None)

            if number not in self.pages:
                self.pages[number] = self._new_page(number, profile, queue)
                self.pages[number].closes.add(forget)
            return self.pages[number]

        profile = Profile(name, place, self._storing, self.capabilities, self.link, tell)
        queue = MouseQueue(self.link, profile.leave) if self.capabilities.shares_mouse_queue else None
        self._pools[name] = PagePool(profile, track, self.spawn)
        self.spawn(self._run_profile, profile)
        return self._pools[name]

    async def _run_profile(self, profile: Profile) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(profile.run, self.launches.tell)
                await profile.until(lambda: profile.is_leaving)
                if profile.broke and len(self._pools) == 1:  # Nobody else loses anything by a clean start.
                    self.end(profile.broke)
                if profile.broke:
                    log.warning("browser broke", profile=profile.name, reason=profile.broke)
                    self._lose_pages(profile)
        finally:
            profile.leave("a fault in PiFox")
            self._lose_pages(profile)
            del self._pools[profile.name]
            self._changes.notify()

    def _lose_pages(self, profile: Profile) -> None:
        for number in [number for number, page in self.pages.items() if page.profile is profile]:
            self.pages.pop(number).record("lost", Event())

    def _on_event(self, message: Message) -> None:
        page, data = self.pages.get(message.page), message.data
        pool = self._pools.get(page.profile.name if page else message.profile)
        if not pool:
            return
        if message.event == "disconnected":
            pool.profile.leave("the browser exited")
        elif message.event == "held":
            self.spawn(pool.profile.release, data.url, data.text)
        elif message.event == "untrusted":
            action = "continue" if self.rules.trusts(data.url) else "cancel"
            if action == "cancel":  # Its request then ends as if the page had called it off.
                self._untrusted.append((data.url, data.error))
            self.link.post("trust", profile=message.profile, eventId=data.id, action=action)
        elif message.event == "report":
            if report := message.report:
                pool.profile.note_report(report)
                if page and report.session is not None and report.is_own:
                    page.record("stored", Event(url=report.origin, text=report.session))
        elif page and message.event:
            self._on_page_event(pool, page, message.event, data)

    def _on_page_event(self, pool: PagePool, page: DriverPage, name: EventName, data: Event) -> None:
        if name == "popup":
            popup = pool.track(data.id)
            popup.activity.url = data.url
            popup.record("reached", Event(url=data.url, kind="document"))
            pool.profile.note_request(data.url)
            page.offer_popup(popup)
        elif name == "request":
            pool.profile.note_request(data.url)
        elif name in ("response", "finished"):
            pool.profile.note_answer()
            if (
                data.error
                and (request := page.activity.requests.get(data.id))
                and (found := endpoint(request.url))
            ):
                data.error = self._unreached.get(found) or dict(self._untrusted).get(
                    request.url[:500], data.error
                )
                if not request.main and CERTIFICATE.search(data.error) and self.rules.trusts(request.url):
                    self.spawn(page.accept_certificate, request.url)  # for the page's next request there
        page.record(name, data)
        if page.activity.ended:
            page.close()
