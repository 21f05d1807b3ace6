"""Navigation, input and pictures on a camofox that has no driver."""

import io
from contextlib import suppress
from typing import Any

import trio

from pifoxd.backends.stock.rest import FAILURES, Rejected
from pifoxd.backends.stock.tab import StockTab
from pifoxd.browser import scripts
from pifoxd.browser.activity import Event
from pifoxd.browser.errors import BrowserRefused, DocumentGone
from pifoxd.browser.interface import Point
from pifoxd.common.errors import ToolError

FOLLOW_SECONDS = 10  # for a navigation that the page began; Firefox does not say when it gives one up
VISIT_SECONDS = 22
DOWNLOAD_SECONDS = 20
INSERT_CHARS = 100_000  # well within the server's megabyte for a script


class StockPage(StockTab):
    _whole_page: bytes | None = None  # for the next tile

    async def run_script(self, frame: int, call: str) -> str:
        # What a new document's guard saw says nothing about input to the old one.
        return str(await self._in_document(f"api.run({call})", same_document=call.startswith('"quiet"')))

    async def run_with_api(self, frame: int, function: str) -> str:
        return str(await self._in_document(f"({function})(api)"))

    async def evaluate(self, expression: str, *, own_world: bool) -> str:
        if not own_world:
            self.note_input()
        return str(await self._in_document(expression, foreign=not own_world))

    async def _in_document(self, work: str, **how: bool) -> Any:
        if self.activity.leaving:
            raise DocumentGone
        self._whole_page = None
        value = await self.run(work, **how)
        if self.facts.leaving and not self.activity.leaving:
            self.browser.spawn(self._follow, self.expect(self.activity.url), FOLLOW_SECONDS)
        return value

    async def _update_facts(self) -> None:
        """Brings the facts up to date."""
        for _ in range(3):
            with suppress(DocumentGone):
                await self.run("null")
                return

    async def _follow(self, expected: Event, seconds: float) -> None:
        """Waits for a navigation that no request of ours waits for."""
        deadline = trio.current_time() + seconds
        openings = self.activity.openings
        with suppress(*FAILURES):
            while self.activity.navigation is expected and trio.current_time() < deadline:
                await self.probe()
                await self._update_facts()
                await self.poll()
                if self.facts.holds_scripts or self.activity.openings > openings:
                    break
        self._give_up(expected)

    def _give_up(self, expected: Event) -> None:
        if self.activity.navigation is expected:
            self.activity.navigation = None
            self.record("navigated", Event(url=self.facts.url or self.activity.url))

    async def goto(self, url: str) -> None:
        if url == "about:blank" and self.activity.url == url:
            return
        openings = self.activity.openings
        try:
            await self.detached(lambda: self._navigate(url))
        except BrowserRefused as error:
            certain = "Download is starting" in str(error)
            maybe = any(words in str(error) for words in ("ABORTED", "Internal server error", "no page came"))
            unsure_seconds = 2 if maybe else 0
            with trio.move_on_after(DOWNLOAD_SECONDS if certain else unsure_seconds):
                while self.activity.openings == openings:
                    await self.poll()
                    await trio.sleep(0.05)
            if self.activity.openings == openings:
                raise

    async def _navigate(self, url: str) -> None:
        """By the server if that is safe: sites then see an address that was typed, not a link from elsewhere."""
        if self.popup or url == "about:blank" or not await self.profile.reserve_navigation():
            return await self.visit(url)
        expected, failure, failed = self.expect(url), None, True
        self.facts.closable = False  # It is about to have a history.
        try:
            try:
                await self.request("POST", "/navigate", stay=True, url=url)
                failed = False
            except Rejected as error:
                failure = BrowserRefused(str(error).removeprefix("page.goto: "))
            finally:
                self.profile.end_navigation(failed=failed)
            await (
                self._follow(expected, FOLLOW_SECONDS if self.facts.holds_scripts else 0)
                if failure
                else self._update_facts()
            )
        finally:
            self._give_up(expected)
        if failure:
            raise failure
        return None

    async def visit(self, url: str) -> None:
        """Has the page navigate itself, which the server does not count."""
        await self._update_facts()
        before = self.facts
        await self._leave(scripts.call("visit", url), url, VISIT_SECONDS)
        if self.facts.doc != before.doc and self.facts.failure:
            raise BrowserRefused(self.facts.failure)
        if self.facts.doc == before.doc and self.facts.url == before.url and "#" not in url:
            raise BrowserRefused("no page came")

    async def _leave(self, work: str, url: str, seconds: float) -> None:
        before = self.facts.url
        with suppress(DocumentGone):
            await self.run(work)
        if self.facts.url == before or self.facts.leaving:
            expected = self.expect(url)
            await self.detached(lambda: self._follow(expected, seconds))

    async def travel(self, way: str) -> None:
        if way != "reload":
            return await self._leave(f"history.{way}()", self.activity.url, 2)
        # We cannot tell whether a form brought this page, and a true reload would send that again.
        if "#" in self.activity.url:
            raise self.capabilities.refusal("reload an address with a #")
        return await self._leave("location.replace(location.href)", self.activity.url, FOLLOW_SECONDS)

    async def _act(self, kind: str, **values: Any) -> None:
        """`/act` takes no slot, and unlike `/click` never clicks a second time."""
        self.note_input()
        try:
            await self.request("POST", "/act", kind=kind, **values)
        except Rejected as error:
            raise BrowserRefused(error.text) from None
        finally:
            self.note_input()

    async def _selector(self, point: Point) -> str:
        if not point.node:
            raise self.capabilities.refusal("point at coordinates")
        selector = await self.script_or_none(str, "path", point.node, point.x, point.y)
        if self.activity.leaving:
            raise ToolError(
                "stale_ref", "The tab is leaving this page, so nothing was done; take a snapshot."
            )
        if not selector:
            raise self.capabilities.refusal(
                "click this element, as it aims at the middle and something else is there"
            )
        return selector

    async def click(self, point: Point, button: str = "left", count: int = 1) -> None:
        if button != "left":
            raise self.capabilities.refusal("right-click")
        commits = self.activity.commits
        selector = await self._selector(point)
        if self.activity.commits != commits:
            raise ToolError(
                "stale_ref", "The tab has moved to another page, so nothing was done; take a snapshot."
            )
        if self.closable:
            if count > 1:
                raise self.capabilities.refusal("double-click in a popup")
            return await self._mimic(point.node)
        try:
            await self._act("click", selector=selector, doubleClick=count > 1)
        except BrowserRefused as error:
            # It also fails when the click went out and the next page is slow, so the guard must tell.
            if "scheduled navigations" in str(error):
                return self.browser.spawn(self._follow, self.expect(self.activity.url), FOLLOW_SECONDS)
        await self._update_facts()
        await self.profile.poll_tabs(0.2)
        return await self.poll()

    async def _mimic(self, node: int | None) -> None:
        """Real input that closed this page would be a request that finds it closed."""
        self.note_input()
        await self.perform("mimic", node)
        await self.probe()

    async def insert(self, point: Point, text: str) -> None:
        for start in range(0, len(text), INSERT_CHARS):
            await self.run_script(0, scripts.arguments(("insert", text[start : start + INSERT_CHARS])))

    async def type_keys(self, text: str) -> None:
        await self._act("type", mode="keyboard", delay=0, text=text)

    async def press(self, key: str) -> None:
        await (self._mimic(None) if self.closable and key == "Enter" else self._act("press", key=key))

    async def move(self, point: Point) -> None:
        await self._act("hover", selector=await self._selector(point))

    async def wheel(self, point: Point, dx: int, dy: int) -> None:
        direction = ("down" if dy > 0 else "up") if dy else ("right" if dx > 0 else "left")
        await self._act("scroll", direction=direction, amount=abs(dy or dx))

    async def resize(self, width: int, height: int) -> None:
        try:
            await self.request("POST", "viewport", width=width, height=height)
        except Rejected as error:
            raise BrowserRefused(str(error)) from None

    async def body(self, request: Event) -> bytes:
        return await self.refetch(request)

    async def screenshot(self, clip: dict[str, float], *, of_page: bool = False, jpeg: bool = False) -> bytes:
        if self.activity.leaving:
            raise DocumentGone
        try:
            image = (of_page and self._whole_page) or await self.request(
                "GET", "screenshot", fullPage=of_page
            )
        except Rejected as error:
            raise BrowserRefused(str(error)) from None
        self._whole_page = image if of_page else None
        return await trio.to_thread.run_sync(self._crop, image, clip, jpeg)

    def _crop(self, data: bytes, clip: dict[str, float], jpeg: bool) -> bytes:
        from PIL import Image

        try:
            image = Image.open(io.BytesIO(data))
        except (OSError, Image.DecompressionBombError) as error:
            raise BrowserRefused(f"the picture cannot be read: {error}") from None
        # Camoufox may report a pixel ratio that its pictures do not have.
        scale = self.facts.scale if image.width >= 0.95 * self.facts.width * self.facts.scale else 1
        left, top = clip["x"] * scale, clip["y"] * scale
        right = min(left + clip["width"] * scale, image.width)
        bottom = min(top + clip["height"] * scale, image.height)
        if right <= left or bottom <= top:
            raise BrowserRefused("that part lies outside the picture")
        if (left, top, right, bottom, scale, jpeg) == (0, 0, image.width, image.height, 1, False):
            return data
        size = max(round((right - left) / scale), 1), max(round((bottom - top) / scale), 1)
        out = io.BytesIO()
        image.crop((left, top, right, bottom)).resize(size).convert("RGB").save(
            out, "JPEG" if jpeg else "PNG"
        )
        return out.getvalue()
