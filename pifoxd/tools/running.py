"""Runs one tool call: in its turn, within its deadline, and at most once."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import structlog
import trio

from pifoxd.browser.errors import PageLost
from pifoxd.common.errors import ToolError
from pifoxd.sessions.session import Done, Session
from pifoxd.supervisor.setup import Progress
from pifoxd.tabs.tab import Tab
from pifoxd.tools import results
from pifoxd.tools.call import Call, Caller, Services
from pifoxd.tools.registry import PART_OF, Args, Reply, TabArgs, Tool
from pifoxd.tools.results import Result

log = structlog.get_logger()
MAX_CALLS = 128  # running or waiting, in one session
MAX_NOTICES = 5
_LOST_MEANWHILE = (
    "The page was lost while this ran, so it may or may not have happened; look before you repeat it."
)
# Closing and listing are the way out for a session whose other calls all hang.
_NEVER_WAIT = ("camofox_close_tab", "camofox_list_tabs", "pifox_shutdown", "pifox_handoff")


async def run(
    services: Services,
    session: Session,
    tool: Tool,
    arguments: dict[str, Any],
    caller: Caller,
    report: Callable[[Progress], None],
) -> dict[str, Any]:
    """An MCP tool result. Nothing waits before the tab's lock is asked for, which keeps calls in order."""
    began = trio.current_time()
    scope = trio.CancelScope(deadline=began + tool.deadline)

    def on_setup(progress: Progress) -> None:
        scope.relative_deadline = tool.deadline  # A download takes as long as it takes.
        report(progress)

    call = Call(services, session, caller, on_setup, report)
    try:
        args = tool.parse(arguments)
        if tool.effect == "local":
            reply = await tool.handler(call, args)
        elif tool.name in PART_OF:
            reply = await _without_browser(call, tool, args, scope)
        else:
            reply = await _within_deadline(call, tool, args, scope)
        result = results.of_reply(call, tool, reply)
    except Exception as failure:
        result = results.of_error(call, tool, results.as_error(failure))
    if (
        tool.effect != "local"
        and tool.name not in PART_OF
        and (result.outcome != "ok" or not call.own_tab)
        and (browser := call.supervisor.running)
    ):
        await browser.keep_logins(session.profile)
    results.finish(call, result, _warnings(call, tool))
    if tool.effect != "local":
        await _record(call, tool, result, began)
    return result.as_mcp()


async def _without_browser(call: Call, tool: Tool, args: Args, scope: trio.CancelScope) -> Reply[Any]:
    """A profile's lock does not hold for the toolkit, and its calls do not keep the browser up."""
    session, grants = call.session, call.services.grants
    grants.require_not_revoked(session.name)
    with session.holdings.calling(scope), scope:
        return await tool.handler(call, args)
    is_late = trio.current_time() >= scope.deadline
    why = f"passed its deadline of {tool.deadline:g} s" if is_late else "was ended with its session"
    if call.delivery.sent:
        raise ToolError("outcome_unknown", f"The call {why} after it had begun; look before you repeat it.")
    grants.require_not_revoked(session.name)
    raise ToolError("timeout", f"The call {why}, and nothing was done.")


async def _within_deadline(call: Call, tool: Tool, args: Args, scope: trio.CancelScope) -> Reply[Any]:
    session, sessions = call.session, call.services.sessions
    if locked := sessions.refusal(session):
        raise locked
    call.client.require_honoured(call.services.config.settings)
    if len(session.calls) >= MAX_CALLS:
        raise ToolError("limit", f"This session has {MAX_CALLS} calls waiting; let them finish first.")
    tab = call.own_tab = (
        session.tabs.find(args.tab_id, args.first_ref()) if isinstance(args, TabArgs) else None
    )
    if tab:
        tab.handoff.require_free(tab.id)
    had_turn = False
    session.calls.add(scope)
    try:
        with call.services.idle.working(), scope:
            async with tab.lock if tab else nullcontext():
                had_turn = True
                with _running_on(tab, scope):
                    return await _at_most_once(call, tool, args)
    finally:
        session.calls.discard(scope)
        session.active_at = trio.current_time()

    why = (
        f"passed its deadline of {tool.deadline:g} s"
        if trio.current_time() >= scope.deadline
        else "was ended, as a person took the tab,"
        if tab and tab.handoff.is_held
        else "was ended with its session"
    )
    if call.delivery.sent and tool.effect == "act":
        raise ToolError(
            "outcome_unknown", f"The call {why} after its input was sent; look before you repeat it."
        )
    if locked := sessions.refusal(session):
        raise locked
    if tab:
        tab.handoff.require_free(tab.id)
    waiting = "" if had_turn else " behind other calls on its tab"
    raise ToolError(
        "timeout", f"The call {why}{waiting}; try again, or use camofox_navigate on a page that hangs."
    )


@contextmanager
def _running_on(tab: Tab | None, scope: trio.CancelScope) -> Iterator[None]:
    if tab:
        tab.handoff.require_free(tab.id)
        tab.running = scope
    try:
        yield
    finally:
        if tab:
            tab.running = None


async def _at_most_once(call: Call, tool: Tool, args: Args) -> Reply[Any]:
    """After a crash, a call runs again only if it has sent nothing that has an effect."""
    try:
        async with nullcontext() if tool.name in _NEVER_WAIT else call.session.turns:
            for _ in range(3):
                try:
                    reply = await tool.handler(call, args)
                    if call.own_tab and call.own_tab.page:
                        await call.own_tab.page.keep_logins()
                except PageLost:
                    if call.delivery.sent:
                        raise ToolError("outcome_unknown", _LOST_MEANWHILE) from None
                    if browser := call.supervisor.running:
                        await browser.check_after_loss(call.session.profile)
                else:
                    call.supervisor.proved()
                    return reply
    except trio.Cancelled:
        if call.own_tab:
            call.own_tab.may_hang = True
        raise
    finally:
        if call.own_tab:
            call.own_tab.used = trio.current_time()
    raise ToolError(
        "unavailable", "The page was lost three times in a row; try later, or run `pifoxctl doctor`."
    )


def _warnings(call: Call, tool: Tool) -> list[str]:
    """What has gone wrong with the profile's files, and with saving the session's tabs."""
    browser = call.supervisor.running
    warnings = browser.take_notices(call.session.profile)[:MAX_NOTICES] if browser else []
    if tool.effect != "local" and (unsaved := call.session.save()):
        warnings.append(unsaved)
    return warnings


async def _record(call: Call, tool: Tool, result: Result, began: float) -> None:
    if trace := call.tabs.trace:
        await trace.record(
            tool.name, result.outcome, began, result.text, call.own_tab, call.session.profile, call.hide
        )
    said = result.text.partition("\n")[0][:200].removeprefix("<page>")
    call.session.recent.append(
        Done(time.time(), tool.name, call.own_tab.id if call.own_tab else "", result.outcome, said)
    )
    took = round((trio.current_time() - began) * 1000)
    log.info("call", tool=tool.name, session=call.session.name, outcome=result.outcome, ms=took)
