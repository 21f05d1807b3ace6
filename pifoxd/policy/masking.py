"""Keeps passwords out of text. A page may echo one, in its words or its address.

`tools/results.py` masks every result. Only what is filtered or converted before that masks by itself, so that a
query cannot probe for a secret.
"""

import re
from collections import deque
from collections.abc import Container
from typing import Any

from pifoxd.common.quote import quote

MASK = "••••"
SHORTEST = 4  # masking less would garble ordinary text and hide nothing
LONGEST = 1000  # of a longer one, only the plain text is masked
# How a page's text stands among our own words: in quotes, or as an address.
_PAGE_TEXT = re.compile(r'"(?P<quoted>(?:[^"\\\n]|\\.)*)"|\b(?:https?|blob|data):\S+')
_NAME = r"(?:token|secret|passw(?:or)?d|api[_-]?key|authorization|cookie|session[_-]?id|signature)"
_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^/@\s\"]{1,300}(?=@)",
        rf"({_NAME}\"\s*:\s*\")(?:[^\"\\]|\\.)+",  # in JSON
        rf"({_NAME}\\\"\s*:\s*\\\")[^\"]+(?=\\\")",  # in JSON within a string
        rf"({_NAME}=)[^&;\s\"'<>#\\]+",  # in an address or a form
        r"(\b(?:cookie|authorization): )[^\r\n\"]+",  # in a header that the page repeats
        r"(\bBearer )[\w.~+/=-]{8,}",
    )
]


class Masker:
    def __init__(self, most: int | None = 100) -> None:
        self._typed: deque[str] = deque(maxlen=most)
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        if len(secret.strip()) >= SHORTEST and secret not in self._typed:
            self._typed.append(secret)
            forms = {form for one in self._typed for form in (one, quote(" ".join(one.split()))[1:-1])}
            self._pattern = re.compile("|".join(map(_spellings, sorted(forms, key=len, reverse=True))))

    def hide(self, text: str) -> str:
        if not self._pattern:
            return text
        *cut, rest = self._pattern.sub(MASK, text).split("…")
        return "…".join([*map(self._hide_start, cut), rest])

    def hide_quoted(self, rows: str) -> str:
        """Only in quotes and addresses, since a password may also be a word of ours, such as `button`."""
        if self.hide(rows) == rows:
            return rows
        masked = _PAGE_TEXT.sub(self._hide_match, rows)
        if len(masked.encode()) <= len(rows.encode()) + 50:
            return masked
        # The rows were fitted to a budget, and the mask has more bytes than a short password.
        return MASK.join(part.replace(MASK, MASK[0]) for part in masked.split(MASK, 1))

    def hide_within(self, value: Any, spared: Container[str] = ()) -> Any:
        """Any JSON value. What stands under a key in `spared` stays as it is."""
        if not self._pattern:
            return value
        if isinstance(value, str):
            return self.hide(value)
        if isinstance(value, list | tuple):
            return [self.hide_within(part, spared) for part in value]
        if isinstance(value, dict):
            return {
                key: part if key in spared else self.hide_within(part, spared) for key, part in value.items()
            }
        return value

    def _hide_match(self, match: re.Match[str]) -> str:
        return self.hide(match[0]) if match["quoted"] is None else f'"{self.hide(match["quoted"])}"'

    def _hide_start(self, text: str) -> str:
        """Text that was cut short may end in the start of a secret."""
        for secret in self._typed:
            at = text.find(secret[:SHORTEST], max(len(text) - len(secret), 0))
            while at >= 0:
                if secret.startswith(text[at:]):
                    return text[:at] + MASK
                at = text.find(secret[:SHORTEST], at + 1)
        return text


def hide_credentials(text: str) -> str:
    """Without whatever is named like a credential, in an address, a form, JSON or a header."""
    for pattern in _CREDENTIALS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def _spellings(secret: str) -> str:
    """A pattern for the secret as it stands in text, a URL, a form, JSON, markdown or HTML."""
    if len(secret) > LONGEST:
        return re.escape(secret)

    def sign(char: str) -> str:
        if char.isascii() and char.isalnum():
            return char
        percent = "".join(f"%{byte:02x}" for byte in char.encode())
        units = "".join(rf"\\u{unit}" for unit in char.encode("utf-16-be").hex(" ", 2).split())
        ways = [r"\\?" + re.escape(char), f"(?i:{percent}|{units})"]
        if char == " ":
            ways.append(r"\+")
        if char in "&<>\"'":
            ways.append(r"&#?\w{2,4};")
        return f"(?:{'|'.join(reversed(ways))})"

    return "".join(map(sign, secret))
