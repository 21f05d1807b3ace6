"""Checks that an element is still what the agent saw, and finds a point at which input reaches it."""

import math
import sys
import time
from contextlib import suppress
from enum import StrEnum, auto
from typing import NamedTuple

import msgspec
import trio

from pifoxd.browser.errors import DocumentGone
from pifoxd.browser.interface import Page, Point
from pifoxd.browser.loading import Landing
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Frame, Item
from pifoxd.tabs.locate import PATIENCE, POLL
from pifoxd.tabs.tab import Tab

FOCUS_SECONDS = 3  # for a window to get the focus
LEASE_MS = 5000  # Input that reaches the page later than this after its check is stopped, and aimed anew.


class Purpose(StrEnum):
    CHECK = auto()  # only that it is still the same element
    HOVER = auto()
    CLICK = auto()
    FOCUS = auto()
    REPLACE = auto()  # the focus, with what the field holds selected
    KEYS = auto()  # further keys for an element that must still have the focus


class Kind(StrEnum):
    FIELD = auto()
    EDITOR = auto()
    PROXY = auto()  # the concealed input of an editor that draws its text elsewhere
    TERMINAL = auto()
    SELECT = auto()
    STEPPED = auto()  # the browser's own date, time, colour or slider
    SLIDER = auto()  # one that the page draws
    SEGMENT = auto()  # a part of a drawn date or time
    FILE = auto()
    OTHER = auto()


class Obstacle(StrEnum):
    GONE = auto()
    CHANGED = auto()
    HIDDEN = auto()
    COVERED = auto()
    BEHIND = auto()  # an open menu or dialog
    INERT = auto()
    LEFT = auto()  # by the focus
    DISABLED = auto()
    READONLY = auto()
    UNFOCUSABLE = auto()


class Field(msgspec.Struct):
    """What decides how to type into an element."""

    text: str = ""
    start: int = -1  # of the selection, in UTF-16 units
    end: int = -1
    most: int = -1
    placeholder: str = ""
    readonly: bool = False
    multiline: bool = False
    framed: bool = False  # The focus could move to another document, out of the guard's reach.
    decimal: str = "."
    live: bool = False  # It may search or filter as it is typed in.
    mac: bool = False  # The page takes the machine for a Mac.


class Facts(msgspec.Struct):
    """What the page says of an element that is aimed at."""

    obstacle: Obstacle | None = None
    other: Item | None = None  # what it is now, or what covers it
    busy: bool = False  # The page is still changing, so the obstacle may go.
    x: float = 0
    y: float = 0
    node: int = 0
    kind: Kind = Kind.OTHER
    secret: bool = False
    field: Field = msgspec.field(default_factory=Field)
    disabled: bool = False
    unfocused: bool = False  # Its window lacks the focus, so the page has not heard of the element's.
    checked: bool | str | None = None
    origin: str = ""
    link: str = ""  # where a click on it may lead


class Target(NamedTuple):
    point: Point
    facts: Facts


class Box(msgspec.Struct):
    x: float
    y: float
    width: float
    height: float


async def at(tab: Tab, page: Page, item: Item, purpose: Purpose) -> Target:
    """Scrolls to the element if need be. For input, it leaves the page guarded against a miss."""
    began = trio.current_time()
    while True:
        facts, in_top = await _ask_frames(page, item, purpose)
        waited = trio.current_time() - began
        if in_top.obstacle:
            if not in_top.busy or waited > PATIENCE:
                raise _refusal(tab, item, in_top)
        elif not (facts.unfocused and waited < FOCUS_SECONDS and await page.take_focus()):
            return Target(Point(in_top.x, in_top.y, item.frame.number, facts.node), facts)
        await trio.sleep(POLL)


def checked(item: Item, node: int = 0) -> Item:
    """An element that this step has aimed at, or another `node` of its document, to aim at whatever its name is."""
    return msgspec.structs.replace(item, id=node or item.id, checked=True)


async def facts_of(tab: Tab, page: Page, item: Item) -> Facts:
    return (await at(tab, page, item, Purpose.CHECK)).facts


