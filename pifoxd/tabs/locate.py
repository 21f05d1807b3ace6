"""From a ref or selector to the one element that it means."""

from contextlib import suppress

import msgspec
import trio

from pifoxd.browser.errors import BrowserRefused, DocumentGone
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import TOP, Frame, Item
from pifoxd.tabs import observe
from pifoxd.tabs.tab import Tab

PATIENCE = 0.6  # seconds for a page that is still changing to clear the way
POLL = 0.03


class Found(msgspec.Struct):
    doc: str
    count: int
    shown: bool
    busy: bool
    items: list[Item]
    frames: list[int]


async def resolve(tab: Tab, page: Page, ref: str | None, selector: str | None) -> Item:
    """The element of a ref, or the only one that matches a selector."""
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
    found = await page.script_or_none(Found, "find", selector, frame=frame.number)
    if found is None:
        try:
            found = await page.script(Found, "find", await page.locate(selector))
        except BrowserRefused as error:
            raise ToolError(
                "invalid_arguments", f"`selector` is not valid: {quote(str(error), 200)}"
            ) from None
        found.frames = []
    if frame is TOP:
        tab.view.enter(found.doc)
    for item in found.items:
        item.doc, item.frame = found.doc, frame
        item.context = item.context[:1]
    for node in found.frames[: observe.MAX_FRAMES]:
        with trio.move_on_after(observe.FRAME_SECONDS), suppress(DocumentGone, BrowserRefused):
            if child := await observe.child_frame(tab, page, frame, found.doc, node):
                inner = await find(tab, page, selector, child)
                found.items += inner.items
                found.count += inner.count
                found.shown |= inner.shown
    return found


async def refs_of(tab: Tab, page: Page, nodes: list[int], frame: Frame = TOP) -> dict[int, str]:
    """A ref for each of some nodes, whether or not a view has shown it."""
    items = await page.script(list[Item], "describeAll", nodes, frame=frame.number)
    for item in items:
        item.frame = frame
        if frame is TOP:
            tab.view.enter(item.doc)
    return {item.id: tab.view.refs.of(item) for item in items}
