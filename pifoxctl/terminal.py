"""All that the command line prints. Pages write much of it, so no control code gets through."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Self, TextIO

_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_HARMLESS = dict.fromkeys(_CONTROLS, "\ufffd")


def clean(text: str) -> str:
    """`text` without what could move the cursor, reorder a line or command the terminal."""
    return text.replace("\r\n", "\n").translate(_HARMLESS)


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(clean(text).encode(encoding, "replace").decode(encoding), file=stream)


def say_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def complain(text: str) -> None:
    say(f"pifoxctl: {text}", sys.stderr)


def one_line(text: str) -> str:
    return " ".join(text.split())


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)


class Progress:
    """Shows progress notifications on one line of a terminal's stderr, and wipes it at the end."""

    def __init__(self) -> None:
        self._shown = False

    def __call__(self, params: dict[str, Any]) -> None:
        if sys.stderr.isatty():
            import os

            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self._draw(clean(one_line(params.get("message") or "Working"))[: width - 1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        self._shown = True
        print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
