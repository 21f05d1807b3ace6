"""Plain text and markdown to a document."""

import re

from pifoxd.markdown.document import Document, Part

_HEADING = re.compile(r"(#{1,6}) +\S")
_FENCE = re.compile(r" *(`{3,}(?!.*`)|~{3,})")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def read_text(text: str, *, markdown: bool) -> Document:
    """Splits at blank lines, and markdown at its headings too. The parts join to the very same text."""
    groups: list[tuple[int, list[str]]] = []
    fence, ended = "", True
    for line in _LINE.findall(text):
        blank = line.isspace()
        heading = markdown and not fence and _HEADING.match(line)
        if heading or not groups or (ended and not blank):
            groups.append((len(heading[1]) if heading else 0, []))
        groups[-1][1].append(line)
        if markdown and (found := _FENCE.match(line)):
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        ended = bool(heading) or (blank and not fence)
    return Document([Part("".join(lines), "", level) for level, lines in groups], verbatim=True)
