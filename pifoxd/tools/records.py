"""The `records` group: the page as a PDF, and beside a saved screenshot."""

import re
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.words import counted
from pifoxd.tools import difference, pictures
from pifoxd.tools.call import Call
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool

GROUPS["records"] = "the page as a PDF, and compared with a saved screenshot"

MOST_REGIONS = 12
MAX_BASELINE = 64 << 20
_PDF = re.compile(rb"%PDF-")


class Print(TabArgs):
    save_path: str | None = None


class Printed(msgspec.Struct):
    path: str
    bytes: int


class Compare(TabArgs, kw_only=True):
    baseline: Annotated[str, Meta(description="The savePath of an earlier camofox_screenshot")]
    full_page: bool = False
    ref: str | None = None


class Compared(msgspec.Struct):
    same: bool
    pixels: int
    regions: list[pictures.Tile]


@tool("camofox_pdf", "move", group="records", deadline=90)
async def pdf(call: Call, args: Print) -> Reply[Printed]:
    """Save the page as a PDF, as it would be printed."""
    target = call.save_target(args.save_path, "savePath", _PDF) if args.save_path else None
    if target and target.suffix.lower() != ".pdf":
        raise ToolError("invalid_arguments", "`savePath` must end in .pdf.")
    data = await (await call.page()).pdf()
    files.write(path := target or files.artifact(call.settings.home, "page.pdf"), data)
    return Reply(f"Saved a PDF of {len(data)} bytes to {path}", Printed(str(path), len(data)))


@tool("camofox_compare", "read", group="records", deadline=90)
async def compare(call: Call, args: Compare) -> Reply[Compared]:
    """Compare a screenshot of a tab with a saved one, and show where they differ."""
    if args.ref and args.full_page:
        raise ToolError("invalid_arguments", "Give `ref` or `fullPage`, not both.")
    saved = _baseline(call, args.baseline)
    page = await call.page()
    tiles = await pictures.tiles_of(call, page, args.ref, full_page=args.full_page)
    if not tiles:
        raise ToolError("not_actionable", "The element has no size.")
    of_page, first = bool(args.ref or args.full_page), tiles[0]
    parts = [
        (one.x - first.x, one.y - first.y, await page.screenshot(one.clip, of_page=of_page)) for one in tiles
    ]
    try:
        found = await trio.to_thread.run_sync(difference.between, saved, parts)
    except OSError, ValueError, SyntaxError:
        raise ToolError("invalid_arguments", "`baseline` is no whole image; save it again.") from None
    regions = [pictures.Tile(*region) for region in found.regions[:MOST_REGIONS]]
    if not found.pixels:
        return Reply("The screenshot is the same as the saved one.", Compared(True, 0, []))
    lines = (
        ["It is {}x{}, and the saved one {}x{}.".format(*found.size, *found.saved_size)]
        if found.size != found.saved_size
        else []
    )
    places = "; ".join(f"{one.width}x{one.height} at ({one.x}, {one.y})" for one in regions)
    lines.append(
        f"{counted(found.pixels, 'pixel')} differ, red in the picture, in {counted(len(found.regions), 'region')}: {places}."
    )
    return Reply("\n".join(lines), Compared(False, found.pixels, regions), [("image/png", found.picture)])


def _baseline(call: Call, text: str) -> bytes:
    """The picture of the difference shows its outlines, so it must be the session's own, or one that was saved for it."""
    path = files.given_path(text, call.cwd, "baseline").resolve()
    if not path.exists() and pictures.numbered(path, 0, 2).exists():
        raise ToolError(
            "invalid_arguments",
            "That screenshot was saved as several tiles; compare one viewport or element.",
        )
    if path not in call.session.screenshots:
        path = call.own_file(text, "baseline")
    if path.stat().st_size > MAX_BASELINE:
        raise ToolError("limit", f"`baseline` is over {MAX_BASELINE >> 20} MB.")
    return path.read_bytes()
