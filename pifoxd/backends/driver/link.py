"""The daemon's end of the line to the driver plugin: requests, replies and events."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, Literal

import msgspec
import trio

from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.common import framing
from pifoxd.common.changes import Changes
from pifoxd.common.hosts import is_same_site

MAX_MESSAGE = 512 << 20


class Report(msgspec.Struct):
    """What a document has changed in its storage."""

    origin: str
    above: list[str]  # the addresses of the frames around it
    changes: list[tuple[str, str | None]] = []  # to its local storage
    local: list[tuple[str, str]] | None = None  # all of that, in its first report
    session: str | None = None  # all of its session storage, as the JSON of a list of pairs

    @property
    def is_own(self) -> bool:
        """A frame within another site has a partition, which is not its origin's own storage."""
        scheme = self.origin.partition(":")[0]
        return all(url.startswith(f"{scheme}:") and is_same_site(url, self.origin) for url in self.above)


class Message(msgspec.Struct):
    id: int = 0
    result: Any = None
    error: str | None = None
    event: EventName | Literal["", "disconnected", "report", "held", "untrusted"] = ""
    profile: str = ""
    report: Report | None = None
    page: int = 0
    data: Event = msgspec.field(default_factory=Event)


class Waiter:
    """A request in flight. Whoever knows first that no reply is coming fails it."""

    def __init__(self) -> None:
        self.done = trio.Event()
        self.result: Any = None
        self.error: Exception | None = None

    def fail(self, error: Exception) -> None:
        if not self.done.is_set():
            self.error = error
            self.done.set()


class Link(Changes):
    """It notifies after each message."""

    def __init__(self, stream: trio.abc.Stream, on_event: Callable[[Message], None]) -> None:
        super().__init__()
        self._stream = stream
        self._on_event = on_event
        self._ids = count(1)
        self._waiters: dict[int, Waiter] = {}
        self._outbox, self._queued = trio.open_memory_channel[bytes](math.inf)
        self.ended = False
        self.heard = 0  # counts messages

    def post(self, op: str, **args: object) -> int:
        """Sends a request whose reply does not matter."""
        number = next(self._ids)
        if not self.ended:
            self._outbox.send_nowait(msgspec.json.encode({"id": number, "op": op, "args": args}) + b"\n")
        return number

    def start(self, op: str, **args: object) -> Waiter:
        """Sends a request whose reply may matter even after its caller has left."""
        waiter = Waiter()
        if self.ended:
            waiter.fail(PageLost())
        else:
            self._waiters[self.post(op, **args)] = waiter
        return waiter

    async def request(self, op: str, waiter: Waiter | None = None, /, **args: object) -> Any:
        if self.ended:
            raise PageLost
        number = self.post(op, **args)
        waiter = self._waiters[number] = waiter or Waiter()
        try:
            await waiter.done.wait()
        finally:
            self._waiters.pop(number, None)
        if waiter.error:
            raise waiter.error
        return waiter.result

    async def run(self) -> None:
        """Returns when the other end has closed."""
        lines = framing.Lines(MAX_MESSAGE)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                    while data := await self._stream.receive_some(1 << 18):
                        for line in filter(None, lines.feed(data)):
                            self._deliver(framing.decode(line, Message))
                            del line  # which may be huge, and the last for a long time
                nursery.cancel_scope.cancel()
        finally:
            self.end()

    def end(self) -> None:
        self.ended = True
        for waiter in self._waiters.values():
            waiter.fail(PageLost())
        self.notify()

    def _deliver(self, message: Message) -> None:
        if message.error is None:
            self.heard += 1
        if message.event:
            self._on_event(message)
        elif waiter := self._waiters.pop(message.id, None):
            if message.error is not None:
                waiter.fail(BrowserRefused(message.error))
            elif not waiter.done.is_set():
                waiter.result = message.result
                waiter.done.set()
        self.notify()

    async def _write(self) -> None:
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            async for data in self._queued:
                await self._stream.send_all(data)
                del data
