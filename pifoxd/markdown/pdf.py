"""A PDF to a document, and its scanned pages to pictures."""

import io
import re
from contextlib import closing

from pifoxd.common.errors import ToolError
from pifoxd.markdown.document import Document, Part

MAX_PAGES = 5000
PICTURE_SIDE = 1568  # Models scale a larger one down.
_STAMP = 80  # Characters. A scanner may write so many onto a page that is a picture.


def read(path: str) -> Document:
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
                text = text.replace("\r\n", "\n").strip()
                drawn = {one.type for one in page.get_objects()} if len(text) < _STAMP else set()
                is_picture = pypdfium2.raw.FPDF_PAGEOBJ_IMAGE in drawn or (
                    not text and pypdfium2.raw.FPDF_PAGEOBJ_PATH in drawn
                )
                page.close()
                if text or is_picture:
                    body = f"{text}\n(This page is a picture.)".strip() if is_picture else text
                    heading = Part(f"## Page {number}", level=2, anchors=[f"page={number}"])
                    parts += heading, Part(body, picture=number if is_picture else 0)
    except pypdfium2.PdfiumError as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged"
        raise ToolError("unsupported", f"The PDF {cause}") from None
    if not parts:
        raise ToolError("unsupported", "The PDF's pages are blank")
    return Document(parts, title, pdf=path)


def picture(path: str, number: int) -> bytes:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as pdf, io.BytesIO() as saved:
        page = pdf[number - 1]
        page.render(scale=PICTURE_SIDE / max(page.get_size())).to_pil().convert("RGB").save(saved, "JPEG")
        return saved.getvalue()
