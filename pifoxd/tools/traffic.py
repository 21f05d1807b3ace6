"""What a page said, asked for and downloaded, and a trace of the session."""

import mimetypes
import re
from contextlib import suppress
from email.message import Message
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import trio
from msgspec import Meta

from pifoxd import files
from pifoxd.browser.activity import Event
from pifoxd.browser.base import Page, Refused, unsupported
from pifoxd.errors import ToolError
from pifoxd.page.quote import address, fence, quote
from pifoxd.tabs import traffic
from pifoxd.tabs.tab import Download
from pifoxd.tabs.trace import MAX_CALLS, MAX_SECONDS, Trace
from pifoxd.tools.call import Call
from pifoxd.tools.listing import BYTES, ListArgs, Offset, Query, listing
from pifoxd.tools.registry import GROUPS, Args, Reply, TabArgs, tool

GROUPS["console"] = "a page's log messages and errors"
GROUPS["network"] = "a page's requests, and a response's body"
GROUPS["downloads"] = "the files that pages have downloaded"
GROUPS["traces"] = "a record of this session's calls, with pictures"

BODY_SECONDS = 3  # for a response that is still arriving
MAX_TEXT = 4_000_000  # bytes; masking more would hold up other sessions
AROUND = 150  # characters on each side of a match in a body
_LEVELS = {"error": ("error", "exception", "assert"), "warning": ("error", "exception", "assert", "warning")}
_ASSETS = ("image", "font", "stylesheet", "script", "media")
_TEXT = re.compile(r"text/.*|.*[/+-](json|ndjson|xml|yaml|javascript|urlencoded)")


class Console(ListArgs):
    level: Annotated[Literal["error", "warning", "all"], Meta(description="The least that counts")] = "all"


class Network(ListArgs):
    failed: Annotated[bool, Meta(description="Only errors and statuses from 400")] = False
    assets: Annotated[bool, Meta(description="Also images, fonts, styles and scripts that loaded")] = False


class Response(TabArgs, kw_only=True):
    id: Annotated[int, Meta(description="The request's number in camofox_network")]
    query: Annotated[str, Meta(max_length=1000, description="Only the text around this")] = ""
    offset: Annotated[int, Meta(ge=0, description="Character to go on from")] = 0


class Downloads(Args):
    query: Query = ""
    offset: Offset = 0
    timeout: Annotated[int, Meta(ge=0, le=300_000, description="ms to wait for running ones")] = 10_000


class Tracing(Args):
    action: Literal["start", "stop"]
    screenshots: Annotated[bool, Meta(description="start: a picture after each call")] = True


class Said(msgspec.Struct):
    level: str
    text: str
    times: int


class Messages(msgspec.Struct, rename="camel"):
    messages: list[Said]
    total: int
    next_offset: int | None


class Request(msgspec.Struct):
    id: int
    method: str
    url: str
    kind: str
    status: int
    error: str
    done: bool


class Requests(msgspec.Struct, rename="camel"):
    requests: list[Request]
    total: int
    next_offset: int | None


class Body(msgspec.Struct, rename="camel"):
    status: int
    content_type: str
    bytes: int
    body: str | None = None
    path: str | None = None
    next_offset: int | None = None


class Files(msgspec.Struct, rename="camel"):
    downloads: list[Download]
    total: int
    next_offset: int | None


class Traced(msgspec.Struct):
    path: str
    calls: int


async def _watched(call: Call) -> tuple[Page, traffic.Hide]:
    page = await call.page()
    if not page.sees_traffic:
        unsupported("report a page's console or requests")
    await page.vet()
    return page, await traffic.masker(page, call.session.profile, call.hide)


@tool("camofox_console", "read", group="console")
async def console(call: Call, args: Console) -> Reply[Messages]:
    """List a tab's last 200 console messages and uncaught errors, the newest first."""
    page, mask = await _watched(call)
    wanted = [one for one in page.activity.console if one.kind in _LEVELS.get(args.level, (one.kind,))]
    rows = []
    for message, same in groupby(reversed(wanted)):
        said = Said(message.kind, mask(message.text), len(list(same)))
        rows.append((traffic.message_line(message, mask) + f" {said.times} times" * (said.times > 1), said))
    shown = listing("Messages, the newest first", rows, args.query, args.offset)
    return Reply(shown.text, Messages(*shown[1:]))


@tool("camofox_network", "read", group="network")
async def network(call: Call, args: Network) -> Reply[Requests]:
    """List a tab's last 500 network requests, the newest first: number, method, URL, kind and status."""
    page, mask = await _watched(call)
    rows = []
    for one in reversed(page.activity.requests.values()):
        if one.error or one.status >= 400 or (not args.failed and (args.assets or one.kind not in _ASSETS)):
            data = Request(one.id, one.method, mask(one.url), one.kind, one.status, one.error, one.done)
            rows.append((traffic.request_line(one, mask), data))
    shown = listing("Requests, the newest first", rows, args.query, args.offset)
    return Reply(shown.text, Requests(*shown[1:]))


