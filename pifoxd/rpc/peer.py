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
        self.is_host = False  # an MCP host, as opposed to a program of ours
        self.stateless = False  # such a host hears only what it has subscribed to
        self.subscriptions: list[object] = []  # for each, the params that mark its notifications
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
            session.connections.add(self._tools_changed)
        return session

    def leave(self) -> None:
        if session := self._session:
            self._session = None
            session.connections.remove(self._tools_changed)
            self._sessions.disconnected(session)

    def _tools_changed(self) -> None:
        for params in filter(None, self.subscriptions) if self.stateless else [None]:
            self.connection.notify("notifications/tools/list_changed", params)
