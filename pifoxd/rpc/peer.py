"""What the daemon knows of one connection."""

from contextlib import suppress

import trio

from pifoxd.common.client_settings import ClientSettings
from pifoxd.common.openai_access import Credential
from pifoxd.rpc.connection import Connection
from pifoxd.sessions.session import Session
from pifoxd.sessions.sessions import Sessions

LOAN_SECONDS = 20


class Peer:
    def __init__(self, sessions: Sessions, connection: Connection) -> None:
        self._sessions = sessions
        self.connection = connection
        self.settings = ClientSettings({}, None)
        self.is_host = False  # It speaks MCP, as opposed to a program of ours.
        self.is_structured = True  # Its results have `structuredContent`.
        self.groups: frozenset[str] = frozenset()  # of the further tools that it is listed
        self.subscriptions = 0
        self.lends_openai = False
        self._loans: dict[int, trio.MemorySendChannel[Credential | None]] = {}
        self._session: Session | None = None

    @property
    def is_connected(self) -> bool:
        return self.connection.is_open

    async def borrow_openai(self) -> Credential | None:
        """Asks the client for its key or login, which only the call that needs it then holds."""
        if not self.lends_openai:
            return None
        number = max(self._loans, default=0) + 1
        self._loans[number], answer = trio.open_memory_channel[Credential | None](1)
        try:
            self.connection.notify("notifications/pifox/openai", {"number": number})
            with trio.move_on_after(LOAN_SECONDS):
                return await answer.receive()
            return None
        finally:
            del self._loans[number]

    def take_loan(self, number: int, credential: Credential | None) -> None:
        with suppress(KeyError, trio.WouldBlock):
            self._loans[number].send_nowait(credential)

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
