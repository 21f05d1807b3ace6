"""One of Playwright's pages, by way of the driver plugin."""

import base64
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from pifoxd.backends.driver.link import Link, Waiter
from pifoxd.backends.driver.mouse_queue import MouseQueue
from pifoxd.backends.driver.profile import Profile
from pifoxd.browser.activity import Activity, Event, EventName
from pifoxd.browser.developing import Details, Emulation, Route
from pifoxd.browser.errors import BrowserError, BrowserRefused, DialogOpen, DocumentGone, PageLost
from pifoxd.browser.host_guard import refusal
from pifoxd.browser.interface import Browser, Page, Picture, Point
from pifoxd.common.errors import ToolError
from pifoxd.common.listeners import Listeners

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
    def __init__(
        self, browser: Browser, number: int, link: Link, profile: Profile, mouse_queue: MouseQueue | None
    ) -> None:
        super().__init__(browser)
        self.profile = profile
        self._link, self._mouse_queue = link, mouse_queue
        self._close_sent = False
        self.closes = Listeners[[]]()
        self.number = number
        self._waiters: dict[Waiter, bool] = {}  # and whether it needs the present document
        self._history = self.capabilities.blank_history  # entries, all blank

    def record(self, name: EventName, event: Event) -> None:
        if name == "dialog" and event.kind == "alert":
            # It has one answer, so asking the agent would only cost a turn.
            self._link.post("thing", page=self.number, id=event.id, path="accept", args=[])
        super().record(name, event)
        for waiter, in_document in self._waiters.items():
            if stopped := self._stopped(in_document):
                waiter.fail(stopped)

    def _stopped(self, in_document: bool) -> Exception | None:
        if self.activity.ended:
            return refusal(self.host_guard.reason) if self.host_guard.reason else PageLost()
        if self.activity.dialog:
            return DialogOpen()
        return DocumentGone() if in_document and self.activity.leaving else None

    def check_ready(self, *, in_document: bool = False) -> None:
        if stopped := self._stopped(in_document):
            raise stopped

    def dismiss_for_others(self) -> bool:
        if not (dialog := self.activity.dialog):
            return False
        self.activity.dialog = None
        self._link.post("thing", page=self.number, id=dialog.id, path="dismiss", args=[])
        self.record("dismissed", dialog)
        return True

    async def _op(self, op: str, *, in_document: bool = False, **args: object) -> Any:
        self.check_ready(in_document=in_document)
        waiter = Waiter()
        self._waiters[waiter] = in_document
        try:
            return await self._link.request(op, waiter, page=self.number, **args)
        except BrowserRefused as error:
            raise await self._meaning(error) from None
        finally:
            del self._waiters[waiter]

    async def _meaning(self, error: Exception) -> Exception:
        """One of the errors that `base` lists, for one in Playwright's words."""
        if not isinstance(error, BrowserRefused):
            return error
        first = str(error).partition("\n")[0]
        if CLOSED.search(first) and await self.activity.until(lambda: self.activity.ended, 0.5):
            return PageLost()
        if _MOVED.search(first) or CLOSED.search(first):
            return DocumentGone()
        return BrowserRefused(re.sub(r"^[\w.]+: (Error: )?", "", first))

    async def _page(self, path: str, *args: object) -> Any:
        return await self._op("page", path=path, args=args, front=path in ("goto", "screenshot"))

    async def _queued(self, path: str, *args: object, answered_at_once: bool = True) -> None:
        """A call that goes through the engine's mouse queue, if it has one."""
        if not (queue := self._mouse_queue):
            await self._page(path, *args)
            return
        answer = await queue.send(self, path, args)

        def is_over() -> object:
            return answer.done.is_set() or self._stopped(in_document=False)

        if not await self._link.until(is_over, ANSWER_SECONDS if answered_at_once else math.inf):
            with suppress(DocumentGone):
                await self.script(str, "title")  # It runs once the page has worked through its input.
            await queue.clear_lost(self, answer)
        if not answer.done.is_set():
            self.check_ready()
        elif answer.error:
            raise await self._meaning(answer.error)

    async def run_script(self, frame: int, call: str) -> str:
        front = call.startswith(('"aim"', '"begin"'))  # All input starts with one of these.
        source = f"pifox.run({call})"
        reports = call.startswith('"look"')  # so that the journal has whatever storage the view is of
        return str(
            await self._op(
                "script", in_document=True, frame=frame, source=source, front=front, reports=reports
            )
        )

    async def run_with_api(self, frame: int, function: str) -> str:
        return str(await self._op("script", in_document=True, frame=frame, source=f"({function})(pifox)"))

    async def evaluate(self, expression: str, *, own_world: bool) -> str:
        if own_world:
            return str(await self._op("task", in_document=True, source=expression))
        # A script that navigates must still give its answer, so only a page that is leaving already is refused.
        if self.activity.leaving:
            raise DocumentGone
        try:
            return str(await self._page("evaluate", self.capabilities.page_world_prefix + expression))
        except BrowserRefused as error:
            if not (self.capabilities.page_world_prefix and "blocked by CSP" in str(error)):
                raise
        # The page's policy kept the script from starting. Apart from the page, it still has the DOM.
        self.record("isolated", Event())
        return str(await self._page("evaluate", expression))

    async def goto(self, url: str) -> None:
        await self.profile.ready_for(url)
        openings = self.activity.openings
        try:
            await self._page("goto", url, _ARRIVE)
        except BrowserRefused as error:
            wait = 2 if re.search("Download is starting|ERR_ABORTED|NS_BINDING_ABORTED", str(error)) else 0
            if not await self.activity.until(lambda: self.activity.openings > openings, wait):
                raise

    async def travel(self, way: str) -> None:
        if way == "reload":
            await self._queued("reload", _ARRIVE, answered_at_once=False)
        else:
            await self._page("goBack" if way == "back" else "goForward", _ARRIVE)

    async def click(self, point: Point, button: str = "left", count: int = 1) -> None:
        if count > 1 and not self.capabilities.counts_clicks:
            await self.move(point)
            await self._op("twice")
        else:
            await self._queued("mouse.click", *self._point(point), {"button": button, "clickCount": count})

    async def insert(self, point: Point, text: str) -> None:
        if self.capabilities.inserts_text:
            await self._page("keyboard.insertText", text)
        else:
            await self.perform("insert", text, frame=point.frame)

    async def type_keys(self, text: str) -> None:
        # One at a time, so that none is sent after the call has ended.
        for character in text:
            if character.isascii() or self.capabilities.types_any_character:
                await self._page("keyboard.type", character)
            else:
                await self._op("key", key=character)

    async def press(self, key: str) -> None:
        await self._page("keyboard.press", key)

    async def hold_key(self, key: str, *, down: bool) -> None:
        if down:
            await self._page("keyboard.down", key)
        else:  # It must go up whatever has become of the call or the page.
            self._link.post("page", page=self.number, path="keyboard.up", args=[key])

    async def expect_tab(self, url: str) -> None:
        await self._op("expectTab", url=url)

    async def move(self, point: Point) -> None:
        await self._queued("mouse.move", *self._point(point))

    async def button(self, *, down: bool) -> None:
        await self._queued("mouse.down" if down else "mouse.up")

    async def wheel(self, point: Point, dx: int, dy: int) -> None:
        await self.move(point)
        await self._queued("mouse.wheel", dx, dy)

    def _point(self, point: Point) -> tuple[float, float]:
        """An event on the top row of pixels is never answered, and so jams a shared queue."""
        return point.x, max(point.y, 1) if self.capabilities.shares_mouse_queue else point.y

    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        # Hiding the caret, which is the default, would restyle the page.
        options = {"clip": clip, "fullPage": of_page, "scale": "css", "caret": "initial", "timeout": 20_000}
        return base64.b64decode(await self._page("screenshot", options | {"type": "jpeg" if jpeg else "png"}))

    def keep_no_cache(self) -> None:
        self.profile.keep_no_cache()

    async def keep_logins(self) -> None:
        with suppress(BrowserError, ToolError):
            await self._op("collectOne", in_document=True)
        try:
            await self.profile.save(only_if_changed=True)
        except BrowserRefused:
            raise PageLost from None

    async def take_focus(self) -> bool:
        if not self.capabilities.keeps_focus:
            await self._queued("bringToFront")
        return not self.capabilities.keeps_focus

    async def child(self, frame: int, node: int) -> int | None:
        number: int | None = await self._op("child", in_document=True, frame=frame, node=node)
        return number

    async def locate(self, selector: str) -> list[int]:
        return list(await self._op("locate", in_document=True, selector=selector))

    async def upload(self, point: Point, paths: list[str], *, by_click: bool) -> None:
        if not by_click:
            await self._op("upload", paths=paths, frame=point.frame, node=point.node)
            return
        await self._op("expectChooser")
        await self.click(point)
        await self._op("choose", paths=paths)

    async def answer(self, dialog: Event, *, accept: bool, text: str = "") -> None:
        self.activity.dialog = None
        args = [text] if accept and text else []
        await self._op("thing", id=dialog.id, path="accept" if accept else "dismiss", args=args)

    async def resize(self, width: int, height: int) -> None:
        await self._page("setViewportSize", {"width": width, "height": height})

    async def picture(self, after: int) -> Picture | None:
        if self.capabilities.casts:
            return msgspec.convert(await self._op("frame", after=after, front=not after), Picture | None)
        # It is not brought to the front, which would close the menus of the page that is.
        options = {"type": "jpeg", "quality": 70, "scale": "css", "caret": "initial", "timeout": 5000}
        return Picture(base64.b64decode(await self._op("page", path="screenshot", args=[options])))

    async def raw_button(self, button: str, count: int, *, down: bool) -> None:
        await self._queued("mouse.down" if down else "mouse.up", {"button": button, "clickCount": count})

    async def logged_values(self, messages: list[int]) -> dict[int, str]:
        with trio.move_on_after(ANSWER_SECONDS), suppress(DialogOpen, DocumentGone):
            return dict(await self._op("logged", in_document=True, numbers=messages))
        return {}

    async def details(self, request: Event) -> Details:
        found = await self._op("details", id=request.id, isAnswered=bool(request.status))
        return msgspec.convert(found, Details)

    async def route(self, routes: Sequence[Route]) -> None:
        await self._op("routes", rules=routes)

    async def emulate(self, wanted: Emulation, script: str) -> None:
        await self._op("emulate", **msgspec.to_builtins(wanted), script=script)

    async def grant(self, permissions: Sequence[str]) -> None:
        await self._op("grant", permissions=permissions)

    async def offer_credentials(self, origin: str, login: tuple[str, str] | None) -> None:
        given = login and {"origin": origin, "username": login[0], "password": login[1]}
        await self._link.request("credentials", page=self.number, given=given)

    async def accept_certificate(self, url: str) -> bool:
        with suppress(BrowserError):
            await self._op("acceptCertificate", url=url)
            return True
        return False

    async def locator(self, frame: int, node: int, role: str, name: str) -> str:
        return str(await self._op("locator", in_document=True, frame=frame, node=node, role=role, name=name))

    async def pdf(self) -> bytes:
        if not self.capabilities.prints:
            raise ToolError("unsupported", "This engine cannot print a PDF; chromium and firefox can.")
        return base64.b64decode(await self._page("pdf", {"printBackground": True, "preferCSSPageSize": True}))

    async def body(self, request: Event) -> bytes:
        return base64.b64decode(await self._op("body", id=request.id))

    async def save(self, download: Event, path: Path) -> None:
        # Not an `_op`: a download outlives a dialog, and even the popup that began it.
        await self._link.request("thing", page=self.number, id=download.id, path="saveAs", args=[str(path)])

    async def empty(self) -> bool:
        """Makes it as good as a new page, with a warm process. False if it cannot be, and must be closed."""
        activity = self.activity
        self.events.clear()
        with trio.move_on_after(1), suppress(BrowserError, ToolError):
            if not activity.openings and self._history < MAX_HISTORY:
                await self._op("collectOne")
                if length := await self.task(int, "leave", self._history + 1):
                    await activity.until(lambda: activity.url == "about:blank" or activity.ended)
                    await self.check_hosts()
                    if not (activity.ended or activity.dialog or activity.leaving or activity.openings):
                        self._history, self.activity = length, Activity()
                        return True
        return False

    def close(self) -> None:
        if not self._close_sent:
            self._close_sent = True
            self._link.post("page", page=self.number, path="close", args=[])
        self.record("closed", Event())
        self.closes.tell()
