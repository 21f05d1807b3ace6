"""One of Playwright's pages, by way of the driver plugin."""

import base64
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trio

from pifoxd.browser.activity import Activity, Event
from pifoxd.browser.base import Asked, Gone, Moved, Page, Refused, Spot
from pifoxd.browser.link import Waiter
from pifoxd.errors import ToolError
from pifoxd.policy.guard import refusal

if TYPE_CHECKING:
    from pifoxd.browser.driver import Driver

ANSWER_SECONDS = 3  # After this, mouse input may be one of those that the engine never answers.
MAX_HISTORY = 40  # A browser stops counting at 50.
CLOSED = re.compile(
    r"Target (page, context or browser has been )?closed|(Page|Target) crashed|Browser (has been )?closed"
    r"|EventWatcher is being disposed"
)
_MOVED = re.compile(
    r"context was destroyed|Cannot find context|Frame (was|has been) detached|navigated or closed"
    r"|no such frame|was detached|Actor '\w+' destroyed|realm|pifox is not defined",
    re.IGNORECASE,
)
_ARRIVE = {"waitUntil": "commit", "timeout": 0}


class DriverPage(Page):
    browser: "Driver"

    def __init__(self, browser: "Driver", number: int) -> None:
        super().__init__(browser)
        self.number = number
        self._waiters: dict[Waiter, bool] = {}  # and whether it needs the present document
        self._can = browser.capabilities
        self._history = self._can.blank_history  # entries, all blank

    def record(self, name: str, event: Event) -> None:
        if name == "dialog" and event.kind == "alert":
            # It has one answer, so asking the agent would only cost a turn.
            self.browser.link.post("thing", page=self.number, id=event.id, path="accept", args=[])
        super().record(name, event)
        for waiter, in_document in self._waiters.items():
            if stopped := self._stopped(in_document):
                waiter.fail(stopped)

    def _stopped(self, in_document: bool) -> Exception | None:
        if self.activity.fate:
            return refusal(self.guard.reason) if self.guard.reason else Gone()
        if self.activity.dialog:
            return Asked()
        return Moved() if in_document and self.activity.leaving else None

    def check_ready(self, *, in_document: bool = False) -> None:
        if stopped := self._stopped(in_document):
            raise stopped

    def dismiss_for_others(self) -> bool:
        if not (dialog := self.activity.dialog):
            return False
        self.activity.dialog = None
        self.browser.link.post("thing", page=self.number, id=dialog.id, path="dismiss", args=[])
        self.record("dismissed", dialog)
        return True

    async def _op(self, op: str, *, in_document: bool = False, **args: object) -> Any:
        self.check_ready(in_document=in_document)
        waiter = Waiter()
        self._waiters[waiter] = in_document
        try:
            return await self.browser.link.request(op, waiter, page=self.number, **args)
        except Refused as error:
            raise await self._meaning(error) from None
        finally:
            del self._waiters[waiter]

    async def _meaning(self, error: Exception) -> Exception:
        """One of the errors that `base` lists, for one in Playwright's words."""
        if not isinstance(error, Refused):
            return error
        first = str(error).partition("\n")[0]
        if CLOSED.search(first) and await self.activity.until(lambda: self.activity.fate, 0.5):
            return Gone()
        if _MOVED.search(first) or CLOSED.search(first):
            return Moved()
        return Refused(re.sub(r"^[\w.]+: (Error: )?", "", first))

    async def _page(self, path: str, *args: object) -> Any:
        return await self._op("page", path=path, args=args, front=path in ("goto", "screenshot"))

    async def _queued(self, path: str, *args: object, answered_at_once: bool = True) -> None:
        """A call that goes through the engine's mouse queue, if it has one."""
        if not (queue := self.browser.mouse_queue):
            await self._page(path, *args)
            return
        answer = await queue.send(self, path, args)

        def is_over() -> object:
            return answer.done.is_set() or self._stopped(in_document=False)

        if not await self.browser.link.until(is_over, ANSWER_SECONDS if answered_at_once else math.inf):
            with suppress(Moved):
                await self.script(str, "title")  # It runs once the page has worked through its input.
            await queue.clear_lost(self, answer)
        if not answer.done.is_set():
            self.check_ready()
        elif answer.error:
            raise await self._meaning(answer.error)

    async def run_script(self, frame: int, call: str) -> str:
        front = call.startswith(('"aim"', '"begin"'))  # All input starts with one of these.
        source = f"pifox.run({call})"
        return str(await self._op("script", in_document=True, frame=frame, source=source, front=front))

    async def evaluate(self, expression: str, *, own_world: bool) -> str:
        if own_world:
            return str(await self._op("script", in_document=True, frame=0, source=expression))
        # A script that navigates must still give its answer, so only a page that is leaving already is refused.
        if self.activity.leaving:
            raise Moved
        try:
            return str(await self._page("evaluate", self._can.page_world_prefix + expression))
        except Refused as error:
            if not (self._can.page_world_prefix and "blocked by CSP" in str(error)):
                raise
        # The page's policy kept the script from starting. Apart from the page, it still has the DOM.
        self.record("isolated", Event())
        return str(await self._page("evaluate", expression))

    async def goto(self, url: str) -> None:
        openings = self.activity.openings
        try:
            await self._page("goto", url, _ARRIVE)
        except Refused as error:
            wait = 2 if re.search("Download is starting|ERR_ABORTED|NS_BINDING_ABORTED", str(error)) else 0
            if not await self.activity.until(lambda: self.activity.openings > openings, wait):
                raise

    async def travel(self, way: str) -> None:
        if way == "reload":
            await self._queued("reload", _ARRIVE, answered_at_once=False)
        else:
            await self._page("goBack" if way == "back" else "goForward", _ARRIVE)

    async def click(self, spot: Spot, button: str = "left", count: int = 1) -> None:
        if count > 1 and not self._can.counts_clicks:
            await self.move(spot)
            await self._op("twice")
        else:
            await self._queued("mouse.click", *self._point(spot), {"button": button, "clickCount": count})

    async def insert(self, spot: Spot, text: str) -> None:
        if self._can.inserts_text:
            await self._page("keyboard.insertText", text)
        else:
            await self.script(type(None), "insert", text, frame=spot.frame)

    async def type_keys(self, text: str) -> None:
        # One at a time, so that none is sent after the call has ended.
        for character in text:
            if character.isascii() or self._can.types_any_character:
                await self._page("keyboard.type", character)
            else:
                await self._op("key", key=character)

    async def press(self, key: str) -> None:
        await self._page("keyboard.press", key)

    async def move(self, spot: Spot) -> None:
        await self._queued("mouse.move", *self._point(spot))

    async def button(self, *, down: bool) -> None:
        await self._queued("mouse.down" if down else "mouse.up")

    async def wheel(self, spot: Spot, dx: int, dy: int) -> None:
        await self.move(spot)
        await self._queued("mouse.wheel", dx, dy)

    def _point(self, spot: Spot) -> tuple[float, float]:
        """An event on the top row of pixels is never answered, and so jams a shared queue."""
        return spot.x, max(spot.y, 1) if self._can.shares_mouse_queue else spot.y

    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        # Hiding the caret, which is the default, would restyle the page.
        options = {"clip": clip, "fullPage": of_page, "scale": "css", "caret": "initial", "timeout": 20_000}
        return base64.b64decode(await self._page("screenshot", options | {"type": "jpeg" if jpeg else "png"}))

    async def take_focus(self) -> bool:
        if not self._can.keeps_focus:
            await self._queued("bringToFront")
        return not self._can.keeps_focus

    async def child(self, frame: int, node: int) -> int | None:
        number: int | None = await self._op("child", in_document=True, frame=frame, node=node)
        return number

    async def locate(self, selector: str) -> list[int]:
        return list(await self._op("locate", in_document=True, selector=selector))

    async def upload(self, spot: Spot, paths: list[str], *, by_click: bool) -> None:
        if not by_click:
            await self._op("upload", paths=paths, frame=spot.frame, node=spot.node)
            return
        await self._op("expectChooser")
        await self.click(spot)
        await self._op("choose", paths=paths)

    async def answer(self, dialog: Event, *, accept: bool, text: str = "") -> None:
        self.activity.dialog = None
        args = [text] if accept and text else []
        await self._op("thing", id=dialog.id, path="accept" if accept else "dismiss", args=args)

    async def resize(self, width: int, height: int) -> None:
        await self._page("setViewportSize", {"width": width, "height": height})

    async def body(self, request: Event) -> bytes:
        return base64.b64decode(await self._op("body", id=request.id))

    async def save(self, download: Event, path: Path) -> None:
        # Not an `_op`: a download outlives a dialog, and even the popup that began it.
        await self.browser.link.request(
            "thing", page=self.number, id=download.id, path="saveAs", args=[str(path)]
        )

    async def empty(self) -> bool:
        """Makes it as good as a new page, with a warm process. False if it cannot be, and must be closed."""
        activity = self.activity
        self.on_event = lambda name, event: None
        with trio.move_on_after(1), suppress(Asked, Gone, Moved, Refused, ToolError):
            if not activity.openings and self._history < MAX_HISTORY:
                await self._op("leaving")
                if length := await self.snippet(int, "leave", self._history + 1):
                    await activity.until(lambda: activity.url == "about:blank" or activity.fate)
                    await self.vet()
                    if not (activity.fate or activity.dialog or activity.leaving or activity.openings):
                        self._history, self.activity = length, Activity()
                        return True
        return False

    def close(self) -> None:
        if self.browser.pages.pop(self.number, None):
            self.browser.link.post("page", page=self.number, path="close", args=[])
        self.record("closed", Event())
