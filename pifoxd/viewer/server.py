"""Serves the view on loopback, for as long as it is wanted. Only this imports the WebSocket library."""

import logging
import re
import secrets
from contextlib import suppress
from importlib.resources import files

import structlog
import trio
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.trio.server import ServerConnection, serve

from pifoxd.policy import rules
from pifoxd.tabs import person
from pifoxd.tools.call import Services
from pifoxd.viewer.watcher import Watcher

log = structlog.get_logger()
FIRST_VISIT_SECONDS = 600
RETURN_SECONDS = 60
TOKEN_SECONDS = 5
WRONG_TOKEN = 4001
# Any port, as `ssh -L` may choose another. No other name, as a site could point its own at this machine.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_FILES = {
    "/": ("index.html", "text/html"),
    "/view.css": ("view.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("view", "lists", "stage")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "connect-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}


class Server:
    def __init__(self, services: Services) -> None:
        self.address = ""  # The token is its fragment, which a browser sends to no one.
        self._services = services
        self._token = secrets.token_urlsafe(24)
        self._watchers = 0
        self._ends_at = 0.0

    def expect_visit(self) -> None:
        self._ends_at = trio.current_time() + FIRST_VISIT_SECONDS

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        port = listeners[0].socket.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}/#{self._token}"
        silent = logging.Logger("view", logging.CRITICAL)  # It would log what is typed.
        rules.VIEW_PORTS.add(port)
        self.expect_visit()
        try:
            async with trio.open_nursery() as nursery:

                async def listen() -> None:
                    await serve(
                        self._greet,
                        listeners=listeners,
                        process_request=_check,
                        compression=None,
                        logger=silent,
                    )

                nursery.start_soon(listen)
                task_status.started()
                while self._watchers or trio.current_time() < self._ends_at:
                    await trio.sleep(1)
                nursery.cancel_scope.cancel()
        finally:
            self.address = ""
            rules.VIEW_PORTS.discard(port)
            self._hand_all_back()

    def _hand_all_back(self) -> None:
        for session in self._services.sessions:
            for tab in session.tabs:
                if tab.handoff.is_held:
                    person.hand_back(session.tabs, tab)

    async def _greet(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed, trio.TooSlowError):
            with trio.fail_after(TOKEN_SECONDS):
                given = await connection.recv(decode=False)
            if not secrets.compare_digest(given, self._token.encode()):
                return await connection.aclose(WRONG_TOKEN)
            await self._watch(connection)
        return None

    async def _watch(self, connection: ServerConnection) -> None:
        self._watchers += 1
        try:
            await Watcher(connection, self._services).run()
        except* ConnectionClosed:
            pass
        except* Exception:
            log.exception("view failed")
        finally:
            self._watchers -= 1
            self._ends_at = trio.current_time() + RETURN_SECONDS


def _check(connection: ServerConnection, request: Request) -> Response | None:
    """None lets a WebSocket open."""
    host = ",".join(request.headers.get_all("Host"))
    if not _HOST.fullmatch(host):
        return connection.respond(403, "Use the address that `pifoxctl view` prints.\n")
    if request.path == "/socket":
        is_own = request.headers.get_all("Origin") == [f"http://{host}"]
        return None if is_own else connection.respond(403, "Only the view's own page may connect.\n")
    if request.path not in _FILES:
        return connection.respond(404, "There is nothing here.\n")
    name, kind = _FILES[request.path]
    body = files(__package__).joinpath("page", name).read_bytes()
    headers = _HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
    return Response(200, "OK", Headers(headers), body)
