"""Progress notifications."""

from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec
import trio

from pifoxd.rpc.peer import Peer
from pifoxd.supervisor.setup import Progress

SILENCE_SECONDS = 2


class WithMeta(msgspec.Struct, rename="camel", kw_only=True):
    meta: dict[str, Any] = msgspec.field(name="_meta", default_factory=dict)


def reporter(peer: Peer, params: WithMeta) -> Callable[[Progress], None]:
    token, ticks = params.meta.get("progressToken"), count(1)

    def report(progress: Progress) -> None:
        if token is not None:
            # MCP wants `progress` to grow, and set-up has several stages, so the share goes in the words.
            share = f" ({100 * progress.done // progress.total}%)" if progress.total else ""
            said = {"progressToken": token, "progress": next(ticks), "message": progress.message + share}
            peer.connection.notify("notifications/progress", said)

    return report


class SteadyProgress:
    """Fills the silences of a long call: hosts give up on one that reports no progress for a minute."""

    def __init__(self, send: Callable[[Progress], None]) -> None:
        self._send = send
        self._began = self._last = trio.current_time()

    def report(self, progress: Progress) -> None:
        self._last = trio.current_time()
        self._send(progress)

    async def fill_silences(self) -> None:
        while True:
            await trio.sleep_until(self._last + SILENCE_SECONDS)
            if (now := trio.current_time()) >= self._last + SILENCE_SECONDS:
                self.report(Progress(f"Working, {now - self._began:.0f} s"))
