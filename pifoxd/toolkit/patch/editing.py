"""Applies hunks to one file's content. What they do not change stays byte for byte. No I/O."""

import re
from collections import Counter
from itertools import zip_longest

from pifoxd.common.errors import ToolError
from pifoxd.toolkit.patch.matching import Finder
from pifoxd.toolkit.patch.parsing import Hunk

BOM = "\ufeff"
SHOWN_LINES = 30


def edit(name: str, content: bytes, hunks: list[Hunk], notes: list[str]) -> bytes:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ToolError("unsupported", f"{name} is UTF-16, which cannot be patched, so nothing was changed.")
    text = content.decode(errors="surrogateescape")
    file = _File(name, text.removeprefix(BOM), notes)
    for number, hunk in enumerate(hunks, 1):
        file.apply(hunk, number)
    return ((BOM if text.startswith(BOM) else "") + file.result()).encode(errors="surrogateescape")


class _File:
    def __init__(self, name: str, text: str, notes: list[str]) -> None:
        self._name, self._notes = name, notes
        pieces = re.split(r"(\r\n|\r|\n)", text)
        self._lines, self._ends = pieces[::2], [*pieces[1::2], ""]
        if not self._lines[-1]:
            del self._lines[-1], self._ends[-1]
        self._usual_end = Counter(pieces[1::2] or ["\n"]).most_common(1)[0][0]
        self._finder = Finder(self._lines)
        self._searched = 0  # Each hunk is looked for after the one before.
        self._removed: set[int] = set()
        self._inserted: dict[int, list[str]] = {}  # before each line

    def apply(self, hunk: Hunk, number: int) -> None:
        start = self._searched
        for anchor in hunk.anchors:
            start = self._after(anchor, start, number)
        if hunk.old:
            at, lines = self._locate(hunk, start, number)
        else:
            at, lines = start if hunk.anchors and not hunk.is_at_end else len(self._lines), hunk.lines
        for sign, text in lines:
            if sign == "+":
                self._inserted.setdefault(at, []).append(text)
                continue
            if sign == "-":
                self._removed.add(at)
            at += 1
        self._searched = at if hunk.old else start

    def result(self) -> str:
        rows: list[tuple[str, str]] = []
        for at in range(len(self._lines) + 1):
            if at in self._inserted:
                rows += [(text, self._usual_end) for text in self._inserted[at]]
            if at < len(self._lines) and at not in self._removed:
                rows.append((self._lines[at], self._ends[at]))
        return "".join(
            [*(text + (end or self._usual_end) for text, end in rows[:-1]), *map("".join, rows[-1:])]
        )

    def _after(self, anchor: str, start: int, number: int) -> int:
        """Several hunks in one function may each name it."""
        if match := self._finder.find([anchor], start):
            return match.at + 1
        if self._finder.find([anchor], 0):
            return start
        raise self._no_match([anchor], f"The @@ line of hunk {number}")

    def _locate(self, hunk: Hunk, start: int, number: int) -> tuple[int, list[tuple[str, str]]]:
        lines = hunk.lines
        while True:
            old = [text for sign, text in lines if sign != "+"]
            begin = max(start, len(self._lines) - len(old)) if hunk.is_at_end else start
            match = self._finder.find(old, begin)
            if not match and hunk.anchors and start > self._searched and not hunk.is_at_end:
                match = self._finder.find(old, start - 1)  # The hunk repeats its @@ line.
            if match:
                break
            if len(old) == 1 or lines[-1] != (" ", ""):
                raise self._no_match(hunk.old, f"Hunk {number}")
            lines = lines[:-1]  # An empty line that only set the hunk apart.
        if match.also_at is not None and not hunk.anchors:
            self._notes.append(
                f"Hunk {number} of {self._name} was applied at line {match.at + 1}; it also matches at line {match.also_at + 1}."
            )
        return match.at, lines

    def _no_match(self, wanted: list[str], what: str) -> ToolError:
        text = f"{what} does not match {self._name}, so nothing was changed."
        if match := self._finder.find(wanted, 0):
            text += f" Its lines are at line {match.at + 1}, but it must follow the hunk before it and its @@ line, "
            text += "and end the file if it says so."
        elif (at := self._finder.nearest(wanted)) is not None:
            text += f" The nearest match is at line {at + 1}, where ! marks a difference:\n"
            text += "\n".join(_compared(self._lines[at : at + len(wanted)], wanted, at + 1))
        else:
            text += " Nothing like it is there; read the file again."
        if any("\udc80" <= letter <= "\udcff" for letter in text):
            text = (
                text.encode(errors="replace").decode()
                + "\nThe file is not UTF-8, and ? stands for its other bytes."
            )
        return ToolError("not_found", text)


def _compared(found: list[str], wanted: list[str], first: int) -> list[str]:
    differs = [has is None or has.strip() != asked.strip() for has, asked in zip_longest(found, wanted)]
    skipped = max(differs.index(True) - 3, 0) if True in differs else 0
    rows = [f"{first + at}{'!' if differs[at] else ':'} {line[:300]}" for at, line in enumerate(found)]
    return rows[skipped : skipped + SHOWN_LINES] + (
        ["(the file ends here)"] if len(found) < len(wanted) else []
    )
