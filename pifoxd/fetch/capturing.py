"""Get from a browser's page what there is to read: its markup once scripts have drawn it, or its bytes."""

import re
from contextlib import suppress

import msgspec
import trio

from pifoxd.browser import loading
from pifoxd.browser.activity import Event, Mark
from pifoxd.browser.errors import BrowserRefused, DialogOpen, DocumentGone
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.wall_signs import Signs
from pifoxd.policy import walls

MAX_HTML = 20_000_000  # Characters, after what is hidden is left out.
POLL_SECONDS = 0.1
REQUEST_SECONDS = 3  # For the requests of a page that already shows its content.
PLACEHOLDER_SECONDS = 3  # For a page that shows a placeholder and has no request open.
SPARSE_SECONDS = 1.2  # For a page with scripts, next to no text, and no other sign.
GROWTH_SECONDS = 4  # For text that keeps growing.
BOT_CHECK_SECONDS = 6  # Many let a real browser through by themselves.
MAX_TAIL = 100_000  # Bytes of scripts at a document's end.
_NO_TEXT = re.compile(
    rb"(?is)<(script|noscript|style|template)\b.*?(</\1>|\Z)|<!--.*?(-->|\Z)|</\w+>|<(div|span|img)\b[^<>]*>"
)


class Picture(msgspec.Struct):
    side: int  # The longer one, in the image's own pixels.
    box: dict[str, float]


class Capture(msgspec.Struct):
    url: str
    title: str
    type: str
    html: str = ""
    text: str = ""  # All of a text file.
    charset: str = ""  # In which the browser read that.
    cut: bool = False
    failure: str = ""  # Why the browser shows a page of its own.
    picture: Picture | None = None
    signs: Signs = msgspec.field(default_factory=Signs)


class Served(msgspec.Struct, rename="camel"):
    is_served: bool = False
    has_gap: bool = False  # It has an empty element, which a script may be about to fill.
    blocked_by: str = ""  # The address of a script that holds the parser up.


class _Pending(msgspec.Struct):
    waiting: bool
    size: int
    sparse: bool = False


def status(page: Page) -> int | None:
    return (page.activity.document and page.activity.document.status) or None


def challenge(page: Page, seen: Capture) -> str | None:
    document = page.activity.document
    return walls.challenge(status(page), seen.signs, is_declared=bool(document and document.challenges))


async def served(page: Page) -> Served:
    """Waits for the document and its styles, but not for a script that has no text after it."""
    milliseconds = loading.PARSE_SECONDS * 1000
    try:
        found = await page.task(Served, "served", milliseconds, "blocked")
        if found.blocked_by:
            until = "now" if await _ends_with_scripts(page, found.blocked_by) else "parsed"
            found = await page.task(Served, "served", milliseconds, until)
    except DialogOpen, DocumentGone:
        return Served()
    return found


async def _ends_with_scripts(page: Page, first: str) -> bool:
    document = page.activity.document
    if not (document and document.done):
        return False
    with suppress(BrowserRefused, ToolError):
        _, found, rest = (await page.body(document)).partition(first.partition("&")[0].encode())
        return bool(found) and len(rest) < MAX_TAIL and not _NO_TEXT.sub(b"", b"<script " + rest).strip()
    return False


def is_whole(page: Page, mark: Mark, found: Served) -> bool:
    """Whether the content has come with the document, and the page has asked for no more."""
    activity = page.activity
    has_asked = any(one.kind in ("xhr", "fetch") for one in activity.awaited(mark, eager=False))
    may_grow = found.has_gap or has_asked or not page.capabilities.reports_traffic
    return found.is_served and not (may_grow or activity.navigation)


async def capture(page: Page) -> Capture:
    for _ in range(3):
        with suppress(DocumentGone):
            return await page.task(Capture, "capture", MAX_HTML)
        await loading.settle(page, page.activity.mark(), acted=False)
    raise ToolError("timeout", "The page keeps moving on to other pages; try again later.")


async def dismiss_dialog(page: Page) -> None:
    if page.activity.dialog:
        with suppress(DialogOpen, DocumentGone, BrowserRefused):
            await page.answer(page.activity.dialog, accept=False)


async def drawn(page: Page, mark: Mark, *, eager: bool) -> bool:
    """Waits while more content seems to be coming. False if a request for it is still open.

    With `eager`, other sites' scripts may bring it too.
    """
    activity = page.activity
    began = busy_at = trio.current_time()
    size = first_size = None
    while True:
        await dismiss_dialog(page)
        try:
            now = await page.task(_Pending, "pending")
        except DialogOpen, DocumentGone:
            await loading.settle(page, activity.mark(), acted=False)
            now = _Pending(waiting=True, size=0)
            busy_at = trio.current_time()
        requests, spent = activity.awaited(mark, eager=eager), trio.current_time() - began
        if requests:
            busy_at = trio.current_time()
        first_size = now.size if first_size is None else first_size
        if not (
            (now.waiting and trio.current_time() - busy_at < PLACEHOLDER_SECONDS)
            or (now.sparse and now.size == first_size and spent < SPARSE_SECONDS)
            or (requests and spent < REQUEST_SECONDS - loading.LOAD_REQUEST_SECONDS)
            or (size is not None and now.size > size and spent < GROWTH_SECONDS)
        ):
            return not requests
        size = now.size
        await trio.sleep(POLL_SECONDS)


async def past_bot_check(page: Page, seen: Capture) -> bool:
    """If `seen` is a check that runs by itself, waits for it to end. True if it did."""
    with trio.move_on_after(BOT_CHECK_SECONDS):
        checked = False
        while challenge(page, seen) == "bot check":
            await trio.sleep(3 * POLL_SECONDS)
            checked, seen = True, await capture(page)
        return checked
    return False


async def body(page: Page) -> bytes:
    """The bytes of a document that is not HTML."""
    document = _document(page)
    # A player drops the response, and asks for ranges.
    if not document.mime.startswith(("video/", "audio/")):
        with suppress(BrowserRefused):
            data = await page.body(document)
            # The user's own Chrome shows a PDF in its viewer, and hands over the page of that.
            if "pdf" not in document.mime or data.startswith(b"%PDF-"):
                return data
    if document.method == "POST":
        raise BrowserRefused("it answered a form, which is not sent again")
    return await page.refetch(document)


async def text(page: Page, seen: Capture, *, declared: bool) -> str:
    """A text document. `declared` is whether the server named its charset."""
    try:
        if seen.charset == "UTF-8" or seen.text.isascii():
            return (await body(page)).decode("utf-8-sig", "replace")
        # A browser takes undeclared UTF-8 for Latin-1, and Chromium keeps only what it made of it.
        return seen.text if declared else _as_sent(seen).decode("utf-8-sig")
    except BrowserRefused, UnicodeError, LookupError:
        if not seen.text:
            raise
        return seen.text


def _as_sent(seen: Capture) -> bytes:
    """A browser reads a byte that its charset lacks as the control character of that number."""
    return b"".join(
        piece.encode("latin-1" if at % 2 else seen.charset)
        for at, piece in enumerate(re.split(r"([\x80-\x9f]+)", seen.text))
    )


def _document(page: Page) -> Event:
    return page.activity.document or Event(url=page.activity.url)
