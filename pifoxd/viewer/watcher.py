"""One person's connection: it is sent the state and one tab's pictures, and sends commands and input."""

import math
import struct
from contextlib import suppress

import msgspec
import trio
from websockets.trio.server import ServerConnection

from pifoxd.browser.errors import BrowserError, DialogOpen, DocumentGone
from pifoxd.common.changes import Changes
from pifoxd.common.errors import ToolError
from pifoxd.sessions.session import Session
from pifoxd.tabs import person
from pifoxd.tabs.tab import Tab
from pifoxd.tools import results
from pifoxd.tools.call import Services
from pifoxd.viewer import state
from pifoxd.viewer.input import Typist
from pifoxd.viewer.messages import AnyMessage, Command, Drawn, Mouse, Revoke, Watch

STATE_SECONDS = 0.2
TITLE_ROUNDS = 5
# Between pictures of an engine that must be asked for each: while something happens, and while nothing does.
LIVELY_SECONDS, STILL_SECONDS = 0.03, 0.4
DESKTOP_SECONDS = 0.15
INPUT_SECONDS = 15
OPEN_SECONDS = 90
MOST_WAITING = 2000


class Watcher(Changes):
    def __init__(self, connection: ServerConnection, services: Services) -> None:
        super().__init__()
        self._connection, self._services = connection, services
        self._session: Session | None = None
        self._typist: Typist | None = None
        self._watches_desktop = False
        self._undrawn = 0
        self._lively_at = -math.inf
        self._pictures = trio.CancelScope()

    async def run(self) -> None:
        """Returns when the person has left. A tab that they hold stays theirs for a while, as they may be reloading."""
        sender, waiting = trio.open_memory_channel[AnyMessage](MOST_WAITING)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._send_state)
                nursery.start_soon(self._send_pictures)
                nursery.start_soon(self._obey_all, waiting)
                async for data in self._connection:
                    with suppress(msgspec.DecodeError):
                        message = msgspec.json.decode(data, type=AnyMessage)
                        if isinstance(message, Drawn):
                            self._undrawn = max(self._undrawn - 1, 0)
                            self.notify()
                        else:
                            await sender.send(message)
                nursery.cancel_scope.cancel()
        finally:
            with trio.move_on_after(2, shield=True):
                await self._end_typing()

    async def _send(self, message: object) -> None:
        await self._connection.send(msgspec.json.encode(message), text=True)

    async def _send_state(self) -> None:
        last, rounds = None, 0
        while True:
            if (now := state.describe(self._services)) != last:
                await self._send(last := now)
            await trio.sleep(STATE_SECONDS)
            if self._session and (rounds := rounds + 1) % TITLE_ROUNDS == 0:
                await self._session.tabs.read_titles()

    async def _send_pictures(self) -> None:
        while True:
            with trio.CancelScope() as self._pictures:
                if self._typist:
                    await self._follow(self._typist.tab)
                elif self._session and self._watches_desktop:
                    await self._follow_desktop(self._session)
                await trio.sleep_forever()

    async def _follow_desktop(self, session: Session) -> None:
        last = b""
        while True:
            await self.until(lambda: self._undrawn < 2)
            with suppress(ToolError):
                if (desktop := session.holdings.desktop) and (picture := await desktop.picture()) not in (
                    last,
                    b"",
                ):
                    await self._send_picture(state.DESKTOP, 0, last := picture)
            await trio.sleep(DESKTOP_SECONDS)

    async def _send_picture(self, tab_id: str, width: float, data: bytes) -> None:
        self._undrawn += 1
        with trio.CancelScope(shield=True, relative_deadline=INPUT_SECONDS):
            await self._connection.send(struct.pack("!8sf", tab_id.encode(), width) + data)

    async def _follow(self, tab: Tab) -> None:
        number, last = 0, b""
        while True:
            await self.until(lambda: self._undrawn < 2)
            page, picture = tab.live, None
            try:
                picture = await page.picture(number) if page else None
            except BrowserError, ToolError:
                page = None
            if picture:
                number = picture.number
            if picture and picture.data != last:
                last, self._lively_at = picture.data, trio.current_time()
                await self._send_picture(tab.id, picture.width, picture.data)
            if not (page and page.capabilities.casts):
                await trio.sleep(LIVELY_SECONDS)
                await self.until(lambda: trio.current_time() - self._lively_at < 1, STILL_SECONDS)

    async def _obey_all(self, waiting: trio.MemoryReceiveChannel[AnyMessage]) -> None:
        async for message in waiting:
            if (
                isinstance(message, Mouse)
                and message.kind == "move"
                and waiting.statistics().current_buffer_used
            ):
                continue  # What follows says where the mouse is now.
            try:
                with trio.fail_after(OPEN_SECONDS if isinstance(message, Command) else INPUT_SECONDS):
                    await self._obey(message)
            except DialogOpen, DocumentGone:
                pass  # That is the input's effect.
            except trio.TooSlowError:
                await self._send({"problem": "The page did not answer in time."})
            except (BrowserError, ToolError, OSError) as error:
                await self._send({"problem": results.as_error(error).message})
            self._lively_at = trio.current_time()
            self.notify()

    async def _obey(self, message: AnyMessage) -> None:
        sessions = self._services.sessions
        if isinstance(message, Watch):
            await self._end_typing()
            self._session = sessions.get(message.session)
            tab = (
                next((one for one in self._session.tabs if one.id == message.tab), None)
                if self._session
                else None
            )
            self._typist = Typist(tab) if tab else None
            self._watches_desktop = message.tab == state.DESKTOP
            self._pictures.cancel()
        elif isinstance(message, Revoke):
            try:
                self._services.grants.revoke(message.session)
            finally:
                sessions.enforce_locks()
        elif self._session and self._typist and isinstance(message, Command):
            await self._end_typing()
            await self._command(self._session, self._typist.tab, message.name)
        elif self._typist and self._typist.tab.handoff.is_held and (page := self._typist.tab.live):
            assert not isinstance(message, Command | Drawn)
            await self._typist.send(page, message)

    async def _end_typing(self) -> None:
        if self._typist:
            await self._typist.end_run()

    async def _command(self, session: Session, tab: Tab, name: str) -> None:
        if name == "take":
            await self._take(session, tab)
        elif name == "give":
            person.hand_back(session.tabs, tab)
        elif name == "close":
            session.tabs.close(tab)
        elif tab.handoff.is_held and tab.live:
            await tab.live.travel(name)
        session.active_at = trio.current_time()
        session.save()

    async def _take(self, session: Session, tab: Tab) -> None:
        if self._services.sessions.refusal(session):
            raise ToolError("locked", "This session is locked, so its pages are closed.")
        self._services.sessions.note_use(session)
        with self._services.idle.working():
            if not tab.live:
                browser = await self._services.supervisor_of(session.profile).browser(
                    lambda _: None, session.profile
                )
                async with tab.lock:
                    await session.tabs.page(tab, browser, session.profile, lambda _: None)
            if page := tab.live:
                if not page.capabilities.takes_raw_input:
                    raise page.capabilities.refusal("be handed to a person")
                await person.take(tab)
                await page.take_focus()
