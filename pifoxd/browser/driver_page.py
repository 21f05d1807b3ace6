"""One of Playwright's pages, by way of the driver plugin."""

import base64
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

MAX_HISTORY = 40  # A browser stops counting at 50.
CLOSED = re.compile(
    r"Target (page, context or browser has been )?closed|(Page|Target) crashed|Browser (has been )?closed"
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
        self._number = number
        self._waiters: dict[Waiter, bool] = {}  # and whether it needs the present document
        # Entries, all blank. In Firefox the first page takes the place of the one that a new page has.
        self._history = int(browser.engine == "chromium")

    def record(self, name: str, event: Event) -> None:
        if name == "dialog" and event.kind == "alert":
            # It has one answer, so asking the agent would only cost a turn.
            self.browser.link.post("thing", page=self._number, id=event.id, path="accept", args=[])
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

    async def _op(self, op: str, *, in_document: bool = False, **args: object) -> Any:
        if stopped := self._stopped(in_document):
            raise stopped
        waiter = Waiter()
        self._waiters[waiter] = in_document
        try:
            return await self.browser.link.request(op, waiter, page=self._number, **args)
        except Refused as error:
            first = str(error).partition("\n")[0]
            if CLOSED.search(first) and await self.activity.until(lambda: self.activity.fate, 0.5):
                raise Gone from None
            if _MOVED.search(first) or CLOSED.search(first):
                raise Moved from None
            raise Refused(re.sub(r"^[\w.]+: (Error: )?", "", first)) from None
        finally:
            del self._waiters[waiter]

    async def _page(self, path: str, *args: object) -> Any:
        return await self._op("page", path=path, args=args, front=path in ("goto", "screenshot"))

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
        await self._page({"back": "goBack", "forward": "goForward", "reload": "reload"}[way], _ARRIVE)

    async def click(self, spot: Spot, button: str = "left", count: int = 1) -> None:
        if count > 1 and self.browser.engine == "firefox":
            await self.move(spot)
            await self._op("twice")
        else:
            await self._page("mouse.click", spot.x, spot.y, {"button": button, "clickCount": count})

    async def insert(self, spot: Spot, text: str) -> None:
        if self.browser.engine == "firefox":
            await self.script(type(None), "insert", text, frame=spot.frame)
        else:
            await self._page("keyboard.insertText", text)

    async def type_keys(self, text: str) -> None:
        await self._page("keyboard.type", text)

    async def press(self, key: str) -> None:
        await self._page("keyboard.press", key)

    async def move(self, spot: Spot, steps: int = 1) -> None:
        await self._page("mouse.move", spot.x, spot.y, {"steps": steps})

    async def button(self, *, down: bool) -> None:
        await self._page("mouse.down" if down else "mouse.up")

    async def wheel(self, spot: Spot, dx: int, dy: int) -> None:
        await self.move(spot)
        await self._page("mouse.wheel", dx, dy)

    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        # Hiding the caret, which is the default, would restyle the page.
        options = {"clip": clip, "fullPage": of_page, "scale": "css", "caret": "initial", "timeout": 20_000}
        return base64.b64decode(await self._page("screenshot", options | {"type": "jpeg" if jpeg else "png"}))

    async def child(self, frame: int, node: int) -> int | None:
        number: int | None = await self._op("child", in_document=True, frame=frame, node=node)
        return number

    async def locate(self, selector: str) -> list[int]:
        return list(await self._op("locate", in_document=True, selector=selector))

    async def upload(self, spot: Spot, paths: list[str], *, by_click: bool) -> None:
        await self._op("choose" if by_click else "upload", paths=paths, **spot._asdict())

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
            "thing", page=self._number, id=download.id, path="saveAs", args=[str(path)]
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
        if self.browser.pages.pop(self._number, None):
            self.browser.link.post("page", page=self._number, path="close", args=[])
        self.record("closed", Event())
