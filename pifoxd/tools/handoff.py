"""The `handoff` group."""

from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.browser import loading
from pifoxd.common import desktop
from pifoxd.common.quote import harmless
from pifoxd.supervisor.setup import Progress
from pifoxd.tabs import report
from pifoxd.tabs.effects import Action
from pifoxd.tabs.tab import Tab
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["handoff"] = "asking a person to pass a CAPTCHA, a login or a 2FA prompt"

MOST_SECONDS = 1800


class Ask(Args, kw_only=True):
    tab_id: str | None = None
    reason: Annotated[str, Meta(min_length=1, max_length=500, description="What the person should do")]
    timeout: Annotated[float, Meta(ge=1, le=MOST_SECONDS, description="Seconds")] = 300


class Asked(msgspec.Struct, rename="camel"):
    tab_id: str
    handed_back: bool
    url: str = ""
    title: str = ""


@tool("pifox_handoff", "move", group="handoff", deadline=MOST_SECONDS + 60)
async def handoff(call: Call, args: Ask) -> Reply[Asked]:
    """Ask a person to take over a tab in the live view, for a CAPTCHA, a login or a 2FA prompt. Waits until they
    hand it back, and gives the page as it then is."""
    tab = call.tabs.find(args.tab_id)
    if not tab.handoff.is_held:
        async with tab.lock:
            call.own_tab = tab
            page = await call.page()
        if not page.capabilities.takes_raw_input:
            raise page.capabilities.refusal("be handed to a person")
    call.own_tab = None  # While a person may have it, nothing of it goes into a result or a trace.
    if not await _wait(call, tab, " ".join(harmless(args.reason).split()), args.timeout):
        call.tabs.check_open(tab)
        text = (
            f"The person still has tab {tab.id}; repeat this call to go on waiting."
            if tab.handoff.is_held
            else f"Nobody came within {args.timeout:g} s. Tell the user to run `pifoxctl view`, then repeat this call."
        )
        return Reply(text, Asked(tab.id, handed_back=False))
    async with tab.lock:
        tab.handoff.require_free(tab.id)
        call.own_tab = tab
        page = await call.page()
        action = Action(page.activity.mark(), "full")
        tab.notes += (await loading.settle(page, action.mark, acted=False)).notes
        tab.view.forget()
        text, info = await report.changes(tab, page, action)
    return Reply(text, Asked(tab.id, True, info.url, info.title))


async def _wait(call: Call, tab: Tab, reason: str, seconds: float) -> bool:
    handoff, returns = tab.handoff, tab.handoff.returns
    handoff.reason = reason
    try:
        async with trio.open_nursery() as nursery:
            if not handoff.is_held:
                nursery.start_soon(desktop.notify, "An agent needs you", f"{reason}\nRun: pifoxctl view")
            with trio.move_on_after(seconds):
                while handoff.returns == returns and tab in list(call.tabs):
                    what = (
                        "A person has the tab"
                        if handoff.is_held
                        else "Open the live view (pifoxctl view, or /pifox view)"
                    )
                    call.report(Progress(f"{what}: {reason}"))
                    await handoff.until(lambda: handoff.returns > returns, 1)
    finally:
        handoff.reason = ""
    return handoff.returns > returns
