"""One request in full, of the `network` group."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

from pifoxd.browser.developing import Details, Header, SocketFrame
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence, harmless, quote
from pifoxd.policy.masking import MASK
from pifoxd.tabs import traffic
from pifoxd.tools.call import Call
from pifoxd.tools.listing import BYTES, listing
from pifoxd.tools.registry import Reply, TabArgs, tool
from pifoxd.tools.traffic import watched_page

_CREDENTIAL = re.compile(
    r"(?<!www-)auth(?!ority)|token|secret|key$|session|csrf|xsrf|signature|credential|passw|jwt"
)
_FORM_FIELD = re.compile(r'(name="[^"]*(?:token|secret|pass|key)[^"]*"\r\n\r\n)[^\r]*', re.IGNORECASE)
_PHASES = {
    "dns": ("domainLookupStart", "domainLookupEnd"),
    "connect": ("connectStart", "connectEnd"),
    "wait": ("requestStart", "responseStart"),
    "receive": ("responseStart", "responseEnd"),
}


class Asked(TabArgs, kw_only=True):
    id: Annotated[int, Meta(description="The request's number in camofox_network")]
    offset: Annotated[int, Meta(ge=0, description="WebSocket frames to skip")] = 0


class Whole(msgspec.Struct, rename="camel"):
    method: str
    url: str
    status: int
    request_headers: list[Header]
    response_headers: list[Header]
    body: str
    timing: dict[str, int]
    frames: list[SocketFrame]


@tool("camofox_request", "read", group="network")
async def request(call: Call, args: Asked) -> Reply[Whole]:
    """Give a request's headers, body and timing, and its answer's headers; or a WebSocket's last 200 frames.
    Credentials are masked."""
    page, mask = await watched_page(call)
    if not (asked := page.activity.requests.get(args.id)):
        raise ToolError("not_found", f"This tab has no request {args.id}; camofox_network lists them.")
    details = await page.details(asked)
    sent, got = (
        [_masked(one, mask) for one in _rejoined(side)]
        for side in (details.request_headers, details.response_headers)
    )
    whole = Whole(
        asked.method, mask(asked.url), asked.status, sent, got, _body(details, mask), _timing(details), []
    )
    lines = [traffic.request_line(asked, mask)]
    if asked.kind == "websocket":
        shown = listing("Frames, the newest first", _frames(details, mask), "", args.offset)
        whole.frames = shown.entries
        dropped = details.frame_count - len(details.frames)
        return Reply(
            "\n".join(
                [*lines, shown.text, *([f"{dropped} earlier ones are not kept."] if dropped > 0 else [])]
            ),
            whole,
        )
    if asked.method != "GET" and not page.capabilities.reports_sent:
        lines.append("This engine reports no request's body; camoufox and chromium do.")
    if whole.timing:
        lines.append(f"Time in ms: {', '.join(f'{phase} {ms}' for phase, ms in whole.timing.items())}.")
    parts = [f"> {one.name}: {one.value}" for one in sent] + ([whole.body] if whole.body else [])
    lines.append(fence(harmless("\n".join(parts + [f"< {one.name}: {one.value}" for one in got]))))
    return Reply("\n".join(lines), whole)


def _rejoined(headers: list[Header]) -> list[Header]:
    """Camoufox splits a value at its commas, even a date."""
    joined: list[Header] = []
    for header in headers:
        if joined and joined[-1].name == header.name and header.name.lower() != "set-cookie":
            joined[-1].value += f", {header.value}"
        else:
            joined.append(header)
    return joined


def _masked(header: Header, mask: traffic.Hide) -> Header:
    """A cookie's name and a scheme stay, as a developer needs to see that they were sent."""
    name, value = header.name.lower(), header.value
    if name == "cookie":
        value = re.sub(r"(^|; ?)([^=;]*=)?[^;]*", rf"\1\2{MASK}", value, count=value.count(";") + 1)
    elif name == "set-cookie":
        value = re.sub(r"(?m)^([^=;]*=)?[^;\n]*", rf"\1{MASK}", value)
    elif _CREDENTIAL.search(name) and not name.startswith("access-control-"):
        scheme = re.match(r"(?i)(basic|bearer|digest|token) ", value)
        value = (scheme[0] if scheme else "") + MASK
    else:
        value = mask(value)
    return Header(name[:100], value[:500])


def _body(details: Details, mask: traffic.Hide) -> str:
    if b"\0" in details.body:
        return f"({details.body_size} bytes that are not text)"
    text = mask(_FORM_FIELD.sub(rf"\1{MASK}", details.body.decode(errors="replace")))
    return text if len(text) <= BYTES else f"{text[:BYTES]}… ({details.body_size} bytes in all)"


def _timing(details: Details) -> dict[str, int]:
    times = {name: ms for name, ms in details.timing.items() if ms >= 0}
    spans = {
        phase: round(times[end] - times[start])
        for phase, (start, end) in _PHASES.items()
        if {start, end} <= times.keys()
    }
    return spans | ({"total": round(times["responseEnd"])} if "responseEnd" in times else {})


def _frames(details: Details, mask: traffic.Hide) -> list[tuple[str, SocketFrame]]:
    rows = []
    for frame in reversed(details.frames):
        frame.text = frame.text and mask(frame.text)
        content = f"{frame.size} bytes" if frame.text is None else quote(frame.text, 500)
        rows.append((f"{frame.ms} ms {'sent' if frame.sent else 'received'} {content}", frame))
    return rows
