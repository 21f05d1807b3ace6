"""Plain text, markdown and PDF to a document."""

import re
from contextlib import closing
from pathlib import Path

from pifoxd.common.errors import ToolError
from pifoxd.markdown.document import Document, Part

MAX_PAGES = 5000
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


def read_pdf(path: Path) -> Document:
    import pypdfium2  # type: ignore[import-untyped]

    parts: list[Part] = []
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise ToolError("limit", f"The PDF has over {MAX_PAGES} pages")
            title = pdf.get_metadata_value("Title")
            for number, page in enumerate(pdf, 1):
                # PDFium marks a hyphen at a line's end with U+0002 or U+FFFE.
                text = re.sub(r"[\x02\ufffe]", "-", page.get_textpage().get_text_bounded())
                page.close()
                if text := text.replace("\r\n", "\n").strip():
                    parts += Part(f"## Page {number}", level=2, anchors=[f"page={number}"]), Part(text)
    except pypdfium2.PdfiumError as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged"
        raise ToolError("unsupported", f"The PDF {cause}") from None
    if not parts:
        raise ToolError("unsupported", "The PDF holds no text, so it may be a scan")
    return Document(parts, title)
