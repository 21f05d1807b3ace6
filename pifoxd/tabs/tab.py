"""One tab. It outlives its page: when that is closed or lost, the tab knows where to reopen."""

from collections import deque
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import trio

from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, quote
from pifoxd.policy.masking import Masker
from pifoxd.policy.passwords import Passwords
from pifoxd.snapshot.items import Frame
from pifoxd.snapshot.refs import Numbering
from pifoxd.snapshot.view import View
from pifoxd.tabs import requests
from pifoxd.tabs.comeback import Comeback, SavedTab
from pifoxd.tabs.handoff import Handoff
from pifoxd.tabs.setup import Setup

MAX_DOWNLOADS = 100
MOST_PRIVATE = 200
DownloadState = Literal["running", "saved", "failed", "deleted"]


class Download(msgspec.Struct):
    name: str
    url: str
    path: str
    state: DownloadState = "running"


class OpenedPdf(NamedTuple):
    """A PDF that was sent to be shown. Browsers save it, as only then do they hand over its bytes."""

    path: Path
    answer: Event


@dataclass
class Shared:
    """What the tabs of one session have in common."""

    home: Path
    numbering: Numbering
    passwords: Passwords
    private: Masker = field(default_factory=lambda: Masker(most=MOST_PRIVATE))  # what people have typed
    downloads: deque[Download] = field(
        default_factory=lambda: deque(maxlen=MAX_DOWNLOADS)
    )  # of closed tabs too


