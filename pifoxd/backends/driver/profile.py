"""One profile while its browser runs: that is started, given the journal, watched, and closed."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import structlog
import trio

from pifoxd.backends.driver.link import Link, Report
from pifoxd.browser.capabilities import Capabilities
from pifoxd.browser.errors import BrowserError, BrowserRefused, PageLost
from pifoxd.common.changes import Changes
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import endpoint, is_same_site
from pifoxd.profiles import browser_folder, folders, jar
from pifoxd.profiles.jar import Cookie, Jar
from pifoxd.profiles.journal import Journal

log = structlog.get_logger()
TICK_SECONDS = 0.7
FROZEN_SECONDS = 8
CLOSE_SECONDS = 6
LAG_SECONDS = 3
BATCH = 500
SMALL_JAR = 1000  # A larger one is read only on a sign of change, and seldom without.
SELDOM_TICKS = 10
HEAD_START_SECONDS = (
    5  # After this, a tab waits only for its own site, if many others are still to be put back.
)
MANY_ORIGINS = 20


class Storing(NamedTuple):
    """Where profiles are kept, and for which engine."""

    home: Path
    engine: str
    elsewhere: Path | None = None  # for the browser's own folders, if it cannot reach the home
    is_window: bool = False  # They are lent to this server.


class Place(NamedTuple):
    folder: Path | None = None  # None for a throwaway profile
    browser_folder: Path | None = None
    is_new: bool = True

    def for_plugin(self, profile: str) -> dict[str, str]:
        fingerprint = self.folder and self.folder / "fingerprint.json"
        return {
            "profile": profile,
            "folder": str(self.browser_folder or ""),
            "fingerprint": str(fingerprint or ""),
        }


def prepare(storing: Storing, profile: str) -> Place:
    if folders.is_throwaway(profile):
        return Place()
    folder = folders.folder(storing.home, profile)
    if not storing.is_window:
        folders.require_not_lent(folder)
    own = browser_folder.prepare(folder, storing.engine, storing.elsewhere)
    return Place(folder, own, is_new=not any(own.iterdir()))


class Profile(Changes):
    def __init__(
        self,
        name: str,
        place: Place,
        storing: Storing,
        capabilities: Capabilities,
        link: Link,
        tell: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.name = name
        self.is_ready = self.is_leaving = self.is_gone = False
        self.failure: Exception | None = None  # why it could not be opened
        self.broke = ""  # why its browser ended unasked
        self.used_at = trio.current_time()
        self._place, self._link, self._tell = place, link, tell
        self._room = capabilities.cookie_room or math.inf
        self._journal = Journal(place.folder, name, storing.engine, tell)
        self._is_window = storing.is_window
        self._jar = Jar(None)
        self._cookie_turn, self._storage_turn = trio.Lock(), trio.Lock()
        self._may_have_changed = self._holds_requests = False
        self._held: list[tuple[str, str]] = []  # requests, by address and id
        self._written_at: dict[str, float] = {}  # by origin
        self._is_restoring = True
        self._restored_by = math.inf

    async def run(self, on_launch: Callable[[], None]) -> None:
        """Returns when its browser has ended."""
        try:
            self._jar = Jar(self._journal.open(browser_is_new=self._place.is_new), self._room)
            await self._link.request("launch", **self._place.for_plugin(self.name))
            on_launch()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._watch)
                nursery.start_soon(self._keep)
                await self.until(lambda: self.is_leaving)
                nursery.cancel_scope.cancel()
        except (BrowserError, OSError) as error:
            self.failure = error
        self.is_leaving = True
        with suppress(BrowserError):
            await self._close()
        self.is_gone = True
        self.notify()

    def leave(self, broke: str = "") -> None:
        if not self.is_leaving:
            self.is_leaving, self.broke = True, broke
            self.notify()

    async def ask(self, op: str, **args: object) -> Any:
        return await self._link.request(op, profile=self.name, **args)

    async def check(self) -> None:
        """Leaves a browser that has exited or does not answer."""
        answer = self._link.start("pingBrowser", profile=self.name)
        # Counted in steps, so that a daemon that was itself stopped does not blame the browser.
        for _ in range(FROZEN_SECONDS):
            with trio.move_on_after(1):
                await answer.done.wait()
        if not answer.done.is_set():
            self.leave("the browser stopped answering")
        elif answer.error:
            self.leave("the browser exited")

    async def ready_for(self, url: str) -> None:
        """Returns when a page that goes there will be signed in."""
        if not self._is_restoring:
            return
        pending = self._journal.pending
        await self.until(lambda: not self._is_restoring, self._restored_by - trio.current_time())
        if len(pending) > MANY_ORIGINS:
            for origin in [origin for origin in pending if is_same_site(origin, url)]:
                await self._put_back(origin)
        else:
            await self.until(lambda: not self._is_restoring or self.is_leaving)

    def note_request(self, url: str) -> None:
        self._may_have_changed = True
        if self._room < math.inf and (found := endpoint(url)):
            self._jar.note_host(found[0])

    def note_answer(self) -> None:
        self._may_have_changed = True
        if self._is_window:
            self.notify()

    def note_report(self, report: Report) -> None:
        self._may_have_changed = True
        if not (report.is_own and self.is_ready):
            return
        now = trio.current_time()
        # All that one document holds may lack what another has just written.
        if report.local is not None and now - self._written_at.get(report.origin, -math.inf) > LAG_SECONDS:
            self._journal.note_items(report.origin, dict(report.local))
        elif report.changes:
            self._journal.note_changes(report.origin, report.changes)
        if report.changes:
            self._written_at[report.origin] = now

    def keep_no_cache(self) -> None:
        if self._place.browser_folder:
            with suppress(OSError):
                (self._place.browser_folder / browser_folder.NO_CACHE).touch()

    async def release(self, url: str, request_id: str) -> None:
        """Lets a request go on, once the browser has its site's cookies. Those that wait together go together."""
        self._held.append((url, request_id))
        with suppress(BrowserError):
            async with self._cookie_turn:
                held, self._held = self._held, []
                hosts = [found[0] for url, _ in held if (found := endpoint(url))]
                if cookies := [one for host in hosts for one in self._jar.need(host)]:
                    await self._give(cookies)
                    await self._read()
                for _, request_id in held:
                    self._link.post("release", profile=self.name, requestId=request_id)

    async def save(self, *, only_if_changed: bool = False) -> None:
        async with self._cookie_turn:
            if self._may_have_changed or not only_if_changed:
                if not self.is_ready or self.broke:
                    raise PageLost
                await self._read()

    async def add_cookies(self, cookies: list[Cookie]) -> None:
        async with self._cookie_turn:
            await self._give(self._jar.admit(cookies))

    async def finish_import(self, cookies: list[Cookie]) -> list[int]:
        await self.ask("collect")
        await self.save()
        refused = self._jar.drop_refused(cookies)
        self._journal.note_cookies(self._jar.all())
        if error := self._journal.flush():
            raise ToolError("storage", f"Logins could not be saved: {error.strerror}.")
        return refused

    async def change_storage(self, origin: str, changes: list[dict[str, Any]]) -> None:
        await self.ask("collect")
        self._journal.note_changes(origin, [(one["name"], one["value"]) for one in changes], is_given=True)
        await self._put_back(origin)

    def cookies(self) -> list[Cookie]:
        return self._jar.all()

    async def _keep(self) -> None:
        try:
            async with self._cookie_turn:
                await self._restore(await self.ask("cookies"))
        except BrowserError:
            return self.leave("the browser exited")
        self.is_ready, self._restored_by = True, trio.current_time() + HEAD_START_SECONDS
        self.notify()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._put_all_back)
            ticks = 0
            while True:
                # A person may close the window at any moment, and its session cookies go with it.
                await self.until(lambda: self._is_window and self._may_have_changed, TICK_SECONDS)
                ticks += 1
                self._journal.flush()
                if self._place.folder:
                    with suppress(BrowserError):
                        await self.save(
                            only_if_changed=self._jar.size > SMALL_JAR and ticks % SELDOM_TICKS > 0
                        )

    async def _watch(self) -> None:
        while True:
            await trio.sleep(2)
            await self.check()

    async def _put_all_back(self) -> None:
        for origin in list(self._journal.pending):
            for tries_left in 2, 1, 0:
                try:
                    await self._put_back(origin)
                    break
                except BrowserError:
                    if not (tries_left or self.is_leaving):
                        self._tell(
                            f"The local storage of {origin} could not be put back; it is kept for the next start."
                        )
        self._is_restoring = False
        self.notify()

    async def _put_back(self, origin: str) -> None:
        pending = self._journal.pending
        async with self._storage_turn:
            if origin not in pending:
                return
            if (items := self._journal.items_of(origin)) is not None:
                with trio.move_on_after(3 * FROZEN_SECONDS) as patience:
                    await self.ask(
                        "putStorage", origin=origin, items=msgspec.json.encode(list(items.items())).decode()
                    )
                if patience.cancelled_caught:
                    self._link.post("dismissHelper", profile=self.name)
                    raise BrowserRefused(f"the storage of {origin} could not be reached")
            pending.remove(origin)
            if not pending:
                self._link.post("dismissHelper", profile=self.name)

    async def _restore(self, found: list[Cookie]) -> None:
        await self._give(self._jar.restore(found))
        if not self._jar.has_forgotten(found := await self.ask("cookies")):
            await self._take_in(found)

    async def _read(self) -> None:
        self._may_have_changed = False
        try:
            found = await self.ask("cookies")
        except BaseException:
            self._may_have_changed = True
            raise
        await (self._restore(found) if self._jar.has_forgotten(found) else self._take_in(found))

    async def _take_in(self, found: list[Cookie]) -> None:
        if self._jar.read(found):
            self._journal.note_cookies(self._jar.all())
        if self._jar.is_overfull and not self._holds_requests:
            self._holds_requests = True
            await self.ask("holdRequests")

    async def _give(self, cookies: list[Cookie]) -> None:
        """One that the browser rejects fails its batch, so that is halved until it is alone."""
        if not cookies:
            return
        if len(cookies) <= BATCH:
            with suppress(BrowserRefused), trio.CancelScope(shield=True, relative_deadline=FROZEN_SECONDS):
                await self.ask("addCookies", cookies=list(map(jar.acceptable, cookies)))
                return
        if self.is_leaving:
            raise PageLost
        if len(cookies) > 1:
            await self._give(cookies[: len(cookies) // 2])
            await self._give(cookies[len(cookies) // 2 :])

    async def _close(self) -> None:
        if self.is_ready and not self.broke:
            with trio.move_on_after(CLOSE_SECONDS / 2), suppress(BrowserError):
                await self.ask("collect")
                await self.save()
        self.is_ready = False
        if await self.ask("close", patience=0 if self.broke else CLOSE_SECONDS * 1000):
            self._journal.settle()
        own = self._place.browser_folder
        if own and not await trio.to_thread.run_sync(browser_folder.tidy, own):
            self._tell(f"Sites have stored over {browser_folder.MOST_BYTES >> 30} GB in {own}.")
