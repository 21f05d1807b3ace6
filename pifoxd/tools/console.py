"""The `console` group."""

from itertools import groupby
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pifoxd.tabs import traffic
from pifoxd.tools.call import Call
from pifoxd.tools.listing import ListArgs, listing
from pifoxd.tools.registry import GROUPS, Reply, tool
from pifoxd.tools.traffic import watched_page

GROUPS["console"] = "a page's log messages and errors"

_LEVELS = {"error": ("error", "exception", "assert"), "warning": ("error", "exception", "assert", "warning")}


class Console(ListArgs):
    level: Annotated[Literal["error", "warning", "all"], Meta(description="The least that counts")] = "all"


class Said(msgspec.Struct):
    level: str
    text: str
    times: int


class Messages(msgspec.Struct, rename="camel"):
    messages: list[Said]
    total: int
    next_offset: int | None


@tool("camofox_console", "read", group="console")
async def console(call: Call, args: Console) -> Reply[Messages]:
    """List a tab's last 200 console messages and uncaught errors, the newest first."""
    page, mask = await watched_page(call)
    wanted = [one for one in page.activity.console if one.kind in _LEVELS.get(args.level, (one.kind,))]
    rows = []
    for message, same in groupby(reversed(wanted)):
        said = Said(message.kind, mask(message.text), len(list(same)))
        line = traffic.message_line(message, mask)
        rows.append((f"{line} {said.times} times" if said.times > 1 else line, said))
    shown = listing("Messages, the newest first", rows, args.query, args.offset)
    return Reply(shown.text, Messages(*shown[1:]))
