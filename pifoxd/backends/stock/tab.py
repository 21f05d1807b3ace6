"""One tab of a camofox that has no driver: its requests, its scripts and its end.

There are no events, so each script's answer comes with facts about its document, and those
become the events that `Activity` expects. `stock.py` says what the detours here are for.
"""

import base64
import math
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import quote

import msgspec
import trio

from pifoxd.backends.stock.rest import FAILURES, Rejected, Rest
from pifoxd.browser import scripts
from pifoxd.browser.activity import Event
from pifoxd.browser.errors import BrowserRefused, DocumentGone, PageLost
from pifoxd.browser.interface import Browser, Page
from pifoxd.common import framing
from pifoxd.common.changes import Changes

POLL_MS = 50  # how long one request waits for a script
RECENT_SECONDS = 2.5  # how long after input a popup or download is looked for closely
MAX_DOWNLOAD = 100 << 20
_LOST = {"session_expired", "tab_unresponsive"}

_CALL = """(async () => {{ try {{
  const event = new CustomEvent("{key}", {{ detail: {{}} }});
  document.dispatchEvent(event);
  const host = event.detail.host ?? {install};
  return host && await host.run({job}, {wait}, {work});
}} catch (error) {{ return JSON.stringify({{ done: true, error: String(error) }}); }} }})()"""


class Facts(msgspec.Struct, rename="camel"):
    doc: str = ""
    url: str = ""
    status: int = 0
    mime: str = ""
    failure: str = ""
    leaving: bool = False
    closable: bool = False
    holds_scripts: bool = False  # while it waits for its successor, as Chromium does
    scale: float = 1
    width: int = 0
    origins: frozenset[str] = frozenset()  # that its frames and requests asked, before any redirect


class Answer(msgspec.Struct):
    done: bool = False
    value: Any = None
    error: str | None = None
    facts: Facts | None = None


class Owner(Protocol):
    """What the tabs of one `userId` share. `browser.Profile` is this."""

    name: str
    slots: trio.Semaphore
    rest_api: Rest
    changes: Changes
    pages: list[Any]

    async def reserve_navigation(self) -> bool: ...
    def end_navigation(self, *, failed: bool) -> None: ...
    async def poll_tabs(self, seconds: float) -> int | None: ...


