"""WCXB's pages and its scoring, for the benchmark and for the trainer.

WCXB is by Murrough Foley (CC BY 4.0): github.com/Murrough-Foley/web-content-extraction-benchmark.
"""

import gzip
import json
import random
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from pifoxd.markdown import html
from pifoxd.markdown.document import join

FENCED = re.compile(r"^([ >]*)(`{3,})[^`\n]*\n(.*?)\n[ >]*\2 *$", re.MULTILINE | re.DOTALL)
TARGET = r"\((?:\\.|[^\s()\\])*(?: \"(?:\\.|[^\"\\])*\")?\)"
IMAGE = re.compile(r"!\[(?:\\.|[^\]\\])*\]" + TARGET)
LINK_TARGET = re.compile(r"\]" + TARGET)


@dataclass
class Page:
    path: Path
    url: str
    kind: str
    truth: str

    @property
    def html(self):
        return gzip.decompress(self.path.read_bytes()).decode(errors="replace")

    @property
    def site(self):
        return (urlsplit(self.url).hostname or "").removeprefix("www.")

    def fold(self, folds):
        """All pages of one site share a fold."""
        return zlib.crc32(self.site.encode()) % folds


def load(folder, split="dev", sample=None):
    folder = Path(folder, split)
    paths = sorted(folder.glob("ground-truth/*.json"))
    if not paths:
        raise SystemExit(f"{folder} has no ground-truth/*.json: give the folder of a WCXB checkout.")
    if sample:
        paths = sorted(random.Random(0).sample(paths, min(sample, len(paths))))
    pages = []
    for path in paths:
        data = json.loads(path.read_bytes())
        kind = (data.get("_internal") or {}).get("page_type") or "article"
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        pages.append(
            Page(
                folder / "html" / f"{path.stem}.html.gz",
                data.get("url") or "https://example.test/",
                "collection" if kind == "category" else kind,
                data["ground_truth"].get("main_content") or "",
            )
        )
    return pages


def convert(source, url, model):
    return join([part for part in html.read(source, url, model).parts if part.main])


def words(text):
    return re.findall(r"\w+", text.lower())


def plain(markdown):
    """WCXB's truth is plain text, so addresses, images and escapes do not count for or against anyone."""
    text = LINK_TARGET.sub("]", IMAGE.sub("", FENCED.sub(r"\3", markdown)))
    text = re.sub(r"(?<![\w\\])_+(?=\S)|(?<=[^\s\\])_+(?!\w)", "", text)  # Turndown's emphasis.
    return text.replace("<br>", " ").replace("\\_", "_")


def f1(text, truth):
    """Word-level F1, as WCXB defines it."""
    got, wanted = Counter(words(text)), Counter(words(truth))
    if not wanted:
        return float(not got)
    return 2 * (got & wanted).total() / (got.total() + wanted.total())


def letters(text):
    return "".join(words(text))


def structures(page):
    """The code blocks and the table rows of two or more cells whose text is in the page's ground truth."""
    tree, truth = LexborHTMLParser(page.html), letters(page.truth)
    tree.strip_tags(["script", "style", "button"])
    for line_break in tree.css("br"):
        line_break.replace_with("\n")
    code = [pre.text() for pre in tree.css("pre")]
    rows = [
        [letters(cell.text()) for cell in row.iter()] for row in tree.css("tr") if not row.css("table, pre")
    ]
    rows = [cells for row in rows if len(cells := [cell for cell in row if cell]) > 1]
    return (
        [text for text in code if re.search(r"[^\W\d]", text) and letters(text) in truth],
        [cells for cells in rows if "".join(cells) in truth],
    )


def code_kept(code, markdown):
    """How many blocks stand in a fence with every character and all their indentation."""

    def shape(text):
        # Line breaks are left out of the comparison: many highlighters draw them with elements.
        return text.replace("\xa0", " ").replace("\n", "").rstrip()

    fences = {
        shape("\n".join(line.removeprefix(indent) for line in body.split("\n")))
        for indent, _, body in FENCED.findall(markdown)
    }
    return sum(shape(text) in fences for text in code)


def rows_kept(rows, markdown):
    """How many rows stand on one line of a table, with their cells in order."""
    lines = [letters(plain(line)) for line in markdown.split("\n") if line.lstrip().startswith("|")]

    def holds(line, cells):
        rest = iter(line)
        return all(letter in rest for letter in "".join(cells)) and len(line) < 2 * len("".join(cells)) + 80

    return sum(any(holds(line, cells) for line in lines) for cells in rows)
