"""The `network` group."""

import mimetypes
import re
from contextlib import suppress
from email.message import Message
from typing import Annotated

import msgspec
from msgspec import Meta

from pifoxd.browser.activity import CALLED_OFF, Event
from pifoxd.browser.errors import BrowserRefused
from pifoxd.browser.interface import Page
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence, quote
from pifoxd.tabs import traffic
from pifoxd.tools.call import Call
from pifoxd.tools.listing import BYTES, ListArgs, listing
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool
from pifoxd.tools.traffic import watched_page

GROUPS["network"] = "a page's requests and WebSockets, with headers and bodies; mocking them"

BODY_SECONDS = 3  # for a response that is still arriving
MAX_TEXT = 4_000_000  # bytes; masking more would hold up other sessions
AROUND = 150  # characters on each side of a match in a body
_ASSETS = ("image", "font", "stylesheet", "script", "media")
_TEXT = re.compile(r"text/.*|.*[/+-](json|ndjson|xml|yaml|javascript|urlencoded)")


class Network(ListArgs):
    failed: Annotated[bool, Meta(description="Only errors and statuses from 400")] = False
    assets: Annotated[bool, Meta(description="Also images, fonts, styles and scripts that loaded")] = False


class Response(TabArgs, kw_only=True):
    id: Annotated[int, Meta(description="The request's number in camofox_network")]
    query: Annotated[str, Meta(max_length=1000, description="Only the text around this")] = ""
    offset: Annotated[int, Meta(ge=0, description="Character to go on from")] = 0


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


@tool("camofox_network", "read", group="network")
async def network(call: Call, args: Network) -> Reply[Requests]:
    """List a tab's last 500 network requests, the newest first: number, method, URL, kind and status."""
    page, mask = await watched_page(call)
    rows = []
    for one in reversed(page.activity.requests.values()):
        is_left_unread = one.status and CALLED_OFF.search(one.error)
        has_failed = one.status >= 400 or (one.error and not is_left_unread)
        if has_failed or (not args.failed and (args.assets or one.kind not in _ASSETS)):
            data = Request(one.id, one.method, mask(one.url), one.kind, one.status, one.error, one.done)
            rows.append((traffic.request_line(one, mask), data))
    shown = listing("Requests, the newest first", rows, args.query, args.offset)
    unseen = (
        ""
        if page.capabilities.reports_sent
        else "\nThis engine reports no WebSockets; camoufox and chromium do."
    )
    return Reply(shown.text + unseen, Requests(*shown[1:]))


@tool("camofox_response", "read", group="network")
async def response(call: Call, args: Response) -> Reply[Body]:
    """Give the body of a network response that a tab received, without asking the server again. Text comes
    in parts, with passwords and tokens masked; anything else is saved to a file."""
    page, mask = await watched_page(call)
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
    lines = [f"{head}."]
    if body.body:
        lines.append(fence(body.body))
    elif args.query:
        lines.append("Nothing matches.")
    if body.next_offset:
        lines.append(f"There is more: repeat this call with offset={body.next_offset}.")
    return Reply("\n".join(lines), body)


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
    except BrowserRefused:
        message = (
            f"The browser has not kept response {request.id}; have the page ask again, or use web_fetch."
        )
        raise ToolError("not_found", message) from None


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
