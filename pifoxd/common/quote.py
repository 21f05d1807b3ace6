"""Page text as it appears in a result: on one line, in quotes, and unable to pass for ours."""

import re

# Controls, line and paragraph separators, direction overrides, and the invisible tag characters.
_UNSEEN = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f"
_SPECIAL = re.compile(rf'[\\"\n\t{_UNSEEN}]|\[e\d+\]|<(?=/?page>)')
_CONTROL = re.compile(rf"[{_UNSEEN}]|<(?=/?page>)")
_ESCAPED = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "<": "&lt;"}
_HARMLESS = {"<": "&lt;", "\r": ""}


def _escape(match: re.Match[str]) -> str:
    found = match[0]
    return f"({found[1:-1]})" if len(found) > 1 else _ESCAPED.get(found, " ")


def quote(text: str, most: int = 0) -> str:
    if most and len(text) > most:
        text = text[: most - 1] + "…"
    return f'"{_SPECIAL.sub(_escape, text)}"'


def address(url: str) -> str:
    """A URL, which a page can choose too."""
    return quote(url, 300)[1:-1].replace(" ", "%20")


def harmless(text: str) -> str:
    """Without what could end a fence or steer a terminal."""
    return _CONTROL.sub(lambda match: _HARMLESS.get(match[0], " "), text)


def fence(text: str) -> str:
    """Marks lines as coming from a page. Nothing inside can end the mark or steer a terminal."""
    return f"<page>\n{harmless(text)}\n</page>"
