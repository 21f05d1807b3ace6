"""What a command has written: the unread part within bounds, and all of it in a private file."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

KEPT_BYTES = 200_000  # of the unread part, at each end
FILE_BYTES = 256 << 20
MAX_LINES = 1900
# Control sequences, titles and links, and the shorter escapes.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[0-?]{0,40})?|\r)\Z")


class Unread(NamedTuple):
    head: bytes
    skipped: int
    tail: bytes

    @property
    def size(self) -> int:
        return len(self.head) + self.skipped + len(self.tail)

    def within(self, most: int, lines: int | None = None) -> tuple[str, bool]:
        """As text, without its middle if it has over `most` bytes or so many lines. And whether it is whole."""
        head, tail = (part.decode(errors="replace").encode() for part in (self.head, self.tail))
        size = len(head) + self.skipped + len(tail)
        if not self.skipped and size <= most and not (lines and head.count(b"\n") > lines):
            return head.decode(), True
        start, end = head[: most // 2], (tail or head)[-(most // 2) :] if most > 1 else b""
        if lines:
            start = b"".join(start.splitlines(keepends=True)[: lines // 2])
            end = b"".join(end.splitlines(keepends=True)[-(lines // 2) :])
        mark = f"\n…{tokens(size - len(start) - len(end))} tokens truncated…\n"
        return start.decode(errors="ignore") + mark + end.decode(errors="ignore"), False


def tokens(size: int) -> int:
    return -(-size // 4)


def as_shown(text: str) -> str:
    """What a terminal wrote, without the codes that were meant for a screen."""
    return re.sub(r"\r+\n", "\n", _ESCAPES.sub("", text))


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_named = False  # A result has given the file's path, so it stays.
        self.file_fault = ""  # why the file lacks the end
        self._file = path.open("xb", buffering=0)
        self._written = 0
        self._head, self._tail, self._skipped = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        self._save(data)
        room = max(KEPT_BYTES - len(self._head), 0)
        self._head += data[:room]
        self._tail += data[room:]
        if (over := len(self._tail) - KEPT_BYTES) > 0:
            del self._tail[:over]
            self._skipped += over

    def take(self, *, is_last: bool) -> Unread:
        """Half a character or half an escape waits for the rest."""
        head, tail, skipped = bytes(self._head), bytes(self._tail), self._skipped
        end = tail if skipped else head + tail
        cut = len(end) if is_last else len(end) - _unfinished(end[-50:])
        self._head, self._tail, self._skipped = bytearray(end[cut:]), bytearray(), 0
        return Unread(head, skipped, end[:cut]) if skipped else Unread(end[:cut], 0, b"")

    def close(self) -> None:
        self._file.close()

    def discard(self) -> None:
        if not self.is_named:
            with suppress(OSError):
                self.path.unlink()

    def _save(self, data: bytes) -> None:
        if self.file_fault:
            return
        try:
            self._written += self._file.write(data)
        except OSError as error:
            self.file_fault = error.strerror or "it could not be written"
        if self._written >= FILE_BYTES:
            self.file_fault = f"it holds at most {FILE_BYTES >> 20} MB"


def _unfinished(end: bytes) -> int:
    if found := _UNFINISHED.search(end):
        return len(found[0])
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    decoder.decode(end)
    return len(decoder.getstate()[0])
