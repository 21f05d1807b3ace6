"""How a tool call fails: one code for a program, one sentence for a model."""

from typing import Literal

Code = Literal[
    "invalid_arguments",
    "no_such_tab",
    "stale_ref",
    "not_found",
    "ambiguous",
    "not_actionable",
    "mismatch",
    "dialog_open",
    "navigation_failed",
    "script_error",
    "blocked",
    "locked",
    "limit",
    "timeout",
    "outcome_unknown",
    "unsupported",
    "unavailable",
    "search_failed",
    "storage",
    "internal",
]


class ToolError(Exception):
    """A failure that the caller can act on. The message says what to do next."""

    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message
        self.details = details
        self.view = ""  # what the page shows now, to follow the message
