"""Gathers what a tab shows, frames and all."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
import trio
from msgspec.structs import replace

from pifoxd.browser import loading
from pifoxd.browser.errors import BrowserError, DocumentGone
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.snapshot.items import TOP, Frame, Item, Observation
from pifoxd.tabs.tab import Tab

BUSY = (
    "The page is busy, and is left to finish; look again later. "
    "To give up on it and on its input, use camofox_navigate or camofox_close_tab."
)
LOOK_SECONDS = 10
FRAME_SECONDS = 1.5
MAX_FRAMES = 30  # in one document
MAX_SEARCHED_FRAMES = 250
FRAMES_AT_ONCE = 10
MAX_FRAME_DEPTH = 4


class _Options(msgspec.Struct):
    lazy: bool
    afresh: bool
    marks: Sequence[int]
    opened: int  # a row whose cells are wanted
    words: Sequence[str]  # Rows of long lists that lack one are not wanted.


async def observe(
    tab: Tab,
    page: Page,
    *,
    lazy: bool = True,
    afresh: bool = False,
    marks: Sequence[int] = (),
    opened: int = 0,
    words: Sequence[str] = (),
) -> Observation:
    """With `lazy`, a large page is walked only near the view and where it has changed."""
    options = _Options(lazy, afresh, marks, opened, words)
    commits = page.activity.commits
    for _ in range(3):
        with (
            trio.move_on_after(LOOK_SECONDS if lazy else 2 * LOOK_SECONDS) as patience,
            suppress(DocumentGone),
        ):
            seen = await _observe_frame(tab, page, TOP, options, 0)
            tab.view.enter(seen.doc)
            tab.title = seen.title
            if seen.submitted:
                tab.comeback.forget_input()
            return seen
        if patience.cancelled_caught:
            tab.may_hang = True
            raise ToolError("timeout", BUSY)
        if (await loading.settle(page, page.activity.mark(), acted=False)).notes and page.activity.leaving:
            break
    if page.activity.commits > commits + 1:
        raise ToolError(
            "timeout", "The page keeps loading itself anew, so there is no view of it; try web_fetch."
        )
    raise ToolError("timeout", loading.still_loading(page.activity))


async def child_frame(tab: Tab, page: Page, parent: Frame, doc: str, node: int) -> Frame | None:
    """The frame in an iframe element, or None if it is out of reach."""
    if (number := tab.frames.get((doc, node))) is None:
        number = tab.frames[doc, node] = await page.child(parent.number, node)
    return None if number is None else Frame(number, parent, node)


async def _observe_frame(tab: Tab, page: Page, frame: Frame, options: _Options, depth: int) -> Observation:
    seen = await page.script(Observation, "look", options, frame=frame.number)
    inner: dict[int, list[Item]] = {}
    turns = trio.Semaphore(FRAMES_AT_ONCE)

    async def enter(owner: Item) -> None:
        with trio.move_on_after(FRAME_SECONDS), suppress(BrowserError):
            if child := await child_frame(tab, page, frame, seen.doc, owner.id):
                inner[owner.id] = (
                    await _observe_frame(tab, page, child, replace(options, words=()), depth + 1)
                ).items
        if owner.id not in inner:
            tab.frames.pop((seen.doc, owner.id), None)
        turns.release()

    for item in seen.items:
        item.doc, item.frame = seen.doc, frame
    owners = [item for item in seen.items if item.role == "iframe" and item.state != "unloaded"]
    if owners and depth < MAX_FRAME_DEPTH:
        most = MAX_FRAMES if options.lazy else MAX_SEARCHED_FRAMES
        with trio.move_on_after(2 * FRAME_SECONDS if options.lazy else LOOK_SECONDS):
            async with trio.open_nursery() as nursery:
                for owner in sorted(owners, key=lambda item: abs(item.away))[:most]:
                    await turns.acquire()
                    nursery.start_soon(enter, owner)
        spliced = []
        for item in seen.items:
            spliced.append(item)
            for part in inner.get(item.id, ()) if item.role == "iframe" else ():
                part.depth += item.depth + 1
                part.away = item.away or part.away
                part.furniture = item.furniture
                spliced.append(part)
        seen.items = spliced
    for owner in owners:
        if owner.id not in inner:
            owner.state = "unread"
    return seen
