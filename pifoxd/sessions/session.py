"""One session: its profile, its tabs, and when it last did something."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import structlog
import trio

from pifoxd.policy.passwords import Passwords
from pifoxd.profiles import folders
from pifoxd.sessions import store
from pifoxd.sessions.holdings import Holdings
from pifoxd.snapshot.refs import Numbering
from pifoxd.tabs import comeback
from pifoxd.tabs.tab import Shared
from pifoxd.tabs.tabs import Tabs

log = structlog.get_logger()
RECENT = 20
RUNNING_CALLS = 8  # more wait, so that one session cannot take the whole browser


class Done(NamedTuple):
    """A call, as the live view lists it."""

    at: float
    tool: str
    tab: str
    outcome: str
    said: str


class Session:
    def __init__(self, home: Path, saved: store.Saved, *, named: bool) -> None:
        self.name, self.named, self.profile = saved.session, named, saved.profile
        self.client = ""
        self.passwords = Passwords(saved.passwords)
        self.numbering = Numbering(max([saved.next_ref, *(tab.first_ref for tab in saved.tabs)]))
        self.tabs = Tabs(Shared(home, self.numbering, self.passwords), saved.tabs)
        self.holdings = Holdings()
        self.connections = 0
        self.screenshots: set[Path] = set()  # that it has saved
        self.recent: deque[Done] = deque(maxlen=RECENT)
        self.calls: set[trio.CancelScope] = set()
        self.turns = trio.Semaphore(RUNNING_CALLS)
        self.active_at = trio.current_time()
        self.present = False  # It has used the browser, and not left since.
        self._home = home
        self._saved: store.Saved | None = None if saved.tabs else saved

    @property
    def is_listed(self) -> bool:
        return bool(self.present or self.calls or list(self.tabs) or self.holdings.are_in_use)

    @property
    def holds_pages(self) -> bool:
        return any(tab.live for tab in self.tabs)

    @property
    def has_person(self) -> bool:
        return any(tab.handoff.is_held for tab in self.tabs)

    @property
    def is_downloading(self) -> bool:
        return any(one.state == "running" for one in self.tabs.downloads)

    def forget_storage(self) -> None:
        for tab in self.tabs:
            tab.comeback.saved = comeback.signed_out(tab.comeback.saved)
        self.save()

    def cancel_calls(self) -> None:
        for call in self.calls:
            call.cancel()

    def save(self) -> str | None:
        """Writes the tabs down if they have changed. Gives a warning if that fails."""
        if not self.named:
            return None
        tabs = [tab.saved() for tab in self.tabs]
        if self.profile == folders.CHROME:
            tabs = []  # They cannot reopen.
        elif folders.is_throwaway(self.profile):
            tabs = list(map(comeback.signed_out, tabs))
        saved = store.Saved(
            store.VERSION, self.name, self.profile, tabs, self.numbering.next, self.passwords.traces
        )
        if saved == self._saved:
            return None
        try:
            store.write(self._home, saved)
        except OSError as error:
            if self._saved:
                log.warning("tabs not saved", session=self.name, error=str(error))
            self._saved = None
            return f"This session's tabs could not be saved ({error.strerror}), so they will not outlive the daemon."
        self._saved = saved
        return None
