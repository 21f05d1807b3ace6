"""The `traces` group."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pifoxd.common.errors import ToolError
from pifoxd.tabs.trace import MAX_CALLS, MAX_SECONDS, Trace
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["traces"] = "a record of this session's calls, with pictures"


class Tracing(Args):
    action: Literal["start", "stop"]
    screenshots: Annotated[bool, Meta(description="start: a picture after each call")] = True


class Traced(msgspec.Struct):
    path: str
    calls: int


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
