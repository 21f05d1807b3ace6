"""What is going on in one page, as its events tell it. No I/O."""

from collections import deque
from typing import Literal, NamedTuple

import msgspec

from pifoxd.common.changes import Changes

KEPT_REQUESTS = 500
KEPT_MESSAGES = 200
_AWAITED = {"document", "xhr", "fetch", "script"}


EventName = Literal[
    "request", "response", "finished", "reached", "navigated", "console", "dialog", "popup", "download",
    "dismissed",  # a dialog was dismissed for the sake of other tabs
    "isolated",  # a script had to run apart from the page's variables
    "closed",  # by the page itself, or by us
    "lost",
]  # fmt: skip


class Event(msgspec.Struct, gc=False):
    id: int = 0
    url: str = ""
    method: str = ""
    kind: str = ""
    main: bool = False  # a navigation of the top frame
    status: int = 0
    mime: str = ""
    text: str = ""
    error: str = ""
    done: bool = False


class Mark(NamedTuple):
    """A moment, such as just before an action."""

    request: int
    commits: int
    openings: int
    polls: frozenset[str]


class Activity(Changes):
    def __init__(self) -> None:
        super().__init__()
        self.url = "about:blank"
        self.requests: dict[int, Event] = {}
        self.console: deque[Event] = deque(maxlen=KEPT_MESSAGES)
        self.document: Event | None = None  # the request that brought the present document
        self.navigation: Event | None = None  # the one for the next
        self.dialog: Event | None = None
        self.commits = 0
        self.openings = 0  # popups and downloads
        self.ended: Literal["closed", "lost"] | None = None

    @property
    def leaving(self) -> bool:
        """A browser holds back scripts for a page that is waiting for its successor."""
        return self.navigation is not None and not self.navigation.done

    def record(self, name: EventName, event: Event) -> None:
        request = self.requests.get(event.id)
        if name == "request":
            self.requests[event.id] = event
            if len(self.requests) > KEPT_REQUESTS:
                del self.requests[next(iter(self.requests))]
            if event.main:
                self.navigation = event
        elif name == "response" and request:
            request.status, request.mime = event.status, event.mime
        elif name == "finished" and request:
            request.done, request.error = True, event.error
        elif name == "navigated":
            self._navigated(event.url)
        elif name == "console":
            self.console.append(event)
        elif name == "dialog" and event.kind != "alert":
            self.dialog = event
        elif name in ("popup", "download"):
            self.openings += 1
            if name == "download" and self.navigation and self.navigation.url == event.url:
                self.navigation = None
        elif name == "closed" or name == "lost":
            self.ended = self.ended or name
        self.notify()

    def mark(self) -> Mark:
        polls = frozenset(_endpoint(request) for request in self.requests.values() if not request.done)
        return Mark(next(reversed(self.requests), 0), self.commits, self.openings, polls)

    def awaited(self, since: Mark) -> list[Event]:
        """Open requests begun after a mark, but for streams, and for polls that were open before it too."""
        return [
            request
            for request in self.requests.values()
            if request.id > since.request
            and not (request.done or request.main)
            and request.kind in _AWAITED
            and not request.mime.startswith("text/event-stream")
            and _endpoint(request) not in since.polls
        ]

    def _navigated(self, url: str) -> None:
        arrived = self.navigation
        # Without a response this is the old document, changing its address while the next one loads.
        if arrived and (arrived.status or arrived.error or url.partition("#")[0] == arrived.url):
            self.document, self.navigation, self.dialog = arrived, None, None
            self.commits += 1
            for request in self.requests.values():
                request.done = request.done or request.id < arrived.id
        self.url = (
            self.document.url if self.document and self.document.error and not self.document.status else url
        )


def _endpoint(request: Event) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"
