"""Accepts the clients of the socket's owner, and serves each."""

import os
import socket
from contextlib import suppress
from functools import partial

import msgspec
import structlog
import trio

from pifoxd.rpc import claim, messages, stateless
from pifoxd.rpc.connection import Connection
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.router import Router
from pifoxd.sessions.sessions import Sessions

log = structlog.get_logger()
MAX_CONNECTIONS = 1024


class Server:
    def __init__(self, router: Router, sessions: Sessions) -> None:
        self.clients = 0
        self.last_left_at = trio.current_time()
        self._router, self._sessions = router, sessions

    async def run(
        self, listener: socket.socket, task_status: trio.TaskStatus[object] = trio.TASK_STATUS_IGNORED
    ) -> None:
        listeners = [trio.SocketListener(trio.socket.from_stdlib_socket(listener))]
        await trio.serve_listeners(self._serve, listeners, task_status=task_status)

    async def _serve(self, stream: trio.SocketStream) -> None:
        if claim.peer_uid(stream.getsockopt) != os.geteuid():
            log.warning("refused another user")
            return
        if self.clients >= MAX_CONNECTIONS:
            refusal = messages.too_many(f"connections: at most {MAX_CONNECTIONS}").reply(None)
            with suppress(trio.BrokenResourceError):
                await stream.send_all(msgspec.json.encode(refusal) + b"\n")
            return
        peer = Peer(self._sessions, Connection(stream))
        self.clients += 1
        try:
            await peer.connection.serve(partial(stateless.handle, self._router, peer))
        except Exception:
            log.exception("connection failed")
        finally:
            self.clients -= 1
            self.last_left_at = trio.current_time()
            peer.leave()
