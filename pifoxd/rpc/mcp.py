"""MCP's methods. `stateless` adds the revision that has no handshake."""

import re
from typing import Any

import msgspec
import trio

from pifoxd import tools
from pifoxd.common.config import suggest
from pifoxd.common.errors import ToolError
from pifoxd.common.protocol import VERSION
from pifoxd.rpc.messages import INVALID_PARAMS, RpcError
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.progress import SteadyProgress, WithMeta, reporter
from pifoxd.rpc.router import NoParams, method
from pifoxd.tools import relay, running
from pifoxd.tools.call import Services
from pifoxd.tools.registry import DEFAULT, PART_OF, TOOLS, Tool

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
SERVER = {"name": "pifox", "version": VERSION}
CAPABILITIES = {"tools": {"listChanged": False}}
# Bytes of a result that hosts keep. Codex cuts at 10,000 tokens of four bytes, and pi's MCP client at about 20 kB.
HOST_ROOM, PI_ROOM = 36_000, 19_000


class Initialize(WithMeta):
    protocol_version: str = ""
    client_info: dict[str, Any] = msgspec.field(default_factory=dict)


class CallTool(WithMeta):
    name: str
    arguments: dict[str, Any] | None = None


class Cancelled(WithMeta):
    request_id: str | int | float | None = None


def note_host(peer: Peer, client: object) -> None:
    peer.is_host = peer.settings.has_fixed_tools = True
    if isinstance(client, dict):
        peer.session.client = str(client.get("name", "mcp"))[:100]
    if not peer.is_structured:
        peer.settings.room = PI_ROOM if re.match(r"pi\b", peer.session.client) else HOST_ROOM


class McpMethods:
    def __init__(self, services: Services) -> None:
        self._services = services

    @method("initialize")
    async def initialize(self, peer: Peer, params: Initialize) -> object:
        note_host(peer, params.client_info)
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
        left_out = {"group"} if peer.is_structured else {"group", "outputSchema"}
        parts = self._services.parts_of(peer.settings)
        listed = [
            one for one in tools.catalog(parts)["tools"] if one["group"] in (DEFAULT, *parts, *peer.groups)
        ]
        return {
            "tools": [
                {k: v for k, v in one.items() if k not in left_out} for one in [*listed, relay.DESCRIPTION]
            ]
        }

    @method("tools/call")
    async def call_tool(self, peer: Peer, params: CallTool) -> object:
        name, arguments = params.name, params.arguments or {}
        if name == relay.NAME:
            try:
                name, arguments = relay.unwrap(arguments)
            except ToolError as error:
                return {
                    "content": [{"type": "text", "text": f"{error.code}: {error.message}"}],
                    "isError": True,
                }
        tool = TOOLS.get(name) or self._toolkits(peer, name)
        async with trio.open_nursery() as nursery:
            progress = SteadyProgress(reporter(peer, params))
            if "progressToken" in params.meta:
                nursery.start_soon(progress.fill_silences)
            result = await running.run(self._services, peer.session, tool, arguments, peer, progress.report)
            nursery.cancel_scope.cancel()
        if not peer.is_structured:
            # Hosts would show the model this in place of `content`, and drop the images.
            data = result.pop("structuredContent")
            if result.get("isError"):
                result["content"][0]["text"] = f"{data['error']['code']}: {result['content'][0]['text']}"
        elif peer.is_host:
            result["structuredContent"].setdefault("text", result["content"][0]["text"])
        return result

    def _toolkits(self, peer: Peer, name: str) -> Tool:
        """The toolkit's tool of that name, if this client has its part on."""
        part = PART_OF.get(name)
        if not part:
            raise RpcError(INVALID_PARAMS, f"Unknown tool {name[:100]!r}.{suggest(name[:100], TOOLS)}")
        if part in self._services.parts_of(peer.settings):
            return tools.of_part(part)[name]
        message = (
            f"{name} is off. A person can list {part} in `toolkit` in config.toml, and run `pifoxctl reload`."
        )
        if part in peer.settings.applied_to(self._services.config.settings).toolkit:
            message += " PIFOX_TOOLKIT is not enough, as the running daemon was started without it."
        raise RpcError(INVALID_PARAMS, message, {"code": "blocked"})
