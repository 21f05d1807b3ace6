"""The `console` group."""

from itertools import groupby
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from pifoxd.browser.activity import Event
from pifoxd.common.quote import address, quote
from pifoxd.tabs import stacks
from pifoxd.tools.call import Call
from pifoxd.tools.listing import ListArgs, listing
from pifoxd.tools.registry import GROUPS, Reply, tool
from pifoxd.tools.traffic import watched_page

GROUPS["console"] = "a page's log messages and errors"

_LEVELS = {"error": ("error", "exception", "assert"), "warning": ("error", "exception", "assert", "warning")}


class Console(ListArgs):
    level: Annotated[Literal["error", "warning", "all"], Meta(description="The least that counts")] = "all"


class Said(msgspec.Struct, rename="camel"):
    level: str
    text: str
    times: int
    stack: list[str]  # file:line:column
    earlier_page: bool


class Messages(msgspec.Struct, rename="camel"):
    messages: list[Said]
    total: int
    next_offset: int | None


def _sameness(message: Event) -> tuple[object, ...]:
    return message.kind, message.text, message.commits, message.kind in _LEVELS["warning"] and message.stack


@tool("camofox_console", "read", group="console")
async def console(call: Call, args: Console) -> Reply[Messages]:
    """List a tab's last 200 console messages, uncaught errors and failed loads, the newest first. Errors have
    their file, line and stack, through source maps."""
    page, mask = await watched_page(call)
    wanted = [one for one in page.activity.console if one.kind in _LEVELS.get(args.level, (one.kind,))]
    values = await page.logged_values([one.id for one in wanted if one.id])
    wanted = [replace(one, text=values.get(one.id, one.text)) for one in wanted]
    messages = []
    for _, group in groupby(reversed(wanted), _sameness):
        message, *same = group
        words, frames = stacks.split(message)
        is_trouble = message.kind in _LEVELS["warning"]
        messages.append((message, words, stacks.worth_showing(frames) if is_trouble else [], len(same) + 1))
    current = [
        frame for one, _, frames, _ in messages if one.commits >= page.activity.commits for frame in frames
    ]
    origins = await stacks.origins(page, current)

    rows = []
    for message, words, frames, times in messages:
        is_earlier = message.commits < page.activity.commits
        known = {} if is_earlier else origins
        places = [mask(stacks.place(frame, known.get(frame), page.activity.url)) for frame in frames]
        age, count = "(earlier page) " if is_earlier else "", f" {times} times" if times > 1 else ""
        lines = [f"{age}{message.kind} {quote(mask(words))}{count}"]
        own = next(
            (frame for frame in frames if frame in known and "node_modules" not in known[frame].source), None
        )
        for frame, place in zip(frames, places, strict=True):
            name = f" in {quote(frame.name, 60)}" if frame.name else ""
            code = f": {quote(mask(known[frame].code), 160)}" if frame is own and known[frame].code else ""
            lines.append(f"  at {address(place)}{name}{code}")
        rows.append(("\n".join(lines), Said(message.kind, mask(words), times, places, is_earlier)))
    shown = listing("Messages, the newest first", rows, args.query, args.offset)
    return Reply(shown.text, Messages(*shown[1:]))
