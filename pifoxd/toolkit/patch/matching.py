"""Finds lines in a file, as exactly as they can be found. No I/O."""

import difflib
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " ")
)
# From the strictest way to compare lines to the loosest.
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: unicodedata.normalize("NFC", line).translate(_PLAIN).strip(),
)
COMMON = 200  # A line that a file has more often says nothing about where a hunk belongs.
MOST_COMPARED = 20_000


class Match(NamedTuple):
    at: int
    also_at: int | None


class Finder:
    """It searches the lines as one text, so that the time does not grow with the size of a hunk."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._joined: dict[int, tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int) -> Match | None:
        for level, form in enumerate(_FORMS):
            text, offsets = self._in_form(level)
            needle = "\n" + "\n".join(map(form, wanted)) + "\n"
            if (found := text.find(needle, offsets[start])) >= 0:
                again = text.find(needle, found + 1)
                return Match(bisect_left(offsets, found), bisect_left(offsets, again) if again >= 0 else None)
        return None

    def nearest(self, wanted: list[str]) -> int | None:
        """Where most of these lines are, or else the line that is most like their longest."""
        places = defaultdict(list)
        for at, line in enumerate(self._lines):
            places[line.strip()].append(at)
        votes: Counter[int] = Counter()
        for offset, line in enumerate(wanted):
            if len(found := places.get(line.strip(), ())) <= COMMON:
                for at in found:
                    votes[max(at - offset, 0)] += min(len(line.strip()), 20)
        if +votes:
            return votes.most_common(1)[0][0]
        longest = max(wanted, key=len)
        starts = {line[:200]: found[0] for line, found in list(places.items())[:MOST_COMPARED]}
        close = difflib.get_close_matches(longest.strip()[:200], starts, 1)
        return max(starts[close[0]] - wanted.index(longest), 0) if close else None

    def _in_form(self, level: int) -> tuple[str, list[int]]:
        """The text, and the place in it of the break before each line."""
        if level not in self._joined:
            lines = list(map(_FORMS[level], self._lines))
            offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
            self._joined[level] = "\n".join(["", *lines, ""]), offsets
        return self._joined[level]
