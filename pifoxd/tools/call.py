"""What a handler is given besides its arguments: its session, its tab, and the browser on demand."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

from pifoxd.browser.base import Browser, Page
from pifoxd.config import Settings
from pifoxd.errors import ToolError
from pifoxd.policy.named import Named
from pifoxd.tabs.tab import Tab
from pifoxd.tabs.tabs import Tabs
from pifoxd.web.reader import Reader

Report = Callable[[str], None]
_LABELLED = re.compile(r'\w+(?: "(?:[^"\\]|\\.)*")? \[(e\d+)\]')


class Caller(Protocol):
    """The calling session, as far as tools may know it."""

    profile: str
    tabs: Tabs
    reader: Reader

    @property
    def settings(self) -> Settings: ...
    @property
    def named_secrets(self) -> Named: ...
    def status(self) -> dict[str, Any]: ...
    def switch_on(self, tools: Iterable[str]) -> None: ...
    async def shut_down(self) -> tuple[bool, list[str]]: ...


class Call:
    def __init__(
        self, session: Caller, cwd: Path | None, browser: Callable[[], Awaitable[Browser]], report: Report
    ):
        self.session = session
        self.settings = session.settings
        self.tabs = session.tabs
        self.browser = browser  # starts the server if need be
        self.report = report  # a progress notification
        self.cwd = cwd
        self.own_tab: Tab | None = None
        self.did: list[str] = []  # what has certainly happened, for the result even if the call then fails

    @property
    def tab(self) -> Tab:
        """The tab that `TabArgs` named."""
        assert self.own_tab
        return self.own_tab

    def hide(self, text: str) -> str:
        """Without typed passwords and the config's secrets."""
        return str(self.session.named_secrets.hide(self.tabs.secrets.hide(text)))

    def summary(self) -> str:
        """`did` as a sentence. Among several steps, a ref is name enough."""
        if len(self.did) <= 2:
            return " ".join(f"{one}." for one in self.did)
        runs = [(_LABELLED.sub(r"\1", one), len(list(same))) for one, same in groupby(self.did)]
        short = (one + f" {times} times" * (times > 1) for one, times in runs)
        return f"Ran {len(self.did)} steps: {', '.join(one[0].lower() + one[1:] for one in short)}."

    async def page(self) -> Page:
        """That tab's page, reopened if need be."""
        return await self.tabs.page(self.tab, await self.browser(), self.session.profile)

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Page]:
        """A page with the session's logins that is no tab, and is emptied afterwards."""
        browser, profile = await self.browser(), self.session.profile
        page = await browser.borrow(profile)
        try:
            yield page
        except BaseException:
            page.close()
            raise
        browser.give_back(profile, page)

    def path(self, text: str, argument: str) -> Path:
        if "\0" in text or not text.strip():
            raise ToolError("invalid_arguments", f"`{argument}` is not a path.")
        path = Path(text).expanduser() if text.partition("/")[0] == "~" else Path(text)
        if path.is_absolute():
            return path
        if not self.cwd:
            raise ToolError(
                "invalid_arguments", f"`{argument}` must be absolute, as this session has no folder."
            )
        return self.cwd / path

    def uploadable(self, text: str) -> Path:
        """A file in the session's folder or a configured one, with links followed."""
        path = self.path(text, "text").resolve()
        folders = [folder.resolve() for folder in (self.cwd, *self.settings.upload_folders) if folder]
        if self.cwd and folders[0] == Path("/"):  # where a desktop starts an MCP host
            del folders[0]
        if not any(path.is_relative_to(folder) for folder in folders) or path.is_relative_to(
            self.settings.home.resolve()
        ):
            raise ToolError(
                "blocked", f"{path} is outside the session's folder and `upload_folders`; copy it in first."
            )
        if not path.is_file():
            raise ToolError("invalid_arguments", f"There is no file {path}; check the path in `text`.")
        return path
