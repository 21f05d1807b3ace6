"""Finds the handler of a request, and checks its parameters."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from pifoxd.rpc.messages import INVALID_PARAMS, NO_SUCH_METHOD, Request, RpcError
from pifoxd.rpc.peer import Peer

Handler = Callable[..., Awaitable[object]]
_NAMES: dict[Handler, tuple[str, ...]] = {}


class NoParams(msgspec.Struct):
    pass


def method[H: Handler](*names: str) -> Callable[[H], H]:
    """Declares `async def handler(self, peer: Peer, params: SomeStruct)` as the handler of these methods."""

    def declare(handler: H) -> H:
        _NAMES[handler] = names
        return handler

    return declare


class Router:
    def __init__(self, *groups: object) -> None:
        """Each group is an object whose class declares methods."""
        self._handlers: dict[str, Handler] = {}
        for group in groups:
            for attribute, function in vars(type(group)).items():
                for name in _NAMES.get(function, ()) if callable(function) else ():
                    self._handlers[name] = getattr(group, attribute)

    async def handle(self, peer: Peer, request: Request) -> Any:
        handler = self._handlers.get(request.method)
        if not handler:
            raise RpcError(NO_SUCH_METHOD, f"Method not found: {request.method[:100]}")
        try:
            params = msgspec.convert(request.params or {}, handler.__annotations__["params"])
        except msgspec.ValidationError as error:
            raise RpcError(INVALID_PARAMS, f"Invalid params: {error}") from None
        return await handler(peer, params)
