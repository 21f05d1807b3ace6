"""Runs one tool call: in its turn, within its deadline, and at most once."""

import base64
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import structlog
import trio

from pifoxd import files
from pifoxd.browser.base import Asked, Browser, Gone, Moved, Refused
from pifoxd.errors import ToolError
from pifoxd.sessions.session import Session
from pifoxd.supervisor.setup import Progress
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Args, Reply, TabArgs, Tool

log = structlog.get_logger()
MAX_CALLS = 128  # running or waiting, in one session
MAX_BYTES = 50_000
MAX_LINES = 2000


async def run(
    session: Session,
    tool: Tool,
    arguments: dict[str, Any],
    cwd: Path | None,
    report: Callable[[Progress], None],
) -> dict[str, Any]:
    """An MCP tool result. Nothing waits before the tab's lock is asked for, which keeps calls in order."""
    sessions, began = session.sessions, trio.current_time()
    scope = trio.CancelScope(deadline=began + tool.deadline)

    def setting_up(progress: Progress) -> None:
        scope.relative_deadline = tool.deadline  # A download takes as long as it takes.
        report(progress)

    async def browser() -> Browser:
        session.present, sessions.last_profile = True, session.profile
        return await sessions.supervisor.browser(setting_up)

    call = Call(session, cwd, browser, lambda message: report(Progress(message)))
    try:
        reply = await _guarded(session, tool, tool.parse(arguments), call, scope)
        result = {
            "content": [{"type": "text", "text": reply.text}],
            "structuredContent": msgspec.to_builtins(reply.data),
        }
        result["content"] += [
            {"type": "image", "mimeType": kind, "data": base64.b64encode(image).decode()}
            for kind, image in reply.images
        ]
        outcome = "ok"
    except Exception as failure:
        error = as_error(failure)
        result, outcome = _failed(error, call), error.code
    text = result["content"][0]
    if warning := tool.effect != "local" and session.save():
        text["text"] = f"{warning}\n{text['text']}"
    if (running := sessions.supervisor.running) and (notices := running.take_notices(session.profile)):
        text["text"] = "\n".join([*notices[:5], text["text"]])
    if session.settings.secrets:
        hide = session.named_secrets.hide
        text["text"], result["structuredContent"] = hide(text["text"]), hide(result["structuredContent"])
    text["text"] = _bounded(text["text"], session.settings.home)
    if tool.effect != "local" and (trace := session.tabs.trace):
        await trace.record(tool.name, outcome, began, text["text"], call.own_tab, session.profile, call.hide)
    if tool.effect != "local":
        log.info(
            "call",
            tool=tool.name,
            session=session.name,
            outcome=outcome,
            ms=round((trio.current_time() - began) * 1000),
        )
    return result


async def _guarded(
    session: Session, tool: Tool, args: Args, call: Call, scope: trio.CancelScope
) -> Reply[Any]:
    if tool.effect == "local":
        return await tool.handler(call, args)
    if locked := session.refusal():
        raise locked
    if len(session.calls) >= MAX_CALLS:
        raise ToolError("limit", f"This session has {MAX_CALLS} calls waiting; let them finish first.")
    tab = call.own_tab = session.tabs.find(args.tab_id) if isinstance(args, TabArgs) else None
    session.calls.add(scope)
    began = sent = False
    try:
        with scope:
            async with tab.lock if tab else nullcontext():
                try:
                    began = True
                    # Closing and listing are the way out for a session whose other calls all hang.
                    async with nullcontext() if tool.name in _ALWAYS else session.turns:
                        reply = await _at_most_once(tool, args, call)
                    session.sessions.supervisor.proved()
                    return reply
                except trio.Cancelled:
                    if call.own_tab:
                        call.own_tab.suspect = True
                    raise
                finally:
                    if call.own_tab:
                        sent, call.own_tab.sent, call.own_tab.used = (
                            call.own_tab.sent,
                            False,
                            trio.current_time(),
                        )
    finally:
        session.calls.discard(scope)
        session.active_at = session.sessions.active_at = trio.current_time()
    why = (
        f"passed its deadline of {tool.deadline:g} s"
        if trio.current_time() >= scope.deadline
        else "was ended with its session"
    )
    if sent and tool.effect == "act":
        raise ToolError(
            "outcome_unknown", f"The call {why} after its input was sent; look before you repeat it."
        )
    if locked := session.refusal():
        raise locked
    waiting = "" if began else " behind other calls on its tab"
    raise ToolError("timeout", f"The call {why}{waiting}; try again, and a page that hangs will be reopened.")


_ALWAYS = ("camofox_close_tab", "camofox_list_tabs", "pifox_shutdown")


async def _at_most_once(tool: Tool, args: Args, call: Call) -> Reply[Any]:
    """After a crash, a call runs again only if it has sent nothing that has an effect."""
    for _ in range(3):
        try:
            return await tool.handler(call, args)
        except Gone:
            if call.own_tab and call.own_tab.sent:
                message = "The page was lost while this ran, so it may or may not have happened; look before you repeat it."
                raise ToolError("outcome_unknown", message) from None
    raise ToolError(
        "unavailable", "The page was lost three times in a row; try later, or run `pifoxctl doctor`."
    )


def as_error(failure: Exception) -> ToolError:
    while isinstance(failure, ExceptionGroup):
        failure = failure.exceptions[0]
    if isinstance(failure, ToolError):
        return failure
    if isinstance(failure, Asked | Moved | Refused):
        return failure.as_error()
    if isinstance(failure, Gone):
        return ToolError("unavailable", "The browser was lost meanwhile; try again.")
    if isinstance(failure, OSError):
        return ToolError(
            "storage", f"{failure.filename or 'A file'}: {failure.strerror}; mend that and try again."
        )
    log.error("tool failed", exc_info=failure)
    return ToolError("internal", "PiFox has a fault here; `pifoxctl logs` has the details.")


def _failed(error: ToolError, call: Call) -> dict[str, Any]:
    reopened = call.own_tab.take_notes() if call.own_tab else []
    lines = [error.message, call.summary(), *map(call.tabs.secrets.hide, reopened), error.view]
    details = {"code": error.code, "message": error.message, **error.details}
    if call.did:
        details["ran"] = len(call.did)
    return {
        "content": [{"type": "text", "text": "\n".join(filter(None, lines))}],
        "structuredContent": {"error": details},
        "isError": True,
    }


def _bounded(text: str, home: Path) -> str:
    data = text.encode()
    if len(data) <= MAX_BYTES and data.count(b"\n") < MAX_LINES:
        return text
    try:
        rest = f"all of it is in {files.save(home, 'result.txt', data)}"
    except OSError as error:
        rest = f"the rest could not be saved: {error.strerror}"
    note = f"\nCut, as it has {len(data)} bytes; {rest}"
    start = b"\n".join(data[: MAX_BYTES - len(note.encode()) - 8].split(b"\n")[: MAX_LINES - 2]).decode(
        errors="ignore"
    )
    return start + "\n</page>" * (start.count("<page>") > start.count("</page>")) + note
