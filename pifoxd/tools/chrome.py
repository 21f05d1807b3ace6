"""The `chrome` group."""

from typing import Annotated

from msgspec import Meta

from pifoxd.browser.interface import Browser, UsersTab
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote
from pifoxd.policy.masking import hide_credentials
from pifoxd.profiles import folders
from pifoxd.tabs import report
from pifoxd.tabs.effects import Action
from pifoxd.tabs.report import PageInfo
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, Args, Reply, tool

GROUPS["chrome"] = "borrowing a tab of the user's own Chrome"

MOST_NAMED = 5


class Borrow(Args):
    match: Annotated[str, Meta(min_length=2, max_length=2000, description="A part of its title or URL")]


@tool("pifox_borrow_tab", "move", group="chrome")
async def borrow_tab(call: Call, args: Borrow) -> Reply[PageInfo]:
    """Take one of the user's own Chrome tabs as it stands, on the profile @chrome. Closing it only gives it back."""
    if call.session.profile != folders.CHROME:
        raise ToolError(
            "unsupported", f"Only a session on the profile {folders.CHROME} can borrow the user's tabs."
        )
    browser = await call.browser()
    wanted = await _only_match(browser, args.match)
    tab = call.own_tab = call.tabs.add()
    try:
        async with tab.lock:
            call.tabs.attach(tab, page := await browser.take_users_tab(wanted))
            tab.is_borrowed = True
            await page.check_hosts()
            return Reply(*await report.changes(tab, page, Action(page.activity.mark(), "full")))
    except BaseException:
        call.tabs.close(tab)
        raise


async def _only_match(browser: Browser, words: str) -> UsersTab:
    """The user's other tabs are not named."""
    tabs = [one for one in await browser.users_tabs() if not browser.rules.url(one.url)]
    found = [one for one in tabs if words in (one.title, one.url)]
    found = found or [one for one in tabs if words.casefold() in f"{one.title}\n{one.url}".casefold()]
    if len(found) == 1:
        return found[0]
    if not found:
        raise ToolError(
            "not_found",
            f"No free tab of the user's has {quote(words, 100)} in its title or URL; ask the user.",
        )
    if len(found) > MOST_NAMED:
        raise ToolError("ambiguous", f"{len(found)} tabs match; give more of the title or URL.")
    listed = "; ".join(f"{quote(one.title, 80)} {address(hide_credentials(one.url))}" for one in found)
    raise ToolError("ambiguous", f"Give `match` as the title or URL of one of: {listed}.")
