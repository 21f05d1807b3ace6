"""Lines and JSON as they cross a pipe, for the socket, the driver and the child's log. No I/O."""

import re

import msgspec

_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


class Lines:
    """Cuts a stream into lines. One over the limit comes out once, as None, and is not kept."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._skipping = False

    def feed(self, data: bytes | bytearray) -> list[bytes | None]:
        lines: list[bytes | None] = []
        pieces = bytes(data).split(b"\n")
        for count, piece in enumerate(pieces, 1):
            if not self._skipping:
                self._partial += piece
                if len(self._partial) > self._limit:
                    self._skipping = True
                    lines.append(None)
            if count < len(pieces):
                if not self._skipping:
                    lines.append(bytes(self._partial))
                self._skipping = False
            if self._skipping or count < len(pieces):
                self._partial = bytearray()
        return lines


def decode[T](data: bytes | str, kind: type[T]) -> T:
    """JSON from JavaScript, whose strings may hold half an emoji. Each such half becomes U+FFFD."""
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        raw = data.encode() if isinstance(data, str) else data
        mended = _ESCAPES.sub(lambda match: rb"\ufffd" if match[1] else match[0], raw)
        return msgspec.json.decode(mended, type=kind)
