"""HTML to a document."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from pifoxd.markdown import appendages, mainpart, markup
from pifoxd.markdown.blocks import Walk
from pifoxd.markdown.document import Document, Part
from pifoxd.markdown.layout import Layout

_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*"(\w+)')
_HEAD = 'title, base[href], meta[property="og:type"], script[type="application/ld+json"]'


def lay_out(html: str, url: str) -> tuple[str, Layout]:
    """A page's title, and its blocks in their boxes."""
    tree = LexborHTMLParser(html)
    body = tree.body or tree.root
    assert body is not None  # The parser supplies whatever the page lacks.
    title, base, clues = "", url, [urlsplit(url).path, body.attributes.get("class") or ""]
    for node in reversed(tree.css(_HEAD)):
        if node.tag == "base":
            base = markup.absolute(url, node.attributes["href"] or "") or url
        elif node.tag == "meta":
            clues.append(node.attributes.get("content") or "")
        elif node.tag == "script":
            clues += _SCHEMA_TYPE.findall(node.text())
        elif node.parent and node.parent.tag in ("head", "body"):
            title = " ".join(node.text().split())
    walk = Walk(body, base)
    page = Layout(walk.boxes, walk.blocks, title, " ".join(clues))
    page.leave_out(appendages.find(page))
    return title, page


def read(html: str, url: str, model: mainpart.Model | None = None) -> Document:
    title, page = lay_out(html, url)
    kept = mainpart.choose(page, model or mainpart.shipped())
    parts = []
    for place, (block, main) in enumerate(zip(page.blocks, kept, strict=True)):
        tight = block.tight and (kept[place - 1] or not main)
        parts.append(Part(block.markdown, "\n" if tight else "\n\n", block.level, main, block.anchors))
    return Document(parts, title)
