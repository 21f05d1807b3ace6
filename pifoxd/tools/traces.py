"""The `traces` group."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import trio
from msgspec import Meta

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.policy.masking import MASK, hide_credentials
from pifoxd.tabs.playwright_code import FIRST_LINE, PlaywrightCode
from pifoxd.tabs.trace import MAX_CALLS, MAX_SECONDS, Trace
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["traces"] = "a record of this session's calls, as a page, an animation or a Playwright test"


class Tracing(Args):
    action: Literal["start", "stop"]
    screenshots: Annotated[bool, Meta(description="start: a picture after each call")] = True
    animation: Annotated[str | None, Meta(description="stop: also save a .gif here")] = None
    test: Annotated[str | None, Meta(description="stop: also save a Playwright test here")] = None


class Traced(msgspec.Struct, omit_defaults=True):
    path: str
    calls: int
    animation: str | None = None
    test: str | None = None


@tool("camofox_trace", "move", group="traces", deadline=60)
async def trace(call: Call, args: Tracing) -> Reply[Traced]:
    """Start or stop a trace: one HTML file with the result, requests, console messages and a screenshot of
    each call in this session. On stop it can also be saved as an animation, and as a Playwright test."""
    tabs, current = call.tabs, call.tabs.trace
    if args.action == "stop":
        return await _stop(call, args)
    if args.animation or args.test:
        raise ToolError("invalid_arguments", "Give `animation` and `test` when you stop.")
    if current and current.running:
        text = f"This session is being traced already, to {current.path}"
    else:
        await call.browser()  # Until a session has used it, the session ends with its connection.
        current = tabs.trace = Trace(call.settings.home, tabs, pictures=args.screenshots)
        text = f"Tracing for at most {MAX_CALLS} calls or {MAX_SECONDS // 60} minutes, to {current.path}"
    return Reply(text, Traced(str(current.path), current.calls))


async def _stop(call: Call, args: Tracing) -> Reply[Traced]:
    """It goes on if a file cannot be saved, so that nothing is lost."""
    if not (current := call.tabs.trace):
        raise ToolError("invalid_arguments", "This session has no trace; begin one with `action` start.")
    animation = _target(call, args.animation, "animation", (".gif",), b"GIF8")
    test = _target(call, args.test, "test", (".js", ".mjs", ".ts"), FIRST_LINE.encode())
    early = "" if current.running else f"It had stopped earlier, as {current.ended}. "
    lines = [f"{early}The trace of {current.calls} calls is in {current.path}"]
    traced = Traced(str(current.path), current.calls)
    if animation and (pictures := await trio.to_thread.run_sync(current.animation)):
        files.write(animation, pictures)
        traced.animation = str(animation)
        lines.append(f"The animation is in {animation}")
    elif animation:
        lines.append("It has no screenshots, so there is no animation.")
    if test:
        lines += _write_test(call, current.script, test)
        traced.test = str(test)
    call.tabs.trace = None
    return Reply("\n".join(lines), traced)


def _target(
    call: Call, text: str | None, argument: str, suffixes: tuple[str, ...], start: bytes
) -> Path | None:
    path = call.save_target(text, argument, re.compile(re.escape(start))) if text else None
    if path and path.suffix.lower() not in suffixes:
        raise ToolError("invalid_arguments", f"`{argument}` must end in {' or '.join(suffixes)}.")
    return path


def _write_test(call: Call, script: PlaywrightCode, path: Path) -> list[str]:
    call.address = None
    code = script.text(lambda value: hide_credentials(call.hide(value)))
    files.write(path, code.encode())
    lines = [f"The test is in {path}"]
    if script.variables:
        lines.append(f"It reads passwords from its environment: {', '.join(script.variables)}.")
    if MASK in code:
        lines.append("Credentials in it are masked, and need values of your own.")
    if script.left_out:
        lines.append(f"It leaves out {', '.join(script.left_out)}; a comment marks each place.")
    return lines
