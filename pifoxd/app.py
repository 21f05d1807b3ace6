"""Builds the daemon's parts, hands each what it needs, and runs them until the daemon ends."""

import os
import socket

import structlog
import trio

from pifoxd.common.background import Background
from pifoxd.common.config import Config, LiveConfig, Part
from pifoxd.common.systemd import Manager
from pifoxd.fetch.reader import Reader
from pifoxd.lifecycle import Lifecycle
from pifoxd.rpc.control import ControlMethods
from pifoxd.rpc.logins import LoginMethods
from pifoxd.rpc.mcp import McpMethods
from pifoxd.rpc.router import Router
from pifoxd.rpc.server import Server
from pifoxd.rpc.stateless import DiscoveryMethods
from pifoxd.sessions.grants import Grants
from pifoxd.sessions.housekeeping import Housekeeping
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.sessions import Sessions
from pifoxd.sessions.status import Status
from pifoxd.supervisor.node_process import Waiting
from pifoxd.supervisor.supervisor import Supervisor
from pifoxd.tools.call import Services
from pifoxd.viewer.on_demand import Viewer

log = structlog.get_logger()
UNUSED_SECONDS = 2


class App:
    def __init__(
        self,
        loaded: Config,
        systemd: Manager,
        lent_parts: tuple[Part, ...],
        waiting: Waiting | None,
        *,
        on_demand: bool,
    ) -> None:
        self._systemd, self._on_demand = systemd, on_demand
        config = self._config = LiveConfig(loaded)
        supervisor = self._supervisor = Supervisor(config, waiting=waiting)
        chrome = self._chrome = Supervisor(config, is_users_chrome=True)
        grants = self._grants = Grants(loaded.settings.home)
        reader = self._reader = Reader(loaded.settings.home)
        idle = IdleClock(config)
        sessions = self._sessions = Sessions(config, grants, idle, supervisor)
        self._housekeeping = Housekeeping(config, sessions, idle, supervisor, chrome, grants)
        self._lifecycle = Lifecycle(
            config, sessions, idle, supervisor, chrome, on_demand=on_demand, activated=bool(systemd.listener)
        )
        self._background = Background()
        services = Services(
            config,
            sessions,
            idle,
            supervisor,
            Status(config, sessions, idle, supervisor, chrome, lent_parts),
            reader,
            chrome,
            grants,
            self._background,
            lent_parts,
        )
        self._viewer = Viewer(services)
        router = Router(
            McpMethods(services),
            DiscoveryMethods(),
            ControlMethods(services, self._lifecycle),
            LoginMethods(services, self._viewer.address),
        )
        self._server = Server(router, sessions)

    async def run(self, listener: socket.socket) -> bool:
        """Returns when the daemon has ended: True if that was for an upgrade."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._supervisor.run)
            nursery.start_soon(self._chrome.run)
            nursery.start_soon(self._lifecycle.obey_signals)
            await nursery.start(self._reader.run)
            await nursery.start(self._background.run)
            async with trio.open_nursery() as serving:
                serving.start_soon(self._housekeeping.run)
                await serving.start(self._server.run, listener)
                if self._on_demand:
                    serving.start_soon(self._exit_when_unused)
                serving.start_soon(self._lifecycle.watch_for_upgrade)
                nursery.start_soon(self._systemd.report, self._summary)
                log.info("daemon ready", pid=os.getpid())
                await self._lifecycle.ending.wait()
                if not self._lifecycle.upgrading:
                    self._systemd.notify("STOPPING=1")
                if self._server.clients:
                    await trio.sleep(0.02)  # for the reply to `pifox/exit`
                serving.cancel_scope.cancel()
            for session in self._sessions:
                session.save()
            await self._chrome.stop("the daemon was stopped")
            await self._supervisor.stop("the daemon was stopped")
            nursery.cancel_scope.cancel()
        log.info("daemon ended")
        return self._lifecycle.upgrading

    def _summary(self) -> str:
        return f"Browser {self._supervisor.state.value}, clients: {self._server.clients}"

    async def _exit_when_unused(self) -> None:
        supervisor = self._supervisor
        while True:
            await trio.sleep(0.25)
            # After a crash it stays a while, so that status can tell of it and the back-off holds.
            grace = self._config.settings.linger_ms / 1000 if supervisor.broke else 0
            unused_since = max(self._server.last_left_at, supervisor.ended_at + grace)
            needed = self._server.clients or self._grants.held or self._viewer.is_served
            needed = needed or any(session.holdings.are_in_use for session in self._sessions)
            if not needed and supervisor.down and trio.current_time() - unused_since > UNUSED_SECONDS:
                return self._lifecycle.exit()
