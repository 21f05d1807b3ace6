"""All sessions, and the clock that stops the browser when none needs it."""

import math
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
import structlog
import trio

import pifoxctl
from pifoxd import files, memory
from pifoxd.browser.base import Browser, Gone, Refused
from pifoxd.config import Config, Settings
from pifoxd.errors import ToolError
from pifoxd.logins import profiles
from pifoxd.policy.named import Named
from pifoxd.sessions import store
from pifoxd.sessions.grants import Grants
from pifoxd.sessions.session import Session
from pifoxd.supervisor.supervisor import Supervisor
from pifoxd.web.reader import Reader

log = structlog.get_logger()
TICK = 0.1
MAX_SESSIONS = 2048
MAX_PAGES = 256  # past this, as past the memory budget, idle tabs are parked
PRUNE_SECONDS = 60
TRIM_SECONDS = 2  # after the last call


class Sessions:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.supervisor = Supervisor(lambda: self.settings)
        self.reader = Reader(config.settings.home)
        self.grants = Grants(config.settings.home)
        self._named = Named(config.settings.secrets)
        self._holds = 0
        self.last_profile = config.settings.user_id
        self._sessions: dict[str, Session] = {}
        self._started_at = self.active_at = trio.current_time()
        self._left_at = math.inf
        self._weighed = 0
        self._process = psutil.Process()

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def named_secrets(self) -> Named:
        if self._named.secrets is not self.settings.secrets:
            self._named = Named(self.settings.secrets)
        return self._named

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._sessions.values()))

    def join(self, name: str | None, profile: str | None) -> Session:
        if name and (session := self._sessions.get(name)):
            if not session.named:
                raise ToolError("invalid_arguments", f"`session` {name!r} belongs to another connection.")
            profile = profiles.chosen(profile, session.profile)
            if profile and profile != session.profile:
                self._check_free(name, session.profile, busy=bool(session.calls or list(session.tabs)))
                self._drop_throwaway(session)
                session.profile = profile
            return session
        if len(self._sessions) >= MAX_SESSIONS:
            raise ToolError("limit", f"There are {MAX_SESSIONS} sessions already; run `pifoxctl cleanup`.")
        saved = store.read(self.settings.home, name) if name else None
        profile = profiles.chosen(
            profile or (None if saved else self.settings.user_id), saved.profile if saved else None
        )
        if saved and profile:
            self._check_free(saved.session, saved.profile, busy=profile != saved.profile)
        profile = profile or (saved.profile if saved else self.settings.user_id)
        session = Session(
            self, name or f"~{secrets.token_hex(4)}", profile, saved.tabs if saved else [], named=bool(name)
        )
        self._sessions[session.name] = session
        return session

    def disconnected(self, session: Session) -> None:
        if not session.connections and not (session.named and (session.present or session.extra_tools)):
            self.release(session)

    def release(self, session: Session) -> None:
        """Closes a session's pages. A named one keeps its tabs, on disk."""
        for call in session.calls:
            call.cancel()
        for tab in session.tabs:
            tab.park() if session.named else session.tabs.close(tab)
        session.save()
        self._drop_throwaway(session)
        self.note_leaving(session)
        if not session.connections:
            self._sessions.pop(session.name, None)
            if not session.named:
                self.grants.forget(session.name)

    def enforce_locks(self) -> None:
        """Ends the calls and closes the pages of sessions that have lost their right to them."""
        for session in self:
            if (session.present or session.calls) and session.refusal():
                for call in session.calls:
                    call.cancel()
                for tab in session.tabs:
                    tab.park()
                self.note_leaving(session)

    @contextmanager
    def kept_up(self) -> Iterator[None]:
        """No idle stop comes during work that is no tool call."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self.active_at = self._left_at = trio.current_time()

    def _drop_throwaway(self, session: Session) -> None:
        async def drop(browser: Browser, profile: str) -> None:
            with suppress(Gone, Refused, ToolError):
                await browser.drop(profile)

        if profiles.is_throwaway(session.profile):
            if self.last_profile == session.profile:
                self.last_profile = self.settings.user_id
            if browser := self.supervisor.running:
                browser.spawn(drop, browser, session.profile)

    def note_leaving(self, session: Session) -> None:
        if session.present:
            session.present, self._left_at = False, trio.current_time()

    def touch(self) -> None:
        """Starts the idle delay again."""
        self.active_at, self._left_at = trio.current_time(), math.inf

    def stops_at(self) -> float | None:
        if (
            self.settings.keep_alive
            or self._holds
            or not self.supervisor.running
            or any(one.calls for one in self)
        ):
            return None
        idle = max(self.active_at, self.supervisor.started_at) + self.settings.idle_shutdown_ms / 1000
        if any(one.present for one in self):
            return idle
        return min(idle, self._left_at + self.settings.linger_ms / 1000)

    def status(self, only: Session | None = None) -> dict[str, Any]:
        now, stops_at = trio.current_time(), self.stops_at()
        return {
            "daemon": {
                "pid": os.getpid(),
                "version": pifoxctl.__version__,
                "protocol": pifoxctl.PROTOCOL,
                "uptime": round(now - self._started_at, 1),
                "clients": sum(len(one.connections) for one in self),
                "memory": self._process.memory_info().rss,
            },
            "server": self.supervisor.status() | {"stopsIn": stops_at and round(max(stops_at - now, 0), 1)},
            "sessions": [
                one.describe(with_tabs=only in (None, one))
                for one in self
                if one.present or one.calls or one is only or list(one.tabs)
            ],
        }

    async def keep_house(self) -> None:
        pruned_at = trimmed_at = -math.inf
        while True:
            await trio.sleep(TICK if self.supervisor.running else 1)
            now = trio.current_time()
            self.enforce_locks()
            for session in self:
                if session.calls:
                    continue
                idle = now - session.active_at > self.settings.idle_shutdown_ms / 1000
                if (
                    session.named
                    and idle
                    and (session.present or not session.connections)
                    and not self.settings.keep_alive
                ):
                    self.release(session)
                elif session.present:
                    session.save()  # A page may have moved on by itself.
            if (stops_at := self.stops_at()) is not None and now >= stops_at:
                self.supervisor.stop_soon("idle")
            if browser := self.supervisor.running:
                self._park_some()
                if now - self.active_at > TICK and not any(one.calls for one in self):
                    browser.rest(self.last_profile)
            if trimmed_at < self.active_at + TRIM_SECONDS < now:
                trimmed_at = now
                memory.give_back()
            if now - pruned_at > PRUNE_SECONDS:
                pruned_at = now
                await trio.to_thread.run_sync(files.prune, self.settings.home)
                await trio.to_thread.run_sync(store.prune, self.settings.home)

    def _park_some(self) -> None:
        """Once for each measurement of memory, closes the pages that will be missed least."""
        used = self.supervisor.memory
        if used == self._weighed:
            return
        self._weighed = used
        tabs = [tab for session in self for tab in session.tabs if tab.live]
        over = 1 - (self.settings.memory_budget_mb << 20) / max(used, 1)
        count = max(math.ceil(len(tabs) * over), len(tabs) - MAX_PAGES, 0)
        idle = (
            [tab for tab in tabs if not tab.lock.locked() and tab is not max(tabs, key=lambda one: one.used)]
            if count
            else []
        )
        # Unsent input goes last: only in a round that finds nothing else.
        spare = [tab for tab in idle if not tab.edited] or idle
        for tab in sorted(spare, key=lambda tab: tab.used)[:count]:
            log.info("tab parked", tab=tab.id, memory=used)
            tab.park()

    @staticmethod
    def _check_free(name: str, profile: str, *, busy: bool) -> None:
        if busy:
            message = (
                f"Session {name!r} has tabs in profile {profile!r}; use another `session`, or close them."
            )
            raise ToolError("invalid_arguments", message)
