"""What the client raises.

PifoxError        a request failed, or the daemon cannot be reached or started
  ToolFailed      a tool call failed
  NotRunning      there is no daemon, and the caller asked not to start one
  Disconnected    the daemon went away before it answered
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class PifoxError(Exception):
    """`code` is for a program, and `text` says what to do next."""

    def __init__(self, code: str, text: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(code, text)
        self.code = code
        self.text = text
        self.data = data or {}

    def __str__(self) -> str:
        first, newline, rest = self.text.partition("\n")
        return f"{first} ({self.code}){newline}{rest}"


class ToolFailed(PifoxError):
    """`data` is the result's `structuredContent`."""


class NotRunning(PifoxError):
    def __init__(self, code: str = "unavailable", text: str = "The PiFox daemon is not running.") -> None:
        super().__init__(code, text)


class Disconnected(PifoxError):
    pass
