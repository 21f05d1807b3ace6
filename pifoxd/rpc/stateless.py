"""MCP's 2026-07-28 revision. It has no handshake: each request names the revision in `_meta`.

The methods are the same, so this only checks that envelope and adds to each result. A
connection is still one session.
"""

from typing import Any

import trio

from pifoxd.rpc import mcp
from pifoxd.rpc.messages import INVALID_PARAMS, Request, RpcError
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.router import NoParams, Router, method

REVISION = "2026-07-28"
UNSUPPORTED_REVISION = -32022
MAX_SUBSCRIPTIONS = 16
KEY = "io.modelcontextprotocol/"
# An upgrade of the daemon may change the list.
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


async def handle(router: Router, peer: Peer, request: Request) -> Any:
    """Answers a request of any revision."""
    params = request.params if isinstance(request.params, dict) else {}
    meta = params.get("_meta")
    if not isinstance(meta, dict) or f"{KEY}protocolVersion" not in meta or request.method == "initialize":
        return await router.handle(peer, request)
    if (asked := meta[f"{KEY}protocolVersion"]) != REVISION:
        versions = {"requested": str(asked)[:100], "supported": [REVISION, *mcp.REVISIONS]}
        raise RpcError(UNSUPPORTED_REVISION, "Unsupported protocol version", versions)
    mcp.note_host(peer, meta.get(f"{KEY}clientInfo"))
    if request.method == "subscriptions/listen":
        await _listen(peer, request, params.get("notifications"))
    result = await router.handle(peer, request)
    extra = _UNCACHED if request.method == "tools/list" else {}
    return {**result, **extra, "resultType": "complete", "_meta": {f"{KEY}serverInfo": mcp.SERVER}}


async def _listen(peer: Peer, request: Request, wanted: object) -> None:
    """Lasts until the client cancels it. Nothing that could be subscribed to ever changes."""
    if not isinstance(wanted, dict) or request.id is None:
        raise RpcError(INVALID_PARAMS, "A subscription needs an `id`, and `notifications` as an object.")
    if peer.subscriptions >= MAX_SUBSCRIPTIONS:
        raise RpcError(INVALID_PARAMS, f"Too many subscriptions: at most {MAX_SUBSCRIPTIONS}.")
    tag = {"_meta": {f"{KEY}subscriptionId": request.id}}
    peer.connection.notify("notifications/subscriptions/acknowledged", {**tag, "notifications": {}})
    peer.subscriptions += 1
    try:
        await trio.sleep_forever()
    finally:
        peer.subscriptions -= 1


class DiscoveryMethods:
    @method("server/discover")
    async def discover(self, peer: Peer, params: NoParams) -> object:
        versions = [REVISION, *mcp.REVISIONS]
        return {
            "resultType": "complete",
            "supportedVersions": versions,
            "capabilities": mcp.CAPABILITIES,
            **_UNCACHED,
        }
