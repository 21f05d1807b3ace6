"""Starts the view when a person asks for it. Until then it costs no port, task or import."""

from typing import TYPE_CHECKING

import trio

from pifoxd.tools.call import Services

if TYPE_CHECKING:
    from pifoxd.viewer.server import Server


class Viewer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._server: Server | None = None
        self._starting = trio.Lock()

    @property
    def is_served(self) -> bool:
        return bool(self._server and self._server.address)

    async def address(self) -> str:
        from pifoxd.viewer.server import Server

        async with self._starting:
            if not (self._server and self.is_served):
                self._server = Server(self._services)
                await self._services.background.nursery.start(self._server.run)
            self._server.expect_visit()
            return self._server.address
