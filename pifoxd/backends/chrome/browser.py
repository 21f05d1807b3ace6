"""The driver, for a browser that has other tabs than ours and that passes no proxy of ours."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from pifoxd.backends.driver import profile as profiles
from pifoxd.backends.driver.browser import Driver
from pifoxd.backends.driver.mouse_queue import MouseQueue
from pifoxd.backends.driver.page import DriverPage
from pifoxd.backends.driver.profile import Place, Profile
from pifoxd.browser import scripts
from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.errors import BrowserRefused
from pifoxd.browser.interface import Page, UsersTab
from pifoxd.common.errors import ToolError
from pifoxd.profiles import folders

MAIN = Path(__file__).with_name("main.js")
_CLIPBOARD = re.compile(
    r"(Control|Meta|ControlOrMeta)\+(.+\+)?((Key)?[cxv]|Insert)$|Shift\+(Insert|Delete)$|^(Copy|Cut|Paste)$",
    re.IGNORECASE,
)


class AttachedPage(DriverPage):
    def record(self, name: EventName, event: Event) -> None:
        if name == "request" and not event.main and event.url.startswith(("http", "ws")):
            super().record("reached", Event(url=re.sub("^ws", "http", event.url)))
        super().record(name, event)

    async def press(self, key: str) -> None:
        if self.profile.name == folders.CHROME and _CLIPBOARD.search(key):
            raise ToolError(
                "blocked", "That key would use the user's clipboard; use a `type` step, or camofox_read."
            )
        await super().press(key)


class Attached(Driver):
    @property
    def _is_users(self) -> bool:
        return not self.capabilities.reopens

    async def connect(self, url: str) -> None:
        await self.link.request("start", script=scripts.resident(), url=url)

    async def open(self, profile: str, session_storage: Sequence[tuple[str, str]] = ()) -> Page:
        try:
            return await super().open(profile, () if self._is_users else session_storage)
        except BrowserRefused:
            if not self._is_users:
                raise
        message = "Chrome opened no tab. If another of its profiles is in front, the user must bring back the first."
        raise ToolError("unavailable", message)

    def give_back(self, profile: str, page: Page) -> None:
        page.close()

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        if not self._is_users:
            return await super().cookies(profile)
        return [(one["domain"], one["value"]) for one in await self.link.request("cookiesOfOurTabs")]

    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        folders.require_own(profile)
        await super().add_cookies(profile, cookies)

    async def users_tabs(self) -> list[UsersTab]:
        if not self._is_users:
            return await super().users_tabs()
        return msgspec.convert(await self.link.request("usersTabs"), list[UsersTab])

    async def take_users_tab(self, tab: UsersTab) -> Page:
        pool = await self._pool(folders.CHROME)
        page = pool.track(await pool.profile.ask("borrow", id=tab.id))
        page.activity.url = tab.url
        page.record("reached", Event(url=tab.url, kind="document"))
        return page

    def _place(self, name: str) -> Place:
        return Place() if self._is_users else profiles.prepare(self._storing, name)

    def _new_page(self, number: int, profile: Profile, queue: MouseQueue | None) -> DriverPage:
        return AttachedPage(self, number, self.link, profile, queue)
