"""One session: its profile, its tabs, and when it last did something."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import structlog
import trio

from pifoxd.config import Settings
from pifoxd.errors import ToolError
from pifoxd.policy.named import Named
from pifoxd.sessions import store
from pifoxd.tabs.tab import SavedTab
from pifoxd.tabs.tabs import Tabs

if TYPE_CHECKING:
    from pifoxd.sessions.sessions import Sessions

log = structlog.get_logger()
RUNNING_CALLS = 8  # more wait, so that one session cannot take the whole browser


class Session:
    def __init__(
        self, sessions: "Sessions", name: str, profile: str, saved: list[SavedTab], *, named: bool
    ) -> None:
        self.sessions = sessions
        self.name, self.named, self.profile = name, named, profile
        self.client = ""
        self.reader = sessions.reader
        self.tabs = Tabs(sessions.settings.home, saved)
        self.extra_tools: set[str] = set()
        self.connections: set[Callable[[], None]] = set()  # each hears when `extra_tools` grows
        self.calls: set[trio.CancelScope] = set()
        self.turns = trio.Semaphore(RUNNING_CALLS)
        self.active_at = trio.current_time()
        self.present = False  # has used the browser, and not left since
        self._saved: list[SavedTab] | None = None if saved else []

    @property
    def settings(self) -> Settings:
        return self.sessions.settings

    @property
    def holds_pages(self) -> bool:
        return any(tab.live for tab in self.tabs)

    @property
    def named_secrets(self) -> Named:
        return self.sessions.named_secrets

    def refusal(self) -> ToolError | None:
        """Why this session may not use the browser now."""
        return self.sessions.grants.refusal(self.settings, self.name, self.profile)

    def switch_on(self, tools: Iterable[str]) -> None:
        if new := set(tools) - self.extra_tools:
            self.extra_tools |= new
            for tell in self.connections:
                tell()

    def save(self) -> str | None:
        """Writes the tabs down if they have changed. Gives a warning if that fails."""
        tabs = [tab.saved() for tab in self.tabs] if self.named else []
        if tabs != self._saved:
            self._saved = tabs
            try:
                store.write(self.settings.home, store.Saved(store.VERSION, self.name, self.profile, tabs))
            except OSError as error:
                log.warning("tabs not saved", session=self.name, error=str(error))
                return f"This session's tabs could not be saved ({error.strerror}), so they will not outlive the daemon."
        return None

    async def shut_down(self) -> tuple[bool, list[str]]:
        """Whether the server was stopped, and who still uses it."""
        for tab in self.tabs:
            self.tabs.close(tab)
        self.sessions.note_leaving(self)
        others = [one.name for one in self.sessions if one is not self and (one.holds_pages or one.calls)]
        supervisor = self.sessions.supervisor
        adopted = bool(supervisor.server and supervisor.server.adopted)
        if not others:
            await supervisor.stop("pifox_shutdown")
        return not others and not adopted, others

    def status(self) -> dict[str, Any]:
        """As this session may see it: without the tabs of others."""
        return self.sessions.status(only=self)

    def describe(self, *, with_tabs: bool) -> dict[str, Any]:
        def hide(text: str) -> str:
            return str(self.named_secrets.hide(self.tabs.secrets.hide(text)))

        tabs = [
            {"tabId": tab.id, "url": hide(tab.url), "title": hide(tab.title), "open": bool(tab.live)}
            for tab in self.tabs
        ]
        return {
            "name": self.name,
            "profile": self.profile,
            "client": self.client,
            "locked": bool(self.refusal()),
            "connections": len(self.connections),
            "calls": len(self.calls),
            "idle": 0.0 if self.calls else round(trio.current_time() - self.active_at, 1),
            "tabCount": len(tabs),
            "tabs": tabs if with_tabs else [],
        }