class StockTab(Page):
    def __init__(self, browser: Browser, profile: Owner, name: str, group: str, family: set[str]) -> None:
        super().__init__(browser)
        self.profile, self.name, self.group = profile, name, group
        self.popup = bool(family)
        self.family = family  # every tab that the group has had
        family.add(name)
        self.acted_at = -math.inf
        self.facts = Facts()
        self._key = secrets.token_hex(12)
        self._ids = count(1)
        self._busy = self._closing = self._checking = False
        self._downloads: dict[int, bytes | None] = {}

    @property
    def closable(self) -> bool:
        """Whether the page's own script could close it at any moment."""
        return self.popup or self.facts.closable

    @property
    def had_recent_input(self) -> bool:
        return trio.current_time() - self.acted_at < RECENT_SECONDS and not self.activity.ended

    def note_input(self) -> None:
        self.acted_at = trio.current_time()
        self.profile.changes.notify()

    async def request(
        self, method: str, route: str, *, patience: float | None = None, stay: bool = False, **values: Any
    ) -> bytes:
        """Sends one request at a time, and sees it through even if the caller leaves.

        A script gives its `patience` for a slot. With `stay`, the caller is a task that does not leave.
        """
        await self.activity.until(lambda: not self._busy or self.activity.ended)
        if self.activity.ended:
            self.host_guard.check()
            raise PageLost
        self._busy, slot = True, False

        async def exchange() -> bytes:
            try:
                return await self._send(method, route, **values)
            finally:
                release()

        def release() -> None:
            if slot:
                self.profile.slots.release()
            self._busy = False
            self.activity.notify()

        try:
            if patience is not None:
                with trio.move_on_after(patience):
                    await self.profile.slots.acquire()
                    slot = True
            if self.closable or (patience is not None and not slot):
                await self.probe()
        except BaseException:
            release()
            raise
        return await (exchange() if stay else self.detached(exchange))

    async def detached[T](self, work: Callable[[], Awaitable[T]]) -> T:
        results: list[T] = []
        errors: list[Exception] = []

        async def run() -> None:
            try:
                results.append(await work())
            except Exception as error:
                errors.append(error)
            self.activity.notify()

        self.browser.spawn(run)
        await self.activity.until(lambda: results or errors or self.activity.ended)
        self.host_guard.check()
        if results:
            return results[0]
        raise errors[0] if errors else PageLost()

    async def _send(self, method: str, route: str, **values: Any) -> bytes:
        """A route with no leading slash is one of this tab's own."""
        path = route if route.startswith("/") else f"/tabs/{quote(self.name, safe='')}/{route}"
        try:
            return await self.profile.rest_api.send(
                method, path, userId=self.profile.name, targetId=self.name, **values
            )
        except Rejected as error:
            if error.code == "navigation_race" and route == "evaluate":
                raise DocumentGone from None
            if error.status not in (404, 410) and error.code not in _LOST:
                raise
        except PageLost:
            pass
        self.record("lost", Event())
        self.close()
        raise PageLost

    async def probe(self) -> None:
        """Returns once the page can run a script. This route alone forgives a closed page, and needs no slot."""
        for timeout in (499, 5000):  # Under 500 ms, it looks for a quiet network only once.
            began = trio.current_time()
            if framing.decode(await self._send("POST", "wait", timeout=timeout, waitForNetwork=False), dict)[
                "ready"
            ]:
                return
        # Only a page that is still loading takes the whole time to say that it is not ready.
        if trio.current_time() - began < 4.5:
            self.close()
            raise PageLost

    async def run(self, work: str, *, foreign: bool = False, same_document: bool = False) -> Any:
        """The value of a JavaScript expression, which may use `api`. A `foreign` one may hang the page."""
        job, doc = next(self._ids), self.facts.doc
        patience = math.inf if foreign else 0.3
        function = f"(api) => (\n{work}\n)"
        answer = await self._ask(job, function, patience)
        if answer is None and same_document and doc:
            await self.run("null")
            raise DocumentGone
        if answer is None:
            install = f"{scripts.function('resident')}('{self._key}', {scripts.resident()})"
            answer = await self._ask(job, function, patience, install)
        while answer and not answer.done:
            answer = await self._ask(job, "null", 0.3)
        if answer is None:
            raise DocumentGone
        if answer.error is not None:
            raise BrowserRefused(answer.error)
        return answer.value

    async def _ask(self, job: int, work: str, patience: float, install: str = "null") -> Answer | None:
        """None if this document does not have the script."""
        wait = 0 if self.closable else POLL_MS
        source = _CALL.format(key=self._key, install=install, job=job, wait=wait, work=work)
        try:
            reply = await self.request("POST", "evaluate", patience=patience, expression=source)
            text = framing.decode(reply, dict).get("result")
            answer = framing.decode(text, Answer) if isinstance(text, str) else None
        except (Rejected, msgspec.DecodeError) as error:
            raise BrowserRefused(str(error)) from None
        if answer and answer.facts:
            self._absorb(answer.facts)
        return answer

    def _absorb(self, facts: Facts) -> None:
        before, self.facts = self.facts, facts
        if facts.doc != before.doc:
            number = self.expect(facts.url).id
            self.record("response", Event(number, status=facts.status, mime=facts.mime))
            self.record("reached", Event(url=facts.url, kind="document" if facts.status else ""))
            self.record("finished", Event(number, error=facts.failure))
            self.record("navigated", Event(url=facts.url))
        elif facts.url != self.activity.url and not self.activity.leaving:
            self.record("navigated", Event(url=facts.url))
        for origin in facts.origins - before.origins:
            self.record("reached", Event(url=origin))

    def expect(self, url: str) -> Event:
        """Records that a new document is on its way."""
        event = Event(next(self._ids), url.partition("#")[0], "GET", "document", main=True)
        self.record("request", event)
        return event

    async def poll(self, fewer_or_more_tabs: bool = False) -> None:
        """Takes in finished downloads, which also keeps the server from reaping the tab."""
        if self._checking or self.activity.ended:
            return
        self._checking = True
        try:
            with suppress(*FAILURES):
                if framing.decode(await self._send("GET", "downloads"), dict)["downloads"]:
                    await self._take_downloads()
                if fewer_or_more_tabs and self.closable:
                    self.browser.spawn(self._see_if_closed)
        finally:
            self._checking = False

    async def _see_if_closed(self) -> None:
        with suppress(*FAILURES):
            await self.probe()

    async def _take_downloads(self) -> None:
        reply = await self._send("GET", "downloads", includeData=True, consume=True, maxBytes=MAX_DOWNLOAD)
        for download in framing.decode(reply, dict)["downloads"]:
            data, number = download.get("dataBase64"), next(self._ids)
            self._downloads[number] = None if data is None else base64.b64decode(data)
            self.record("download", Event(number, download["url"], text=download["suggestedFilename"]))

    async def save(self, download: Event, path: Path) -> None:
        if (data := self._downloads.pop(download.id, None)) is None:
            raise BrowserRefused(
                f"it broke off, or is over the {MAX_DOWNLOAD >> 20} MB that an adopted camofox hands over"
            )
        await trio.Path(path).write_bytes(data)

    def close(self) -> None:
        self.record("closed", Event())
        if not self._closing:
            self._closing = True
            self.browser.spawn(self._close)

    async def _close(self) -> None:
        await self.activity.until(lambda: not self._busy)
        alone = all(
            page.activity.ended and not page._busy for page in self.profile.pages if page.group == self.group
        )
        # The group goes with its last tab, for the sake of popups that we never heard of.
        path = f"/tabs/group/{self.group}" if alone else f"/tabs/{quote(self.name, safe='')}"
        with suppress(*FAILURES):
            await self.profile.rest_api.send("DELETE", path, userId=self.profile.name)
        self.profile.pages.remove(self)
        self.profile.changes.notify()
