"""A few worker processes, which start on demand and exit when idle."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec
import trio

from pifoxd.common.errors import ToolError
from pifoxd.fetch.jobs import Read, Reply, Scrape

MAX_WORKERS = 4
IDLE_SECONDS = 20
PATIENCE_SECONDS = 0.1  # Most jobs end sooner than a new worker could start.
# -P keeps the daemon's working folder off the import path.
COMMAND = [sys.executable, "-P", "-m", "pifoxd.fetch.worker"]


@dataclass
class _Order:
    line: bytes
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)
    reply: bytearray = field(default_factory=bytearray)


class Pool:
    def __init__(self, spawn: Callable[..., None]) -> None:
        """`spawn` starts a task that may outlive the call."""
        self.size = 0
        self._spawn = spawn
        self._orders, self._queue = trio.open_memory_channel[_Order](0)

    def warm(self) -> None:
        """Has a worker start now, while the page is still loading."""
        if not self.size:
            self._grow()

    async def run[T](self, job: Read | Scrape, kind: type[T]) -> T:
        order = _Order(msgspec.json.encode(job) + b"\n")
        try:
            while True:
                self.warm()
                with trio.move_on_after(PATIENCE_SECONDS):
                    await self._orders.send(order)
                    break
                self._grow()
            await order.done.wait()
        finally:
            order.scope.cancel()
        if not order.reply.endswith(b"\n"):
            raise ToolError(
                "internal", "The converter stopped on this content, which may be too large for memory."
            )
        reply = msgspec.json.decode(order.reply, type=Reply)
        if reply.error:
            raise ToolError(*reply.error)
        return msgspec.json.decode(reply.result, type=kind)

    def _grow(self) -> None:
        if self.size < MAX_WORKERS:
            self.size += 1
            self._spawn(self._work)

    async def _work(self) -> None:
        process = None
        try:
            process = await trio.lowlevel.open_process(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            while await self._serve_one(process):
                pass
        except OSError:
            await trio.sleep(1)  # Out of processes or descriptors. A caller that still waits tries again.
        finally:
            self.size -= 1
            if process:
                assert process.stdio
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.stdio.aclose()
                    await process.wait()

    async def _serve_one(self, process: trio.Process) -> bool:
        """False if the worker is idle, dead, or busy with a job that nobody waits for."""
        assert process.stdio
        with trio.move_on_after(IDLE_SECONDS) as idle:
            order = await self._queue.receive()
        if idle.cancelled_caught:
            return False
        try:
            with order.scope:
                await process.stdio.send_all(order.line)
                async for chunk in process.stdio:
                    order.reply += chunk
                    if chunk.endswith(b"\n"):
                        return True
        except trio.BrokenResourceError:
            pass
        finally:
            order.done.set()
        return False
