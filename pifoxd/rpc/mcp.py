"""MCP's methods. `stateless` adds the revision that has no handshake."""

from typing import Any

import msgspec
import trio

from pifoxd import tools
from pifoxd.common.config import suggest
from pifoxd.common.protocol import VERSION
from pifoxd.rpc.messages import INVALID_PARAMS, RpcError
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.progress import SteadyProgress, WithMeta, reporter
from pifoxd.rpc.router import NoParams, method
from pifoxd.tools import running
from pifoxd.tools.call import Services
from pifoxd.tools.registry import TOOLS

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SERVER = {"name": "pifox", "version": VERSION}
CAPABILITIES = {"tools": {"listChanged": True}}


class Initialize(WithMeta):
    protocol_version: str = ""
    client_info: dict[str, Any] = msgspec.field(default_factory=dict)


class CallTool(WithMeta):
    name: str
    arguments: dict[str, Any] | None = None


class Cancelled(WithMeta):
    request_id: str | int | float | None = None


def note_host(peer: Peer, client: object, *, stateless: bool) -> None:
    peer.is_host, peer.stateless = True, stateless
    if isinstance(client, dict):
        peer.session.client = str(client.get("name", "mcp"))[:100]


class McpMethods:
    def __init__(self, services: Services) -> None:
        self._services = services

    @method("initialize")
    async def initialize(self, peer: Peer, params: Initialize) -> object:
        note_host(peer, params.client_info, stateless=False)
        return {
            "protocolVersion": params.protocol_version
            if params.protocol_version in REVISIONS
            else REVISIONS[0],
            "capabilities": CAPABILITIES,
            "serverInfo": SERVER,
        }

    @method("ping", "notifications/initialized")
    async def ping(self, peer: Peer, params: NoParams) -> object:
        return {}

    @method("notifications/cancelled")
    async def cancelled(self, peer: Peer, params: Cancelled) -> object:
        peer.connection.cancel(params.request_id)
        return {}

    @method("tools/list")
    async def list_tools(self, peer: Peer, params: NoParams) -> object:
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
    async def call_tool(self, peer: Peer, params: CallTool) -> object:
        tool = TOOLS.get(params.name)
        if not tool:
            name = params.name[:100]
            raise RpcError(INVALID_PARAMS, f"Unknown tool {name!r}.{suggest(name, TOOLS)}")
        async with trio.open_nursery() as nursery:
            progress = SteadyProgress(reporter(peer, params))
            if "progressToken" in params.meta:
                nursery.start_soon(progress.fill_silences)
            result = await running.run(
                self._services, peer.session, tool, params.arguments or {}, peer.settings, progress.report
            )
            nursery.cancel_scope.cancel()
        if peer.is_host:
            # Some hosts show the model `structuredContent` in place of `content`.
            result["structuredContent"].setdefault("text", result["content"][0]["text"])
        return result
