"""What a handler is given besides its arguments: its session, its tab, and the browser on demand."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pifoxd.browser.interface import Browser, Page
from pifoxd.common import files
from pifoxd.common.background import Background
from pifoxd.common.client_settings import ClientSettings
from pifoxd.common.config import PARTS, LiveConfig, Part
from pifoxd.common.errors import ToolError
from pifoxd.common.openai_access import Credential
from pifoxd.fetch.reader import Reader
from pifoxd.policy import stored_secrets
from pifoxd.policy.masking import Masker
from pifoxd.profiles import folders
from pifoxd.sessions.grants import Grants
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.session import Session
from pifoxd.sessions.sessions import Sessions
from pifoxd.sessions.status import Status
from pifoxd.supervisor.setup import Progress
from pifoxd.supervisor.supervisor import Supervisor
from pifoxd.tabs.input.context import Context, Delivery
from pifoxd.tabs.input.outcomes import Outcome
from pifoxd.tabs.playwright_code import PlaywrightCode
from pifoxd.tabs.tab import Tab


@dataclass(frozen=True)
class Services:
    """The parts of the daemon that tools use."""

    config: LiveConfig
    sessions: Sessions
    idle: IdleClock
    supervisor: Supervisor
    status: Status
    reader: Reader
    chrome: Supervisor  # of the connection to the user's own
    grants: Grants
    background: Background
    lent_parts: tuple[Part, ...]  # of the toolkit: its starter's, for the clients that list them too

    def parts_of(self, client: ClientSettings) -> tuple[Part, ...]:
        """A client's own variable cannot add to what the daemon was given, or a sandboxed agent could get a shell."""
        settings = self.config.settings
        allowed, wanted = settings.toolkit + self.lent_parts, client.applied_to(settings).toolkit
        return tuple(part for part in PARTS if part in allowed and part in wanted)

    def supervisor_of(self, profile: str) -> Supervisor:
        return self.chrome if profile == folders.CHROME else self.supervisor


class Caller(Protocol):
    """The connection that a call came by."""

    settings: ClientSettings

    @property
    def is_connected(self) -> bool: ...
    async def borrow_openai(self) -> Credential | None: ...


class Call:
    def __init__(
        self,
        services: Services,
        session: Session,
        caller: Caller,
        on_setup: Callable[[Progress], None],
        report: Callable[[Progress], None],
    ) -> None:
        self.services = services
        self.session, self.tabs = session, session.tabs
        self.caller = caller
        client = self.client = caller.settings
        self.settings = client.applied_to(services.config.settings)
        self.stored_secrets = stored_secrets.of(self.settings)
        self.cwd = client.cwd
        self.address: str | None = (
            ""  # of the page whose text it shows, if that is no tab. None for many sites.
        )
        self.own_tab: Tab | None = None
        self.delivery = Delivery()
        self.outcomes: list[
            Outcome
        ] = []  # what has certainly happened, for the result even if the call then fails
        self.report = report
        self.supervisor = services.supervisor_of(session.profile)
        self._on_setup = on_setup

    @property
    def tab(self) -> Tab:
        """The tab that `TabArgs` named."""
        assert self.own_tab
        return self.own_tab

    @property
    def test_script(self) -> PlaywrightCode | None:
        """The test that a running trace is writing."""
        trace = self.tabs.trace
        return trace.script if trace and trace.running else None

    async def browser(self) -> Browser:
        """The running browser. It is started, and even installed, if need be."""
        self.services.sessions.note_use(self.session)
        return await self.supervisor.browser(self._on_setup, self.session.profile)

    async def page(self) -> Page:
        """The tab's page, reopened if need be."""
        if self.session.profile == folders.CHROME:
            self.tabs.require_live(self.tab)  # before a new connection would ask the user
        return await self.tabs.page(
            self.tab, await self.browser(), self.session.profile, self.stored_secrets.login_for
        )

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

    def hide(self, text: str) -> str:
        """Without typed passwords and stored secrets, for text that is filtered or converted before it is a result."""
        return str(self.stored_secrets.hide(self.masker(text).hide(text)))

    def masker(self, text: str) -> Masker:
        """For the passwords that were typed on the site that `text` is from."""
        url = self.own_tab.url if self.own_tab and self.address == "" else self.address
        return self.session.passwords.masker(url, text)

    @property
    def folder(self) -> Path | None:
        """The session's own. A desktop starts an MCP host in `/`, which is none."""
        return self.cwd.resolve() if self.cwd and self.cwd.resolve() != Path("/") else None

    def own_file(self, text: str, argument: str = "text") -> Path:
        """A file in the session's folder or a configured one, with links followed."""
        path = files.given_path(text, self.cwd, argument).resolve()
        folders = [folder.resolve() for folder in self.settings.upload_folders]
        if self.folder:
            folders.append(self.folder)
        is_allowed = any(path.is_relative_to(folder) for folder in folders)
        if not is_allowed or path.is_relative_to(self.settings.home.resolve()):
            raise ToolError(
                "blocked", f"{path} is outside the session's folder and `upload_folders`; copy it in first."
            )
        if not path.is_file():
            raise ToolError("invalid_arguments", f"There is no file {path}; check the path in `{argument}`.")
        return path

    def save_target(self, text: str, argument: str, is_own_kind: re.Pattern[bytes]) -> Path:
        """Where a result may be saved. It replaces only a file of its own kind, within the session's folder."""
        path = files.given_path(text, self.cwd, argument)
        if path.exists():
            if not path.is_file():
                raise ToolError("blocked", f"`{argument}` {path} is not a file; name a new one.")
            with path.open("rb") as file:
                if not is_own_kind.match(file.read(100)):
                    raise ToolError(
                        "blocked", f"`{argument}` {path} exists and is not of this kind; choose another."
                    )
            if not (self.folder and path.resolve().is_relative_to(self.folder)):
                raise ToolError(
                    "blocked", f"`{argument}` {path} exists outside the session's folder; name a new file."
                )
        return path

    def input_context(self, page: Page) -> Context:
        return Context(self.tab, page, self.delivery, self.stored_secrets, self.own_file)
