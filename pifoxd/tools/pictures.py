"""Screenshots, in sizes that a model can take."""

import math
import re
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.browser.interface import Page
from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim, locate, report
from pifoxd.tools import labels
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, TabArgs, tool

MAX_SIDE = 2000
MAX_TILES = 25
SHOWN_TILES = 4  # the others are only saved
IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)


class Screenshot(TabArgs):
    save_path: Annotated[str | None, Meta(description="Also save it here, as .png or .jpg")] = None
    full_page: Annotated[bool, Meta(description="The whole page, as tiles")] = False
    ref: Annotated[str | None, Meta(description="One element")] = None
    labels: Annotated[bool, Meta(description="Draw the refs")] = False


class Sizes(msgspec.Struct, rename="camel"):
    x: float
    y: float
    width: int
    height: int
    page_height: int


class CutPane(msgspec.Struct):
    item: Item
    shown: int
    whole: int


class Tile(msgspec.Struct, omit_defaults=True):
    x: int
    y: int
    width: int
    height: int
    path: str | None = None

    @property
    def clip(self) -> dict[str, float]:
        return {"x": self.x, "y": self.y, "width": self.width, "height": self.height}


class Pictures(msgspec.Struct, rename="camel"):
    tab_id: str
    tiles: list[Tile]


async def viewport(page: Page) -> bytes:
    return await page.screenshot({"x": 0, "y": 0, "width": MAX_SIDE, "height": MAX_SIDE})


@tool("camofox_screenshot", "move", deadline=60)
async def screenshot(call: Call, args: Screenshot) -> Reply[Pictures]:
    """Take a picture of a tab's viewport, one element, or the whole page."""
    if args.ref and args.full_page:
        raise ToolError("invalid_arguments", "Give `ref` or `fullPage`, not both.")
    if args.labels and args.full_page:
        raise ToolError(
            "invalid_arguments", "`labels` are drawn on what is in view, so leave out `fullPage`."
        )
    target = files.given_path(args.save_path, call.cwd, "savePath") if args.save_path else None
    if target:
        _check_target(call, target)
    jpeg = bool(target and target.suffix.lower() != ".png")
    page = await call.page()
    tiles = await tiles_of(call, page, args.ref, full_page=args.full_page)
    paths = [numbered(target, n, len(tiles)) for n in range(len(tiles))] if target else []
    for path in paths:
        _check_target(call, path)

    found = await labels.find(call.tab, page) if args.labels else []
    scrolled = await page.script(Sizes, "sizes") if found and args.ref else Sizes(0, 0, 0, 0, 0)
    images = []
    for n, tile in enumerate(tiles):
        image = await page.screenshot(tile.clip, of_page=bool(args.ref or args.full_page), jpeg=jpeg)
        if found:
            corner = tile.x - scrolled.x, tile.y - scrolled.y
            image = await trio.to_thread.run_sync(partial(labels.draw, image, found, corner, jpeg=jpeg))
        if paths or len(tiles) > 1:
            path = paths[n] if paths else files.artifact(call.settings.home, f"tile-{n + 1}.png")
            files.write(path, image)
            tile.path = str(path)
            call.session.screenshots.add(path.resolve())
        if n < SHOWN_TILES:
            images.append(("image/jpeg" if jpeg else "image/png", image))

    lines = list(map(_tile_line, tiles))
    if len(tiles) == 1:
        said = [f"Screenshot of tab {call.tab.id}: {lines[0]}."]
    else:
        said = [
            f"Screenshot of tab {call.tab.id} in {len(tiles)} tiles; the first {len(images)} are shown:",
            *lines,
        ]
    if args.full_page and (pane := await page.script_or_none(CutPane, "largestCutPane")):
        call.tab.view.enter(pane.item.doc)
        name = f"{render.label(pane.item)} [{call.tab.view.refs.of(pane.item)}]"
        said.append(
            f"It has only {pane.shown} of the {pane.whole} px in the {name}; scroll that for the rest."
        )
    if new := [label.line for label in found if label.line]:
        said += ["The refs that are new:", fence("\n".join(new))]
    return Reply(report.without_view(call.tab, page, said)[0], Pictures(call.tab.id, tiles), images)


async def tiles_of(call: Call, page: Page, ref: str | None, *, full_page: bool) -> list[Tile]:
    box = await aim.box(call.tab, page, await locate.resolve(call.tab, page, ref, None)) if ref else None
    size = await page.script(Sizes, "sizes")
    left, top, width, height = 0, 0, size.width, size.page_height if full_page else size.height
    if box:
        left, top = max(int(box.x + size.x), 0), max(int(box.y + size.y), 0)
        width, height = math.ceil(box.width), math.ceil(box.height)
    if math.ceil(width / MAX_SIDE) * math.ceil(height / MAX_SIDE) > MAX_TILES:
        message = (
            f"At {width}x{height} px that is over {MAX_TILES} tiles; scroll and take the viewport instead."
        )
        raise ToolError("limit", message)
    return [
        Tile(left + x, top + y, min(MAX_SIDE, width - x), min(MAX_SIDE, height - y))
        for y in range(0, height, MAX_SIDE)
        for x in range(0, width, MAX_SIDE)
    ]


def _tile_line(tile: Tile) -> str:
    place = f"{tile.width}x{tile.height} at ({tile.x}, {tile.y})"
    return f"{place}, saved to {tile.path}" if tile.path else place


def numbered(path: Path, n: int, count: int) -> Path:
    return path if count == 1 else path.with_stem(f"{path.stem}-{n + 1}")


def _check_target(call: Call, path: Path) -> None:
    call.save_target(str(path), "savePath", IMAGE)
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise ToolError("invalid_arguments", "`savePath` must end in .png or .jpg.")
