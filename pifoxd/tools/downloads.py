"""The `downloads` group."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.common.quote import address, quote
from pifoxd.tabs.tab import Download
from pifoxd.tools.call import Call
from pifoxd.tools.listing import Offset, Query, listing
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["downloads"] = "the files that pages have downloaded"


class Downloads(Args):
    query: Query = ""
    offset: Offset = 0
    timeout: Annotated[int, Meta(ge=0, le=300_000, description="ms to wait for running ones")] = 10_000


class Files(msgspec.Struct, rename="camel"):
    downloads: list[Download]
    total: int
    next_offset: int | None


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
        where: str = data.state
        if one.path:
            try:
                where = f"{Path(one.path).stat().st_size} bytes at {one.path}"
            except OSError:
                where = data.state = "deleted"
        rows.append((f"{quote(name, 100)} from {address(data.url)} {where}", data))
    shown = listing("Downloads", rows, args.query, args.offset)
    return Reply(shown.text, Files(*shown[1:]))
