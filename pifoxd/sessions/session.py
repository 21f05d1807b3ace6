"""One session: its profile, its tabs, and when it last did something."""

from collections.abc import Iterable
from pathlib import Path

import structlog
import trio

from pifoxd.common.listeners import Listeners
from pifoxd.policy.masking import Masker
from pifoxd.sessions import store
from pifoxd.tabs.tab import SavedTab
from pifoxd.tabs.tabs import Tabs

log = structlog.get_logger()
RUNNING_CALLS = 8  # more wait, so that one session cannot take the whole browser


class Session:
    def __init__(self, home: Path, name: str, profile: str, saved: list[SavedTab], *, named: bool) -> None:
        self.name, self.named, self.profile = name, named, profile
        self.client = ""
        self.tabs = Tabs(home, saved)
        self.passwords = Masker()  # those that it has typed
        self.extra_tools: set[str] = set()
        self.connections = Listeners[[]]()  # Each hears when `extra_tools` grows.
        self.calls: set[trio.CancelScope] = set()
        self.turns = trio.Semaphore(RUNNING_CALLS)
        self.active_at = trio.current_time()
        self.present = False  # It has used the browser, and not left since.
        self._home = home
        self._saved: list[SavedTab] | None = None if saved else []

    @property
    def holds_pages(self) -> bool:
        return any(tab.live for tab in self.tabs)

    def switch_on(self, tools: Iterable[str]) -> None:
        if new := set(tools) - self.extra_tools:
            self.extra_tools |= new
            self.connections.tell()

    def cancel_calls(self) -> None:
        for call in self.calls:
            call.cancel()

    def save(self) -> str | None:
        """Writes the tabs down if they have changed. Gives a warning if that fails."""
        tabs = [tab.saved() for tab in self.tabs] if self.named else []
        if tabs != self._saved:
            self._saved = tabs
            try:
                store.write(self._home, store.Saved(store.VERSION, self.name, self.profile, tabs))
            except OSError as error:
                log.warning("tabs not saved", session=self.name, error=str(error))
                return f"This session's tabs could not be saved ({error.strerror}), so they will not outlive the daemon."
        return None
