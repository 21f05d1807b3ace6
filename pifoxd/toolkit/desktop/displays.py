"""A session's displays, from the daemon's side: its private one, and the user's own."""

import socket
import sys
from contextlib import suppress
from typing import Any

import msgspec
import trio

from pifoxd.common import framing
from pifoxd.common.errors import ToolError
from pifoxd.snapshot.refs import Numbering
from pifoxd.snapshot.view import View
from pifoxd.toolkit.desktop import messages
from pifoxd.toolkit.desktop.messages import Answer, App, Box
from pifoxd.toolkit.kept import Kept, Launch

MOST_LINE = 64 << 20
USE_SECONDS = 600  # after its last call, for which a session's refs are worth keeping the daemon


class Display:
    def __init__(self) -> None:
        self.tree = Kept()
        self.began = trio.current_time()
        self.turn = trio.StrictFIFOLock()  # for a whole tool call
        self.apps: list[App] = []
        self.started: dict[str, App] = {}  # by the command, so that giving it again starts no second one
        self._asking = trio.StrictFIFOLock()
        self._owed = 0  # answers, to requests that may since have been given up
        self._lines = framing.Lines(MOST_LINE)
        ours, self._theirs = socket.socketpair()
        self._line = trio.SocketStream(trio.socket.from_stdlib_socket(ours))

    async def run(
        self, launch: Launch, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        async with self._line, trio.open_nursery() as nursery:
            with self._theirs:
                await nursery.start(self.tree.run, launch, (self._theirs.fileno(), self._theirs.fileno(), 2))
            task_status.started()
            await self.tree.until(lambda: self.tree.exit_code is not None)
            self.tree.end()

    async def ask(self, request: messages.Request) -> Answer:
        async with self._asking:
            try:
                answer = await self._exchange(request)
            except trio.BrokenResourceError, trio.ClosedResourceError:
                self.tree.end()
                raise ToolError("outcome_unknown", "The desktop was lost, with its applications.") from None
        if answer.code:
            raise ToolError(answer.code, answer.said)
        return answer

    async def running(self) -> list[App]:
        self.apps = (await self.ask(messages.Apps())).apps
        return self.apps

    async def _exchange(self, request: messages.Request) -> Answer:
        try:
            await self._send(request)
            last = None
            while self._owed:
                if not (data := await self._line.receive_some(1 << 18)):
                    raise trio.BrokenResourceError
                for last in self._lines.feed(data):  # noqa: B007
                    self._owed -= 1
            return msgspec.json.decode(last or b"{}", type=Answer)
        except trio.Cancelled:
            with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                await self._send(messages.Cancel())
            raise

    async def _send(self, request: messages.Request) -> None:
        self._owed += 1
        with trio.move_on_after(5, shield=True):
            return await self._line.send_all(msgspec.json.encode(request) + b"\n")
        raise trio.BrokenResourceError


class Seen:
    """What the agent has seen of one application."""

    def __init__(self, numbering: Numbering) -> None:
        self.view = View(numbering)
        self.box: Box | None = None  # of its last picture


class Desktop:
    def __init__(self, tasks: trio.Nursery, numbering: Numbering) -> None:
        self._tasks, self._numbering = tasks, numbering
        self._displays: dict[str, Display] = {}
        self._seen: dict[tuple[Display, App], Seen] = {}
        self._opening = trio.Lock()
        self._used_at = trio.current_time()

    @property
    def private(self) -> Display | None:
        display = self._displays.get("private")
        return display if display and display.tree.exit_code is None else None

    @property
    def is_in_use(self) -> bool:
        return bool(self.private and self.private.apps) or trio.current_time() < self._used_at + USE_SECONDS

    def describe(self) -> list[dict[str, Any]]:
        if not (display := self.private):
            return []
        name = ", ".join(app.name for app in display.apps) or "no application"
        return [
            {"name": name, "pid": display.tree.pid, "uptime": round(trio.current_time() - display.began, 1)}
        ]

    def end(self) -> None:
        for display in self._displays.values():
            display.tree.end()

    async def picture(self) -> bytes:
        """Of the private display, for the live view."""
        return (await self.private.ask(messages.Screen())).picture if self.private else b""

    async def display(self, kind: str, environment: dict[str, str], folder: str, umask: int) -> Display:
        """`kind` is `private` or `users`."""
        self._used_at = trio.current_time()
        async with self._opening:
            display = self._displays.get(kind)
            if not display or display.tree.exit_code is not None:
                argv = [sys.executable, "-P", "-m", "pifoxd.toolkit.desktop.worker", kind]
                self._seen = {key: seen for key, seen in self._seen.items() if key[0] is not display}
                display = Display()
                await self._tasks.start(display.run, Launch(argv, environment, folder, umask))
                self._displays[kind] = display
            return display

    def seen(self, display: Display, app: App) -> Seen:
        return self._seen.setdefault((display, app), Seen(self._numbering))