@tool("camofox_response", "read", group="network")
async def response(call: Call, args: Response) -> Reply[Body]:
    """Give the body of a network response that a tab received, without asking the server again. Text comes
    in parts, with passwords and tokens masked; anything else is saved to a file."""
    page, mask = await _watched(call)
    if not (request := page.activity.requests.get(args.id)):
        raise ToolError("not_found", f"This tab has no request {args.id}; camofox_network lists them.")
    data = await _body(page, request)
    header = Message()
    header["content-type"] = request.mime or "application/octet-stream"
    body = Body(request.status, header.get_content_type(), len(data))
    head = f"Response {request.id}: {request.status}, {quote(body.content_type, 100)}, {len(data)} bytes"
    if data and not _TEXT.fullmatch(body.content_type):
        name = "response" + (mimetypes.guess_extension(body.content_type) or "")
        body.path = str(files.save(call.settings.home, name, data))
        return Reply(f"{head}, saved to {body.path}", body)
    if len(data) > MAX_TEXT:
        raise ToolError(
            "limit", f"{head}, is over {MAX_TEXT} bytes of text; read its address with web_fetch."
        )
    try:
        text = data.decode()  # Chromium hands over most text as UTF-8, whatever the server sent.
    except UnicodeDecodeError:
        text = data.decode(errors="replace")
        with suppress(LookupError, ValueError):
            text = data.decode(header.get_content_charset("utf-8"), "replace")
    text = mask(text)
    if args.offset and args.offset >= len(text):
        raise ToolError("invalid_arguments", f"`offset` is past the body's {len(text)} characters.")
    body.body, body.next_offset = _excerpt(text, args.query, args.offset)
    lines = [f"{head}.", fence(body.body) if body.body else "Nothing matches." * bool(args.query)]
    if body.next_offset:
        lines.append(f"There is more: repeat this call with offset={body.next_offset}.")
    return Reply("\n".join(filter(None, lines)), body)


async def _body(page: Page, request: Event) -> bytes:
    if not await page.activity.until(lambda: request.done, BODY_SECONDS):
        raise ToolError("timeout", f"Response {request.id} is still arriving; try again once it has ended.")
    if request.error:
        raise ToolError(
            "not_found", f"Request {request.id} failed ({quote(request.error, 100)}), so it has no body."
        )
    if request.status == 204 or 300 <= request.status < 304 or request.status in (307, 308):
        return b""
    try:
        return await page.body(request)
    except Refused:
        message = (
            f"The browser has not kept response {request.id}; have the page ask again, or use web_fetch."
        )
        raise ToolError("unavailable", message) from None


def _excerpt(text: str, query: str, start: int) -> tuple[str, int | None]:
    if not query:
        part = "".join(
            text[start : start + BYTES].encode()[:BYTES].decode(errors="ignore").splitlines(True)[:1500]
        )
        return part, start + len(part) if start + len(part) < len(text) else None
    parts: list[str] = []
    pattern, room = re.compile(re.escape(query), re.IGNORECASE), BYTES
    while match := pattern.search(text, start):
        part = text[max(match.start() - AROUND, 0) : match.end() + AROUND]
        if (room := room - len(part.encode()) - 5) < 0:
            return "\n…\n".join(parts), start
        parts.append(part)
        start = max(match.end(), match.end() + AROUND - len(query) + 1)
    return "\n…\n".join(parts), None


@tool("camofox_downloads", "read", group="downloads", deadline=310)
async def downloads(call: Call, args: Downloads) -> Reply[Files]:
    """List the files that this session's tabs have downloaded, with their paths. Waits for running ones."""
    with trio.move_on_after(args.timeout / 1000):
        while any(one.state == "running" for one in call.tabs.downloads):
            await trio.sleep(0.05)
    rows = []
    for one in call.tabs.downloads:
        # A signed address holds its credential in the query, and a data: address holds the file.
        url = (
            re.sub(r"(?<=://)[^/]*@|[?#].*", "", one.url)
            if one.url.startswith("http")
            else one.url.partition(":")[0] + ":"
        )
        name = call.hide(one.name)
        data = Download(name, call.hide(url), one.path, one.state)
        where = data.state
        if one.path:
            try:
                where = f"{Path(one.path).stat().st_size} bytes at {one.path}"
            except OSError:
                where = data.state = "deleted"
        rows.append((f"{quote(name, 100)} from {address(data.url)} {where}", data))
    shown = listing("Downloads", rows, args.query, args.offset)
    return Reply(shown.text, Files(*shown[1:]))


@tool("camofox_trace", "move", group="traces")
async def trace(call: Call, args: Tracing) -> Reply[Traced]:
    """Start or stop a trace: one HTML file with the result, requests, console messages and a screenshot of
    each call in this session, for a person to review. It holds no arguments, headers or other sessions."""
    tabs, current = call.tabs, call.tabs.trace
    if args.action == "stop":
        if not current:
            raise ToolError("invalid_arguments", "This session has no trace; begin one with `action` start.")
        tabs.trace = None
        early = "" if current.running else f"It had stopped earlier, as {current.ended}. "
        text = f"{early}The trace of {current.calls} calls is in {current.path}"
    elif current and current.running:
        text = f"This session is being traced already, to {current.path}"
    else:
        current = tabs.trace = Trace(call.settings.home, tabs, pictures=args.screenshots)
        text = f"Tracing for at most {MAX_CALLS} calls or {MAX_SECONDS // 60} minutes, to {current.path}"
    return Reply(text, Traced(str(current.path), current.calls))
