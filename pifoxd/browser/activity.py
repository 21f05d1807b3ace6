"""What is going on in one page, as its events tell it. No I/O."""

import re
from collections import deque
from typing import Literal, NamedTuple

import msgspec

from pifoxd.common.changes import Changes
from pifoxd.common.hosts import is_same_site

KEPT_REQUESTS = 500
KEPT_MESSAGES = 200
_AWAITED = {"document", "xhr", "fetch", "script"}
CALLED_OFF = re.compile("ABORTED|BLOCKED_BY_CLIENT|NS_ERROR_ABORT")
_SOMEHOW = "failed"
_ERROR_PAGE = re.compile(r"chrome-error:|about:\w+\?e=")
_TELEMETRY = re.compile(
    r"/(analytics|beacons?|collect|telemetry|track(ing)?|metrics|rum|vitals|ping|heartbeat)(/|\.\w+$|$)"
)


EventName = Literal[
    "request", "response", "finished", "reached", "navigated", "console", "dialog", "popup", "download",
    "asked", "answered",  # a WebSocket's frame was sent, or came
    "stored",  # the session storage of an origin has changed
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
    followed: bool = False  # It went to a given address, by a link or a redirect. If not, it may send a form.
    status: int = 0
    mime: str = ""
    text: str = ""
    error: str = ""
    size: int = -1  # of an answer's body, if it was declared
    challenges: bool = False  # A header of its answer says that this is a bot challenge.
    attached: bool = False  # Its answer is to be saved, and not shown.
    ruled: bool = False  # One of the agent's routes has answered, failed or delayed it.
    stack: str = ""  # where a message came from, a frame to a line
    commits: int = 0  # of its page, when a message came
    done: bool = False
    unread: bool = False  # Its answer has come, but Chromium ends it only once the page reads that.


class Mark(NamedTuple):
    """A moment, such as just before an action."""

    request: int
    commits: int
    openings: int
    polls: frozenset[str]
    frames_sent: int


class Activity(Changes):
    def __init__(self) -> None:
        super().__init__()
        self.url = "about:blank"
        self.requests: dict[int, Event] = {}
        self.console: deque[Event] = deque(maxlen=KEPT_MESSAGES)
        self.document: Event | None = None  # the request that brought the present document
        self.navigation: Event | None = None  # the one for the next
        self.dialog: Event | None = None
        self.addresses: deque[str] = deque(
            maxlen=50
        )  # of links that were clicked, and pages that they led to
        self.is_sent_somewhere = False  # The next navigation is ours.
        self.commits = 0
        self.openings = 0  # popups and downloads
        self.frames_sent = 0
        self.is_unanswered = False  # No frame has come since the last one was sent.
        self.ended: Literal["closed", "lost"] | None = None

    @property
    def leaving(self) -> bool:
        """A browser holds back scripts for a page that is waiting for its successor."""
        return self.navigation is not None and not self.navigation.done

    @property
    def failed(self) -> Event | None:
        """The request in place of whose answer the browser shows a page of its own."""
        document = self.document
        return document if document and document.error and not document.status else None

    def last_answer(self) -> Event:
        """The last navigation that the server answered, even with a download."""
        return next((one for one in reversed(self.requests.values()) if one.main and one.status), Event())

    def record(self, name: EventName, event: Event) -> None:
        request = self.requests.get(event.id)
        if name == "request":
            self.requests[event.id] = event
            if len(self.requests) > KEPT_REQUESTS:
                del self.requests[next(iter(self.requests))]
            if event.main:
                self._navigating(event)
        elif name == "response" and request:
            request.status, request.mime, request.size = event.status, event.mime, event.size
            request.challenges, request.attached = event.challenges, event.attached
            request.text, request.ruled = event.text, event.ruled
            if event.status >= 400:
                self._note_failure(request, f"answered {event.status}")
        elif name == "finished" and request:
            if event.error and not (request.status or request.error or CALLED_OFF.search(event.error)):
                self._note_failure(request, f"failed: {event.error}")
            request.done, request.error, request.ruled = (
                True,
                event.error or request.error,
                request.ruled or event.ruled,
            )
        elif name == "navigated":
            self._navigated(event.url)
        elif name in ("asked", "answered"):
            self.is_unanswered = name == "asked"
            self.frames_sent += name == "asked"
        elif name == "console" and not event.text.startswith("Failed to load resource: "):
            # Firefox tells of a new document only after its first scripts have run.
            event.commits = self.commits + bool(
                self.navigation and self.navigation.status and not self.navigation.error
            )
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
        polls = frozenset(
            _endpoint(request) for request in self.requests.values() if not (request.done or request.status)
        )
        return Mark(next(reversed(self.requests), 0), self.commits, self.openings, polls, self.frames_sent)

    def forget_traffic(self, since: Mark | None) -> None:
        """The requests after a mark, or all; and with them the console, and the sockets, whose frames go on."""
        last = since.request if since else 0
        self.requests = {
            key: one for key, one in self.requests.items() if key <= last and one.kind != "websocket"
        }
        self.console.clear()

    def made(self, since: Mark) -> list[Event]:
        return [
            request
            for request in self.requests.values()
            if request.id > since.request and not request.main and request.url.startswith("http")
        ]

    def awaited(self, since: Mark, *, eager: bool = True) -> list[Event]:
        """Open requests begun after a mark, but for streams, and for polls that were open before it too.

        Without `eager`, also not those that seem to be no part of what the page shows.
        """
        return [
            request
            for request in self.made(since)
            if not (request.done or request.unread)
            and request.kind in _AWAITED
            and not request.mime.startswith("text/event-stream")
            and _endpoint(request) not in since.polls
            and (eager or not self.is_aside(request, since))
        ]

    def is_aside(self, request: Event, since: Mark) -> bool:
        """Whether it reports on the visitor, or is a worker's script, or another site's on a page that is loading."""
        if request.kind == "script":
            if "worker" in request.url.partition("?")[0].rpartition("/")[2].lower():
                return True
            return self.commits > since.commits and not is_same_site(request.url, self.url)
        is_report = request.method != "GET" and not is_same_site(request.url, self.url)
        return request.kind != "document" and (
            is_report or bool(_TELEMETRY.search(request.url.partition("?")[0]))
        )

    def _note_failure(self, request: Event, outcome: str) -> None:
        """Chromium's own message names no address, and Firefox has none."""
        if not request.url.endswith("/favicon.ico"):
            text = f"#{request.id} {request.method} {request.url[:500]} {outcome}"
            self.console.append(Event(kind="error", text=text, commits=self.commits + request.main))

    def _navigating(self, request: Event) -> None:
        self.navigation, url = request, request.url.partition("#")[0]
        request.followed = request.followed or self.is_sent_somewhere or url in self.addresses
        self.is_sent_somewhere = False
        if request.followed:
            self.addresses.append(url)

    def _navigated(self, url: str) -> None:
        arrived = self.navigation
        if arrived and not arrived.status and _ERROR_PAGE.match(url):
            arrived.error = arrived.error or _SOMEHOW  # The reason may be told a moment later.
        # Without a response this is the old document, changing its address while the next one loads.
        if arrived and (arrived.status or arrived.error or url.partition("#")[0] == arrived.url):
            self.document, self.navigation, self.dialog = arrived, None, None
            self.commits += 1
            for request in self.requests.values():
                request.done = request.done or request.id < arrived.id
        self.url = self.failed.url if self.failed else url


def _endpoint(request: Event) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"
