"""The steps that use the keyboard or fill a field."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress

import msgspec
import trio

from pifoxd.browser.base import Asked, Gone, Moved, Refused, Spot
from pifoxd.errors import ToolError
from pifoxd.page import render
from pifoxd.page.items import TOP, Frame, Item
from pifoxd.page.quote import quote
from pifoxd.tabs import aiming, looking
from pifoxd.tabs.aiming import Aimed
from pifoxd.tabs.hand import Hand
from pifoxd.tabs.steps import Step, key_name

REAL_KEYS = 300  # an editor gets the end of a longer text as keys, and the rest in one go
_MOVES_FOCUS = re.compile("Tab|Arrow|Home|End")


class Option(msgspec.Struct):
    label: str
    value: str
    disabled: bool


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]


class Focus(msgspec.Struct):
    doc: str
    secret: bool
    frame: int


async def type_text(hand: Hand, step: Step, item: Item | None) -> str:
    if not item:
        frame, is_secret = await _focus(hand)
        if is_secret:
            hand.secrets.add(step.text)
        await hand.unaimed(lambda: _keys(hand, Spot(0, 0, frame.number), step.text))
        return "Typed at the focus"

    async def send(aimed: Aimed) -> None:
        spot, facts = aimed
        if step.secret:
            value = hand.named.release(step.text, facts.origin, masked=facts.secret)
            # In the checked document itself: keys would go wherever the focus is by then.
            if not await hand.page.script(bool, "insertAimed", value, frame=spot.frame):
                raise ToolError("stale_ref", "The page was replaced, so nothing was typed; take a snapshot.")
            return
        if facts.secret:
            hand.secrets.add(step.text)
        if facts.kind == "select":
            await _choose(hand, aimed, item, [step.text])
        elif facts.kind == "stepped" and not step.keys:
            await _set(hand, aimed, item, [step.text])
        elif not step.text:
            await (trio.lowlevel.checkpoint() if facts.empty else hand.page.press("Delete"))
        elif step.keys or facts.kind != "field" or item.role == "combobox":  # its list may need keys
            bulk = 0 if step.keys else max(len(step.text) - REAL_KEYS, 0)
            if bulk:
                await hand.page.insert(spot, step.text[:bulk])
            await _keys(hand, spot, step.text[bulk:])
        else:
            await hand.page.insert(spot, step.text)

    if item.role in ("button", "link", "checkbox", "radio", "file"):
        # A space would press it.
        raise ToolError(
            "not_actionable", f"The {render.label(item)} does not take typing; choose a text field."
        )
    await hand.at(item, "replace", send)
    hand.tab.edited = True
    return "Typed into {}"


async def _focus(hand: Hand, frame: Frame = TOP) -> tuple[Frame, bool]:
    """The frame that has the focus, and whether that is in a password field. In a frame out of reach, it may be."""
    focus = await hand.page.script(Focus, "focusIsSecret", frame=frame.number)
    if not focus.frame:
        return frame, focus.secret
    child = await looking.child_frame(hand.tab, hand.page, frame, focus.doc, focus.frame)
    return await _focus(hand, child) if child else (frame, True)


async def _keys(hand: Hand, spot: Spot, text: str) -> None:
    # As a key, a line break could send a message, and a tab would move on to another field.
    for piece in re.findall(r"[\n\r\t]+|[^\n\r\t]{1,40}", text):
        await (hand.page.insert(spot, piece) if piece[0] in "\n\r\t" else hand.page.type_keys(piece))


async def select(hand: Hand, step: Step, item: Item) -> str:
    wanted = step.values or [step.text]
    if item.options or (await aiming.aim(hand.tab, hand.page, item, "none")).facts.kind == "select":
        await hand.at(item, "focus", lambda aimed: _choose(hand, aimed, item, wanted))
        return "Selected in {}"
    # A list that the page draws itself: open it, and click the option.
    last, hand.last = hand.last, True
    offered = await _offered(hand)
    if item.role != "listbox" and (not offered or "expanded" not in item.state):
        await hand.at(item, "point", lambda aimed: hand.page.click(aimed.spot))
        offered = await _offered(hand)
    hand.last = last
    for text in wanted:
        option = offered[_match(item, [Option(one.name, one.name, False) for one in offered], text)]
        await hand.at(option, "point", lambda aimed: hand.page.click(aimed.spot))
    return "Selected in {}"


async def _offered(hand: Hand) -> list[Item]:
    items = (await looking.look(hand.tab, hand.page, lazy=False)).items
    return [one for one in items if one.role in ("option", "menuitem", "menuitemradio")]


async def _choose(hand: Hand, aimed: Aimed, item: Item, wanted: list[str]) -> None:
    found = await hand.page.script(Options, "optionsOf", aimed.spot.node, frame=aimed.spot.frame)
    if len(wanted) > 1 and not found.multiple:
        raise ToolError("invalid_arguments", f"The {render.label(item)} takes one option; give it as `text`.")
    await _set(
        hand, aimed, item, [str(at) for at in sorted(_match(item, found.options, text) for text in wanted)]
    )


async def _set(hand: Hand, aimed: Aimed, item: Item, values: list[str]) -> None:
    node, frame = aimed.spot.node, aimed.spot.frame
    # On macOS an arrow key opens a select instead of stepping it.
    by_keys = sys.platform != "darwin" or aimed.facts.kind != "select"
    keys = await hand.page.script(list[str] | None, "stage", node, values, by_keys, frame=frame)  # type: ignore[arg-type]
    if keys is None:
        examples = "2030-12-31 for a date, 18:45 for a time, #ff0000 for a colour, or a number in range"
        raise ToolError(
            "invalid_arguments", f"The {render.label(item)} cannot hold that `text`; write {examples}."
        )
    for key in keys:
        await hand.page.press(key)
    await hand.page.script(type(None), "commit", node, values, frame=frame)


async def press(hand: Hand, step: Step, item: Item | None) -> str:
    key = key_name(step.text)

    async def send(_: object = None) -> None:
        try:
            await hand.page.press(key)
        except Refused:
            raise ToolError(
                "invalid_arguments", "`text` must name a key, such as Enter or Control+a."
            ) from None

    await (hand.at(item, "focus", send) if item else hand.unaimed(send))
    if hand.last and _MOVES_FOCUS.search(key):
        # No line of the page shows this effect.
        with suppress(Asked, Gone, Moved, Refused):
            found = await hand.page.script(Item | None, "focusHolder")  # type: ignore[arg-type]
            if found and found.acts and not (item and item.key == found.key):
                hand.tab.notes.append(f"The focus is on {aiming.name(hand.tab, found)}.")
    return f"Pressed {key if len(key) > 1 else 'a key'}" + " in {}" * bool(item)


async def upload(hand: Hand, step: Step, item: Item) -> str:
    paths = [str(hand.uploadable(path)) for path in step.values or [step.text]]
    aimed = await aiming.aim(hand.tab, hand.page, item, "none")
    if aimed.facts.disabled:
        raise ToolError("not_actionable", f"The {render.label(item)} is disabled; do what enables it first.")
    try:
        if aimed.facts.kind == "file":
            await hand.unaimed(lambda: hand.page.upload(aimed.spot, paths, by_click=False))
        else:
            await hand.at(item, "point", lambda aimed: hand.page.upload(aimed.spot, paths, by_click=True))
    except Refused as error:
        why = "was clicked but opened no file chooser" if "Timeout" in str(error) else f"refused: {error}"
        raise ToolError("not_actionable", f"The {render.label(item)} {why}; choose the file field.") from None
    return f"Uploaded {len(paths)} file{'s' * (len(paths) > 1)} to {{}}"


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
