"""Finds lines by their words, each with what surrounds it."""

import re
from collections.abc import Iterator

from pifoxd.snapshot.items import Item, parents, subtree_ends

ROW_LINES = 12
_ROLE = re.compile(r"\w*(box|button|able|item|bar)|link|radio|slider|file|img|canvas|row|text|dialog")


def matches(lines: list[Item], query: str) -> list[int]:
    """The best first: exact names, then controls and headings, then text."""
    phrase = _phrase(query)
    words, said = phrase.split(), list(map(_said, lines))
    found = [at for at, text in enumerate(said) if phrase in text or lines[at].role == phrase]
    if not found and words:
        # The words may name a role or a row as well, or run on past a link.
        for at, line in enumerate(lines):
            own = f"{line.role} {said[at]} {' '.join(line.context).lower()}"
            around = " ".join((own, *said[at + 1 : at + 3])) if line.role == "text" else own
            if any(word in own for word in words) and all(word in around for word in words):
                found.append(at)
    return sorted(found, key=lambda at: (lines[at].name.lower() != phrase, lines[at].role == "text"))


def needed_words(query: str) -> list[str]:
    """What the markup of a row must have if the query stands in it as a phrase. A role need not be written there."""
    return [] if _ROLE.fullmatch(_phrase(query)) else re.findall(r"[^\W_]+", query.lower())


def has_phrase(lines: list[Item], query: str) -> bool:
    phrase = _phrase(query)
    return any(phrase in _said(line) for line in lines)


def _phrase(query: str) -> str:
    return " ".join(query.lower().replace('"', " ").split())


def _said(line: Item) -> str:
    return " ".join((line.name or line.caption, line.value, line.hint, *line.options)).lower()


def with_context(lines: list[Item], found: list[int]) -> Iterator[list[int]]:
    """For each match: its heading, what holds it, and its row or its neighbours."""
    holders, ends = parents(lines), subtree_ends(lines)
    headings = []
    heading = -1
    for at, line in enumerate(lines):
        heading = at if line.role == "heading" and line.name else heading
        headings.append(heading)
    for at in found:
        holder = holders[at]
        in_row = holder >= 0 and ends[holder] - holder <= ROW_LINES
        group = set(range(holder, ends[holder]) if in_row else range(at - 1, min(at + 2, len(lines))))
        while holder >= 0:
            group.add(holder)
            holder = holders[holder]
        yield sorted((group | {headings[at]}) - {-1})
