"""From a patch's text to what it asks for. No I/O."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote

BEGIN, END, END_OF_FILE, MOVE = "*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to:"
Kind = Literal["Add", "Delete", "Update"]
_KINDS: dict[str, Kind] = {"Add": "Add", "Delete": "Delete", "Update": "Update"}
_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File:\s*(\S.*)")
_LINE_NUMBERS = re.compile(r"-\d+(,\d+)? \+\d+(,\d+)? @@.*")  # of a unified diff


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # lines that come before it, the outermost first
    lines: list[tuple[str, str]] = field(default_factory=list)  # each with its sign: space, - or +
    is_at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [text for sign, text in self.lines if sign != "+"]


@dataclass
class Section:
    kind: Kind
    path: str
    move_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def parse(patch: str) -> list[Section]:
    lines = re.split(r"\r?\n", patch.removeprefix("\ufeff").strip())
    first, last = 0, len(lines) - 1
    if last > 2 and re.fullmatch(r"(apply_patch *)?<<-? *['\"]?\w+['\"]?|```\w*", lines[0].strip()):
        first, last = 1, last - 1
    if lines[first].strip() != BEGIN:
        raise _fault(first, f"it must be {BEGIN}")
    if lines[last].strip() != END:
        raise _fault(last, f"the last line must be {END}")
    sections: list[Section] = []
    for at in range(first + 1, last):
        line, section = lines[at], sections[-1] if sections else None
        # Within an update, a line that starts with a space is the file's own, whatever it says.
        is_context = section and section.kind == "Update" and line.startswith(" ")
        if not is_context and (header := _HEADER.fullmatch(line.strip())):
            sections.append(Section(_KINDS[header[1]], header[2]))
        elif section and section.kind == "Update":
            _add_to_update(section, line, at)
        elif section and section.kind == "Add" and line.startswith("+"):
            section.added.append(line[1:])
        elif section and section.kind == "Add" and not line.startswith("***"):
            if line.strip() or lines[at + 1].startswith("+"):
                raise _fault(at, "each line of a new file starts with +")
        elif line.strip():
            raise _fault(
                at, f"{quote(line, 80)} is not *** Add File:, *** Update File: or *** Delete File: and a path"
            )
    if not sections:
        raise ToolError("invalid_arguments", "The patch names no file, so nothing was changed.")
    for section in sections:
        _require_whole(section)
    return sections


def _add_to_update(section: Section, line: str, at: int) -> None:
    hunks = section.hunks
    if line.startswith(MOVE) and not hunks and not section.move_to and line[len(MOVE) :].strip():
        section.move_to = line[len(MOVE) :].strip()
    elif line.startswith("@@"):
        if not hunks or hunks[-1].lines:
            hunks.append(Hunk())
        if line[2:].strip() and not _LINE_NUMBERS.fullmatch(line[2:].strip()):
            hunks[-1].anchors.append(line[2:].removeprefix(" "))
    elif line.rstrip() == END_OF_FILE and hunks:
        hunks[-1].is_at_end = True
    elif not line and (not hunks or hunks[-1].is_at_end):
        pass
    elif line[:1] in ("", " ", "-", "+"):
        if not hunks or hunks[-1].is_at_end:
            hunks.append(Hunk())
        hunks[-1].lines.append((line[:1] or " ", line[1:]))
    elif line != "\\ No newline at end of file":
        raise _fault(at, f"{quote(line, 80)} must start with a space, - or +")


def _require_whole(section: Section) -> None:
    has_empty_hunk = any(not hunk.lines for hunk in section.hunks)
    if section.kind == "Update" and (has_empty_hunk or not (section.hunks or section.move_to)):
        raise ToolError(
            "invalid_arguments", f"A hunk for {section.path} has no lines, so nothing was changed."
        )


def _fault(at: int, problem: str) -> ToolError:
    return ToolError("invalid_arguments", f"Line {at + 1} of the patch: {problem}. Nothing was changed.")
