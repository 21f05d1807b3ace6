"""What happens by the clock: sessions expire, the browser stops, pages are evicted, and old files go."""

import math
from contextlib import suppress

import psutil
import structlog
import trio

from pifoxd.common import files, memory
from pifoxd.common.config import LiveConfig
from pifoxd.profiles import folders
from pifoxd.sessions import eviction, store
from pifoxd.sessions.grants import Grants
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.sessions import Sessions
from pifoxd.supervisor.process_tree import PageProcess
from pifoxd.supervisor.supervisor import Supervisor
from pifoxd.tabs.tab import Tab

log = structlog.get_logger()
TICK = 0.1
PRUNE_SECONDS = 60
UNUSED_SECONDS = 3
TRIM_SECONDS = 2  # after the last call


class Housekeeping:
    def __init__(
        self,
        config: LiveConfig,
        sessions: Sessions,
        idle: IdleClock,
        supervisor: Supervisor,
        chrome: Supervisor,
        grants: Grants,
    ) -> None:
        self._chrome, self._grants = chrome, grants
        self._config, self._sessions, self._idle, self._supervisor = config, sessions, idle, supervisor
        self._measured = 0

    async def run(self) -> None:
        pruned_at = trimmed_at = -math.inf
        while True:
            await trio.sleep(TICK if self._supervisor.running or self._chrome.running else 1)
            now = trio.current_time()
            self._sessions.enforce_locks()
            self._expire_sessions(now)
            self._tend_browser(now)
            # The connection lasts as long as a grant, as each new one asks the user again.
            if not (self._chrome.down or self._grants.any_for(folders.CHROME)):
                self._chrome.stop_soon("no grant is left")
            if trimmed_at < self._idle.active_at + TRIM_SECONDS < now:
                trimmed_at = now
                memory.give_back()
            if now - pruned_at > PRUNE_SECONDS:
                pruned_at = now
                await trio.to_thread.run_sync(files.prune, self._config.settings.home)
                await trio.to_thread.run_sync(store.prune, self._config.settings.home)

    def _expire_sessions(self, now: float) -> None:
        settings = self._config.settings
        for session in self._sessions:
            if session.present and (session.is_downloading or session.has_person):
                session.active_at = now
                self._idle.restart()
            if session.calls:
                continue
            is_idle = now - session.active_at > settings.idle_shutdown_ms / 1000 and not settings.keep_alive
            is_left = not (session.connections or session.holdings.are_in_use)
            if session.named and is_idle and (session.present or is_left):
                self._sessions.release(session)
            elif session.present:
                session.save()  # A page may have moved on by itself.

    def _tend_browser(self, now: float) -> None:
        if not (browser := self._supervisor.running):
            return
        stops_at = self._idle.stops_at(self._supervisor.started_at)
        if stops_at is not None and now >= stops_at:
            self._supervisor.stop_soon("idle")
            return
        browser.close_unused(self._profiles_in_use(), self._seconds_unused)
        if self._supervisor.memory != self._measured:  # Closing pages shows only in the next measurement.
            self._measured = self._supervisor.memory
            browser.spawn(self._evict)
        if now - self._idle.active_at > TICK and not self._idle.is_busy:
            browser.prepare(self._sessions.last_profile)

    def _profiles_in_use(self) -> set[str]:
        """A throwaway profile ends with its browser, so that lasts as long as its session."""
        return {
            session.profile
            for session in self._sessions
            if session.calls
            or (session.present and (session.connections or session.holds_pages or session.is_downloading))
            or folders.is_throwaway(session.profile)
        }

    def _seconds_unused(self, profile: str) -> float:
        """How long a profile's browser outlasts its use. The one used last is likely to be used again."""
        settings = self._config.settings
        if profile != self._sessions.last_profile:
            return UNUSED_SECONDS
        return math.inf if settings.keep_alive else max(settings.linger_ms / 1000, UNUSED_SECONDS)

    async def _evict(self) -> None:
        tabs = [
            tab
            for session in self._sessions
            if session.profile != folders.CHROME
            for tab in session.tabs
            if tab.live
        ]
        budget, largest = self._config.settings.memory_budget_mb << 20, self._supervisor.largest_page
        if largest and eviction.is_greedy(largest.size, self._measured, budget):
            log.warning("page ended for its memory", memory=largest.size)
            await _end_page(largest, tabs)
            return
        for tab in eviction.least_missed(tabs, self._measured, budget):
            log.info("tab parked", tab=tab.id, memory=self._measured)
            tab.close_page()


async def _end_page(largest: PageProcess, tabs: list[Tab]) -> None:
    """A browser does not say which page a process holds, so that shows only by its loss."""
    with suppress(psutil.Error):
        largest.process.kill()
    for tab in tabs:
        tab.why_closed = f"its page took {largest.size >> 20} MB, which passed `memory_budget_mb`"
    await trio.sleep(2)
    for tab in tabs:
        if tab.live:
            tab.why_closed = ""
