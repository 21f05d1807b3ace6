"""Load a URL in a scratch page, and say what came: something to read, an image, or a file."""

import mimetypes
import re
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit

import trio

from pifoxd.browser import admission, loading
from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.errors import BrowserRefused, DialogOpen
from pifoxd.browser.interface import MAX_BODY, Page
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote
from pifoxd.fetch import capturing
from pifoxd.fetch.capturing import Capture
from pifoxd.fetch.jobs import Kind, Source

READ_SECONDS = 10  # for reading a page, once the wait for it has ended
MAX_IMAGE_SIDE = 2000
MAX_IMAGE_BYTES = 3_700_000  # Models take 5 MB, in base64.
_FOR_MODELS = {"image/png", "image/jpeg", "image/gif", "image/webp"}
_TEXT = re.compile(r"text/.*|.*[/+-](json|ndjson|xml|yaml|toml|javascript|sh|sql)")


@dataclass
class Fetched:
    url: str
    status: int | None
    mime: str
    seen: Capture | None = None
    source: Source | None = None
    image: tuple[str, bytes] | None = None
    path: Path | None = None
    challenge: str | None = None
    refusal: str = ""  # HTTP authentication stands before the content.
    notes: list[str] = field(default_factory=list)


async def fetch(page: Page, url: str, home: Path, seconds: float, login_for: admission.LoginFor) -> Fetched:
    """Waits for the page for at most `seconds`, and then reads what is there."""
    downloads: list[Event] = []

    def note_download(name: EventName, event: Event) -> None:
        if name == "download":
            downloads.append(event)

    page.events.add(note_download)
    activity, mark = page.activity, page.activity.mark()
    seen, whole = None, False
    with trio.move_on_after(seconds):
        try:
            await admission.go(page, url, login_for)
        except ToolError as error:
            raise _empty_answer(page, url, error) or error from None
        served = await capturing.served(page) if activity.url != "about:blank" else capturing.Served()
        whole = capturing.is_whole(page, mark, served)
        if not whole:
            await loading.settle(page, mark, acted=False)
        while activity.url != "about:blank" and not seen:
            loading.require_loaded(activity, mark)
            whole = whole or await capturing.drawn(page, mark, eager=not served.is_served)
            seen = await capturing.capture(page)
            if await capturing.past_bot_check(page, seen):
                seen, whole = None, False
    if activity.url == "about:blank":
        if not downloads:
            raise trio.TooSlowError
        return await _download(page, downloads[0], home)
    while not seen:
        await capturing.dismiss_dialog(page)
        try:
            seen = await capturing.capture(page)
        except DialogOpen:
            continue
    fetched = await from_page(page, seen, home)
    if not whole:
        fetched.notes.append("The page was still loading, so some of it may be missing.")
    return fetched


def _empty_answer(page: Page, url: str, error: ToolError) -> ToolError | None:
    """A browser treats an answer with no body as a failure to load. The status says more."""
    status = page.activity.last_answer().status
    if error.code == "blocked":
        return None
    if status < 400 and status not in (204, 205) and "HTTP_RESPONSE_CODE" not in error.message:
        return None
    named = f"HTTP {status}" if status else "an error status"  # An adopted server does not tell which.
    return ToolError(
        "navigation_failed", f"{address(url)} answered {named}, with no page to show.", status=status or None
    )


async def from_page(page: Page, seen: Capture, home: Path) -> Fetched:
    """What an open page holds."""
    if failed := page.activity.failed:
        raise loading.not_loaded(failed.url, quote(failed.error, 200))
    if seen.failure:
        raise loading.not_loaded(seen.url, quote(seen.failure, 200))
    mime, charset = _media((page.activity.document and page.activity.document.mime) or seen.type)
    fetched = Fetched(seen.url, capturing.status(page), mime, seen)
    if admission.wants_login(document := page.activity.document) and document:
        fetched.refusal = admission.asks_for_login(document)
    if seen.cut:
        fetched.notes.append(f"Only the first {capturing.MAX_HTML:,} characters of the page were read.")
    if seen.html:
        fetched.challenge = capturing.challenge(page, seen)
        fetched.source = Source("html", seen.url, seen.html)
        return fetched
    try:
        if _TEXT.fullmatch(mime):
            text = await capturing.text(page, seen, declared=bool(charset))
            fetched.source = Source(_kind(mime, seen.url), seen.url, text)
            return fetched
        data = await capturing.body(page)
    except BrowserRefused as error:
        raise ToolError(
            "navigation_failed", f"The file could not be read: {quote(str(error), 200)}."
        ) from None
    if (
        seen.picture
        and mime in _FOR_MODELS
        and seen.picture.side <= MAX_IMAGE_SIDE
        and len(data) <= MAX_IMAGE_BYTES
    ):
        fetched.image = mime, data
    else:
        name = unquote(urlsplit(seen.url).path.rpartition("/")[2]) or "file"
        name += "" if "." in name else mimetypes.guess_extension(mime) or ""
        fetched.path = await trio.to_thread.run_sync(files.save, home, name, data)
        if seen.picture:
            fetched.image = "image/png", await page.screenshot(seen.picture.box)
            fetched.notes.append("The image is shown as the browser draws it; the file is the original.")
        elif data.startswith(b"%PDF-"):
            fetched.source = Source("pdf", seen.url, path=str(fetched.path))
    return fetched


async def _download(page: Page, download: Event, home: Path) -> Fetched:
    await page.check_hosts()
    answer = page.activity.last_answer()
    path = files.artifact(home, download.text)
    try:
        await page.save(download, path)
    except BrowserRefused as error:
        raise ToolError("navigation_failed", f"The download failed: {quote(str(error), 200)}.") from None
    path.chmod(0o600)
    return from_file(path, download.url, answer)


def from_file(path: Path, url: str, answer: Event) -> Fetched:
    """What a file holds that has come as `answer`."""
    mime, charset = _media(answer.mime or mimetypes.guess_type(path.name)[0] or "application/octet-stream")
    fetched = Fetched(url, answer.status or None, mime, path=path)
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(b"%PDF-"):
        fetched.source = Source("pdf", url, path=str(path))
    elif _TEXT.fullmatch(mime) and path.stat().st_size <= MAX_BODY:
        fetched.source = Source(_kind(mime, path.name), url, path=str(path), charset=charset)
    return fetched


def _media(content_type: str) -> tuple[str, str]:
    header = Message()
    header["content-type"] = content_type
    return header.get_content_type(), header.get_content_charset("")


def _kind(mime: str, name: str) -> Kind:
    return (
        "markdown"
        if "markdown" in mime or re.search(r"\.(mdx?|markdown)([?#]|$)|llms[\w-]*\.txt", name)
        else "text"
    )
