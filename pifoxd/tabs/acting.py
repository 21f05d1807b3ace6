"""The actions. Each checks its element, sends its input once, and waits for what that began."""

import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import trio

from pifoxd.browser.base import Asked, Gone, Moved, Page, Refused, Spot, unsupported
from pifoxd.errors import ToolError
from pifoxd.page import render
from pifoxd.page.items import TOP, Frame, Item
from pifoxd.page.quote import quote
from pifoxd.policy.named import Named
from pifoxd.tabs import aiming, loading, looking
from pifoxd.tabs.aiming import Aimed, Need
from pifoxd.tabs.secrets import Secrets
from pifoxd.tabs.steps import DIRECTIONS, Step, key_name
from pifoxd.tabs.tab import Tab

TRIES = 3  # only after input that the guard stopped, which the page never saw
REAL_KEYS = 300  # an editor gets the end of a longer text as keys, and the rest in one go
_REF = re.compile(r"e\d+")
_MOVES_FOCUS = re.compile("Tab|Arrow|Home|End")


class Option(msgspec.Struct):
    label: str
    value: str
    disabled: bool


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]


class Scrolled(msgspec.Struct):
    moved: int
    at: int
    end: int
    x: float
    y: float


class Hand:
    """Runs steps in one tab. Each action's method gives a few words on what it did."""

    def __init__(
        self, tab: Tab, page: Page, secrets: Secrets, uploadable: Callable[[str], Path], named: Named
    ) -> None:
        self._named = named
        self.tab, self.page = tab, page
        self._secrets, self._uploadable = secrets, uploadable
        self._last = True

    async def run(self, step: Step, *, last: bool) -> str:
        self._last = last
        activity = self.page.activity
        if step.action in ("accept", "dismiss"):
            return await self._answer(step)
        if activity.dialog:
            asks = quote(activity.dialog.text, 200)
            raise ToolError(
                "dialog_open", f"A dialog asks {asks}; answer with camofox_act: accept or dismiss."
            )
        if step.action == "wait":
            return await self._wait(step)
        if step.action in ("back", "forward", "reload"):
            return await self._travel(step)
        if not await loading.arrival(activity):
            raise ToolError("timeout", loading.still_loading(activity))
        item = await aiming.resolve(self.tab, self.page, step.ref, step.selector) if step.targeted else None
        method = {"double_click": "click", "right_click": "click", "uncheck": "check"}.get(
            step.action, step.action
        )
        what = aiming.name(self.tab, item) if item else f"({step.x:g}, {step.y:g})" if step.placed else ""
        did: str = await getattr(self, f"_{method}")(step, item)
        return did.replace("{}", what, 1).strip()

    async def _send(self, send: Callable[[], Awaitable[object]], frame: Frame = TOP) -> str:
        """Sends input and lets the page settle. Gives what the guard saw of it."""
        page, mark = self.page, self.page.activity.mark()
        self.tab.sent = True
        try:
            with suppress(Asked, Moved):
                await send()
        except Gone:
            if page.activity.fate != "closed":
                raise
        try:
            landed, notes = await loading.settle(page, mark, frame.number, patient=self._last)
            if await aiming.stand_down(page, frame.parent):
                return "blocked"
        except (Gone, Asked, Refused):
            return "unknown"  # The input went out, and the report will say what became of the page.
        self.tab.notes += notes
        return landed

    async def _at(self, item: Item, need: Need, send: Callable[[Aimed], Awaitable[object]]) -> str:
        for _ in range(TRIES):
            aimed = await aiming.aim(self.tab, self.page, item, need)
            landed = await self._send(lambda: send(aimed), item.frame)  # noqa: B023
            if not landed and need == "point":
                message = f"The {render.label(item)} did not confirm the click; take a snapshot before you repeat it."
                raise ToolError("outcome_unknown", message)
            if landed != "blocked":
                return landed
        raise ToolError(
            "not_actionable", f"The {render.label(item)} keeps moving away; wait, then try again."
        )

    async def _unaimed(self, send: Callable[[], Awaitable[object]]) -> None:
        await self.page.script(type(None), "begin")
        await self._send(send)

    async def _point(self, step: Step, item: Item | None) -> Spot:
        if step.x is None or step.y is None:
            assert item
            return (await aiming.aim(self.tab, self.page, item, "hover")).spot
        if item:
            box = await aiming.box(self.tab, self.page, item)
            return Spot(box.x + step.x, box.y + step.y)
        size = await self.page.script(dict[str, float], "sizes")
        if not (0 <= step.x < size["width"] and 0 <= step.y < size["height"]):
            message = f"`x` and `y` must lie in the viewport, {size['width']:g} by {size['height']:g}."
            raise ToolError("invalid_arguments", message)
        return Spot(step.x, step.y)

    async def _click(self, step: Step, item: Item | None) -> str:
        button, count = (
            "right" if step.action == "right_click" else "left",
            1 + (step.action == "double_click"),
        )
        if item and not step.placed:
            landed = await self._at(item, "point", lambda aimed: self.page.click(aimed.spot, button, count))
            if landed == "chooser":
                self.tab.notes.append("It asks for a file: use camofox_act's upload on it.")
        else:
            spot = await self._point(step, item)
            await self._unaimed(lambda: self.page.click(spot, button, count))
        return {
            "click": "Clicked {}",
            "double_click": "Double-clicked {}",
            "right_click": "Right-clicked {}",
        }[step.action]

    async def _check(self, step: Step, item: Item) -> str:
        wanted = step.action == "check"
        before = (await aiming.aim(self.tab, self.page, item, "none")).facts.checked
        if before is None:
            raise ToolError(
                "not_actionable", f"The {render.label(item)} cannot be checked; click it instead."
            )
        if before == wanted:
            return f"Left {{}} {step.action}ed, as it was"
        await self._at(item, "point", lambda aimed: self.page.click(aimed.spot))
        with suppress(ToolError, Asked, Gone):
            if (await aiming.aim(self.tab, self.page, item, "none")).facts.checked != wanted:
                return f"Clicked {{}}, but it is not {step.action}ed"
        return f"{step.action.title()}ed {{}}"

    async def _type(self, step: Step, item: Item | None) -> str:
        if not item:
            if await self.page.script(bool, "focusIsSecret"):
                self._secrets.add(step.text)
            await self._unaimed(lambda: self._keys(Spot(0, 0), step.text))
            return "Typed at the focus"

        async def send(aimed: Aimed) -> None:
            spot, facts = aimed
            if step.secret:
                value = self._named.release(step.text, facts.origin, masked=facts.secret)
                # In the checked document itself: keys would go wherever the focus is by then.
                if not await self.page.script(bool, "insertAimed", value, frame=spot.frame):
                    raise ToolError(
                        "stale_ref", "The page was replaced, so nothing was typed; take a snapshot."
                    )
                return
            if facts.secret:
                self._secrets.add(step.text)
            if facts.kind == "select":
                await self._choose(aimed, item, [step.text])
            elif facts.kind == "stepped" and not step.keys:
                await self._set(aimed, item, [step.text])
            elif not step.text:
                await (trio.lowlevel.checkpoint() if facts.empty else self.page.press("Delete"))
            elif step.keys or facts.kind != "field" or item.role == "combobox":  # its list may need keys
                bulk = 0 if step.keys else max(len(step.text) - REAL_KEYS, 0)
                if bulk:
                    await self.page.insert(spot, step.text[:bulk])
                await self._keys(spot, step.text[bulk:])
            else:
                await self.page.insert(spot, step.text)

        if item.role in ("button", "link", "checkbox", "radio", "file"):
            # A space would press it.
            raise ToolError(
                "not_actionable", f"The {render.label(item)} does not take typing; choose a text field."
            )
        await self._at(item, "replace", send)
        self.tab.edited = True
        return "Typed into {}"

    async def _keys(self, spot: Spot, text: str) -> None:
        # As a key, a line break could send a message, and a tab would move on to another field.
        for piece in re.findall(r"[\n\r\t]+|[^\n\r\t]{1,40}", text):
            await (self.page.insert(spot, piece) if piece[0] in "\n\r\t" else self.page.type_keys(piece))

    async def _select(self, step: Step, item: Item) -> str:
        wanted = step.values or [step.text]
        if item.options or (await aiming.aim(self.tab, self.page, item, "none")).facts.kind == "select":
            await self._at(item, "focus", lambda aimed: self._choose(aimed, item, wanted))
            return "Selected in {}"
        # A list that the page draws itself: open it, and click the option.
        last, self._last = self._last, True
        offered = await self._offered()
        if item.role != "listbox" and (not offered or "expanded" not in item.state):
            await self._at(item, "point", lambda aimed: self.page.click(aimed.spot))
            offered = await self._offered()
        self._last = last
        for text in wanted:
            option = offered[_match(item, [Option(one.name, one.name, False) for one in offered], text)]
            await self._at(option, "point", lambda aimed: self.page.click(aimed.spot))
        return "Selected in {}"

    async def _offered(self) -> list[Item]:
        items = (await looking.look(self.tab, self.page, lazy=False)).items
        return [one for one in items if one.role in ("option", "menuitem", "menuitemradio")]

    async def _choose(self, aimed: Aimed, item: Item, wanted: list[str]) -> None:
        found = await self.page.script(Options, "optionsOf", aimed.spot.node, frame=aimed.spot.frame)
        if len(wanted) > 1 and not found.multiple:
            raise ToolError(
                "invalid_arguments", f"The {render.label(item)} takes one option; give it as `text`."
            )
        await self._set(
            aimed, item, [str(at) for at in sorted(_match(item, found.options, text) for text in wanted)]
        )

    async def _set(self, aimed: Aimed, item: Item, values: list[str]) -> None:
        node, frame = aimed.spot.node, aimed.spot.frame
        # On macOS an arrow key opens a select instead of stepping it.
        by_keys = sys.platform != "darwin" or aimed.facts.kind != "select"
        keys = await self.page.script(list[str] | None, "stage", node, values, by_keys, frame=frame)  # type: ignore[arg-type]
        if keys is None:
            examples = "2030-12-31 for a date, 18:45 for a time, #ff0000 for a colour, or a number in range"
            raise ToolError(
                "invalid_arguments", f"The {render.label(item)} cannot hold that `text`; write {examples}."
            )
        for key in keys:
            await self.page.press(key)
        await self.page.script(type(None), "commit", node, values, frame=frame)

    async def _press(self, step: Step, item: Item | None) -> str:
        key = key_name(step.text)

        async def send(_: object = None) -> None:
            try:
                await self.page.press(key)
            except Refused:
                raise ToolError(
                    "invalid_arguments", "`text` must name a key, such as Enter or Control+a."
                ) from None

        await (self._at(item, "focus", send) if item else self._unaimed(send))
        if self._last and _MOVES_FOCUS.search(key):
            # No line of the page shows this effect.
            with suppress(Asked, Gone, Moved, Refused):
                found = await self.page.script(Item | None, "focusHolder")  # type: ignore[arg-type]
                if found and found.acts and not (item and item.key == found.key):
                    self.tab.notes.append(f"The focus is on {aiming.name(self.tab, found)}.")
        return f"Pressed {key if len(key) > 1 else 'a key'}" + " in {}" * bool(item)

    async def _hover(self, step: Step, item: Item | None) -> str:
        spot = await self._point(step, item)
        await self._unaimed(lambda: self.page.move(spot))
        return "Hovered over {}"

    async def _drag(self, step: Step, item: Item | None) -> str:
        page, onto = self.page, None
        if step.to:
            is_ref = _REF.fullmatch(step.to)
            onto = await aiming.resolve(
                self.tab, page, step.to if is_ref else None, None if is_ref else step.to
            )
            await aiming.aim(self.tab, page, onto, "none")
        start = await self._point(step, item)

        async def send() -> None:
            await page.move(start)
            await page.button(down=True)
            try:
                x, y = start.x, start.y
                if onto:
                    box = await aiming.box(self.tab, page, onto)
                    x, y = box.x + box.width / 2, box.y + box.height / 2
                    # A sortable list gives way only once the pointer is past the middle.
                    x += max(-1, min(1, x - start.x)) * min(3, box.width / 4)
                    y += max(-1, min(1, y - start.y)) * min(3, box.height / 4)
                # Pages start a drag only after some movement, and choose a drop target on the move after that.
                end = Spot(x + step.dx, y + step.dy)
                await page.move(end, steps=8)
                await page.move(end)
            finally:
                with trio.move_on_after(1, shield=True):
                    await page.button(down=False)

        await self._unaimed(send)
        return "Dragged {}" + (f" to {aiming.name(self.tab, onto)}" if onto else "")

    async def _scroll(self, step: Step, item: Item | None) -> str:
        dx, dy = int(step.dx), int(step.dy)
        if item and not (step.text or dx or dy):
            await self._unaimed(lambda: aiming.box(self.tab, self.page, item))
            return "Scrolled to {}"
        if step.text or not (dx or dy):
            dx, dy = (sign * (abs(dx or dy) or 500) for sign in DIRECTIONS[step.text or "down"])
        node, frame = (
            (await aiming.aim(self.tab, self.page, item, "none")).spot.node if item else None,
            item.frame if item else TOP,
        )
        said = ["Scrolled {}"]

        async def send() -> None:
            moved = await self.page.script(Scrolled, "scroll", node, dx, dy, frame=frame.number)
            if moved.end > 0:
                said[0] += f" by {moved.moved} px, to {moved.at} of {moved.end}"
            elif not item:
                # Nothing has a scroll bar, but a map, a slide show or a frame may answer to the wheel.
                await self.page.wheel(Spot(moved.x, moved.y), dx, dy)
                await self.page.script(bool, "change", 100)

        await self._send(send, frame)
        return said[0] if item else said[0].replace(" {}", "")

    async def _upload(self, step: Step, item: Item) -> str:
        paths = [str(self._uploadable(path)) for path in step.values or [step.text]]
        aimed = await aiming.aim(self.tab, self.page, item, "none")
        if aimed.facts.disabled:
            raise ToolError(
                "not_actionable", f"The {render.label(item)} is disabled; do what enables it first."
            )
        try:
            if aimed.facts.kind == "file":
                await self._unaimed(lambda: self.page.upload(aimed.spot, paths, by_click=False))
            else:
                await self._at(
                    item, "point", lambda aimed: self.page.upload(aimed.spot, paths, by_click=True)
                )
        except Refused as error:
            why = "was clicked but opened no file chooser" if "Timeout" in str(error) else f"refused: {error}"
            raise ToolError(
                "not_actionable", f"The {render.label(item)} {why}; choose the file field."
            ) from None
        return f"Uploaded {len(paths)} file{'s' * (len(paths) > 1)} to {{}}"

    async def _answer(self, step: Step) -> str:
        activity, accept = self.page.activity, step.action == "accept"
        if not self.page.sees_dialogs:
            unsupported("answer dialogs, as it dismisses each at once")
        if not activity.dialog and any(" an alert, " in note for note in self.tab.notes):
            return "Closed the alert"
        if not await activity.until(lambda: activity.dialog, 0.5):
            raise ToolError(
                "not_actionable", "No dialog is open (an alert closes by itself); go on without this."
            )
        dialog = activity.dialog
        assert dialog
        await self._send(lambda: self.page.answer(dialog, accept=accept, text=step.text))
        return f"{step.action.title()}ed the dialog {quote(dialog.text, 100)}"

    async def _travel(self, step: Step) -> str:
        activity = self.page.activity
        if step.action == "reload" and activity.document and activity.document.method == "POST":
            raise ToolError("blocked", "A reload would send the form again; navigate to a page instead.")
        before = activity.url, activity.commits
        try:
            await self._send(lambda: self.page.travel(step.action))
        except Refused as error:
            raise ToolError(
                "navigation_failed", f"That page did not load ({quote(str(error), 200)})."
            ) from None
        if (activity.url, activity.commits) == before and not activity.dialog:
            raise ToolError("not_actionable", f"There is no page to go {step.action} to; navigate instead.")
        return "Reloaded" if step.action == "reload" else f"Went {step.action}"

    async def _wait(self, step: Step) -> str:
        what = quote(step.url or step.text or step.selector or step.ref or "", 100) + " to go" * step.gone
        mark = self.page.activity.mark()
        deadline = trio.current_time() + step.timeout / 1000
        while True:
            with suppress(Moved):
                if await self._present(step) != step.gone:
                    break
            if trio.current_time() > deadline:
                raise ToolError("timeout", f"Waited {step.timeout} ms for {what} in vain; check the page.")
            await trio.sleep(0.05)
        self.tab.notes += (await loading.settle(self.page, mark, patient=False, acted=False)).notes
        return f"Waited for {what}"

    async def _present(self, step: Step) -> bool:
        if step.url:
            return step.url in self.page.activity.url
        if step.selector:
            return (await aiming.find(self.tab, self.page, step.selector)).shown
        if step.ref:
            item = await aiming.resolve(self.tab, self.page, step.ref, None)
            return await self.page.script(bool, "isThere", item.doc, item.id, frame=item.frame.number)
        return await self.page.script(bool, "shows", step.text) or (
            await self.page.script(bool, "hasFrames")
            and (await aiming.find(self.tab, self.page, f"text={step.text}")).shown
        )


def _match(item: Item, options: list[Option], text: str) -> int:
    """By label, else by value, else by label in any case; never by a part of one."""
    tests: list[Callable[[Option], bool]] = [
        lambda option: option.label == text.strip(),
        lambda option: option.value == text,
        lambda option: option.label.lower() == text.strip().lower(),
    ]
    for test in tests:
        found = [at for at, option in enumerate(options) if test(option)]
        usable = [at for at in found if not options[at].disabled]
        if len({options[at].value for at in usable}) > 1:
            values = ", ".join(quote(options[at].value, 60) for at in usable[:10])
            raise ToolError(
                "ambiguous", f"Several options are called {quote(text)}; give one's value: {values}."
            )
        if usable:
            return usable[0]
        if found:
            raise ToolError("not_actionable", f"The option {quote(text, 100)} is disabled; choose another.")
    near = [option for option in options if text.lower() in option.label.lower()] or options
    listed = ", ".join(quote(option.label, 60) for option in near[:20]) or "none"
    raise ToolError(
        "not_found", f"The {render.label(item)} has no option {quote(text, 100)}; it has {listed}."
    )
