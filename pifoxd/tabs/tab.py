"""One tab. It outlives its page: when that is closed or lost, the tab knows where to reopen."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
import trio

from pifoxd.browser.activity import Event, EventName
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import endpoint
from pifoxd.common.quote import quote
from pifoxd.snapshot.items import Frame
from pifoxd.snapshot.view import View
from pifoxd.tabs import requests

REF_BLOCK = 1000
MAX_DOWNLOADS = 100
DownloadState = Literal["running", "saved", "failed", "deleted"]


class SavedTab(msgspec.Struct, rename="camel"):
    tab_id: str
    url: str = "about:blank"  # the last address that was not reached by a POST
    posted: bool = False
    first_ref: int = 1


class Download(msgspec.Struct):
    name: str
    url: str
    path: str
    state: DownloadState = "running"


class Tab:
    def __init__(self, saved: SavedTab, home: Path, all_downloads: deque[Download]) -> None:
        """`all_downloads` is its session's list, which outlives the tab."""
        self.id = saved.tab_id
        self.title = ""
        self.page: Page | None = None
        self.view = View(saved.first_ref)
        self.lock = trio.StrictFIFOLock()
        self.used = trio.current_time()
        self.notes: deque[str] = deque(maxlen=8)  # for the next result
        self.downloads: deque[Download] = deque(maxlen=MAX_DOWNLOADS)
        self._all_downloads = all_downloads
        self.told_url = ""  # the address that the agent last saw
        self.edited = False  # holds typed input that was not submitted
        self.copying_until = 0.0  # Before this time, a form may lack what was typed into its editor.
        self.may_hang = False  # a call was cut off, so the page may hang
        self.alert_untold = False  # An alert has closed since the last result.
        self.guarded: Frame | None = None  # where a guard may still be armed
        self.viewport: tuple[int, int] | None = None
        self.frames: dict[tuple[str, int], int | None] = {}
        self.open_requests: set[int] = (
            set()
        )  # A result has called these open, so a later one tells their end.
        self._home = home
        self._url, self._posted = saved.url, saved.posted
        self._before = "about:blank"  # the last address on another host
        self._errors = 0

    @property
    def live(self) -> Page | None:
        return self.page if self.page and not self.page.activity.ended else None

    @property
    def url(self) -> str:
        return self.live.activity.url if self.live else self._url

    def saved(self) -> SavedTab:
        # Refs are reserved in blocks, so that the record changes seldom and none is used again after a crash.
        return SavedTab(self.id, self._url, self._posted, (self.view.refs.next // REF_BLOCK + 1) * REF_BLOCK)

    def attach(self, page: Page) -> None:
        """Makes `page` the tab's page."""
        self.page, self.may_hang, self.edited = page, False, False
        self.guarded = None
        self.frames.clear()
        self.open_requests.clear()
        self.view.enter("")
        page.events.add(partial(self._on_event, page))
        if page.activity.url.startswith("http"):
            self._url = page.activity.url

    def close_page(self) -> None:
        """Closes the page and keeps the tab."""
        page, self.page = self.page, None
        self.view.enter("")
        if page:
            page.close()

    def leave_forbidden(self, host: tuple[str, int] | None) -> None:
        """If the tab ended up on a forbidden host, it reopens where it was before."""
        if endpoint(self._url) == host:
            self._url, self._before = self._before, "about:blank"

    def take_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        self.notes.clear()
        self._errors, self.alert_untold = 0, False
        return notes

    def _on_event(self, page: Page, name: EventName, event: Event) -> None:
        document = page.activity.document
        if name == "navigated" and page.activity.url.startswith("http"):
            self.frames.clear()
            self._posted = bool(document and document.method == "POST")
            if not self._posted:
                if endpoint(self._url) != endpoint(page.activity.url):
                    self._before = self._url
                self._url = page.activity.url
        elif name == "dialog" and event.kind == "alert":
            self.alert_untold = True
            self.notes.append(f"The page showed an alert, now closed: {quote(event.text, 500)}")
        elif name == "dismissed":
            self.notes.append(
                f"The dialog {quote(event.text, 100)} was dismissed, as it held up the mouse in other tabs."
            )
        elif name == "isolated":
            self.notes.append(
                "The page's policy forbids scripts, so this one saw its DOM but not its variables."
            )
        elif name == "console" and event.kind == "exception":
            self._errors += 1
            if self._errors <= 2:
                self.notes.append(f"Page error: {quote(event.text, 200)}")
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
        self._all_downloads.append(download)
        try:
            path = files.artifact(self._home, event.text)
            await page.save(event, path)
            path.chmod(0o600)
        except (PageLost, BrowserRefused, OSError) as error:
            download.state = "failed"
            self.notes.append(f"The download of {quote(event.text, 100)} failed: {quote(str(error), 200)}")
        else:
            download.state, download.path = "saved", str(path)
            self.notes.append(f"Downloaded {quote(event.text, 100)} to {path}")
        return page.activity.notify()
