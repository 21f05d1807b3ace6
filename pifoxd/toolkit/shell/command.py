"""One command: its pipe or terminal, what it writes, and what it listens on."""

import os
import signal
import subprocess
import termios
from contextlib import suppress
from typing import NamedTuple

import psutil
import trio

from pifoxd.common.errors import ToolError
from pifoxd.toolkit.kept import Kept, Launch
from pifoxd.toolkit.shell.output import Output

INTERRUPT = "\x03"
ROWS, COLUMNS = 24, 80
LONGEST_LINE = 4095 if psutil.LINUX else 1023  # A terminal that collects lines drops the rest without a word.
MOST_BUFFERED = 1 << 20
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "localhost", "::1": "[::1]"}


class Left(NamedTuple):
    """What of a command's tree runs now."""

    names: list[str]
    addresses: list[str]


class Command:
    def __init__(self, number: int, text: str, output: Output, *, tty: bool) -> None:
        self.number, self.text, self.output, self.tty = number, text, output, tty
        self.tree = Kept()
        self.began = trio.current_time()
        self.ended: float | None = None
        self.is_lost = False  # The connection broke before a result could name it.
        self.is_collected = False  # A result has told of its end.
        self.writing = trio.Lock()
        self._ours = -1

    async def run(
        self, launch: Launch, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        try:
            self._ours, theirs = os.openpty() if self.tty else os.pipe()
            os.set_blocking(self._ours, False)
            async with trio.open_nursery() as nursery:
                try:
                    if self.tty:
                        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
                    stdin = theirs if self.tty else subprocess.DEVNULL
                    await nursery.start(self.tree.run, launch, (stdin, theirs, theirs))
                finally:
                    os.close(theirs)
                task_status.started()
                nursery.start_soon(self._read_on)
                await self.tree.until(lambda: self.tree.is_over)
                nursery.cancel_scope.cancel()
        finally:
            self.ended = trio.current_time()
            if self._ours >= 0:
                self.catch_up()
                trio.lowlevel.notify_closing(self._ours)
                os.close(self._ours)
                self._ours = -1
            self.output.close()

    def catch_up(self) -> bool:
        """Takes in what has been written so far. False once nobody can write more."""
        taken = 0
        while taken < MOST_BUFFERED and self._ours >= 0:
            try:
                data = os.read(self._ours, 1 << 16)
            except BlockingIOError:
                break
            except OSError:  # as a terminal ends
                return False
            if not data:
                return False
            self.output.add(data)
            taken += len(data)
        return True

    async def write(self, text: str, deadline: float) -> int:
        """Gives the number of bytes that it did not take in time."""
        if not self.tty:
            if text != INTERRUPT:
                raise ToolError(
                    "invalid_arguments",
                    "This command's input is closed, so nothing was sent; "
                    "start it with tty=true, or send \\u0003 to interrupt it.",
                )
            self.tree.signal(signal.SIGINT)
            return 0
        data = memoryview(text.encode())
        with trio.move_on_at(deadline), suppress(OSError, termios.error, trio.ClosedResourceError):
            async with self.writing:
                if self._ours >= 0:
                    self._require_fit(text)
                while data and self._ours >= 0:
                    try:
                        data = data[os.write(self._ours, data) :]
                    except BlockingIOError:
                        await trio.lowlevel.wait_writable(self._ours)
        return len(data)

    async def left(self) -> Left:
        if self.tree.exit_code is not None:  # The keeper ends a moment after a command that leaves nothing.
            await self.tree.until(lambda: self.tree.is_over, 0.02)
        return Left([], []) if self.tree.is_over else await trio.to_thread.run_sync(self._look)

    def _look(self) -> Left:
        names, addresses = set(), {}
        for process in self.tree.processes():
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    names.add(process.name())
                for one in process.net_connections("tcp"):
                    if one.status == psutil.CONN_LISTEN and one.laddr:
                        ip = one.laddr.ip.removeprefix("::ffff:")
                        if host := ip if ip.startswith("127.") else _LOOPBACK.get(ip):
                            addresses[one.laddr.port] = f"http://{host}:{one.laddr.port}"
        return Left(sorted(names), [addresses[port] for port in sorted(addresses)])

    def _require_fit(self, text: str) -> None:
        collects_lines = termios.tcgetattr(self._ours)[3] & termios.ICANON
        if collects_lines and max(map(len, text.encode().splitlines())) > LONGEST_LINE:
            raise ToolError(
                "limit",
                f"The terminal would cut a line of over {LONGEST_LINE} bytes, so nothing was sent; put the text in a file.",
            )

    async def _read_on(self) -> None:
        while self.catch_up():
            await trio.lowlevel.wait_readable(self._ours)
