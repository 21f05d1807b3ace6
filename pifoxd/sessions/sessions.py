"""Who is here: sessions join, leave and are released."""

import secrets
from collections.abc import Iterator

from pifoxd.common.config import LiveConfig
from pifoxd.common.errors import ToolError
from pifoxd.profiles import folders
from pifoxd.sessions import store
from pifoxd.sessions.grants import Grants
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.session import Session
from pifoxd.supervisor.supervisor import Supervisor
from pifoxd.tabs import person

MAX_SESSIONS = 2048


class Sessions:
    def __init__(self, config: LiveConfig, grants: Grants, idle: IdleClock, supervisor: Supervisor) -> None:
        self.last_profile = config.settings.user_id  # the one that the next tab is likeliest to be in
        self._config, self._grants, self._idle, self._supervisor = config, grants, idle, supervisor
        self._sessions: dict[str, Session] = {}

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._sessions.values()))

    def get(self, name: str) -> Session | None:
        return self._sessions.get(name)

    def join(self, name: str | None, profile: str | None) -> Session:
        """The session of that name, with its saved tabs, or with no name a new one."""
        if name and (session := self.get(name)):
            return self._rejoin(session, profile)
        if len(self._sessions) >= MAX_SESSIONS:
            raise ToolError("limit", f"There are {MAX_SESSIONS} sessions already; run `pifoxctl cleanup`.")
        settings = self._config.settings
        saved = store.read(settings.home, name) if name else None
        if saved and saved.tabs:
            if folders.chosen(profile, saved.profile) not in (None, saved.profile):
                raise _has_tabs(saved.session, saved.profile)
        else:
            saved = saved or store.Saved(store.VERSION, name or f"~{secrets.token_hex(4)}", "", [])
            saved.profile = folders.chosen(profile or settings.user_id, None) or settings.user_id
        session = Session(settings.home, saved, named=bool(name))
        self._sessions[session.name] = session
        return session

    def note_use(self, session: Session) -> None:
        """Notes that a session is about to use the browser."""
        self._idle.arrive(session)
        if session.profile != folders.CHROME:
            self.last_profile = session.profile

    def refusal(self, session: Session) -> ToolError | None:
        """Why a session may not use the browser now."""
        return self._grants.refusal(self._config.settings, session.name, session.profile)

    def disconnected(self, session: Session) -> None:
        if session.connections:
            return
        if not session.named:
            self.end(session)
        elif not session.present:
            self.release(session)

    def end(self, session: Session) -> None:
        """Releases a session, and ends its commands and its desktop too."""
        session.holdings.end()
        self.release(session)

    def release(self, session: Session) -> None:
        """Closes a session's pages. A named one keeps its tabs, on disk."""
        session.cancel_calls()
        for tab in session.tabs:
            if session.named:
                tab.close_page()
            else:
                session.tabs.close(tab)
        session.save()
        self._drop_throwaway(session)
        self._idle.leave(session)
        if not session.connections and not session.holdings.are_in_use:
            session.holdings.end()
            self._sessions.pop(session.name, None)
            if not session.named:
                self._grants.forget(session.name)

    def enforce_locks(self) -> None:
        """Ends the calls and closes the pages of sessions that have lost their right to them."""
        for session in self:
            if self._grants.is_revoked(session.name):
                session.holdings.end()
            if (session.present or session.calls) and self.refusal(session):
                session.cancel_calls()
                for tab in session.tabs:
                    person.hand_back(session.tabs, tab)
                    tab.close_page()
                self._idle.leave(session)

    def _rejoin(self, session: Session, profile: str | None) -> Session:
        if not session.named:
            raise ToolError("invalid_arguments", f"`session` {session.name!r} belongs to another connection.")
        profile = folders.chosen(profile, session.profile)
        if profile and profile != session.profile:
            if session.calls or list(session.tabs):
                raise _has_tabs(session.name, session.profile)
            self._drop_throwaway(session)
            session.profile = profile
        return session

    def _drop_throwaway(self, session: Session) -> None:
        if folders.is_throwaway(session.profile):
            session.forget_storage()
            if self.last_profile == session.profile:
                self.last_profile = self._config.settings.user_id
            if browser := self._supervisor.running:
                browser.spawn(browser.close_profile, session.profile)


def _has_tabs(name: str, profile: str) -> ToolError:
    message = f"Session {name!r} has tabs in profile {profile!r}; use another `session`, or close them."
    return ToolError("invalid_arguments", message)
