"""The Python client: one session of the shared browser."""

import _thread
import os

from pifoxctl import PROTOCOL, __version__, settings
from pifoxctl.connection import PATIENCE, Connection
from pifoxctl.errors import Disconnected, NotRunning, PifoxError, ToolFailed
from pifoxd.common.protocol import LIMITS, SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Self

    from pifoxctl.connection import Json, OnProgress


class Result:
    """What a tool gave: `text` for a model, `data` for a program, and `images`."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.text: str = "\n".join(part["text"] for part in raw["content"] if part["type"] == "text")
        self.data: Json = raw.get("structuredContent") or {}
        if path := self.data.get("dataPath"):  # It was too large for a message.
            import json

            with open(path, "rb") as file:
                self.data = json.load(file)

    @property
    def images(self) -> list[bytes]:
        from binascii import a2b_base64

        return [a2b_base64(part["data"]) for part in self.raw["content"] if part["type"] == "image"]

    def __repr__(self) -> str:
        return f"Result({self.text!r})"


class Client:
    """A blocking connection to the daemon, which it starts if need be.

    With no `session`, the tabs close when the client does. `env` stands in for
    `os.environ`, both to find the socket and for a daemon that this client starts.
    With `for_browser`, such a daemon begins to load the browser server at once.
    A lost connection is made again on the next request; no request is sent twice.
    Threads take turns: give each its own client to run calls side by side.
    """

    def __init__(
        self,
        session: str | None = None,
        profile: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        client: str = "python",
        socket: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        start: bool = True,
        for_browser: bool = False,
    ) -> None:
        self._env = os.environ if env is None else env
        self._start, self._for_browser = start, for_browser
        self._turn = _thread.allocate_lock()
        self._identity = identity(session, profile, cwd, client, self._env)
        self.socket = os.path.abspath(socket) if socket else settings.socket_path(self._env)
        self._connection: Connection | None = self._connect()

    def call(self, tool: str, /, **arguments: object) -> Result:
        """Run a tool. Raises `ToolFailed` if it fails."""
        return self.call_with(tool, arguments)

    def call_with(self, tool: str, arguments: Json, on_progress: OnProgress | None = None) -> Result:
        try:
            result = Result(self.request("tools/call", {"name": tool, "arguments": arguments}, on_progress))
        except Disconnected as lost:
            raise ToolFailed(lost.code, lost.text, {"error": {"code": lost.code}}) from None
        if result.raw.get("isError"):
            raise ToolFailed(result.data.get("error", {}).get("code", "internal"), result.text, result.data)
        return result

    def status(self) -> Json:
        status: Json = self.request("pifox/status")
        return status

    def request(self, method: str, params: Json | None = None, on_progress: OnProgress | None = None) -> Any:
        """Send any request of the protocol. `on_progress` gets each progress notification's params."""
        with self._turn:
            if self._connection is None:
                raise ValueError("This client is closed.")
            if not self._connection.is_open():
                self._connection.close()
                self._connection = self._connect()
            return self._connection.request(method, params, on_progress)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Connection:
        try:
            # Only this first try names our version, which makes an older, idle daemon leave.
            version = {"version": __version__} if self._start else {}
            connection, attached = attach(self.socket, self._identity | version)
        except NotRunning, Disconnected:
            if not self._start:
                raise NotRunning from None
            from pifoxctl.launch import launch

            connection, attached = launch(
                self.socket,
                self._env,
                lambda: attach(self.socket, self._identity),
                for_browser=self._for_browser,
            )
        self.session: str = attached["session"]
        self.profile: str = attached["profile"]
        self._identity["previous"] = self.session
        return connection


def identity(
    session: str | None,
    profile: str | None,
    cwd: str | os.PathLike[str] | None,
    client: str,
    env: Mapping[str, str],
) -> Json:
    """The parameters of `pifox/attach`."""
    try:
        folder = os.path.abspath(cwd or "")
        folder.encode()
    except FileNotFoundError, UnicodeEncodeError:
        folder = None  # Deleted, or not nameable in JSON. Only relative paths need it.
    # The daemon may have been started from a shell with another default profile.
    profile = profile or env.get("PIFOX_USER_ID", "").strip()
    # Or with fewer limits, and then it must refuse us.
    limits = {name: env[name] for name in LIMITS if env.get(name)}
    given = {"session": session, "profile": profile, "cwd": folder, "client": client, "limits": limits}
    variables = {_nameable(name): _nameable(value) for name, value in env.items()}
    given["settings"] = {name: value for name, value in variables.items() if name.startswith(SETTINGS)}
    umask = os.umask(0o077)  # It can be read only by setting it.
    os.umask(umask)
    return {key: value for key, value in given.items() if value} | {"environment": variables, "umask": umask}


def _nameable(text: str) -> str:
    return text.encode(errors="replace").decode()


def attach(path: str, params: Json) -> tuple[Connection, Json]:
    """Join a session. A daemon that has answered this will not leave for want of clients."""
    connection = Connection(path)
    try:
        attached = connection.request("pifox/attach", params, timeout=PATIENCE)
        if attached["protocol"] != PROTOCOL:
            raise PifoxError(
                "unavailable",
                f"The running daemon (PiFox {attached['version']}, protocol {attached['protocol']}) cannot "
                f"talk to this client (PiFox {__version__}, protocol {PROTOCOL}). Upgrade the older one, "
                "and run `pifoxctl daemon stop` when other sessions can spare the browser.",
            )
    except BaseException:
        connection.close()
        raise
    return connection, attached
