"""Get from a browser's page what there is to read: its markup once scripts have drawn it, or its bytes."""

from contextlib import suppress

import msgspec
import trio

from pifoxd.browser import loading
from pifoxd.browser.activity import Event, Mark
from pifoxd.browser.errors import BrowserRefused, DialogOpen, DocumentGone
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.policy import walls

MAX_HTML = 20_000_000  # Characters, after what is hidden is left out.
POLL_SECONDS = 0.1
REQUEST_SECONDS = 3  # For the requests of a page that already shows its content.
PLACEHOLDER_SECONDS = 3  # For a page that shows a placeholder and has no request open.
SPARSE_SECONDS = 1.2  # For a page with scripts, next to no text, and no other sign.
GROWTH_SECONDS = 4  # For text that keeps growing.
BOT_CHECK_SECONDS = 6  # Many let a real browser through by themselves.


class Picture(msgspec.Struct):
    side: int  # The longer one, in the image's own pixels.
    box: dict[str, float]


class Capture(msgspec.Struct):
    url: str
    title: str
    type: str
    html: str = ""
    text: str = ""  # The start of what a page shows, or all of a text file.
    charset: str = ""  # In which the browser read a text file.
    password: bool = False
    cut: bool = False
    picture: Picture | None = None


class _Pending(msgspec.Struct):
    waiting: bool
    size: int
    sparse: bool = False


def status(page: Page) -> int | None:
    return (page.activity.document and page.activity.document.status) or None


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


async def drawn(page: Page, mark: Mark) -> bool:
    """Waits while more content seems to be coming. False if a request for it is still open."""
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
        requests, spent = activity.awaited(mark), trio.current_time() - began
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
        while walls.challenge(status(page), seen.title, seen.text) == "bot check":
            await trio.sleep(3 * POLL_SECONDS)
            checked, seen = True, await capture(page)
        return checked
    return False


async def body(page: Page) -> bytes:
    """The bytes of a document that is not HTML."""
    document = _document(page)
    if document.mime.startswith(("video/", "audio/")):  # A player drops the response, and asks for ranges.
        return await page.refetch(document)
    with suppress(BrowserRefused):
        data = await page.body(document)
        # For a PDF, Chromium hands over the page of its viewer.
        if "pdf" not in document.mime or data.startswith(b"%PDF-"):
            return data
    return await page.refetch(document)


async def text(page: Page, seen: Capture, *, declared: bool) -> str:
    """A text document. `declared` is whether the server named its charset."""
    try:
        if seen.charset == "UTF-8" or seen.text.isascii():
            return (await body(page)).decode("utf-8-sig", "replace")
        # A browser takes undeclared UTF-8 for Latin-1, and Chromium keeps only what it made of it.
        return seen.text if declared else (await page.refetch(_document(page))).decode("utf-8-sig")
    except BrowserRefused, UnicodeDecodeError:
        if not seen.text:
            raise
        return seen.text


def _document(page: Page) -> Event:
    return page.activity.document or Event(url=page.activity.url)
