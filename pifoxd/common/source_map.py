"""From a place in generated code to the place in its source, by a source map of version 3."""

from typing import NamedTuple

import msgspec

_DIGITS = {
    sign: value
    for value, sign in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}


class Origin(NamedTuple):
    source: str
    line: int  # These two count from 1.
    column: int
    code: str  # that line, if the map has its source


class _Offset(msgspec.Struct):
    line: int
    column: int


class _Section(msgspec.Struct):
    offset: _Offset
    map: SourceMap


class SourceMap(msgspec.Struct, rename="camel"):
    mappings: str = ""
    sources: list[str | None] = []
    source_root: str | None = None
    sources_content: list[str | None] | None = None
    sections: list[_Section] = []

    def origins(self, places: set[tuple[int, int]]) -> dict[tuple[int, int], Origin]:
        """For lines and columns that count from 1. Raises `LookupError` if the map is damaged."""
        if self.sections:
            return self._by_sections(places)
        found: dict[tuple[int, int], Origin] = {}
        source = line = column = 0
        last = max((place[0] for place in places), default=0)
        for number, segments in enumerate(self.mappings.split(";", last)[:last], 1):
            asked, generated = [place for place in places if place[0] == number], 0
            best: dict[tuple[int, int], tuple[int, int, int]] = {}
            for segment in filter(None, segments.split(",")):
                step, *rest = _numbers(segment)
                generated += step
                if rest:
                    source, line, column = source + rest[0], line + rest[1], column + rest[2]
                    for place in asked:
                        if generated < place[1]:
                            best[place] = source, line, column
            found |= {place: self._origin(*at) for place, at in best.items()}
        return found

    def _origin(self, source: int, line: int, column: int) -> Origin:
        root = self.source_root.rstrip("/") + "/" if self.source_root else ""
        lines = ("".join(filter(None, (self.sources_content or [])[source : source + 1]))).split("\n")
        return Origin(
            root + (self.sources[source] or ""), line + 1, column + 1, "".join(lines[line : line + 1]).strip()
        )

    def _by_sections(self, places: set[tuple[int, int]]) -> dict[tuple[int, int], Origin]:
        found = {}
        for line, column in places:
            if before := [
                one for one in self.sections if (one.offset.line, one.offset.column) < (line - 1, column)
            ]:
                offset = before[-1].offset
                inner = line - offset.line, column - (offset.column if line - 1 == offset.line else 0)
                if origin := before[-1].map.origins({inner}).get(inner):
                    found[line, column] = origin
        return found


def _numbers(segment: str) -> list[int]:
    """Each is in digits of five bits, the lowest first, with a sixth bit that says more follow. Its last bit is its sign."""
    numbers, value, shift = [], 0, 0
    for sign in segment:
        digit = _DIGITS[sign]
        value |= (digit & 31) << shift
        shift = min(shift + 5, 35)
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers or [0]
