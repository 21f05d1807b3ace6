"""What the daemon knows of one connection."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from pifoxd.rpc.connection import Connection
from pifoxd.rpc.messages import INVALID_PARAMS, NO_SUCH_METHOD, Request, RpcError
from pifoxd.sessions.session import Session

if TYPE_CHECKING:
    from pifoxd.daemon import Daemon

M = TypeVar("M", bound=Callable[..., Awaitable[object]])
METHODS: dict[str, Callable[..., Awaitable[object]]] = {}


class NoParams(msgspec.Struct):
    pass


def method(name: str) -> Callable[[M], M]:
    """Declares `async def handler(peer: Peer, params: SomeStruct)`."""

    def declare(handler: M) -> M:
        METHODS[name] = handler
        return handler

    return declare


class Peer:
    def __init__(self, daemon: "Daemon", connection: Connection) -> None:
        self.daemon = daemon
        self.connection = connection
        self.cwd: Path | None = None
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
        session = self.daemon.sessions.join(name, profile)
        if session is not known:
            self.leave()
            self._session = session
            session.connections.add(self._tools_changed)
        return session

    def leave(self) -> None:
        if session := self._session:
            self._session = None
            session.connections.discard(self._tools_changed)
            self.daemon.sessions.disconnected(session)

    async def handle(self, request: Request) -> Any:
        handler = METHODS.get(request.method)
        if not handler:
            raise RpcError(NO_SUCH_METHOD, f"Method not found: {request.method[:100]}")
        try:
            params = msgspec.convert(request.params or {}, handler.__annotations__["params"])
        except msgspec.ValidationError as error:
            raise RpcError(INVALID_PARAMS, f"Invalid params: {error}") from None
        return await handler(self, params)

    def _tools_changed(self) -> None:
        for params in filter(None, self.subscriptions) if self.stateless else [None]:
            self.connection.notify("notifications/tools/list_changed", params)
