"""What a back end provides: primitives only. A method that one lacks answers `unsupported`.

Besides `ToolError`, a page's methods raise:

    Gone      the page, the browser or the server is lost; what was sent may or may not have run
    Moved     the document was replaced, or is about to be
    Asked     a dialog is open, and the page is stopped until it is answered
    Refused   the browser gave an error
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

import msgspec
import trio

from pifoxd import wire
from pifoxd.browser.activity import Activity, Event
from pifoxd.browser.capabilities import Capabilities
from pifoxd.errors import ToolError
from pifoxd.page.quote import quote
from pifoxd.policy.guard import Guard
from pifoxd.policy.hosts import METADATA_NETWORKS, Rules

T = TypeVar("T")
HUNG_SECONDS = 3
MAX_BODY = 32 << 20
_HERE = Path(__file__).parent


class Gone(Exception):
    pass


class Moved(Exception):
    def as_error(self) -> ToolError:
        return ToolError("timeout", "The tab is between two pages; take a snapshot, then try again.")


class Asked(Exception):
    def as_error(self) -> ToolError:
        return ToolError("dialog_open", "A dialog is open; answer it with camofox_act: accept or dismiss.")


class Refused(Exception):
    def as_error(self) -> ToolError:
        return ToolError("unavailable", f"The browser refused ({quote(str(self), 300)}); try again.")


class Spot(NamedTuple):
    """Where input goes: a point in the top frame's viewport, and the node that is there (0 if unknown)."""

    x: float
    y: float
    frame: int = 0
    node: int = 0


@functools.cache
def page_script() -> str:
    """An expression that gives the in-page script's `api` object."""
    parts = (
        (_HERE / "script" / f"{name}.js").read_text("utf-8")
        for name in ("dom", "roles", "describe", "watch", "walk", "act", "extract", "stock", "main")
    )
    return "(() => {\n" + "".join(parts) + "return api;\n})()"


@functools.cache
def snippet_source(name: str) -> str:
    return (_HERE / "snippets" / f"{name}.js").read_text("utf-8")


def snippet(name: str, *args: object) -> str:
    """An expression that calls the function in `snippets/NAME.js`. The arguments go in as JSON, so as data."""
    return f"(\n{snippet_source(name)})({arguments(args)})"


