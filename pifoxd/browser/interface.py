"""What a back end provides: primitives only. A method that one lacks answers `unsupported`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
import trio

from pifoxd.browser import scripts
from pifoxd.browser.activity import Activity, Event, EventName
from pifoxd.browser.capabilities import Capabilities
from pifoxd.browser.developing import Details, Device, Emulation, Route
from pifoxd.browser.errors import BrowserRefused, DialogOpen, DocumentGone
from pifoxd.browser.host_guard import HostGuard
from pifoxd.common import framing
from pifoxd.common.errors import ToolError
from pifoxd.common.listeners import Listeners
from pifoxd.policy.rules import Rules

HUNG_SECONDS = 3
MAX_BODY = 32 << 20


class Point(NamedTuple):
    """Where input goes: a point in the top frame's viewport, and the node that is there (0 if unknown)."""

    x: float
    y: float
    frame: int = 0
    node: int = 0


class Picture(msgspec.Struct):
    data: bytes
    width: float = 0  # in the page's pixels, if the picture is scaled
    number: int = 0


class UsersTab(msgspec.Struct):
    id: str
    title: str
    url: str


class _Refetched(msgspec.Struct):
    data: bytes = b""
    status: int = 0
    error: str = ""


class Page(ABC):
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.activity = Activity()
        self.host_guard = HostGuard(browser.rules, is_proxied=browser.capabilities.takes_proxy)
        self.capabilities = browser.capabilities
        self.events = Listeners[[EventName, Event]]()
        self.popups = Listeners[[Page]]()

    def record(self, name: EventName, event: Event) -> None:
        """A back end calls this for each thing that happens in the page."""
        if not self.activity.ended and self.host_guard.objects_to(name, event):
            return self.abandon()
        if self.host_guard.reason and name not in ("closed", "lost"):
            return None
        self.activity.record(name, event)
        return self.events.tell(name, event)

    def offer_popup(self, popup: Page) -> None:
        """Hands a popup to those who listen for one, or closes it."""
        if self.popups and not (self.activity.ended or popup.activity.ended):
            self.popups.tell(popup)
        else:
            popup.close()

    def abandon(self) -> None:
        """Closes the page as lost, so that its tab reopens."""
        self.activity.record("lost", Event())
        self.close()

    async def check_hosts(self) -> None:
        """Raises `blocked` if the page has reached a host that it may not."""
        if await self.host_guard.look_up() and not self.activity.ended:
            self.abandon()
        self.host_guard.check()

    async def script[T](self, kind: type[T], name: str, *args: object, frame: int = 0) -> T:
        """Calls a function that `script/main.js` lists."""
        answer = await self.run_script(frame, scripts.arguments((name, *args)))
        await self.check_hosts()
        return framing.decode(answer, kind)

    async def script_or_none[T](self, kind: type[T], name: str, *args: object, frame: int = 0) -> T | None:
        """The same, for a function that may answer null."""
        return await self.script(cast(type[T], kind | None), name, *args, frame=frame)

    async def perform(self, name: str, *args: object, frame: int = 0) -> None:
        """The same, for a function that has no answer."""
        await self.script(type(None), name, *args, frame=frame)

    async def task[T](self, kind: type[T], name: str, *args: object, own_world: bool = True) -> T:
        """Runs `script/tasks/NAME.js`, which answers with JSON text."""
        answer = await self.evaluate(scripts.call(name, *args), own_world=own_world)
        await self.check_hosts()
        return framing.decode(answer, kind)

    async def extension[T](
        self, kind: type[T], name: str, *args: object, frame: int = 0, library: str = ""
    ) -> T:
        """Runs `script/tasks/NAME.js` with the in-page script's `api` as its first argument, after `library`."""
        call = f"async (api) => {{ {library}\n;return {scripts.function(name)}(api, {scripts.arguments(args)}) }}"
        answer = await self.run_with_api(frame, call)
        await self.check_hosts()
        return framing.decode(answer, kind)

    async def refetch(self, request: Event) -> bytes:
        """A response's bytes, asked for again from within the page, and from the cache if they are there."""
        again = await self.task(_Refetched, "refetch", request.url, MAX_BODY)
        if again.error or again.status != (request.status or again.status):
            raise BrowserRefused(again.error or f"a second request got HTTP {again.status}")
        return again.data

    async def answers(self) -> bool:
        """False for a page that spins, or waits for a document that does not come."""
        with trio.move_on_after(HUNG_SECONDS):
            try:
                await self.script(str, "disarm")
            except DialogOpen:
                pass
            except DocumentGone, BrowserRefused:
                return await self.activity.until(lambda: not self.activity.leaving, 1)
            return True
        return False

    @abstractmethod
    async def run_script(self, frame: int, call: str) -> str:
        """The answer to `api.run(CALL)`. One instance of the script lives as long as its document."""

    @abstractmethod
    async def run_with_api(self, frame: int, function: str) -> str:
        """Calls a function that gives a string."""

    @abstractmethod
    async def evaluate(self, expression: str, *, own_world: bool) -> str:
        """Evaluates an expression that gives a string. With `own_world`, out of the page's sight if possible."""

    @abstractmethod
    async def goto(self, url: str) -> None:
        """Returns once the new document, or a download, has begun."""

    @abstractmethod
    async def travel(self, way: str) -> None:
        """`back`, `forward` or `reload`."""

    @abstractmethod
    async def click(self, point: Point, button: str = "left", count: int = 1) -> None: ...

    @abstractmethod
    async def insert(self, point: Point, text: str) -> None:
        """Enters text in one go, over what is selected in the focused field."""

    @abstractmethod
    async def type_keys(self, text: str) -> None:
        """Presses a key for each character."""

    @abstractmethod
    async def press(self, key: str) -> None: ...

    @abstractmethod
    async def wheel(self, point: Point, dx: int, dy: int) -> None: ...

    @abstractmethod
    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        """`clip` has x, y, width and height, in the viewport or, with `of_page`, in the whole page."""

    @abstractmethod
    def close(self) -> None:
        """Never waits and never fails."""

    async def keep_logins(self) -> None:  # noqa: B027
        """Saves what has changed, before a result shows it. Raises `PageLost` if the browser has gone with that."""

    def keep_no_cache(self) -> None:  # noqa: B027
        """Has its profile's cache deleted, as an address in that holds a password."""

    async def take_focus(self) -> bool:
        """Asks for the focus, which comes a moment later. False if that cannot help."""
        return False

    async def child(self, frame: int, node: int) -> int | None:
        """The number of the frame in an iframe element, or None if it is out of reach."""
        return None

    async def locate(self, selector: str) -> list[int]:
        """The nodes for a selector that only Playwright understands."""
        raise self.capabilities.refusal("use that selector, only CSS, XPath and text=")

    async def move(self, point: Point) -> None:
        raise self.capabilities.refusal("hover or drag")

    async def hold_key(self, key: str, *, down: bool) -> None:
        raise self.capabilities.refusal("hold a key during a click")

    async def expect_tab(self, url: str) -> None:  # noqa: B027
        """Takes the next tab that opens on this address with no opener for a popup of this page."""

    async def button(self, *, down: bool) -> None:
        raise self.capabilities.refusal("drag")

    async def upload(self, point: Point, paths: list[str], *, by_click: bool) -> None:
        raise self.capabilities.refusal("upload files")

    async def answer(self, dialog: Event, *, accept: bool, text: str = "") -> None:
        raise self.capabilities.refusal("answer dialogs")

    async def resize(self, width: int, height: int) -> None:
        raise self.capabilities.refusal("resize the viewport")

    async def picture(self, after: int) -> Picture | None:
        """For a person to watch. An engine that casts waits briefly for one newer than `after`."""
        return Picture(await self.screenshot({"x": 0, "y": 0, "width": 4000, "height": 4000}, jpeg=True))

    async def raw_button(self, button: str, count: int, *, down: bool) -> None:
        raise self.capabilities.refusal("be handed to a person")

    async def logged_values(self, messages: list[int]) -> dict[int, str]:
        """The text of those messages whose objects are still kept, with what those hold now."""
        return {}

    async def details(self, request: Event) -> Details:
        raise self.capabilities.refusal("report a page's requests")

    async def route(self, routes: Sequence[Route]) -> None:
        """Replaces the page's rules. The last that matches a request is followed."""
        raise self.capabilities.refusal("answer or fail a page's requests")

    async def emulate(self, wanted: Emulation, script: str) -> None:
        """`script` runs first in each later document, for what the engine cannot do for one page."""
        raise self.capabilities.refusal("emulate")

    async def grant(self, permissions: Sequence[str]) -> None:
        """For the page's whole profile."""
        raise self.capabilities.refusal("grant permissions")

    async def offer_credentials(self, origin: str, login: tuple[str, str] | None) -> None:
        """For HTTP authentication. The browser keeps those that a site accepts."""
        raise self.capabilities.refusal("answer HTTP authentication")

    async def accept_certificate(self, url: str) -> bool:
        """The one that the browser has just refused there, until the browser ends. False if it cannot."""
        return False

    async def locator(self, frame: int, node: int, role: str, name: str) -> str:
        """The code by which a Playwright test finds an element."""
        raise self.capabilities.refusal("write a test")

    async def pdf(self) -> bytes:
        raise self.capabilities.refusal("print a PDF")

    async def body(self, request: Event) -> bytes:
        raise self.capabilities.refusal("read responses")

    async def save(self, download: Event, path: Path) -> None:
        raise self.capabilities.refusal("save downloads")


