"""One tab. It outlives its page: when that is closed or lost, the tab knows where to reopen."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec
import trio

from pifoxd import files
from pifoxd.browser.activity import Event
from pifoxd.browser.base import Gone, Page, Refused
from pifoxd.errors import ToolError
from pifoxd.page.items import Frame
from pifoxd.page.quote import quote
from pifoxd.page.view import View
from pifoxd.policy.hosts import endpoint

REF_BLOCK = 1000
MAX_DOWNLOADS = 100


class SavedTab(msgspec.Struct, rename="camel"):
    tab_id: str
    url: str = "about:blank"  # the last address that was not reached by a POST
    posted: bool = False
    first_ref: int = 1


class Download(msgspec.Struct):
    name: str
    url: str
    path: str
    state: str = "running"  # or `saved` or `failed`


class Tab:
    def __init__(self, saved: SavedTab, home: Path) -> None:
        self.id = saved.tab_id
        self.title = ""
        self.page: Page | None = None
        self.view = View(saved.first_ref)
        self.lock = trio.StrictFIFOLock()
        self.used = trio.current_time()
        self.notes: deque[str] = deque(maxlen=8)  # for the next result
        self.downloads: deque[Download] = deque(maxlen=MAX_DOWNLOADS)
        self.on_download: Callable[[Download], None] = lambda download: None
        self.told_url = ""  # the address that the agent last saw
        self.edited = False  # holds typed input that was not submitted
        self.suspect = False  # a call was cut off, so the page may hang
        self.sent = False  # the present call has sent input that must not be sent again
        self.guarded: Frame | None = None  # where a guard may still be armed
        self.viewport: tuple[int, int] | None = None
        self.frames: dict[tuple[str, int], int | None] = {}
        self._home = home
        self._url, self._posted = saved.url, saved.posted
        self._before = "about:blank"  # the last address on another host
        self._errors = 0

    @property
    def live(self) -> Page | None:
        return self.page if self.page and not self.page.activity.fate else None

    @property
    def url(self) -> str:
        return self.live.activity.url if self.live else self._url

    def saved(self) -> SavedTab:
        # Refs are reserved in blocks, so that the record changes seldom and none is used again after a crash.
        return SavedTab(self.id, self._url, self._posted, (self.view.refs.next // REF_BLOCK + 1) * REF_BLOCK)

    def hold(self, page: Page) -> None:
        self.page, self.suspect, self.edited = page, False, False
        self.guarded = None
        self.frames.clear()
        self.view.enter("")
        page.on_event = lambda name, event: self._on_event(page, name, event)
        if page.activity.url.startswith("http"):
            self._url = page.activity.url

    def park(self) -> None:
        """Closes the page and keeps the tab."""
        page, self.page = self.page, None
        self.view.enter("")
        if page:
            page.close()

    def back_off(self, host: tuple[str, int] | None) -> None:
        """If the tab ended up on a forbidden host, it reopens where it was before."""
        if endpoint(self._url) == host:
            self._url, self._before = self._before, "about:blank"

    def take_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        self.notes.clear()
        self._errors = 0
        return notes

    def _on_event(self, page: Page, name: str, event: Event) -> None:
        document = page.activity.document
        if name == "navigated" and page.activity.url.startswith("http"):
            self.frames.clear()
            self._posted = bool(document and document.method == "POST")
            if not self._posted:
                if endpoint(self._url) != endpoint(page.activity.url):
                    self._before = self._url
                self._url = page.activity.url
        elif name == "dialog" and event.kind == "alert":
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
        elif name == "download":
            page.browser.spawn(self._save, page, event)

    async def _save(self, page: Page, event: Event) -> None:
        try:
            await page.vet()
        except ToolError as error:
            return self.notes.append(error.message)
        self.downloads.append(download := Download(event.text, event.url, ""))
        self.on_download(download)
        try:
            path = files.artifact(self._home, event.text)
            await page.save(event, path)
            path.chmod(0o600)
        except (Gone, Refused, OSError) as error:
            download.state = "failed"
            self.notes.append(f"The download of {quote(event.text, 100)} failed: {quote(str(error), 200)}")
        else:
            download.state, download.path = "saved", str(path)
            self.notes.append(f"Downloaded {quote(event.text, 100)} to {path}")
        return page.activity.notify()
