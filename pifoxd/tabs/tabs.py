"""The tabs of one session: named, opened, closed, and brought back."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import trio

from pifoxd.browser import admission, loading
from pifoxd.browser.errors import BrowserError
from pifoxd.browser.interface import Browser, Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote
from pifoxd.tabs import comeback, observe
from pifoxd.tabs.comeback import SavedTab
from pifoxd.tabs.tab import Shared, Tab
from pifoxd.tabs.trace import Trace

MAX_TABS = 128  # in one session
MAX_POPUPS = 32  # a page may add tabs only while its session has fewer
_LETTERS = "abcdefghijkmnpqrstuvwxyz23456789"
_ID = re.compile(r"t\d[0-9a-z]{4}")


class Tabs:
    def __init__(self, shared: Shared, saved: list[SavedTab]) -> None:
        self.downloads, self.private = shared.downloads, shared.private
        self.trace: Trace | None = None
        self._shared = shared
        self._tabs = {one.tab_id: Tab(one, shared) for one in saved}

    def __iter__(self) -> Iterator[Tab]:
        for tab in list(self._tabs.values()):
            if tab.page and tab.page.activity.ended == "closed":
                self._tabs.pop(tab.id, None)  # by its own script
            else:
                yield tab

    def find(self, name: str | None, ref: str | None = None) -> Tab:
        """By id, by a unique part of the title or URL, or with no name the one that gave `ref`, or the only one."""
        tabs = list(self)
        if ref and not name and len(tabs) > 1:
            owner = next((tab for tab in tabs if tab.view.refs.holds(ref)), None)
            if not owner:
                listed = "; ".join(map(self.describe, tabs[:10]))
                raise ToolError(
                    "stale_ref",
                    f"No tab has that ref now, so nothing was done; take a snapshot of one of: {listed}.",
                )
            return owner
        if name in self._tabs:
            return self._tabs[name]
        if name and not _ID.fullmatch(name):
            found = [tab for tab in tabs if name.lower() in f"{tab.title}\n{tab.url}".lower()]
        else:
            found = [] if name else tabs
        if len(found) == 1:
            return found[0]
        listed = "; ".join(self.describe(tab) for tab in (found or tabs)[:10])
        if found:
            raise ToolError(
                "ambiguous" if name else "invalid_arguments", f"Give `tabId` as one of: {listed}."
            )
        advice = f"its tabs are: {listed}" if tabs else "open one with camofox_create_tab"
        raise ToolError(
            "no_such_tab", f"This session has no tab{f' {quote(name, 60)}' if name else ''}; {advice}."
        )

    def describe(self, tab: Tab) -> str:
        if tab.handoff.is_held:
            return f"{tab.id} (a person has it)"
        return f"{tab.id} {quote(tab.hide(tab.title), 80)} {address(tab.hide(tab.url))}"

    def add(self) -> Tab:
        if len(list(self)) >= MAX_TABS:
            raise ToolError("limit", f"A session can hold {MAX_TABS} tabs; close one with camofox_close_tab.")
        # Random, so that an id from another session or an earlier one names nothing here.
        while (
            name := f"t{secrets.randbelow(10)}{''.join(secrets.choice(_LETTERS) for _ in range(4))}"
        ) in self._tabs:
            pass
        tab = self._tabs[name] = Tab(SavedTab(name), self._shared)
        return tab

    def close(self, tab: Tab) -> None:
        self._tabs.pop(tab.id, None)
        tab.handoff.notify()
        tab.close_page()

    def check_open(self, tab: Tab) -> None:
        if tab not in list(self):
            raise ToolError("no_such_tab", f"Tab {tab.id} was closed; open another with camofox_create_tab.")

    def require_live(self, tab: Tab) -> None:
        """For a tab that cannot reopen."""
        if tab.live:
            return
        lost = tab.page
        self.close(tab)
        if lost:
            lost.host_guard.check()
        message = f"Tab {tab.id} was closed, or Chrome or its grant ended. Nothing was done or replayed; open another."
        raise ToolError("no_such_tab", message)

    async def blank(self, tab: Tab, browser: Browser, profile: str) -> Page:
        """Gives a tab a new, empty page."""
        tab.close_page()
        tab.is_borrowed = False
        page = await browser.open(profile, tab.comeback.saved.session_storage)
        if tab.id not in self._tabs:
            page.close()
        self.check_open(tab)
        self.attach(tab, page)
        await tab.setup.apply(page)
        return page

    async def page(self, tab: Tab, browser: Browser, profile: str, login_for: admission.LoginFor) -> Page:
        """The tab's page, reopened at its last address if it was closed or lost."""
        self.check_open(tab)
        if page := tab.live:
            if not tab.may_hang or await page.answers():
                tab.may_hang = False
                return page
            if tab.edited or not page.activity.leaving:
                raise ToolError(
                    "timeout", loading.still_loading(page.activity) if page.activity.leaving else observe.BUSY
                )
            tab.why_closed = "the address that it was going to did not answer"
        if not browser.capabilities.reopens:
            tab.close_page()
            self.require_live(tab)
        why = tab.why_closed or "its page had been closed or lost"
        if tab.page and tab.page.host_guard.reason:
            why = f"its page went where it may not ({tab.page.host_guard.reason})"
            tab.comeback.leave_forbidden(tab.page.host_guard.forbidden_host)
        saved = tab.comeback.saved
        try:
            page = await self.blank(tab, browser, profile)
            if saved.url.startswith("http"):
                mark = page.activity.mark()
                await admission.go(page, saved.url, login_for)
                tab.notes += await loading.finish(page, mark)
        except BaseException as error:
            tab.close_page()  # so that the next call tries again
            tab.comeback.saved = saved
            if isinstance(error, ToolError) and error.code == "outcome_unknown":
                raise ToolError(
                    "timeout", f"Tab {tab.id} could not be reopened, as its address does not answer."
                ) from None
            raise
        tab.comeback.forget_input()
        tab.notes.appendleft(comeback.told(saved, why))
        if tab.setup.is_pretending:
            tab.notes.append("Its routes and emulation hold again.")
        tab.is_reopened = True
        return page

    async def read_titles(self) -> None:
        """Brings titles up to date, but waits for no page that hangs."""

        async def read(tab: Tab, page: Page) -> None:
            with suppress(BrowserError, ToolError):
                tab.title = await page.script(str, "title")

        with trio.move_on_after(0.3):
            async with trio.open_nursery() as nursery:
                for tab in self:
                    if tab.live and not tab.lock.locked():
                        nursery.start_soon(read, tab, tab.live)

    def attach(self, tab: Tab, page: Page) -> None:
        tab.attach(page)
        page.popups.add(partial(self._add_popup, tab))

    def _add_popup(self, opener: Tab, popup: Page) -> None:
        if len(list(self)) >= MAX_POPUPS:
            popup.close()
            opener.notes.append(f"A popup was blocked, as this session has {MAX_POPUPS} tabs or more.")
            return
        tab = self.add()
        tab.opener, tab.handoff.is_held = opener.id, opener.handoff.is_held
        popup.activity.addresses += opener.live.activity.addresses if opener.live else ()
        self.attach(tab, popup)
        where = "" if tab.handoff.is_held else f" {address(opener.hide(popup.activity.url))}"
        opener.notes.append(f"A new tab opened: {tab.id}{where}")
