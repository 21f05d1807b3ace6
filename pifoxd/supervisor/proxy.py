"""The SOCKS5 proxy that holds the browser to the host lists.

Every connection passes here, whatever began it: a redirect, a frame, a worker or a WebSocket. Bytes are
only passed on, so a site still sees the browser's own TLS. A name is resolved once, and the connection
goes to an address that was checked.
"""

import math
import socket
from contextlib import suppress

import structlog
import trio

from pifoxd.common import network
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import host_name
from pifoxd.policy.rules import Rules

log = structlog.get_logger()
GREETING_SECONDS = 10
NEXT_ADDRESS_SECONDS = 3
_OK, _FORBIDDEN, _UNREACHABLE, _UNSUPPORTED = 0, 2, 4, 7


async def start(rules: Rules, nursery: trio.Nursery) -> str:
    """The proxy's address, or nothing if there is no list to enforce."""
    if not rules.listed:
        return ""
    if network.has_upstream_proxy():
        message = "`allow_hosts` and `deny_hosts` cannot be combined with camofox's PROXY_* variables; unset one side."
        raise ToolError("blocked", message)
    listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")

    async def serve(client: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError, trio.TooSlowError, EOFError, OSError):
            await _serve(rules, client)

    nursery.start_soon(trio.serve_listeners, serve, listeners)
    return f"socks5://127.0.0.1:{listeners[0].socket.getsockname()[1]}"


async def _serve(rules: Rules, client: trio.SocketStream) -> None:
    async def take(count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := await client.receive_some(count - len(data))):
                raise EOFError
            data += more
        return data

    async def answer(code: int) -> None:
        await client.send_all(bytes([5, code, 0, 1]) + bytes(6))

    with trio.fail_after(GREETING_SECONDS):
        await take((await take(2))[1])
        await client.send_all(b"\5\0")
        version, command, _, kind = await take(4)
        if (version, command) != (5, 1) or kind not in (1, 3, 4):
            return await answer(_UNSUPPORTED)
        if kind == 3:
            asked = (await take((await take(1))[0])).decode(errors="replace")
        else:
            family, size = (socket.AF_INET, 4) if kind == 1 else (socket.AF_INET6, 16)
            asked = socket.inet_ntop(family, await take(size))
        port = int.from_bytes(await take(2))

    if not (host := host_name(asked)) or rules.host(host, port):
        log.debug("connection refused", host=host, port=port)
        return await answer(_FORBIDDEN)
    addresses = await network.resolve(host)
    if any(rules.address(address, port) for address in addresses):
        log.info("connection refused for its address", host=host, port=port)
        return await answer(_FORBIDDEN)
    if not (site := await _connect(addresses, port)):
        return await answer(_UNREACHABLE)
    async with site:
        await answer(_OK)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_pump, client, site, nursery.cancel_scope)
            nursery.start_soon(_pump, site, client, nursery.cancel_scope)
    return None


async def _connect(addresses: list[str], port: int) -> trio.SocketStream | None:
    for address in addresses:
        with (
            trio.move_on_after(math.inf if address == addresses[-1] else NEXT_ADDRESS_SECONDS),
            suppress(OSError),
        ):
            return await trio.open_tcp_stream(address, port)
    return None


async def _pump(source: trio.SocketStream, sink: trio.SocketStream, both: trio.CancelScope) -> None:
    """Browsers never close half of a connection, so either end's close ends it."""
    with suppress(trio.BrokenResourceError):
        async for data in source:
            await sink.send_all(data)
    both.cancel()