async def box(tab: Tab, page: Page, item: Item) -> Box:
    """Where an element is in the top frame's viewport."""
    await facts_of(tab, page, item)
    found = await page.script(Box, "boxOf", item.id, frame=item.frame.number)
    if not (found.width and found.height):
        raise _refusal(tab, item, Facts(Obstacle.HIDDEN))
    if item.frame.parent:
        point, facts = await at(tab, page, item, Purpose.HOVER)
        found.x, found.y = found.x + point.x - facts.x, found.y + point.y - facts.y
    return found


def lease(page: Page) -> dict[str, float]:
    """When the page's guard stops input as late: no input may arrive after its call's deadline."""
    left = trio.current_effective_deadline() - trio.current_time()
    ends = time.time() + left if page.capabilities.shares_clock else math.inf
    return {"within": LEASE_MS, "by": min(ends * 1000, sys.float_info.max)}


async def disarm(page: Page, frame: Frame | None) -> bool:
    """Lifts the guards of a frame and those around it. True if one had to stop the input."""
    stopped = False
    while frame:
        with suppress(DocumentGone):
            stopped |= await page.script(Landing, "disarm", frame=frame.number) is Landing.STOPPED
        frame = frame.parent
    return stopped


async def _ask_frames(page: Page, item: Item, purpose: Purpose) -> tuple[Facts, Facts]:
    """The facts from the element's own frame, and its point or obstacle as the outermost frame has it."""
    seen = {
        "doc": item.doc,
        "id": item.id,
        "role": item.role,
        "name": None if item.checked else item.name,
        "context": () if item.loose else item.context,
        "row": item.row,
    }
    frame, facts = item.frame, Facts()
    try:
        facts = outer = await page.script(Facts, "aim", seen, purpose, lease(page), frame=frame.number)
        while frame.parent and purpose not in (Purpose.CHECK, Purpose.KEYS) and not outer.obstacle:
            owner, frame = frame.owner, frame.parent
            guarded = lease(page) if purpose is Purpose.CLICK else None
            outer = await page.script(Facts, "through", owner, outer.x, outer.y, guarded, frame=frame.number)
    except DocumentGone:
        outer = Facts(Obstacle.GONE)
    if outer.obstacle and frame is not item.frame:
        await disarm(page, item.frame)
    return facts, outer


_ADVICE = {
    Obstacle.DISABLED: "is disabled; do what enables it first",
    Obstacle.READONLY: "is read-only; use the control that sets it",
    Obstacle.UNFOCUSABLE: "does not take typing; choose a text field",
    Obstacle.HIDDEN: "is hidden; open what holds it first",
    Obstacle.INERT: "takes no input for now, as the page has switched that off; wait, or do what enables it",
}


def _refusal(tab: Tab, item: Item, facts: Facts) -> ToolError:
    what, other = render.label(item), facts.other
    if facts.obstacle is Obstacle.GONE:
        return ToolError(
            "stale_ref", f"The {what} is no longer on the page, so nothing was done; use a current ref."
        )
    if facts.obstacle is Obstacle.CHANGED and other:
        now = msgspec.structs.replace(other, doc=item.doc, frame=item.frame, acts=True, value="", options=())
        line = render.line(now, tab.view.refs.of(now))
        return ToolError(
            "stale_ref", f"The {what} is now {line}, so nothing was done; use that ref if you mean it."
        )
    if facts.obstacle is Obstacle.LEFT:
        where = f"to the {render.label(other)}" if other else "away"
        advice = f"lost the focus, which the page moved {where}; no key was sent there"
    elif facts.obstacle is Obstacle.BEHIND and other:
        advice = f"is covered by the open {render.label(other)}; use or close that first, as with Escape"
    elif facts.obstacle is Obstacle.COVERED and other:
        hint = f" (hint {quote(other.hint)})" if other.hint else ""
        advice = f"is covered by {render.label(other)}{hint}; close or move that first"
    else:
        advice = _ADVICE[facts.obstacle or Obstacle.HIDDEN]
    return ToolError("not_actionable", f"The {what} {advice}.", reason=facts.obstacle)
