"""Opens, searches and closes the list that a page draws for a control."""

from collections.abc import Callable
from contextlib import suppress

import msgspec
import trio

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import keyboard, mouse, options
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending, guarded, settle, unaimed
from pifoxd.tabs.input.options import Option

OPEN_SECONDS = 1.5
QUIET_SECONDS = 0.9  # A search may wait this long for more keys before it asks its server.
SEARCH_SECONDS = 8
SCAN_SECONDS = 15
POLL = 0.02


class State(msgspec.Struct):
    drawn: bool
    standing: bool  # It is part of the page, and not a popup.
    expanded: bool | None
    options: list[Option]
    size: int  # how many options the page says it has, or 0
    search: int  # the node of its search field, or 0
    loading: bool
    in_dialog: bool = msgspec.field(name="inDialog")

    @property
    def is_open(self) -> bool:
        return self.drawn and (self.expanded is not False or self.standing)


class DrawnList:
    def __init__(self, context: Context, control: Item) -> None:
        self._context, self._control = context, control
        self._page, self._frame = context.page, control.frame.number
        self._has_chosen = False  # since the list was last opened
        self._searched = 0  # the field that holds our search
        self.labels: set[str] = set()  # of all the options that were seen

    async def state(self) -> State:
        state = await self._page.script(State, "listState", self._has_chosen, frame=self._frame)
        self.labels.update(option.label for option in state.options)
        return state

    async def open(self) -> State:
        state = await self.state()
        if state.is_open:
            return state
        self._has_chosen = False
        await mouse.click_element(self._context, self._control)
        # A field that is searched may show its list only once it has text.
        state = await self._until(
            lambda now: now.is_open or bool(now.search and not now.expanded), OPEN_SECONDS
        )
        if not (state.drawn or state.search or state.expanded) and self._control.role == "combobox":
            await self._press("ArrowDown")
            state = await self._until(lambda now: now.is_open, OPEN_SECONDS)
        if not (state.drawn or state.search):
            message = (
                f"The {render.label(self._control)} was clicked, but showed no list; look at what it did."
            )
            raise ToolError("not_actionable", message)
        return state

    async def find(self, text: str) -> Option:
        """The option, which is then drawn."""
        state = await self.open()
        if (found := options.exact(state.options, text)) is not None:
            return state.options[found]
        seen = list(state.options)
        if state.search:
            state = await self._search(state.search, text)
            with suppress(LookupError):
                return await self._scan(state, text, [])
            await self._clear_search()
            state = await self.open()
        state = await self._until_quiet(text, QUIET_SECONDS if not state.options else 0)
        try:
            return await self._scan(state, text, seen)
        except LookupError as error:
            raise self._not_found(text, seen, searched=bool(state.search), is_whole=error.args[0]) from None

    async def click(self, option: Option) -> bool:
        """False if the page drew it anew meanwhile."""
        item = await self._page.script_or_none(Item, "optionItem", option.id, option.label, frame=self._frame)
        if not item:
            return False
        item.frame = self._control.frame
        try:
            await mouse.click_element(self._context, item)
        except ToolError as error:
            if error.code != "stale_ref":
                raise
            return False
        self._searched, self._has_chosen = 0, True
        return True

    async def close(self) -> None:
        await self._clear_search()
        state = await self.state()
        # Escape may close a dialog around the control too.
        ways = [self._escape, self._blur, self._toggle]
        for way in [*ways[1:], ways[0]] if state.in_dialog else ways:
            if not state.is_open or (state.standing and not state.expanded):
                return
            if state.expanded is None or way is not ways[0]:  # It may be on its way out already.
                state = await self._until(lambda now: not now.is_open, 0.35)
            if state.is_open:
                with suppress(ToolError):
                    await way()
                state = await self.state()
        if (await self._until(lambda now: not now.is_open, 0.35)).is_open:
            self._context.tab.notes.append(f"The list of the {render.label(self._control)} would not close.")

    async def _escape(self) -> None:
        for guard in unaimed(self._context):
            async with guard:
                await self._page.press("Escape")

    async def _blur(self) -> None:
        async with Sending(self._context, self._control.frame):
            await self._page.perform("blurFocus", frame=self._frame)

    async def _toggle(self) -> None:
        await mouse.click_element(self._context, self._control)

    async def _press(self, key: str) -> None:
        with suppress(ToolError):
            for guard in guarded(self._context, self._control, Purpose.FOCUS):
                async with guard:
                    await self._page.press(key)

    async def _search(self, node: int, text: str) -> State:
        self._searched = node
        for guard in guarded(self._context, aim.checked(self._control, node), Purpose.REPLACE):
            async with guard as (point, _):
                if text[:-1]:
                    await self._page.insert(point, text[:-1])
                await keyboard.send_keys(self._context, point, text[-1:])
        return await self._until_quiet(text, QUIET_SECONDS)

    async def _clear_search(self) -> None:
        """Puts back what the control's own field held, as that may be its value."""
        node, self._searched = self._searched, 0
        if not node:
            return
        before = self._control.value if node == self._control.id else ""
        with suppress(ToolError):
            for guard in guarded(self._context, aim.checked(self._control, node), Purpose.REPLACE):
                async with guard as (point, _):
                    if not await self._page.script(bool, "holdsText", node, frame=self._frame):
                        return
                    await (self._page.insert(point, before) if before else self._page.press("Backspace"))

    async def _until(self, condition: Callable[[State], bool], seconds: float) -> State:
        deadline = trio.current_time() + seconds
        while not condition(state := await self.state()) and trio.current_time() < deadline:
            await trio.sleep(POLL)
        return state

    async def _until_quiet(self, text: str, quiet_seconds: float) -> State:
        """Until the option is there, or the list has stopped changing and waits for no answer."""
        activity, mark = self._page.activity, self._page.activity.mark()
        last, changed_at = None, trio.current_time()

        def is_over(state: State) -> bool:
            nonlocal last, changed_at
            if state != last or state.loading or activity.awaited(mark):
                last, changed_at = state, trio.current_time()
            is_there = options.exact(state.options, text) is not None
            return is_there or (not state.loading and trio.current_time() - changed_at >= quiet_seconds)

        return await self._until(is_over, SEARCH_SECONDS)

    async def _scan(self, state: State, text: str, seen: list[Option]) -> Option:
        """Scrolls through the list, and adds to `seen`. Its `LookupError` says whether that was all of it."""
        deadline = trio.current_time() + SCAN_SECONDS
        known = {option.label for option in seen}
        to_start, is_whole = True, False
        while trio.current_time() < deadline and not is_whole:
            if (found := options.exact(state.options, text)) is not None:
                return state.options[found]
            seen += [option for option in state.options if option.label not in known]
            known.update(option.label for option in state.options)
            mark = self._page.activity.mark()
            moved = await self._page.script(bool, "turnList", to_start, frame=self._frame)
            if moved and self._page.activity.awaited(mark):
                await settle(self._context, self._control.frame, mark)
            before, state = state, await self.state()
            if not (moved or to_start):  # More may come now that its end has shown.
                state = await self._until_quiet(text, 0.3)
                is_whole = state.options == before.options
            to_start = False
        is_whole = is_whole and state.size <= len(seen)
        if is_whole and (found := options.loose(seen, text)) is not None:
            return await self._scan(state, seen[found].label, [])
        raise LookupError(is_whole)

    def _not_found(self, text: str, seen: list[Option], *, searched: bool, is_whole: bool) -> ToolError:
        name, wanted, listed = render.label(self._control), quote(text, 100), options.listed(seen, text)
        if searched:
            message = f"A search of the {name} offered no option {wanted}; without one it shows {listed}."
        elif is_whole:
            message = f"The {name} has no option {wanted}; it has {listed}."
        else:
            message = f"Only a part of the list of the {name} could be seen, without {wanted}: {listed}."
        return ToolError("not_found", message)
