"""One walk over a page's tree, which gives its blocks of markdown and the boxes that hold them.

Nothing here asks what is hidden. Only the browser knows that, and `capture.js` has left it out already.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from selectolax.lexbor import LexborNode

from pifoxd.markdown import listings, markup, mathml, tables

MAX_DEPTH = 200  # Anything deeper is kept as plain text.

_SKIPPED = {
    *("script", "style", "template", "svg", "canvas", "iframe", "object", "video", "audio"),
    *("select", "datalist", "textarea", "link", "meta", "title", "rp", "rt", "noframes", "-comment"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
# These are parts of their box's own flow of text, so they stand or fall with it.
_FLOW = {"p", "li", "dt", "dd", "blockquote", "figcaption", "caption", "summary", "hr", "legend", *_HEADINGS}
_BLOCKS = {
    *("div", "section", "article", "main", "aside", "nav", "header", "footer", "form", "fieldset", "dialog"),
    *("ul", "ol", "dl", "menu", "figure", "details", "address", "center", "hgroup", "search"),
    *("table", "tr", "td", "th", "pre", *_FLOW),
}
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CODE = {"code", "kbd", "samp", "tt"}
_WORD = re.compile(r"\w")
_KEPT_SPACE = (
    "\ufdd0"  # It stands for indentation, as in the rows of a diff, until white space has been squeezed.
)
_BREAK = "\0"  # The parser lets no NUL into a text node.

Kind = Literal["text", "heading", "code", "row"]


@dataclass(slots=True, eq=False)
class Box:
    """An element that groups blocks. Boxes are numbered in page order, so a parent precedes its children."""

    index: int
    parent: int
    tag: str
    names: str  # Its class, id and role.


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    markdown: str
    text: str
    box: int
    linked: int = 0  # Characters of `text` that are in links.
    level: int = 0
    tight: bool = False  # No blank line before it.
    anchors: list[str] = field(default_factory=list)
    tag: str = ""  # Of the paragraph, item or caption that it is.


@dataclass(slots=True)
class _Mark:
    """Emphasis or a link that is still open."""

    start: int
    sign: str = ""
    url: str | None = None


def _follows_formula(node: LexborNode) -> bool:
    before = node.prev
    while before and before.tag in ("-text", "br") and not before.text().strip():
        before = before.prev
    inner = before and (before if before.tag == "math" else before.first_child)
    return bool(inner and inner.tag == "math")


class Walk:
    def __init__(self, body: LexborNode, base: str) -> None:
        self.blocks: list[Block] = []
        self.boxes = [Box(0, 0, "body", "")]
        self._base = base
        self._box = 0
        self._parts: list[str] = []
        self._plain: list[str] = []
        self._marks: list[_Mark] = []
        self._anchors: list[str] = []
        self._links = self._linked = self._level = 0
        self._lead = self._indent = ""  # What begins the next block's first line, and every other line.
        self._number: int | None = None
        self._in_list = self._tight = False
        self._children(body, 0)
        self._flush()

    def _children(self, parent: LexborNode, depth: int) -> None:
        if depth > MAX_DEPTH:
            parent.strip_tags(["script", "style"])
            self._text(parent.text(separator=" "))
            return
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if self._parts or not text.isspace():
                    self._text(text)
            elif tag not in _SKIPPED:
                self._element(node, tag, depth + 1)

    def _text(self, text: str, markdown: str | None = None) -> None:
        self._plain.append(text)
        if self._links:
            self._linked += len(text.strip())
            if markdown is None and ("[" in text or "]" in text):
                markdown = markup.label(text)
        self._parts.append(markdown or text)

    def _element(self, node: LexborNode, tag: str, depth: int) -> None:
        attributes = node.attributes
        block = tag in _BLOCKS or ("-" in tag and any(child.tag in _BLOCKS for child in node.iter()))
        if block and self._parts and not self._level:
            self._flush()
        if anchor := attributes.get("id") or (tag == "a" and attributes.get("name")):
            self._anchors.append(anchor)
        if not block:
            self._inline(node, tag, attributes, depth)
        elif self._level:  # A heading is one line, whatever it holds.
            self._text(" ")
            self._children(node, depth)
            self._text(" ")
        elif tag == "pre":
            self._code(node)
        elif tag in _FLOW:
            self._flow(node, tag, attributes, depth)
        elif not (tag == "td" and listings.is_gutter(node)):
            self._enter(node, tag, attributes, depth)

    def _enter(self, node: LexborNode, tag: str, attributes: dict[str, str | None], depth: int) -> None:
        get = attributes.get
        names = f"{get('class') or ''} {get('id') or ''} {get('role') or ''} {get('itemprop') or ''}"
        outer, self._box = self._box, len(self.boxes)
        self.boxes.append(Box(self._box, outer, tag, names))
        if tag in ("ul", "ol", "menu"):
            number = self._number
            self._number = tables.number(get("start"), 1) if tag == "ol" else None
            self._tight = self._tight and self._in_list
            self._children(node, depth)
            self._number = number
        elif tag == "table" and (rows := tables.data_rows(node)):
            self._table(node, rows, depth)
        else:
            self._children(node, depth)
        self._flush()
        self._box = outer

    def _flow(self, node: LexborNode, tag: str, attributes: dict[str, str | None], depth: int) -> None:
        indent, in_list, count = self._indent, self._in_list, len(self.blocks)
        lead = self._lead
        if tag == "li":
            marker = "- "
            if self._number is not None:
                self._number = tables.number(attributes.get("value"), self._number) + 1
                marker = f"{self._number - 1}. "
            self._lead, self._indent, self._in_list = lead + marker, indent + " " * len(marker), True
        elif tag == "blockquote":
            self._lead, self._indent = f"{lead}> ", f"{indent}> "
        self._level = _HEADINGS.get(tag, 0)
        self._children(node, depth)
        self._flush()
        for block in self.blocks[count:]:
            block.tag = block.tag or tag
        self._level, self._indent, self._in_list = 0, indent, in_list
        self._lead = lead if len(self.blocks) == count else indent

    def _inline(self, node: LexborNode, tag: str, attributes: dict[str, str | None], depth: int) -> None:
        if "aria-hidden" in attributes and _follows_formula(node):
            return  # It draws that a second time.
        if tag == "span":
            self._children(node, depth)
        elif tag == "a" and (href := attributes.get("href")) is not None:
            self._link(node, href, depth)
        elif tag == "br":
            self._text(" ", " " if self._level else _BREAK)
        elif tag in _EMPHASIS and not self._level and all(m.sign != _EMPHASIS[tag] for m in self._marks):
            self._marked(node, _Mark(len(self._parts), _EMPHASIS[tag]), depth)
        elif tag in _CODE and not node.css_first("pre, a[href]"):
            self._inline_code(node)
        elif tag == "img":
            self._image(attributes)
        elif tag == "math":
            sign = "$$" if attributes.get("display") == "block" else "$"
            if formula := mathml.tex(node):
                self._text(formula, sign + formula + sign)
        elif tag == "ins" and not self._level and node.text().strip():
            self._parts.append("<ins>")
            self._children(node, depth)
            self._parts.append("</ins>")
        elif tag == "input":
            if attributes.get("type") == "checkbox" and self._lead != self._indent:
                self._parts.append("[x] " if "checked" in attributes else "[ ] ")
        else:
            # Without its mark, 10<sup>3</sup> would read as 103.
            if tag == "sup" and node.text(deep=False).strip().lstrip("-−+").isdigit():
                self._parts.append("^")
            self._children(node, depth)
            if tag in ("button", "label"):
                self._text(" ")

    def _inline_code(self, node: LexborNode) -> None:
        code = listings.source(node) if node.css_first("br, div") else node.text()
        if "\n" in code.strip() and not self._level and not "".join(self._plain).strip():
            self._code(node)
        elif "data-spaced" in node.attributes and code.strip() and code.startswith(("  ", "\t")):
            self._text(
                code, markup.code_span(code.rstrip().replace(" ", _KEPT_SPACE).replace("\t", _KEPT_SPACE * 4))
            )
        elif words := " ".join(code.split()):
            before = " " if code[0].isspace() else ""
            after = " " if code[-1].isspace() else ""
            self._text(code, f"{before}{markup.code_span(words)}{after}")
        else:
            self._text(code)

    def _image(self, attributes: dict[str, str | None]) -> None:
        if alt := markup.label(" ".join((attributes.get("alt") or "").split())):
            source = attributes.get("src")
            url = source and not self._links and markup.absolute(self._base, source)
            self._parts.append(f"!{markup.link(alt, url)}" if url else f" {alt} ")

    def _link(self, node: LexborNode, href: str, depth: int) -> None:
        url = markup.absolute(self._base, href)
        if url and "#" in url and url.partition("#")[0] == self._base.partition("#")[0]:
            if not _WORD.search(node.text()):  # A permalink's ¶.
                self._anchors += [named.id or "" for named in node.css("[id]")]
                return
            if self._level or href == "#":
                url = None
        self._links += 1
        self._marked(node, _Mark(len(self._parts), url=url), depth)
        self._links -= 1

    def _marked(self, node: LexborNode, mark: _Mark, depth: int) -> None:
        self._marks.append(mark)
        self._children(node, depth)
        self._close(self._marks.pop())

    def _close(self, mark: _Mark) -> None:
        inner = "".join(self._parts[mark.start :])
        core = inner.strip().strip(_BREAK).strip()
        if core and (mark.url or (mark.sign and "*" not in core)):  # Or *args would lose its star among ours.
            before, _, after = inner.partition(core)
            core = (
                markup.link(core.replace(_BREAK, " "), mark.url) if mark.url else mark.sign + core + mark.sign
            )
            self._parts[mark.start :] = [before + core + after]
            mark.url = None  # A link around a whole card is written once.

    def _flush(self) -> None:
        if not self._parts:
            return
        for mark in reversed(self._marks):
            self._close(mark)
            mark.start = 0
        markdown = " ".join("".join(self._parts).split())
        text, linked = " ".join("".join(self._plain).split()), self._linked
        self._parts, self._plain, self._linked = [], [], 0
        if _BREAK in markdown:
            markdown = re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.strip, markdown.split(_BREAK)))).strip()
        markdown = markdown.replace(_KEPT_SPACE, " ")
        if not markdown.strip("\u200b\ufeff"):
            return
        if self._level:
            self._add(
                Block("heading", f"{'#' * self._level} {markdown}", text, self._box, linked, self._level)
            )
            return
        markdown = self._lead + markup.prose(markdown).replace("\n", f"\n{self._indent}")
        tight = self._tight and self._in_list and self._lead != self._indent
        self._add(Block("text", markdown, text, self._box, linked, tight=tight))
        self._tight = self._in_list

    def _add(self, block: Block) -> None:
        if self._anchors:
            block.anchors += self._anchors
            self._anchors = []
        self.blocks.append(block)
        self._lead, self._tight = self._indent, False

    def _code(self, node: LexborNode) -> None:
        # Never indented under a list item or a quote, so that it can be copied as it stands.
        if (code := listings.source(node)).strip():
            self._flush()
            self._add(Block("code", markup.fenced(code, listings.language(node)), code, self._box))

    def _table(self, table: LexborNode, rows: list[list[LexborNode]], depth: int) -> None:
        if caption := table.css_first("caption"):
            self._element(caption, "caption", depth)
        state = self._indent, self._in_list
        self._lead, self._indent, self._in_list = "", "", False
        grid = tables.Grid()
        read = [self._row(cells, grid, depth) for cells in rows]
        width = max(len(line) for line, _, _ in read)
        titled = tables.is_header(rows[0])
        titles = read[0][0] if titled else []
        head = f"{markup.row(titles + [''] * (width - len(titles)))}\n{markup.row(['---'] * width)}"
        begun = False
        for index, (line, block, code) in enumerate(read):
            if titled and index == 0:
                block.markdown = head
            elif any(line):
                block.markdown, block.tight = (
                    markup.row(line) if begun else f"{head}\n{markup.row(line)}",
                    begun,
                )
            if block.markdown:
                self._add(block)
                begun = True
            # A cell cannot hold a fence, so a row's code follows the row, and then the table starts again.
            for listing in code:
                self._add(listing)
                begun = False
        self._indent, self._in_list = state
        self._lead = self._indent

    def _row(
        self, cells: list[LexborNode], grid: tables.Grid, depth: int
    ) -> tuple[list[str], Block, list[Block]]:
        start = len(self.blocks)
        row = Block("row", "", "", self._box)
        texts, code = [], []
        for cell in cells:
            self._anchors += filter(None, (cell.id, (cell.parent or cell).id))
            self._children(cell, depth + 3)
            self._flush()
            inner, self.blocks[start:] = self.blocks[start:], []
            lines = []
            for block in inner:
                row.anchors += block.anchors
                if block.kind == "code":
                    block.box = self._box
                    code.append(block)
                    lines.append("(code below)")
                else:
                    row.text += f"{block.text} "
                    row.linked += block.linked
                    lines.append(block.markdown[block.level :].lstrip())
            texts.append((cell, "\n".join(lines)))
        return grid.place(texts), row, code
