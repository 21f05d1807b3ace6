"""Finds a camofox that someone else runs, or else a port for our own."""

import socket
from contextlib import AbstractAsyncContextManager

import trio

from pifoxd.config import Settings
from pifoxd.errors import ToolError
from pifoxd.supervisor.child import Server


async def find(
    settings: Settings, port: int, nursery: trio.Nursery
) -> AbstractAsyncContextManager[Server] | None:
    """A server to use and never stop. Leaving the context closes only our own tabs."""
    if settings.url:
        raise ToolError("unsupported", "PIFOX_URL needs the stock back end.")
    return None


def free_port(wanted: int) -> int:
    """`wanted` if nothing listens there, else any."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", wanted))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
