"""Passwords typed in a session. A page may echo one, in its text or its address."""

import re
from collections import deque
from urllib.parse import quote as percent
from urllib.parse import quote_plus

from pifoxd.page.quote import quote

MASK = "••••"
SHORTEST = 4  # masking less would garble ordinary text and hide nothing
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*"')


class Secrets:
    def __init__(self) -> None:
        self._typed: deque[str] = deque(maxlen=100)
        self._forms: list[str] = []

    def add(self, secret: str) -> None:
        if len(secret.strip()) >= SHORTEST and secret not in self._typed:
            self._typed.append(secret)
            self._forms = sorted({form for one in self._typed for form in _forms(one)}, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, MASK)
        return text

    def hide_quoted(self, rows: str) -> str:
        """Only within quotes, since a password may also be a word of ours, such as `button`."""
        if not any(form in rows for form in self._forms):
            return rows
        return _QUOTED.sub(lambda match: f'"{self.hide(match[0][1:-1])}"', rows)


def _forms(secret: str) -> tuple[str, ...]:
    in_form = quote_plus(secret, safe="*").replace("~", "%7E")
    return secret, quote(" ".join(secret.split()))[1:-1], in_form, percent(secret, safe="!'()*")
