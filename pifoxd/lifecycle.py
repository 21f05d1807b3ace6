"""The daemon as a whole: it reloads, exits, and makes way for a newer PiFox.

It leaves for an upgrade when its own files have been replaced, or when a newer client arrives from another
installation, and only at a moment when nobody loses anything by it. Neither holds for its successor, so this
cannot loop.
"""

import os
import re
import signal

import msgspec
import structlog
import trio

from pifoxd.common import config, logs, protocol
from pifoxd.common.config import LiveConfig
from pifoxd.common.errors import ToolError
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.sessions import Sessions
from pifoxd.supervisor.supervisor import Supervisor

log = structlog.get_logger()
POLL_SECONDS = 2
QUIET_SECONDS = 1  # since the last call, whose reply may still be on its way
_FIXED = ("home", "socket")  # for the daemon's life
_AT_START = (
    "cache",
    "port",
    "url",
    "access_key",
    "api_key",
    "camofox_entry",
    "node",
    "engine",
    "browser",
    "humanize",
    "cdp_url",
    "insecure_hosts",
    *config.PROXY_SETTINGS,
)


class Lifecycle:
    def __init__(
        self,
        live_config: LiveConfig,
        sessions: Sessions,
        idle: IdleClock,
        supervisor: Supervisor,
        chrome: Supervisor,
        *,
        on_demand: bool,
        activated: bool,
    ) -> None:
        """`on_demand`: a client or a socket started it. `activated`: that socket is systemd's."""
        self.ending = trio.Event()
        self.upgrading = False
        self._chrome = chrome
        self._config, self._sessions, self._idle, self._supervisor = live_config, sessions, idle, supervisor
        self._on_demand, self._activated = on_demand, activated
        self._loaded = _installed()

    def exit(self) -> None:
        self.ending.set()

    def reload(self) -> dict[str, list[str]]:
        """Reads the config again. One that cannot be read leaves the old one in force."""
        try:
            loaded = config.load()
        except config.ConfigError as error:
            raise ToolError("invalid_arguments", f"{error} The old settings stay in force.") from None
        old, new = msgspec.structs.asdict(self._config.settings), loaded.settings
        changed = [key for key, value in old.items() if getattr(new, key) != value]
        kept = msgspec.structs.replace(new, **{key: old[key] for key in _FIXED})
        self._config.current = config.Config(kept, loaded.sources)
        logs.set_level(kept.home, new.log_level)
        self._sessions.enforce_locks()
        if removed := set(old["toolkit"]) - set(new.toolkit):
            for session in self._sessions:
                session.holdings.end_parts(removed)
        if set(config.HOST_LISTS) & set(changed):
            self._supervisor.stop_soon("the host rules changed")  # Tabs reopen under the new ones.
            self._chrome.stop_soon("the host rules changed")
        self._supervisor.reset_backoff()
        waiting = _FIXED if self._supervisor.down else _FIXED + _AT_START
        log.info("reloaded", changed=",".join(changed))
        return {"changed": changed, "pending": [key for key in changed if key in waiting]}

    async def obey_signals(self) -> None:
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as received:
            async for number in received:
                if number != signal.SIGHUP:
                    self.exit()
                    continue
                try:
                    self.reload()
                except ToolError as error:
                    log.error("reload failed", error=error.message)

    async def watch_for_upgrade(self) -> None:
        """Clients that stay connected, such as MCP hosts, would otherwise keep the old code for days."""
        before = self._loaded
        while not self.upgrading:
            await trio.sleep(POLL_SECONDS)
            now = _installed()
            if now == before != self._loaded:  # Seen twice, so the installer has finished.
                self._upgrade_if_idle()
            before = now

    async def make_way_for(self, version: str | None) -> None:
        """Runs before a client is attached. If this leaves it unanswered, it starts the new daemon."""
        newer = version is not None and _numbers(version) > _numbers(protocol.VERSION)
        # systemd would start this same installation again, whatever the client's version.
        if self._on_demand and ((newer and not self._activated) or _installed() != self._loaded):
            self._upgrade_if_idle()
        if self.upgrading:
            await trio.sleep_forever()

    def _upgrade_if_idle(self) -> None:
        # An unnamed session's tabs end with its connection, even those whose pages are closed.
        used = any(one.calls or any(tab.live or not one.named for tab in one.tabs) for one in self._sessions)
        used = used or any(one.holdings.are_in_use for one in self._sessions)
        settled = self._supervisor.down or self._supervisor.running
        # A new connection to the user's Chrome would ask them again.
        if (
            settled
            and self._chrome.down
            and not used
            and trio.current_time() - self._idle.active_at > QUIET_SECONDS
        ):
            log.info("leaving for an upgrade")
            self.upgrading = True
            self.exit()


def _installed() -> tuple[int, int] | None:
    """Installers write every file anew, so this changes even when the version does not."""
    try:
        found = os.stat(protocol.__file__)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
