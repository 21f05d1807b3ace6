"""Serve MCP on standard input and output, for Claude Code, Codex, Cursor and other hosts.

The tabs close when the host leaves, unless --session names a session to keep them in. --tools lists further groups
of tools, such as console,network, or all. --structured adds structuredContent to results, for programs.
"""

import json
import os
import sys
import threading
from contextlib import suppress

from pifoxctl import __version__, settings, terminal
from pifoxctl.arguments import parse
from pifoxctl.client import attach, identity
from pifoxctl.connection import Connection, encode
from pifoxctl.errors import Disconnected, NotRunning, PifoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.connection import Json

CHUNK = 33 << 20  # Over the daemon's limit, so only a line that it will refuse is passed in parts.
GRACE = 1.0
LISTEN = "subscriptions/listen"


def run(argv: list[str]) -> int:
    given = parse(argv, "mcp [--session=NAME] [--profile=NAME] [--tools=GROUPS] [--structured]", __doc__)
    host = {"tools": given.get("tools", "").replace(",", " ").split(), "structured": "structured" in given}
    bridge = Bridge(
        identity(given.get("session"), given.get("profile"), None, "mcp", os.environ) | {"host": host}
    )
    while line := sys.stdin.buffer.readline(CHUNK):
        if line.strip():
            bridge.forward(line if line.endswith(b"\n") or len(line) == CHUNK else line + b"\n")
    bridge.drain()
    os._exit(0)  # The other thread may be stuck writing to a host that reads no more.


class Bridge:
    """Moves lines unchanged. It notes requests only to answer them if the daemon goes away."""

    def __init__(self, params: Json) -> None:
        self._params = params
        self._connection: Connection | None = None
        self._waiting: dict[str, Json] = {}
        self._state = threading.Condition()
        self._output = threading.Lock()

    def forward(self, line: bytes) -> None:
        with self._state:
            failure = None
            try:
                self._connection = self._connection or self._connect()
            except PifoxError as error:
                terminal.complain(error.text)
                failure = error
            for message in _messages(line):
                if message.get("method") == "notifications/cancelled" and isinstance(
                    message.get("params"), dict
                ):
                    self._waiting.pop(repr(message["params"].get("requestId")), None)
                elif "method" in message and "id" in message:
                    self._note_name(message)
                    self._waiting[repr(message["id"])] = message
            if failure:
                self._fail_waiting(failure)
            connection = self._connection
        if connection:
            connection.send(line)

    def drain(self) -> None:
        """Let quick answers out, so that `echo REQUEST | pifoxctl mcp` prints one."""
        with self._state:
            self._state.wait_for(lambda: all(m["method"] == LISTEN for m in self._waiting.values()), GRACE)

    def _note_name(self, request: Json) -> None:
        """A host names itself once, and the next daemon must know it too."""
        if request["method"] == "initialize":
            with suppress(KeyError, TypeError):
                self._params["host"]["name"] = str(request["params"]["clientInfo"]["name"])[:100]

    def _connect(self) -> Connection:
        path = settings.socket_path(os.environ)
        try:
            connection, attached = attach(path, self._params | {"version": __version__})
        except NotRunning, Disconnected:
            _start_daemon()
            connection, attached = attach(path, self._params)
        self._params["previous"] = attached["session"]
        for subscription in self._waiting.values():
            connection.send(encode(subscription))
        threading.Thread(target=self._pump, args=(connection,), daemon=True).start()
        return connection

    def _pump(self, connection: Connection) -> None:
        try:
            while True:
                for line in connection.receive():
                    # Outside the lock: a host may write all its requests before it reads.
                    self._write(line + b"\n")
                    with self._state:
                        for message in _messages(line):
                            self._waiting.pop(repr(message.get("id")), None)
                        self._state.notify()
        except PifoxError as lost:
            with self._state:
                self._connection = None
                connection.close()
                self._fail_waiting(lost)
                self._state.notify()

    def _fail_waiting(self, failure: PifoxError) -> None:
        for key, request in list(self._waiting.items()):
            if request["method"] != LISTEN:  # A subscription is renewed with the next connection.
                del self._waiting[key]
                error = {"code": -32000, "message": failure.text, "data": {"code": failure.code}}
                self._write(
                    json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": error}).encode() + b"\n"
                )

    def _write(self, line: bytes) -> None:
        try:
            with self._output:
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        except OSError:
            os._exit(0)  # The host is gone.


def _messages(line: bytes) -> list[Json]:
    try:
        parsed = json.loads(line)
    except ValueError, RecursionError:
        return []  # The daemon says what is wrong with it.
    return [
        message for message in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(message, dict)
    ]


def _start_daemon() -> None:
    """Through a go-between: a host that kills this process's tree must not take the shared daemon."""
    import subprocess

    command = [sys.executable, "-P", "-m", "pifoxctl", "daemon", "start", "--on-demand"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise PifoxError("unavailable", done.stderr.strip().removeprefix("pifoxctl: "))
