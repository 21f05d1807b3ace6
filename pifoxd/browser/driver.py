"""The back end for our own server: Playwright's pages, by way of the driver plugin."""

import base64
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import structlog
import trio

from pifoxd.browser.activity import Event
from pifoxd.browser.base import Asked, Browser, Gone, Moved, Page, Refused, Spot, page_script
from pifoxd.browser.link import Link, Message, Waiter
from pifoxd.changes import Changes
from pifoxd.errors import ToolError
from pifoxd.policy.guard import refusal

log = structlog.get_logger()
PROBE_SECONDS = 2
FROZEN_SECONDS = 8
OPEN_SECONDS = 4, 8, 24  # for each try at a new page
_CLOSED = re.compile(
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
            if _CLOSED.search(first) and await self.activity.until(lambda: self.activity.fate, 0.5):
                raise Gone from None
            if _MOVED.search(first) or _CLOSED.search(first):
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

    def close(self) -> None:
        if self.browser.pages.pop(self._number, None):
            self.browser.link.post("page", page=self._number, path="close", args=[])
        self.record("closed", Event())


class Driver(Browser):
    def __init__(self, stream: trio.abc.Stream, nursery: trio.Nursery, engine: str) -> None:
        self.engine = engine
        self.link = Link(stream, self._on_event)
        self.pages: dict[int, DriverPage] = {}
        self._nursery = nursery
        self._changes = Changes()
        self._end: str | None = None
        self._spares: dict[str, DriverPage | None] = {}  # None while it is being opened
        self._opening = 0
        self._notices: dict[str, list[str]] = {}
        nursery.start_soon(self._run_link)

    async def start(self) -> None:
        await self.link.request("start", script=page_script())

    def spawn(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        if self.alive:
            self._nursery.start_soon(task, *args)

    async def open(self, profile: str) -> Page:
        await self._changes.until(lambda: self._spares.get(profile, True) or not self.alive)
        spare = self._spares.pop(profile, None)
        if spare and not spare.activity.fate:
            return spare
        # A page that opens for a caller who has left would never be closed.
        waiter = Waiter()
        self.spawn(self._open_for, profile, waiter)
        try:
            await self._changes.until(lambda: waiter.done.is_set() or not self.alive)
        except trio.Cancelled:
            waiter.fail(Gone())
            if waiter.result:
                waiter.result.close()
            raise
        if not isinstance(waiter.result, Page):
            raise waiter.error or Gone()
        return waiter.result

    def rest(self, profile: str) -> None:
        # In stock Firefox a new page takes the focus, which would close the menus of the one in use.
        if profile not in self._spares and self.engine != "firefox":
            self._spares[profile] = None
            self.spawn(self._open_spare, profile)

    async def add_cookies(self, profile: str, cookies: list[dict[str, Any]]) -> None:
        await self._on_profile("addCookies", profile, cookies=cookies)

    async def change_storage(self, profile: str, origin: str, items: list[dict[str, Any]]) -> None:
        await self._on_profile("changeStorage", profile, origin=origin, items=items)

    async def save_logins(self, profile: str, cookies: list[dict[str, Any]]) -> list[int]:
        return list(await self._on_profile("saveLogins", profile, cookies=cookies))

    async def drop(self, profile: str) -> None:
        await self._changes.until(lambda: self._spares.get(profile, True) or not self.alive)
        self._spares.pop(profile, None)
        await self._on_profile("drop", profile)

    def take_notices(self, profile: str) -> list[str]:
        return self._notices.pop(profile, [])

    async def _on_profile(self, op: str, profile: str, **args: object) -> Any:
        try:
            return await self.link.request(op, profile=profile, **args)
        except Refused as error:
            if _CLOSED.search(str(error)):
                raise Gone from None
            if unwritten := re.match(r"E[A-Z]+: ([^,]+)", str(error)):
                raise ToolError("storage", f"Logins could not be saved: {unwritten[1]}.") from None
            raise

    async def cookies(self, profile: str) -> list[tuple[str, str]]:
        found = await self._on_profile("context", profile, path="cookies", args=[])
        return [(cookie["domain"], cookie["value"]) for cookie in found]

    async def watch(self) -> str:
        silent = 0
        await self._changes.until(
            lambda: self._end, 1
        )  # The first probe is costly, and the first tab is waiting.
        while self._end is None:
            heard = self.link.heard
            if silent % PROBE_SECONDS == 0:
                self.link.post("ping")
            await self._changes.until(lambda: self._end, PROBE_SECONDS if silent == 0 else 1)
            # Counted in steps, so that a daemon that was itself stopped does not blame the browser.
            silent = 0 if self.link.heard != heard else silent + (PROBE_SECONDS if silent == 0 else 1)
            if silent >= FROZEN_SECONDS:
                self.end("the browser stopped answering")
        return self._end

    def end(self, reason: str) -> None:
        self._end = self._end or reason
        self.alive = False
        self.link.end()
        while self.pages:
            self.pages.popitem()[1].record("lost", Event())
        self._changes.notify()

    async def _run_link(self) -> None:
        try:
            await self.link.run()
        finally:
            self.end("the server exited")

    async def _open_for(self, profile: str, waiter: Waiter) -> None:
        """A browser can lose a page that it is opening, with an error or without a word, so it is asked again."""
        failures: list[Exception] = []

        async def ask(over: trio.Event) -> None:
            try:
                page = self._track(await self.link.request("open", profile=profile))
            except (Gone, Refused) as error:
                failures.append(error)
            else:
                self.error = None
                if waiter.done.is_set():
                    page.close()
                else:
                    waiter.result = page
                    waiter.done.set()
            over.set()
            self._changes.notify()

        async def settled(over: trio.Event, seconds: float) -> bool:
            await self._changes.until(
                lambda: waiter.done.is_set() or over.is_set() or not self.alive, seconds
            )
            return waiter.done.is_set() or not self.alive

        self._opening += 1
        for seconds in OPEN_SECONDS:
            self.spawn(ask, over := trio.Event())
            if await settled(over, seconds + self._opening / 2):  # The others are ahead of it.
                break
        self._opening -= 1
        if not waiter.done.is_set():
            error = failures[-1] if failures else Refused("it opens no page") if self.alive else Gone()
            self.error = str(error).partition("\n")[0] or None
            waiter.fail(Gone() if _CLOSED.search(str(error)) else error)
        self._changes.notify()

    async def _open_spare(self, profile: str) -> None:
        waiter = Waiter()
        await self._open_for(profile, waiter)
        if waiter.result:
            self._spares[profile] = waiter.result
        else:
            del self._spares[profile]
        self._changes.notify()

    def _track(self, number: int) -> DriverPage:
        return self.pages.setdefault(number, DriverPage(self, number))

    def _on_event(self, message: Message) -> None:
        if message.event == "disconnected":
            return self.end("the browser exited")
        if message.event == "notice":
            log.warning("profile", profile=message.data.kind, problem=message.data.text)
            return self._notices.setdefault(message.data.kind, []).append(message.data.text)
        page = self.pages.get(message.page)
        if message.event == "popup":
            popup = self._track(message.data.id)
            popup.activity.url = message.data.url
            popup.record("reached", Event(url=message.data.url, kind="document", text=message.data.text))
            page.on_popup(popup) if page and not popup.activity.fate else popup.close()
        if page:
            page.record(message.event, message.data)
            if page.activity.fate:
                page.close()
        return None
