"""From a ref or selector to a checked point on the one element that it means."""

import math
import sys
import time
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec
import trio

from pifoxd.browser.base import Moved, Page, Refused, Spot
from pifoxd.errors import ToolError
from pifoxd.page import render
from pifoxd.page.items import TOP, Frame, Item
from pifoxd.page.quote import quote
from pifoxd.tabs import looking
from pifoxd.tabs.tab import Tab

PATIENCE = 0.6  # seconds for a page that is still changing to clear the way
FOCUS_SECONDS = 3  # for a window to get the focus
POLL = 0.03
LEASE_MS = 5000  # Input that reaches the page later than this after its check is stopped, and aimed anew.
Need = Literal["point", "hover", "focus", "replace", "none"]


class Found(msgspec.Struct):
    doc: str
    count: int
    shown: bool
    busy: bool
    items: list[Item]
    frames: list[int]


class Aim(msgspec.Struct):
    problem: str = ""
    other: Item | None = None  # what it is now, or what covers it
    busy: bool = False
    x: float = 0
    y: float = 0
    node: int = 0
    kind: str = ""  # field, editor, select, stepped, file or other
    secret: bool = False
    empty: bool = False
    disabled: bool = False
    unfocused: bool = False  # Its window lacks the focus, so the page has not heard of the element's.
    checked: bool | str | None = None
    origin: str = ""


class Aimed(NamedTuple):
    spot: Spot
    facts: Aim


class Box(msgspec.Struct):
    x: float
    y: float
    width: float
    height: float


def name(tab: Tab, item: Item) -> str:
    return f"{render.label(item)} [{tab.view.refs.of(item)}]"


async def resolve(tab: Tab, page: Page, ref: str | None, selector: str | None) -> Item:
    if ref:
        if isinstance(item := tab.view.refs.meaning(ref), Item):
            return item
        raise ToolError(
            "invalid_arguments", f"`ref` {ref} is a part of the page; expand it with camofox_snapshot."
        )
    if not selector:
        raise ToolError("invalid_arguments", "Give `ref` or `selector`.")
    deadline = trio.current_time() + PATIENCE
    while True:
        found = await find(tab, page, selector)
        if found.count or not found.busy or trio.current_time() > deadline:
            break
        await trio.sleep(POLL)
    if found.count == 1:
        return found.items[0]
    if not found.count:
        raise ToolError(
            "not_found", f"Nothing matches {quote(selector, 200)}; take a snapshot and use a ref."
        )
    listed = "; ".join(render.line(item, tab.view.refs.of(item)) for item in found.items)
    raise ToolError(
        "ambiguous", f"{found.count} elements match {quote(selector, 200)}, so use one's ref: {listed}."
    )


async def find(tab: Tab, page: Page, selector: str, frame: Frame = TOP) -> Found:
    """Frames are searched only if the document around them has no match."""
    found = await page.script(Found | None, "find", selector, frame=frame.number)  # type: ignore[arg-type]
    if found is None:
        try:
            found = await page.script(Found, "find", await page.locate(selector))
        except Refused as error:
            raise ToolError(
                "invalid_arguments", f"`selector` is not valid: {quote(str(error), 200)}"
            ) from None
        found.frames = []
    assert isinstance(found, Found)
    if frame is TOP:
        tab.view.enter(found.doc)
    for item in found.items:
        item.doc, item.frame = found.doc, frame
        item.context = item.context[:1]
    for node in found.frames[: looking.MAX_FRAMES]:
        with trio.move_on_after(looking.FRAME_SECONDS), suppress(Moved, Refused):
            if child := await looking.child_frame(tab, page, frame, found.doc, node):
                inner = await find(tab, page, selector, child)
                found.items += inner.items
                found.count += inner.count
                found.shown |= inner.shown
    return found


def lease(page: Page) -> dict[str, float]:
    """When the page's guard stops input as late: no input may arrive after its call's deadline."""
    left = trio.current_effective_deadline() - trio.current_time()
    ends = time.time() + left if page.browser.capabilities.shares_clock else math.inf
    return {"within": LEASE_MS, "by": min(ends * 1000, sys.float_info.max)}


async def aim(tab: Tab, page: Page, item: Item, need: Need) -> Aimed:
    """Scrolls to the element if need be, and for input leaves the page guarded against a miss."""
    seen = {"doc": item.doc, "id": item.id, "role": item.role, "name": item.name, "context": item.context}
    began = trio.current_time()
    while True:
        frame = item.frame
        try:
            facts = point = await page.script(Aim, "aim", seen, need, lease(page), frame=frame.number)
            while frame.parent and need != "none" and not point.problem:
                owner, frame = frame.owner, frame.parent
                guarded = lease(page) if need == "point" else None
                point = await page.script(
                    Aim, "through", owner, point.x, point.y, guarded, frame=frame.number
                )
        except Moved:
            point = Aim("gone")
        if not point.problem:
            if facts.unfocused and trio.current_time() < began + FOCUS_SECONDS and await page.take_focus():
                await trio.sleep(POLL)
                continue
            return Aimed(Spot(point.x, point.y, item.frame.number, facts.node), facts)
        await stand_down(page, item.frame if frame is not item.frame else None)
        if not point.busy or trio.current_time() > began + PATIENCE:
            raise _refusal(tab, item, point)
        await trio.sleep(POLL)


async def stand_down(page: Page, frame: Frame | None) -> bool:
    """Lifts the guards of a frame and those around it. True if one had to stop the input."""
    blocked = False
    while frame:
        with suppress(Moved):
            blocked |= await page.script(str, "disarm", frame=frame.number) == "blocked"
        frame = frame.parent
    return blocked


async def box(tab: Tab, page: Page, item: Item) -> Box:
    """Where an element is in the top frame's viewport."""
    await aim(tab, page, item, "none")
    found = await page.script(Box, "boxOf", item.id, frame=item.frame.number)
    if not (found.width and found.height):
        raise _refusal(tab, item, Aim("hidden"))
    if item.frame.parent:
        spot, facts = await aim(tab, page, item, "hover")
        found.x, found.y = found.x + spot.x - facts.x, found.y + spot.y - facts.y
    return found


def _refusal(tab: Tab, item: Item, aim: Aim) -> ToolError:
    what = render.label(item)
    if aim.problem == "gone":
        return ToolError(
            "stale_ref", f"The {what} is no longer on the page, so nothing was done; use a current ref."
        )
    if aim.problem == "changed" and aim.other:
        now = msgspec.structs.replace(
            aim.other, doc=item.doc, frame=item.frame, acts=True, value="", options=()
        )
        now.context = now.context[: len(item.context)]
        line = render.line(now, tab.view.refs.of(now))
        return ToolError(
            "stale_ref", f"The {what} is now {line}, so nothing was done; use that ref if you mean it."
        )
    advice = {
        "covered": f"is covered by {render.label(aim.other) if aim.other else ''}"
        + (f" (hint {quote(aim.other.hint)})" if aim.other and aim.other.hint else "")
        + "; close or move that first",
        "disabled": "is disabled; do what enables it first",
        "readonly": "is read-only; use the control that sets it",
        "unfocusable": "does not take typing; choose a text field",
    }.get(aim.problem, "is hidden; open what holds it first")
    return ToolError("not_actionable", f"The {what} {advice}.", reason=aim.problem)
