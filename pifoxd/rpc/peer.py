"""What the daemon knows of one connection."""

from pifoxd.common.client_settings import ClientSettings
from pifoxd.rpc.connection import Connection
from pifoxd.sessions.session import Session
from pifoxd.sessions.sessions import Sessions


class Peer:
    def __init__(self, sessions: Sessions, connection: Connection) -> None:
        self._sessions = sessions
        self.connection = connection
        self.settings = ClientSettings({}, None)
        self.is_host = False  # It speaks MCP, as opposed to a program of ours.
        self.is_structured = True  # Its results have `structuredContent`.
        self.groups: frozenset[str] = frozenset()  # of the further tools that it is listed
        self.subscriptions = 0
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        return self._session or self.join(None, None)

    def join(self, name: str | None, profile: str | None) -> Session:
        known = self._session
        if known and not name and not known.named and profile in (None, known.profile):
            return known
        session = self._sessions.join(name, profile)
        if session is not known:
            self.leave()
            self._session = session
            session.connections += 1
        return session

    def leave(self) -> None:
        if session := self._session:
            self._session = None
            session.connections -= 1
            self._sessions.disconnected(session)
