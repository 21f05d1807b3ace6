"""One client's connection: requests run side by side, and nothing that it does can harm another."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
import structlog
import trio

from pifoxd.common import framing
from pifoxd.common.errors import ToolError
from pifoxd.rpc import messages
from pifoxd.rpc.messages import Id, Request, RpcError

log = structlog.get_logger()
SEND_SECONDS = 30
MAX_UNSENT = 64 << 20  # bytes; past this the client is dropped at once
PAUSE_UNSENT = 1 << 20  # past this its requests are not read


class Connection:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._scope = trio.CancelScope()
        self._turn = trio.StrictFIFOLock()
        self._unsent = 0
        self._running: dict[trio.CancelScope, Id] = {}
        self._nursery: trio.Nursery | None = None

    @property
    def is_open(self) -> bool:
        return not self._scope.cancel_called

    async def serve(self, handle: Callable[[Request], Awaitable[object]]) -> None:
        lines = framing.Lines(messages.MAX_MESSAGE)
        with self._scope:
            async with trio.open_nursery() as self._nursery:
                with suppress(trio.BrokenResourceError):
                    while data := await self._stream.receive_some(1 << 16):
                        for line in lines.feed(data):
                            if line is None or line.strip():
                                await self._take(line, handle)
                            del line  # or each idle client would cost its last message
                    await self._drain()
                self._scope.cancel()

    def notify(self, method: str, params: object = None) -> None:
        """Dropped if the client is not keeping up."""
        if self._nursery and not self._scope.cancel_called and self._unsent < PAUSE_UNSENT:
            message = {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})
            self._nursery.start_soon(self._send, message)

    def cancel(self, request: object) -> None:
        for scope, running in self._running.items():
            if running == request and request is not None:
                scope.cancel()

    async def _take(self, line: bytes | None, handle: Callable[[Request], Awaitable[object]]) -> None:
        assert self._nursery
        requests, batch = messages.parse(line)
        self._nursery.start_soon(self._answer_all, requests, batch, handle)
        # Each request gets to its first wait before the next is read, so they begin in order.
        for _ in range(len(requests) + 1 if batch else 1):
            await trio.lowlevel.checkpoint()
        if self._unsent > PAUSE_UNSENT or self._turn.statistics().tasks_waiting > messages.MAX_REQUESTS:
            async with self._turn:
                pass

    async def _drain(self) -> None:
        """A client that has only stopped writing still gets its answers."""
        assert self._nursery
        while self._nursery.child_tasks:
            try:
                await self._stream.socket.send(b"") if not self._turn.locked() else None
            except OSError:
                return
            await trio.sleep(0.05)

    async def _answer_all(
        self, requests: list[Request | RpcError], batch: bool, handle: Callable[[Request], Awaitable[object]]
    ) -> None:
        replies: dict[int, dict[str, Any]] = {}

        async def answer(at: int) -> None:
            if reply := await self._answer(requests[at], handle):
                replies[at] = reply

        if not batch:
            await answer(0)
        else:
            async with trio.open_nursery() as nursery:
                for at in range(len(requests)):
                    nursery.start_soon(answer, at)
                    await trio.lowlevel.checkpoint()
        if replies:
            await self._send([replies[at] for at in sorted(replies)] if batch else replies[0])

    async def _answer(
        self, request: Request | RpcError, handle: Callable[[Request], Awaitable[object]]
    ) -> dict[str, Any] | None:
        if isinstance(request, RpcError):
            return request.reply(request.request)
        reply = None
        with trio.CancelScope() as scope:
            self._running[scope] = request.id
            try:
                if len(self._running) > messages.MAX_REQUESTS and request.method == "tools/call":
                    raise messages.too_many(f"requests in flight: at most {messages.MAX_REQUESTS}")
                reply = {"jsonrpc": "2.0", "id": request.id, "result": await handle(request)}
            except RpcError as error:
                reply = error.reply(request.id)
            except ToolError as error:
                reply = RpcError(messages.FAILED, error.message, {"code": error.code}).reply(request.id)
            except Exception:
                log.exception("request failed", method=request.method)
                reply = RpcError(messages.INTERNAL_ERROR, "Internal error").reply(request.id)
            finally:
                del self._running[scope]
        return reply if request.answered and not scope.cancel_called else None

    async def _send(self, message: object) -> None:
        data = msgspec.json.encode(message) + b"\n"
        del message
        self._unsent += len(data)
        try:
            if self._unsent - len(data) > MAX_UNSENT:
                raise trio.TooSlowError
            async with self._turn:
                view = memoryview(data)
                for start in range(0, len(data), 1 << 20):
                    with trio.fail_after(SEND_SECONDS):
                        await self._stream.send_all(view[start : start + (1 << 20)])
        except trio.BrokenResourceError, trio.TooSlowError:
            self._scope.cancel()
        finally:
            self._unsent -= len(data)
