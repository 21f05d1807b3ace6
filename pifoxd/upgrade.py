"""Making way for a newer PiFox, at a moment when nobody loses anything by it.

A daemon leaves when its own files have been replaced, or when a newer client arrives from
another installation. Neither holds for its successor, so this cannot loop.
"""

import os
import re
from typing import TYPE_CHECKING

import structlog
import trio

import pifoxctl

if TYPE_CHECKING:
    from pifoxd.daemon import Daemon

log = structlog.get_logger()
POLL_SECONDS = 2
QUIET_SECONDS = 1  # since the last call, whose reply may still be on its way


class Upgrade:
    def __init__(self, daemon: "Daemon", *, on_demand: bool, activated: bool) -> None:
        self.leaving = False
        self._daemon = daemon
        self._on_demand, self._activated = on_demand, activated
        self._loaded = _installed()

    async def watch(self) -> None:
        """Clients that stay connected, such as MCP hosts, would otherwise keep the old code for days."""
        before = self._loaded
        while not self.leaving:
            await trio.sleep(POLL_SECONDS)
            now = _installed()
            if now == before != self._loaded:  # Seen twice, so the installer has finished.
                self._leave_if_idle()
            before = now

    async def meet(self, version: str | None) -> None:
        """Before a client is attached. If this leaves it unanswered, it starts the new daemon."""
        newer = version is not None and _numbers(version) > _numbers(pifoxctl.__version__)
        # systemd would start this same installation again, whatever the client's version.
        if self._on_demand and ((newer and not self._activated) or _installed() != self._loaded):
            self._leave_if_idle()
        if self.leaving:
            await trio.sleep_forever()

    def _leave_if_idle(self) -> None:
        sessions = self._daemon.sessions
        # An unnamed session's tabs end with its connection, even those whose pages are closed.
        used = any(one.calls or any(tab.live or not one.named for tab in one.tabs) for one in sessions)
        settled = sessions.supervisor.down or sessions.supervisor.running
        if settled and not used and trio.current_time() - sessions.active_at > QUIET_SECONDS:
            log.info("leaving for an upgrade")
            self.leaving = True
            self._daemon.exit()


def _installed() -> tuple[int, int] | None:
    """Installers write every file anew, so this changes even when the version does not."""
    try:
        found = os.stat(pifoxctl.__file__)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