class Tab:
    def __init__(self, saved: SavedTab, shared: Shared) -> None:
        self.id = saved.tab_id
        self.title = ""
        self.opener = ""  # the id of the tab whose page opened this one
        self.page: Page | None = None
        self.view = View(shared.numbering)
        self.comeback = Comeback(saved)
        self.is_borrowed = False  # It is the user's, and stays open for them.
        self.is_reopened = False  # and no result has said so yet
        self.why_closed = ""
        self.lock = trio.StrictFIFOLock()
        self.running: trio.CancelScope | None = None  # the call that has the lock
        self.handoff = Handoff()
        self.used = trio.current_time()
        self.notes: deque[str] = deque(maxlen=8)  # for the next result
        self.downloads: deque[Download] = deque(maxlen=MAX_DOWNLOADS)
        self.opened_pdf: OpenedPdf | None = None  # until the next action
        self.told_url = ""  # the address that the agent last saw
        self.copying_until = 0.0  # Before this time, a form may lack what was typed into its editor.
        self.may_hang = False  # a call was cut off, so the page may hang
        self.last_alert = ""  # for a person, who cannot see it as it closes at once
        self.alert_untold = False  # An alert has closed since the last result.
        self.guarded: Frame | None = None  # where a guard may still be armed
        self.setup = Setup()
        self.frames: dict[tuple[str, int], int | None] = {}
        self.open_requests: set[int] = (
            set()
        )  # A result has called these open, so a later one tells their end.
        self._shared = shared
        self._typed_passwords: list[str] = []  # into the present document
        self._commits = 0
        self._errors = 0

    @property
    def live(self) -> Page | None:
        return self.page if self.page and not self.page.activity.ended else None

    @property
    def url(self) -> str:
        return self.live.activity.url if self.live else self.comeback.saved.url

    @property
    def edited(self) -> bool:
        """Whether it holds input that was not sent."""
        return bool(self.comeback.saved.unsent)

    @property
    def is_downloading(self) -> bool:
        return any(one.state == "running" for one in self.downloads)

    def saved(self) -> SavedTab:
        return msgspec.structs.replace(self.comeback.saved, first_ref=self._shared.numbering.next)

    def note_password(self, password: str, origin: str = "") -> None:
        """`origin` is that of the field's frame."""
        self._typed_passwords.append(password)
        for url in filter(None, (self.url, origin)):
            self._shared.passwords.add(password, url)

    def note_private(self, text: str) -> None:
        """Something that a person has typed."""
        self._shared.private.add(text)
        self.note_password(text)

    def hide(self, text: str) -> str:
        """Without the passwords that were typed on its present site."""
        return self._shared.passwords.hide(text, self.url)

    def attach(self, page: Page) -> None:
        """Makes `page` the tab's page."""
        self.page, self.may_hang, self.why_closed, self._commits = page, False, "", page.activity.commits
        self.guarded = None
        self.frames.clear()
        self.open_requests.clear()
        self.view.enter("")
        page.events.add(partial(self._on_event, page))
        if page.activity.url.startswith("http"):
            followed = page.activity.url.partition("#")[0] in page.activity.addresses
            self.comeback.arrive(
                page.activity.url,
                Event(url=page.activity.url, followed=followed),
                has_password=self._has_password(page.activity.url),
            )

    def close_page(self) -> None:
        """Closes the page and keeps the tab."""
        page, self.page = self.page, None
        self.view.enter("")
        if page:
            page.close()

    def take_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        self.notes.clear()
        self._errors, self.alert_untold, self.is_reopened = 0, False, False
        return notes

    def _arrive(self, page: Page) -> None:
        activity = page.activity
        if activity.commits != self._commits:
            self._commits = activity.commits
            self.comeback.forget_input()
            self._typed_passwords.clear()
        is_private = self._has_password(activity.url) or (self.handoff.is_held and "?" in activity.url)
        self.comeback.arrive(activity.url, activity.document, has_password=is_private)

    def _has_password(self, url: str) -> bool:
        rest = url.partition("?")[2] + url.partition("#")[2]
        return bool(rest) and self._shared.passwords.hide(rest, url) != rest

    def _on_request(self, page: Page, request: Event) -> None:
        if request.main and not request.followed:  # A form may take a password to another site.
            for password in self._typed_passwords:
                self._shared.passwords.add(password, request.url)
        if self._typed_passwords and self._has_password(request.url):
            page.keep_no_cache()

    def _on_event(self, page: Page, name: EventName, event: Event) -> None:
        if name == "navigated" and page.activity.url.startswith("http"):
            self.frames.clear()
            self.opened_pdf = None
            self._arrive(page)
        elif name == "request":
            self._on_request(page, event)
        elif name == "stored":
            self.comeback.note_storage(event.url, event.text)
        elif name == "dialog" and event.kind == "alert":
            self.alert_untold, self.last_alert = True, event.text
            self.notes.append(f"The page showed an alert, now closed: {quote(self.hide(event.text), 500)}")
        elif name == "dismissed":
            self.notes.append(
                f"The dialog {quote(event.text, 100)} was dismissed, as it held up the mouse in other tabs."
            )
        elif name == "isolated":
            self.notes.append(
                "The page's policy forbids scripts, so this one saw its DOM but not its variables."
            )
        elif name == "console" and event.kind == "exception" and not self.handoff.is_held:
            self._errors += 1
            if self._errors <= 2:
                self.notes.append(f"Page error: {quote(self.hide(event.text), 200)}")
        elif (
            name == "finished"
            and "ERR_CERT" in event.error
            and (left := page.activity.navigation)
            and left.id == event.id
        ):
            self.notes.append(
                f"The page stays, as the certificate of {address(left.url)} cannot be verified."
            )
        elif name == "finished" and event.id in self.open_requests:
            self.open_requests.remove(event.id)
            request = page.activity.requests.get(event.id)
            if request and (request.method != "GET" or requests.has_failed(request)):
                self.notes.append(f"Meanwhile, {requests.sentence(request, page.activity.url)}")
        elif name == "download":
            page.browser.spawn(self._save, page, event)

    async def _save(self, page: Page, event: Event) -> None:
        try:
            await page.check_hosts()
        except ToolError as error:
            return self.notes.append(error.message)
        self.downloads.append(download := Download(event.text, event.url, ""))
        self._shared.downloads.append(download)
        answer = page.activity.last_answer()
        try:
            path = files.artifact(self._shared.home, event.text)
            await page.save(event, path)
            path.chmod(0o600)
        except (PageLost, BrowserRefused, OSError) as error:
            download.state = "failed"
            self.notes.append(f"The download of {quote(event.text, 100)} failed: {quote(str(error), 200)}")
        else:
            download.state, download.path = "saved", str(path)
            self.notes.append(f"Downloaded {quote(event.text, 100)} to {path}")
            if answer.url == event.url and answer.mime.startswith("application/pdf") and not answer.attached:
                self.opened_pdf = OpenedPdf(path, answer)
                self.notes.append("It is a PDF; camofox_read gives its text.")
        return page.activity.notify()
