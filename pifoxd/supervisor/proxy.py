"""The SOCKS5 proxy that holds the browser to the host rules.

Every connection passes here, whatever began it: a redirect, a frame, a worker or a WebSocket. Bytes are
only passed on, so a site still sees the browser's own TLS. A name is resolved once, and the connection
goes to an address that was checked.
"""

import math
import socket
from contextlib import suppress

import structlog
import trio

from pifoxd.common import config, network
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import host_name
from pifoxd.policy.rules import Rules
from pifoxd.supervisor.upstream import Refused, Upstream

log = structlog.get_logger()
GREETING_SECONDS = 10
NEXT_ADDRESS_SECONDS = 0.25
MOST_UNREACHED = 256
# These mean this machine whatever DNS says. If no rule is about it, Chromium reaches them directly.
LOOPBACK = "localhost;*.localhost;127.0.0.1;[::1]"
_OK, _FORBIDDEN, _UNREACHABLE, _REFUSED, _UNSUPPORTED = 0, 2, 4, 5, 7


class Proxy:
    def __init__(self, rules: Rules, upstream: Upstream) -> None:
        self._upstream = upstream
        self.unreached: dict[tuple[str, int], str] = {}  # why the last connection to each failed
        self._rules = rules

    async def start(self, nursery: trio.Nursery) -> dict[str, str]:
        """The variables that tell the plugin of it."""
        rules = self._rules
        if config.has_upstream_proxy() and rules.listed:
            message = "`allow_hosts` and `deny_hosts` cannot be combined with camofox's PROXY_* variables; unset one side."
            raise ToolError("blocked", message)
        if config.has_upstream_proxy():
            return {}
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        nursery.start_soon(trio.serve_listeners, self._serve, listeners)
        return {
            "PIFOX_PROXY": f"socks5://127.0.0.1:{listeners[0].socket.getsockname()[1]}",
            "PIFOX_DIRECT": "" if rules.covers_loopback else LOOPBACK,
            "PIFOX_STRICT": ("1" if rules.listed or self._upstream.is_set else ""),
        }

    async def _serve(self, client: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError, trio.TooSlowError, EOFError, OSError):
            if not (asked := await _greet(client)):
                return await _answer(client, _UNSUPPORTED)
            try:
                site = await self._open(client, *asked)
            except _Unreached as failure:
                self.unreached[asked] = failure.args[1]
                if len(self.unreached) > MOST_UNREACHED:
                    del self.unreached[next(iter(self.unreached))]
                return await _answer(client, failure.args[0]) if failure.args[0] else None
            self.unreached.pop(asked, None)
            async with site, trio.open_nursery() as nursery:
                nursery.start_soon(_pump, client, site, nursery.cancel_scope)
                nursery.start_soon(_pump, site, client, nursery.cancel_scope)
        return None

    async def _open(self, client: trio.SocketStream, host: str, port: int) -> trio.abc.Stream:
        """The way to the site, of which the browser has been told."""
        addresses = await self._checked_addresses(host, port)
        if not self._upstream.takes(host, port):
            stream = await _first_to_answer(addresses, port)
            await _answer(client, _OK)
            return stream
        await _answer(client, _OK)  # Only what the browser sends next tells which proxy it is for.
        try:
            site, first = await self._upstream.open(host, port, client)
            site = site or await _first_to_answer(addresses, port)
        except (Refused, _Unreached) as failure:
            raise _Unreached(None, failure.args[-1]) from None
        await site.send_all(first)
        return site

    async def _checked_addresses(self, host: str, port: int) -> list[str]:
        reason = self._rules.host(host, port)
        addresses = []
        # Behind the user's proxy, this machine may know no names at all.
        with trio.move_on_after(1 if self._upstream.takes(host, port) else math.inf):
            addresses = [] if reason else await network.resolve(host)
        for address in addresses:
            reason = reason or self._rules.address(address, port)
        if reason:
            log.debug("connection refused", host=host, port=port)
            raise _Unreached(_FORBIDDEN, reason)
        return addresses


class _Unreached(Exception):
    """With the code for the browser, if that still waits for one, and the reason for an agent."""


async def _answer(client: trio.SocketStream, code: int) -> None:
    await client.send_all(bytes([5, code, 0, 1]) + bytes(6))


async def _greet(client: trio.SocketStream) -> tuple[str, int] | None:
    """The host and port that the browser asks for."""

    async def take(count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := await client.receive_some(count - len(data))):
                raise EOFError
            data += more
        return data

    with trio.fail_after(GREETING_SECONDS):
        await take((await take(2))[1])
        await client.send_all(b"\5\0")
        version, command, _, kind = await take(4)
        if (version, command) != (5, 1) or kind not in (1, 3, 4):
            return None
        if kind == 3:
            asked = (await take((await take(1))[0])).decode(errors="replace")
        else:
            family, size = (socket.AF_INET, 4) if kind == 1 else (socket.AF_INET6, 16)
            asked = socket.inet_ntop(family, await take(size))
        port = int.from_bytes(await take(2))

    return (host, port) if (host := host_name(asked)) else None


async def _first_to_answer(addresses: list[str], port: int) -> trio.SocketStream:
    """Each address gets a short head start, as one family of them may be a dead end."""
    if not addresses:
        raise _Unreached(_UNREACHABLE, "the name was not found")
    streams: list[trio.SocketStream] = []
    errors: list[OSError] = []

    async def attempt(address: str, failed: trio.Event) -> None:
        try:
            streams.append(await trio.open_tcp_stream(address, port))
            nursery.cancel_scope.cancel()
        except OSError as error:
            errors.append(error)
            failed.set()

    own = [one for one in addresses if (":" in one) == (":" in addresses[0])]
    other = [one for one in addresses if one not in own]
    async with trio.open_nursery() as nursery:
        for address in [own[0], *other[:1], *own[1:], *other[1:]]:
            nursery.start_soon(attempt, address, failed := trio.Event())
            with trio.move_on_after(NEXT_ADDRESS_SECONDS):
                await failed.wait()
    for extra in streams[1:]:
        extra.socket.close()
    if streams:
        return streams[0]
    if any(map(_was_refused, errors)):
        raise _Unreached(_REFUSED, "the connection was refused")
    raise _Unreached(_UNREACHABLE, "the host cannot be reached")


def _was_refused(error: OSError) -> bool:
    """trio gives the system's own errors as a group, in the cause."""
    causes = error.__cause__
    return isinstance(causes, ExceptionGroup) and bool(causes.subgroup(ConnectionRefusedError))


async def _pump(source: trio.abc.Stream, sink: trio.abc.Stream, both: trio.CancelScope) -> None:
    """Browsers never close half of a connection, so either end's close ends it."""
    with suppress(trio.BrokenResourceError):
        while data := await source.receive_some(1 << 18):
            await sink.send_all(data)
    both.cancel()
