"""Starts the server when a call needs it, watches it, and clears up after it."""

import math
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

import structlog
import trio

from pifoxd.browser.interface import Browser
from pifoxd.common.changes import Changes
from pifoxd.common.config import DEFAULT_PORT, LiveConfig
from pifoxd.common.errors import ToolError
from pifoxd.supervisor import adopt, attach, child, process_tree, setup
from pifoxd.supervisor.child import Server
from pifoxd.supervisor.node_process import Waiting
from pifoxd.supervisor.setup import Progress
from pifoxd.supervisor.states import Event, Machine, State

log = structlog.get_logger()
AHEAD_SECONDS = 5
PROVED_SECONDS = 10


class Supervisor(Changes):
    def __init__(
        self, config: LiveConfig, *, is_users_chrome: bool = False, waiting: Waiting | None = None
    ) -> None:
        super().__init__()
        self._waiting = waiting
        self._is_users_chrome = is_users_chrome
        self.server: Server | None = None
        self.started_at = 0.0
        self.ended_at = -math.inf
        self.memory = 0
        self.largest_page: process_tree.PageProcess | None = None
        self._config = config
        self._machine = Machine()
        self._wanted = False
        self._first_profile = ""
        self._server_scope = trio.CancelScope()
        self._progress: Progress | None = None
        self._error: ToolError | None = None
        self._last_exit: tuple[str, bool] | None = None

    @property
    def state(self) -> State:
        return self._machine.state

    @property
    def down(self) -> bool:
        return self.state in (State.STOPPED, State.BACKOFF, State.FAILED)

    @property
    def running(self) -> Browser | None:
        ready = self.server and self.state is State.RUNNING and self.server.browser.alive
        return self.server.browser if self.server and ready else None

    @property
    def keeps_own_profiles(self) -> bool:
        """Whether the running server has logins of its own, in place of our profile folders."""
        return bool(self.server and not self.server.browser.capabilities.uses_our_profiles)

    @property
    def broke(self) -> bool:
        """Whether the last ending was not asked for."""
        return bool(self._last_exit and not self._last_exit[1])

    async def browser(self, report: Callable[[Progress], None], profile: str) -> Browser:
        """The running browser. Callers who come together share one start, and its failure."""
        earlier = self._error
        while not (browser := self.running):
            resting = self.state is State.FAILED and trio.current_time() < self._retry_at
            if self._error and (self._error is not earlier or resting):
                raise ToolError(self._error.code, self._error.message)
            if self.down and not self._wanted:
                self._wanted, self._first_profile = True, profile
                self.notify()
            state = self.state
            await self.until(lambda: self.state is not state, 0.5)  # noqa: B023
            if self._progress:
                report(self._progress)
        return browser

    def start_soon(self, profile: str) -> None:
        """Unless the last start failed, as the call that follows must then be the one to try."""
        if self.state is State.STOPPED and not (self._wanted or self._error):
            self._wanted, self._first_profile = True, profile
            self.notify()

    def proved(self) -> None:
        """Notes that the server works, so that its next ending is no failed start."""
        self._machine.on(Event.PROVED)

    def reset_backoff(self) -> None:
        """Lets the next start come at once, as when a person has mended the cause."""
        if self.down:
            self._on(Event.STOP)

    def stop_soon(self, reason: str) -> None:
        if self.state in (State.STARTING, State.RUNNING):
            self._last_exit = reason, True
            self._server_scope.cancel()
        self._wanted = False
        self._on(Event.STOP)

    async def stop(self, reason: str) -> None:
        self.stop_soon(reason)
        await self.until(lambda: self.state is not State.STOPPING)

    def status(self) -> dict[str, Any]:
        now, server = trio.current_time(), self.server
        reason, expected = self._last_exit or (None, True)
        ago = round(now - self.ended_at, 1) if self.ended_at > -math.inf else 0.0
        return {
            "state": self.state.value,
            "pid": server and server.pid,
            "adopted": bool(server and server.adopted),
            "url": server and server.url,
            "engine": "cdp_url" if self._config.settings.cdp_url else self._config.settings.engine,
            "uptime": server and round(now - self.started_at, 1),
            "memory": self.memory if server else None,
            "lastExit": reason and {"reason": reason, "expected": expected, "ago": ago},
            "error": server.browser.error if server else self._error and self._error.message,
        }

    async def run(self) -> None:
        if not self._is_users_chrome:
            await trio.to_thread.run_sync(
                process_tree.clear_leftovers, child.record_of(self._config.settings)
            )
        if self._waiting and not await self.until(lambda: self._wanted, AHEAD_SECONDS):
            await self._dismiss_waiting()
        while True:
            await self.until(lambda: self._wanted)
            await self.until(lambda: not self._machine.failures, self._retry_at - trio.current_time())
            if self._wanted:
                self._wanted = False
                self._server_scope = trio.CancelScope()
                self._on(Event.NEEDED)
                try:
                    async with trio.open_nursery() as nursery:
                        with self._server_scope:
                            await self._run_server(nursery)
                        nursery.cancel_scope.cancel()
                except Exception:
                    log.exception("server failed")
                    self._error = ToolError(
                        "internal", "PiFox has a fault here; `pifoxctl logs` has the details."
                    )
                    self._broke("a fault in PiFox")
                self.server, self._progress, self.memory = None, None, 0
                self.ended_at = trio.current_time()
                self._on(Event.CLEARED)

    @property
    def _retry_at(self) -> float:
        return self.ended_at + self._machine.delay

    async def _run_server(self, nursery: trio.Nursery) -> None:
        async with AsyncExitStack() as stack:
            try:
                server = await self._start(stack, nursery)
            except (ToolError, OSError) as error:
                message = f"The browser server did not start ({error}); run `pifoxctl doctor`."
                self._error = error if isinstance(error, ToolError) else ToolError("unavailable", message)
                self._broke(self._error.message)
                return
            self.server, self.started_at, self._error = server, trio.current_time(), None
            self._on(Event.READY)
            log.info("server running", pid=server.pid, url=server.url, adopted=server.adopted)
            if server.pid:
                nursery.start_soon(self._measure_memory, server.pid)
            reason = await server.browser.watch()
            if trio.current_time() - self.started_at > PROVED_SECONDS:
                self.proved()
            self._broke(reason)
            if self._machine.failures:
                message = (
                    f"The browser server keeps ending soon after it starts ({reason}); run `pifoxctl doctor`."
                )
                self._error = ToolError("unavailable", message) if self._machine.failures > 1 else None

    async def _start(self, stack: AsyncExitStack, nursery: trio.Nursery) -> Server:
        settings = self._config.settings
        if self._is_users_chrome or settings.cdp_url:
            connection = attach.connect(
                settings, nursery, self._report, is_users_chrome=self._is_users_chrome
            )
            server = await stack.enter_async_context(connection)
            self._progress = None
            return server
        port = settings.port or DEFAULT_PORT
        if found := await adopt.find(settings, port, nursery):
            await self._dismiss_waiting()
            return await stack.enter_async_context(found)
        install = await setup.ensure(settings, self._report)
        self._progress = None
        for wanted in port, 0, 0:
            with suppress(child.PortTaken):  # by another home's server, while ours was loading
                waiting, self._waiting = self._waiting, None
                return await stack.enter_async_context(
                    child.spawn(
                        settings,
                        install,
                        adopt.free_port(wanted),
                        nursery,
                        self._first_profile,
                        waiting=waiting,
                    )
                )
        raise OSError("each port that it tried was taken")

    async def _dismiss_waiting(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting:
            await waiting.dismiss()

    def _report(self, progress: Progress) -> None:
        self._progress = progress

    async def _measure_memory(self, pid: int) -> None:
        await trio.sleep(0.5)
        while True:
            began = trio.current_time()
            self.memory, self.largest_page = await trio.to_thread.run_sync(
                process_tree.memory, pid, abandon_on_cancel=True
            )
            await trio.sleep(min(max(2, 50 * (trio.current_time() - began)), 15))

    def _broke(self, reason: str) -> None:
        if self.state is not State.STOPPING:
            self._last_exit = reason, False
            log.warning("server broke", reason=reason)
        self._on(Event.BROKE)

    def _on(self, event: Event) -> None:
        before = self.state
        self._machine.on(event)
        if self.state is not before:
            log.info("server state", state=self.state.value)
        self.notify()