def arguments(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()[1:-1]


def unsupported(what: str) -> NoReturn:
    raise ToolError(
        "unsupported", f"An adopted camofox cannot {what}; let PiFox start its own server for that."
    )


class _Refetched(msgspec.Struct):
    data: bytes = b""
    status: int = 0
    error: str = ""


class Page(ABC):
    sees_dialogs = sees_traffic = True

    def __init__(self, browser: "Browser") -> None:
        self.browser = browser
        self.activity = Activity()
        self.guard = Guard(browser.rules)
        self.on_event: Callable[[str, Event], None] = lambda name, event: None
        self.on_popup: Callable[[Page], None] = lambda popup: popup.close()

    def record(self, name: str, event: Event) -> None:
        if not self.activity.fate and self.guard.objects_to(name, event):
            return self.abandon()
        if self.guard.reason and name not in ("closed", "lost"):
            return None
        self.activity.record(name, event)
        return self.on_event(name, event)

    def abandon(self) -> None:
        """Closes the page as lost, so that its tab reopens."""
        self.activity.record("lost", Event())
        self.close()

    async def vet(self) -> None:
        """Raises `blocked` if the page has reached a host that it may not."""
        if await self.guard.look_up() and not self.activity.fate:
            self.abandon()
        self.guard.check()

    async def script(self, kind: type[T], name: str, *args: object, frame: int = 0) -> T:
        """Calls a function that `script/main.js` lists."""
        answer = await self.run_script(frame, arguments((name, *args)))
        await self.vet()
        return wire.decode(answer, kind)

    async def snippet(self, kind: type[T], name: str, *args: object, own_world: bool = True) -> T:
        """Runs `snippets/NAME.js`, which answers with JSON text."""
        answer = await self.evaluate(snippet(name, *args), own_world=own_world)
        await self.vet()
        return wire.decode(answer, kind)

    async def refetch(self, request: Event) -> bytes:
        """A response's bytes, asked for again from within the page, and from the cache if they are there."""
        again = await self.snippet(_Refetched, "refetch", request.url, MAX_BODY)
        if again.error or again.status != (request.status or again.status):
            raise Refused(again.error or f"a second request got HTTP {again.status}")
        return again.data

    async def answers(self) -> bool:
        """False for a page that spins, or waits for a document that does not come."""
        with trio.move_on_after(HUNG_SECONDS):
            try:
                await self.script(str, "disarm")
            except Asked:
                pass
            except (Moved, Refused):
                return await self.activity.until(lambda: not self.activity.leaving, 1)
            return True
        return False

    @abstractmethod
    async def run_script(self, frame: int, call: str) -> str:
        """The answer to `api.run(CALL)`. One instance of the script lives as long as its document."""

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
    async def click(self, spot: Spot, button: str = "left", count: int = 1) -> None: ...

    @abstractmethod
    async def insert(self, spot: Spot, text: str) -> None:
        """Enters text in one go, over what is selected in the focused field."""

    @abstractmethod
    async def type_keys(self, text: str) -> None:
        """Presses a key for each character."""

    @abstractmethod
    async def press(self, key: str) -> None: ...

    @abstractmethod
    async def wheel(self, spot: Spot, dx: int, dy: int) -> None: ...

    @abstractmethod
    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        """`clip` has x, y, width and height, in the viewport or, with `of_page`, in the whole page."""

    @abstractmethod
    def close(self) -> None:
        """Never waits and never fails."""

    async def take_focus(self) -> bool:
        """Asks for the focus, which comes a moment later. False if that cannot help."""
        return False

    async def child(self, frame: int, node: int) -> int | None:
        """The number of the frame in an iframe element, or None if it is out of reach."""
        return None

    async def locate(self, selector: str) -> list[int]:
        """The nodes for a selector that only Playwright understands."""
        unsupported("use that selector, only CSS, XPath and text=")

    async def move(self, spot: Spot) -> None:
        unsupported("hover or drag")

    async def button(self, *, down: bool) -> None:
        unsupported("drag")

    async def upload(self, spot: Spot, paths: list[str], *, by_click: bool) -> None:
        unsupported("upload files")

    async def answer(self, dialog: Event, *, accept: bool, text: str = "") -> None:
        unsupported("answer dialogs")

    async def resize(self, width: int, height: int) -> None:
        unsupported("resize the viewport")

    async def body(self, request: Event) -> bytes:
        unsupported("read responses")

    async def save(self, download: Event, path: Path) -> None:
        unsupported("save downloads")


class Browser(ABC):
    capabilities: Capabilities
    alive = True
    rules = Rules((), (), METADATA_NETWORKS)
    error: str | None = None  # why the last tab could not open

    @abstractmethod
    def spawn(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        """Runs a task for as long as the browser lives."""

    @abstractmethod
    async def open(self, profile: str) -> Page:
        """A blank page."""

    async def borrow(self, profile: str) -> Page:
        """A blank page for one visit. It may have served an earlier one."""
        return await self.open(profile)

    def give_back(self, profile: str, page: Page) -> None:
        page.close()

    @abstractmethod
    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        """Takes Playwright's cookies. One that the browser rejects fails them all, with `Refused`."""

    @abstractmethod
    async def watch(self) -> str:
        """Returns, with the reason, when the browser is dead or frozen."""

    async def change_storage(self, profile: str, origin: str, items: list[dict[str, Any]]) -> None:
        """Sets items of an origin's local storage, each a `name` and a `value`. A null value removes one."""
        unsupported("set local storage")

    async def save_logins(self, profile: str, cookies: list[dict[str, Any]]) -> list[int]:
        """Saves a profile now. Gives the places in `cookies` of those that the browser does not hold."""
        return []

    async def drop(self, profile: str) -> None:
        """Closes a profile's pages, and deletes its logins."""
        unsupported("delete profiles")

    def take_notices(self, profile: str) -> list[str]:
        """What has gone wrong with a profile's files since this was last asked."""
        return []

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        """Each cookie's domain and value."""
        unsupported("read cookies")

    def rest(self, profile: str) -> None:  # noqa: B027
        """A hint that no call is running, so that there is time to prepare for the next."""
