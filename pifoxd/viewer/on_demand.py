"""Starts the view when a person asks for it. Until then it costs no port, task or import."""

from typing import TYPE_CHECKING

import trio

from pifoxd.sessions.grants import Grants
from pifoxd.tools.call import Services

if TYPE_CHECKING:
    from pifoxd.viewer.server import Server


class Viewer:
    def __init__(self, services: Services, grants: Grants) -> None:
        self._services, self._grants = services, grants
        self._server: Server | None = None
        self._starting = trio.Lock()
        self._tasks: trio.Nursery

    @property
    def is_served(self) -> bool:
        return bool(self._server and self._server.address)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._tasks:
            task_status.started()
            await trio.sleep_forever()

    async def address(self) -> str:
        from pifoxd.viewer.server import Server

        async with self._starting:
            if not (self._server and self.is_served):
                self._server = Server(self._services, self._grants)
                await self._tasks.start(self._server.run)
            self._server.expect_visit()
            return self._server.address
