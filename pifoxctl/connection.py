"""One connection to the daemon: lines of JSON-RPC on a Unix socket."""

import _socket  # `socket` wraps this module, and would add half an interpreter's start-up.
import json
import os

from pifoxctl.errors import Disconnected, NotRunning, PifoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]
    OnProgress = Callable[[Json], object]

PATIENCE = 30.0
_CODES = {-32700: "invalid_arguments", -32600: "limit", -32601: "unsupported", -32602: "invalid_arguments"}


def encode(message: object) -> bytes:
    try:
        return json.dumps(message, ensure_ascii=False, allow_nan=False, default=os.fspath).encode() + b"\n"
    except UnicodeEncodeError:
        raise PifoxError("invalid_arguments", "An argument is not valid UTF-8 text.") from None
    except (ValueError, RecursionError) as error:
        raise PifoxError("invalid_arguments", f"The arguments do not fit in JSON: {error}.") from None


class Lines:
    """Bytes in, whole lines out. Only a line feed ends a line."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join((self._partial, lines[0]))
            self._partial.clear()
        self._partial += rest
        return lines

    def __len__(self) -> int:
        return len(self._partial)


class Connection:
    def __init__(self, path: str) -> None:
        self.path = path
        self._lines = Lines()
        self._last_id = 0
        self._socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        try:
            self._socket.connect(path)
            # In a shared folder, anyone could listen here and read what is typed.
            if os.stat(path).st_uid != os.geteuid():
                raise PermissionError("it belongs to another user")
        except FileNotFoundError, ConnectionRefusedError:
            self.close()
            raise NotRunning from None
        except OSError as error:
            self.close()
            why = error.strerror or str(error).replace("AF_UNIX path", "the path is")
            text = f"Cannot use the socket {path}: {why}. Set PIFOX_SOCKET to a short path of your own."
            raise PifoxError("unavailable", text) from None

    def request(
        self,
        method: str,
        params: Json | None = None,
        on_progress: OnProgress | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Wait for one answer. Whatever interrupts the wait, Ctrl-C included, cancels the request."""
        self._last_id = number = self._last_id + 1
        params = dict(params or {})
        if on_progress:
            params["_meta"] = {**params.get("_meta", {}), "progressToken": number}
        line = encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        self._socket.settimeout(timeout)
        try:
            self.send(line)
            reply = self._reply(number, on_progress)
        except BaseException:
            self._cancel(number)
            raise
        finally:
            self._socket.settimeout(None)
        if error := reply.get("error"):
            data = error.get("data") if isinstance(error.get("data"), dict) else {}
            raise PifoxError(
                data.get("code") or _CODES.get(error["code"], "internal"), error["message"], data
            )
        return reply["result"]

    def send(self, line: bytes) -> None:
        # When the daemon has hung up, the next read says so, after any last words of its own.
        try:  # noqa: SIM105 (contextlib is slow to import)
            self._socket.sendall(line)
        except OSError:
            pass

    def receive(self) -> list[bytes]:
        """Wait for bytes, and give the lines that they complete."""
        try:
            chunk = self._socket.recv(1 << 16)
        except TimeoutError:
            text = "The PiFox daemon does not answer. Run `pifoxctl daemon stop`, then try again."
            raise PifoxError("timeout", text) from None
        except ConnectionError:
            chunk = b""
        if not chunk:
            text = "The PiFox daemon went away before it answered. Look before you repeat an action."
            raise Disconnected("outcome_unknown", text)
        return self._lines.feed(chunk)

    def is_open(self) -> bool:
        """Between requests: whether the daemon is still there. Drops what it said meanwhile."""
        try:
            while chunk := self._socket.recv(1 << 16, _socket.MSG_DONTWAIT):
                self._lines.feed(chunk)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def _reply(self, number: int, on_progress: OnProgress | None) -> Json:
        while True:
            for line in self.receive():
                message: Json = json.loads(line)
                if "method" not in message:
                    # A request that the daemon could not read is refused with a null id.
                    if message.get("id") in (number, None):
                        return message
                elif on_progress and message.get("params", {}).get("progressToken") == number:
                    on_progress(message["params"])

    def _cancel(self, number: int) -> None:
        self._socket.settimeout(1)
        self.send(
            encode({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}})
        )
