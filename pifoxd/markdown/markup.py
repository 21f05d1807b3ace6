"""Markdown's small pieces: links, code and table rows, written so that a page's text stays text."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urljoin, urlsplit

_TICKS = re.compile(r"`+")
_BREAKS_A_LINK = re.compile(r"[\s()<>\\\x00-\x1f]")
_STARTS_A_BLOCK = re.compile(r"^(?=#{1,6}(?: |$)|```|~~~|>|[-=]{3,}$)", re.MULTILINE)


def absolute(base: str, href: str) -> str | None:
    """Where a link leads, or None if it is no address that a reader could use."""
    href = href.strip()
    if href.startswith(("https://", "http://")):
        return href
    try:
        # The two most common forms go round urljoin, which would take a tenth of a page's time.
        if href.startswith("#"):
            return base.partition("#")[0] + href
        if href.startswith("/") and "//" not in href and "/." not in href and base.startswith("http"):
            return "{}://{}".format(*urlsplit(base)) + href
        url = urljoin(base, href)
    except ValueError:
        return None
    return None if url.lower().startswith(("javascript:", "data:", "blob:", "vbscript:")) else url


def link(label: str, url: str) -> str:
    if _BREAKS_A_LINK.search(url):
        url = _BREAKS_A_LINK.sub(lambda found: quote(found[0]), url)
    return f"[{label}]({url})"


def label(text: str) -> str:
    """Plain text made safe between a link's brackets."""
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


def prose(text: str) -> str:
    """Keep lines of text from reading as a heading, a fence, a quote or a rule."""
    return _STARTS_A_BLOCK.sub(r"\\", text) if text[0] in "#`~>-=" or "\n" in text else text


def _ticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _TICKS.findall(code))])


def code_span(code: str) -> str:
    ticks = _ticks(code, 1)
    return f"`{code}`" if ticks == "`" else f"{ticks} {code} {ticks}"


def fenced(code: str, language: str) -> str:
    fence = _ticks(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").replace("\n", "<br>") for cell in cells) + " |"