class Browser(ABC):
    capabilities: Capabilities
    alive = True
    rules: Rules
    error: str | None = None  # why the last tab could not open

    @abstractmethod
    def spawn(self, task: Callable[..., Awaitable[object]], *args: object) -> None:
        """Runs a task for as long as the browser lives."""

    @abstractmethod
    async def open(self, profile: str, session_storage: Sequence[tuple[str, str]] = ()) -> Page:
        """A blank page, with the JSON of the items that it is to hold for each origin."""

    async def borrow(self, profile: str) -> Page:
        """A blank page for one visit. It may have served an earlier one."""
        return await self.open(profile)

    def give_back(self, profile: str, page: Page) -> None:
        page.close()

    @abstractmethod
    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        """Takes Playwright's cookies. One that the browser rejects fails them all, with `BrowserRefused`."""

    @abstractmethod
    async def watch(self) -> str:
        """Returns, with the reason, when the browser is dead or frozen."""

    async def change_storage(self, profile: str, origin: str, items: list[dict[str, Any]]) -> None:
        """Sets items of an origin's local storage, each a `name` and a `value`. A null value removes one."""
        raise self.capabilities.refusal("set local storage")

    async def save_logins(self, profile: str, cookies: list[dict[str, Any]]) -> list[int]:
        """Saves a profile now. Gives the places in `cookies` of those that the browser does not hold."""
        return []

    async def check_after_loss(self, profile: str) -> None:  # noqa: B027
        """Returns once all that went down with a lost page is known, so that one crash spoils one try."""

    async def keep_logins(self, profile: str) -> None:  # noqa: B027
        """Saves the cookies that have changed, if it can."""

    async def close_profile(self, profile: str) -> None:  # noqa: B027
        """Ends a profile's browser, with its pages."""

    def close_unused(self, in_use: Collection[str], seconds: Callable[[str], float]) -> None:  # noqa: B027
        """Ends the browser of each profile that has not been in use for its time."""

    def take_notices(self, profile: str) -> list[str]:
        """What has gone wrong with a profile's files since this was last asked."""
        return []

    async def users_tabs(self) -> list[UsersTab]:
        """Those that the user has opened, and no session has taken."""
        raise ToolError("unsupported", "Only the profile @chrome has tabs of the user's to borrow.")

    async def take_users_tab(self, tab: UsersTab) -> Page:
        """To close this page only gives it back."""
        raise NotImplementedError

    async def devices(self) -> list[Device]:
        raise self.capabilities.refusal("emulate")

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        """Each cookie's domain and value."""
        raise self.capabilities.refusal("read cookies")

    def prepare(self, profile: str) -> None:  # noqa: B027
        """A hint that no call is running, so that there is time to prepare for the next."""
