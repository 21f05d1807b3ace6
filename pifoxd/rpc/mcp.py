"""MCP's methods. `stateless` adds the revision that has no handshake."""

from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec
import trio

import pifoxctl
from pifoxd import tools
from pifoxd.config import suggest
from pifoxd.rpc.messages import INVALID_PARAMS, RpcError
from pifoxd.rpc.peer import NoParams, Peer, method
from pifoxd.sessions import dispatch
from pifoxd.supervisor.setup import Progress
from pifoxd.tools.registry import TOOLS

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SERVER = {"name": "pifox", "version": pifoxctl.__version__}
PULSE_SECONDS = 2
CAPABILITIES = {"tools": {"listChanged": True}}


class WithMeta(msgspec.Struct, rename="camel", kw_only=True):
    meta: dict[str, Any] = msgspec.field(name="_meta", default_factory=dict)


class Initialize(WithMeta):
    protocol_version: str = ""
    client_info: dict[str, Any] = {}


class CallTool(WithMeta):
    name: str
    arguments: dict[str, Any] | None = None


class Cancelled(WithMeta):
    request_id: str | int | float | None = None


def reporter(peer: Peer, params: WithMeta) -> Callable[[Progress], None]:
    token, ticks = params.meta.get("progressToken"), count(1)

    def report(progress: Progress) -> None:
        if token is not None:
            # MCP wants `progress` to grow, and set-up has several stages, so the share goes in the words.
            share = f" ({100 * progress.done // progress.total}%)" if progress.total else ""
            said = {"progressToken": token, "progress": next(ticks), "message": progress.message + share}
            peer.connection.notify("notifications/progress", said)

    return report


class Pulse:
    """Fills the silences of a long call: hosts give up on one that reports no progress for a minute."""

    def __init__(self, send: Callable[[Progress], None]) -> None:
        self._send = send
        self._began = self._last = trio.current_time()

    def report(self, progress: Progress) -> None:
        self._last = trio.current_time()
        self._send(progress)

    async def beat(self) -> None:
        while True:
            await trio.sleep_until(self._last + PULSE_SECONDS)
            if (now := trio.current_time()) >= self._last + PULSE_SECONDS:
                self.report(Progress(f"Working, {now - self._began:.0f} s"))


def greet(peer: Peer, client: object, *, stateless: bool) -> None:
    peer.is_host, peer.stateless = True, stateless
    if isinstance(client, dict):
        peer.session.client = str(client.get("name", "mcp"))[:100]


@method("initialize")
async def initialize(peer: Peer, params: Initialize) -> object:
    greet(peer, params.client_info, stateless=False)
    return {
        "protocolVersion": params.protocol_version if params.protocol_version in REVISIONS else REVISIONS[0],
        "capabilities": CAPABILITIES,
        "serverInfo": SERVER,
    }


@method("ping")
@method("notifications/initialized")
async def ping(peer: Peer, params: NoParams) -> object:
    return {}


@method("notifications/cancelled")
async def cancelled(peer: Peer, params: Cancelled) -> object:
    peer.connection.cancel(params.request_id)
    return {}


@method("tools/list")
async def list_tools(peer: Peer, params: NoParams) -> object:
    catalog = tools.catalog()
    listed = {*catalog["default"], *peer.session.extra_tools}
    return {
        "tools": [
            {k: v for k, v in one.items() if k != "group"}
            for one in catalog["tools"]
            if one["name"] in listed
        ]
    }


@method("tools/call")
async def call_tool(peer: Peer, params: CallTool) -> object:
    tool = TOOLS.get(params.name)
    if not tool:
        name = params.name[:100]
        raise RpcError(INVALID_PARAMS, f"Unknown tool {name!r}.{suggest(name, TOOLS)}")
    async with trio.open_nursery() as nursery:
        pulse = Pulse(reporter(peer, params))
        if "progressToken" in params.meta:
            nursery.start_soon(pulse.beat)
        result = await dispatch.run(peer.session, tool, params.arguments or {}, peer.cwd, pulse.report)
        nursery.cancel_scope.cancel()
    if peer.is_host:
        # Some hosts show the model `structuredContent` in place of `content`.
        result["structuredContent"].setdefault("text", result["content"][0]["text"])
    return result
