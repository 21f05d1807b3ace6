"""What the daemon asks of a worker, and what it gets back. One line of JSON goes each way."""

from typing import Literal

import msgspec

from pifoxd.common.errors import Code
from pifoxd.markdown.excerpt import View

Kind = Literal["html", "text", "markdown", "pdf"]


class Source(msgspec.Struct):
    kind: Kind
    url: str
    content: str = ""
    path: str = ""  # Of a file that holds the content instead.
    charset: str = ""


class Read(msgspec.Struct, tag=True):
    """Gives an `Excerpt`. With no source, it reads the document that an earlier job left in `store`."""

    view: View
    source: Source | None = None
    store: str = ""  # The document is saved here if there is more of it than the excerpt.


class Scrape(msgspec.Struct, tag=True):
    """Gives the `Hits` on a search engine's page."""

    engine: Literal["duckduckgo", "kagi"]
    html: str


class Hit(msgspec.Struct):
    title: str
    url: str
    description: str


class Hits(msgspec.Struct):
    hits: list[Hit]
    why_none: Literal["no_match", "challenge", "signed_out", "unknown"] = "unknown"


class Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: tuple[Code, str] | None = None
