"""A process tree under a keeper, from the daemon's side."""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import trio

from pifoxd.common import framing
from pifoxd.common.changes import Changes

KEEPER = Path(__file__).with_name("keeper.py")
KILLED = 128 + signal.SIGKILL


class Launch(NamedTuple):
    argv: list[str]
    environment: dict[str, str]
    folder: str
    umask: int


class Kept(Changes):
    def __init__(self) -> None:
        super().__init__()
        self.pid = 0
        self.exit_code: int | None = None
        self.is_over = False  # Nothing of its tree is left.
        self._keeper: trio.Process | None = None
        self._scope = trio.CancelScope()

    async def run(
        self,
        launch: Launch,
        stdio: tuple[int, int, int],
        task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Returns when the whole tree has ended. Cancelling it ends the tree."""
        ours, theirs = socket.socketpair()
        line = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
        try:
            with theirs:
                self._keeper = await trio.lowlevel.open_process(
                    [sys.executable, "-I", KEEPER, str(theirs.fileno())],
                    stdin=stdio[0],
                    stdout=stdio[1],
                    stderr=stdio[2],
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            task_status.started()
            with self._scope, suppress(trio.BrokenResourceError):
                await line.send_all(marshal.dumps(tuple(launch)))
                await self._listen(line)
        finally:
            line.socket.close()
            with trio.move_on_after(15, shield=True):
                if self._keeper and await self._keeper.wait():
                    self.signal(signal.SIGKILL)  # The keeper itself was killed.
            self.is_over = True
            if self.exit_code is None:
                self.exit_code = KILLED
            self.notify()

    def end(self) -> None:
        self._scope.cancel()

    def signal(self, number: int) -> None:
        """To the command's process group."""
        if self.pid and not self.is_over:
            with suppress(OSError):
                os.killpg(self.pid, number)

    def processes(self) -> list[psutil.Process]:
        """Blocking."""
        if self._keeper and not self.is_over:
            with suppress(psutil.Error):
                return psutil.Process(self._keeper.pid).children(recursive=True)
        return []

    async def _listen(self, line: trio.SocketStream) -> None:
        lines = framing.Lines(100)
        async for data in line:
            for said in lines.feed(data):
                match (said or b"").split():
                    case [b"started", pid]:
                        self.pid = int(pid)
                    case [b"exited", code]:
                        self.exit_code = int(code)
            self.notify()
