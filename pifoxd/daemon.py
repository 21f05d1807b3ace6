"""The running daemon: it accepts clients, keeps house, reloads, and ends cleanly."""

import os
import signal
import socket
from contextlib import suppress
from functools import partial

import msgspec
import structlog
import trio

from pifoxd import config, logs
from pifoxd.errors import ToolError
from pifoxd.rpc import claim, control, logins, mcp, messages, stateless  # noqa: F401
from pifoxd.rpc.connection import Connection
from pifoxd.rpc.peer import Peer
from pifoxd.sessions.sessions import Sessions
from pifoxd.systemd import Manager
from pifoxd.upgrade import Upgrade

log = structlog.get_logger()
MAX_CONNECTIONS = 1024
UNUSED_SECONDS = 2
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
)


class Daemon:
    def __init__(self, loaded: config.Config, systemd: Manager, *, on_demand: bool) -> None:
        self.sessions = Sessions(loaded)
        self.peers: set[Peer] = set()
        self.upgrade = Upgrade(self, on_demand=on_demand, activated=bool(systemd.listener))
        self._systemd = systemd
        self._on_demand = on_demand
        self._ending = trio.Event()
        self._used_at = trio.current_time()

    def exit(self) -> None:
        self._ending.set()

    def reload(self) -> dict[str, list[str]]:
        """A config that cannot be read leaves the old one in force."""
        try:
            loaded = config.load()
        except config.ConfigError as error:
            raise ToolError("invalid_arguments", f"{error} The old settings stay in force.") from None
        old, new = msgspec.structs.asdict(self.sessions.settings), loaded.settings
        changed = [key for key, value in old.items() if getattr(new, key) != value]
        kept = msgspec.structs.replace(new, **{key: old[key] for key in _FIXED})
        self.sessions.config = config.Config(kept, loaded.sources)
        logs.set_level(kept.home, new.log_level)
        self.sessions.enforce_locks()
        if {"allow_hosts", "deny_hosts", "blocked_networks"} & {*changed}:
            self.sessions.supervisor.stop_soon("the host rules changed")  # Tabs reopen under the new ones.
        self.sessions.supervisor.forgive()
        waiting = _FIXED if self.sessions.supervisor.down else _FIXED + _AT_START
        log.info("reloaded", changed=",".join(changed))
        return {"changed": changed, "pending": [key for key in changed if key in waiting]}

    async def run(self, listener: socket.socket) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.sessions.supervisor.run)
            nursery.start_soon(self._hear_signals)
            await nursery.start(self.sessions.reader.run)
            async with trio.open_nursery() as serving:
                serving.start_soon(self.sessions.keep_house)
                listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(listener))]
                await serving.start(trio.serve_listeners, self._serve, listeners)
                if self._on_demand:
                    serving.start_soon(self._exit_when_unused)
                serving.start_soon(self.upgrade.watch)
                nursery.start_soon(self._systemd.report, self._summary)
                log.info("daemon ready", pid=os.getpid())
                await self._ending.wait()
                if not self.upgrade.leaving:
                    self._systemd.notify("STOPPING=1")
                if self.peers:
                    await trio.sleep(0.02)  # for the reply to `pifox/exit`
                serving.cancel_scope.cancel()
            for session in self.sessions:
                session.save()
            await self.sessions.supervisor.stop("the daemon was stopped")
            nursery.cancel_scope.cancel()
        log.info("daemon ended")

    def _summary(self) -> str:
        return f"Browser {self.sessions.supervisor.state.value}, clients: {len(self.peers)}"

    async def _serve(self, stream: trio.SocketStream) -> None:
        if claim.peer_uid(stream.getsockopt) != os.geteuid():
            log.warning("refused another user")
            return
        if len(self.peers) >= MAX_CONNECTIONS:
            refusal = messages.too_many(f"connections: at most {MAX_CONNECTIONS}").reply(None)
            with suppress(trio.BrokenResourceError):
                await stream.send_all(msgspec.json.encode(refusal) + b"\n")
            return
        peer = Peer(self, Connection(stream))
        self.peers.add(peer)
        try:
            await peer.connection.serve(partial(stateless.handle, peer))
        except Exception:
            log.exception("connection failed")
        finally:
            self.peers.discard(peer)
            self._used_at = trio.current_time()
            peer.leave()

    async def _hear_signals(self) -> None:
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as received:
            async for number in received:
                if number != signal.SIGHUP:
                    self.exit()
                    continue
                try:
                    self.reload()
                except ToolError as error:
                    log.error("reload failed", error=error.message)

    async def _exit_when_unused(self) -> None:
        supervisor = self.sessions.supervisor
        while True:
            await trio.sleep(0.25)
            # After a crash it stays a while, so that status can tell of it and the back-off holds.
            grace = self.sessions.settings.linger_ms / 1000 if supervisor.broke else 0
            unused_since = max(self._used_at, supervisor.ended_at + grace)
            needed = self.peers or self.sessions.grants.held
            if not needed and supervisor.down and trio.current_time() - unused_since > UNUSED_SECONDS:
                return self.exit()
