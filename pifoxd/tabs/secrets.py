"""Passwords typed in a session. A page may echo one, in its text or its address."""

import re
from collections import deque

from pifoxd.page.quote import quote

MASK = "••••"
SHORTEST = 4  # masking less would garble ordinary text and hide nothing
LONGEST = 1000  # of a longer one, only the plain text is masked
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')


class Secrets:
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
        """Only within quotes, since a password may also be a word of ours, such as `button`."""
        if self.hide(rows) == rows:
            return rows
        masked = _QUOTED.sub(lambda match: f'"{self.hide(match[0][1:-1])}"', rows)
        # The rows were fitted to a budget, and the mask has more bytes than a short password.
        return masked if len(masked.encode()) <= len(rows.encode()) + 50 else masked.replace(MASK, MASK[0])

    def _hide_start(self, text: str) -> str:
        """Text that was cut short may end in the start of a secret."""
        for secret in self._typed:
            at = text.find(secret[:SHORTEST], max(len(text) - len(secret), 0))
            while at >= 0:
                if secret.startswith(text[at:]):
                    return text[:at] + MASK
                at = text.find(secret[:SHORTEST], at + 1)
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
        ways += [r"\+"] * (char == " ") + [r"&#?\w{2,4};"] * (char in "&<>\"'")
        return f"(?:{'|'.join(reversed(ways))})"

    return "".join(map(sign, secret))
