"""Finds a camofox that someone else runs, or else a port for our own."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TYPE_CHECKING

import psutil
import trio

from pifoxd.browser.errors import PageLost
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.policy import rules
from pifoxd.supervisor.child import Server
from pifoxd.supervisor.process_tree import TOKEN

if TYPE_CHECKING:
    from pifoxd.backends.stock.rest import Rest

_REACHABLE = ("127.0.0.1", "0.0.0.0", "::", "::ffff:127.0.0.1")


async def find(
    settings: Settings, port: int, nursery: trio.Nursery
) -> AbstractAsyncContextManager[Server] | None:
    """A server to use and never stop. Leaving the context closes only our own tabs."""
    pid = None
    if not settings.url:
        # Nothing is sent to a listener of another user: it would get our keys, and then all that is typed.
        pid = await trio.to_thread.run_sync(own_listener, port) if taken(port) else None
        if not pid:
            return None
    # Imported late, as httpx would slow every start of our own server.
    from pifoxd.backends.stock.rest import KeyRefused, Rejected, Rest

    rest = Rest(settings.url or f"http://127.0.0.1:{port}", settings)
    try:
        await rest.health()
        await rest.send("GET", "/")
    except BaseException as error:
        with trio.CancelScope(shield=True):
            await rest.aclose()
        if isinstance(error, KeyRefused) and not (settings.url or settings.port or settings.access_key):
            return None  # Nothing says that the user meant this server.
        if not isinstance(error, PageLost | Rejected):
            raise
        if not settings.url:
            return None
        message = f"No camofox answers at {rest.url} ({error}); start it, or mend or unset PIFOX_URL."
        raise ToolError("unavailable", message) from None
    return _use(rest, pid, settings, nursery)


@asynccontextmanager
async def _use(
    rest: Rest, pid: int | None, settings: Settings, nursery: trio.Nursery
) -> AsyncIterator[Server]:
    from pifoxd.backends.stock.browser import Stock

    browser = Stock(rest, settings.adopted_tabs, nursery, rules.of(settings))
    try:
        if browser.rules.listed and not browser.capabilities.takes_proxy:
            message = (
                f"`allow_hosts` and `deny_hosts` cannot be enforced on the adopted camofox at {rest.url}"
            )
            raise ToolError(
                "blocked", f"{message}; unset them, or let PiFox start its own server on a free `port`."
            )
        yield Server(browser, rest.url, pid, adopted=True)
    finally:
        # A tab that is still busy by then is left to the server's own time limits.
        with trio.move_on_after(5, shield=True):
            await browser.leave()
        with trio.CancelScope(shield=True):
            await rest.aclose()


def own_listener(port: int) -> int | None:
    """The process of ours that listens on a port, unless it is another PiFox home's server."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().real == os.getuid() and any(
                link.status == psutil.CONN_LISTEN and link.laddr[1] == port and link.laddr[0] in _REACHABLE
                for link in process.net_connections("tcp")
            ):
                return None if TOKEN in process.environ() else process.pid
    return None


def taken(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(0.2)
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port(wanted: int) -> int:
    """`wanted` if nothing listens there, else any."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            # macOS lets us bind in front of a server that listens on every address.
            probe.bind(("127.0.0.1", 0 if wanted and taken(wanted) else wanted))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
