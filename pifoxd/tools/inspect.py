"""The `inspect` group: one element's box and styles, and a page's accessibility."""

from pathlib import Path

import msgspec
import trio

from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import address, fence, quote
from pifoxd.common.words import counted
from pifoxd.snapshot.items import TOP, Item
from pifoxd.supervisor.setup import layout
from pifoxd.tabs import aim, locate
from pifoxd.tools.call import Call
from pifoxd.tools.listing import Offset, Query, listing
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool

GROUPS["inspect"] = "an element's box, styles and markup, and accessibility faults"

_IMPACTS = ("critical", "serious", "moderate", "minor")


class Inspect(TabArgs):
    ref: str | None = None
    selector: str | None = None


class Audit(Inspect):
    query: Query = ""
    offset: Offset = 0


class Other(msgspec.Struct):
    id: int
    tag: str
    how: str
    ref: str = ""


class Inspected(msgspec.Struct, rename="camel"):
    tag: str
    box: aim.Box
    styles: dict[str, str]
    markup: str
    hidden_by: Other | None
    cut_by: Other | None
    covers: list[Other]
    overflowing: list[Other]
    content: list[int] | None  # its width and height, if that is more than fits
    past_viewport: int
    is_in_view: bool


class Faulty(msgspec.Struct):
    id: int
    selector: str
    detail: str
    ref: str = ""


class Fault(msgspec.Struct):
    rule: str
    impact: str
    help: str
    count: int
    nodes: list[Faulty]


class Audited(msgspec.Struct, rename="camel"):
    version: str
    faults: list[Fault]
    undecided: list[str]
    next_offset: int | None = None


async def _element(call: Call, page: Page, args: Inspect) -> Item:
    if args.ref and args.selector:
        raise ToolError("invalid_arguments", "Give `ref` or `selector`, not both.")
    item = await locate.resolve(call.tab, page, args.ref, args.selector)
    if args.ref:
        await aim.facts_of(call.tab, page, item)
    return item


@tool("camofox_inspect", "read", group="inspect", page_text="prose")
async def inspect(call: Call, args: Inspect) -> Reply[Inspected]:
    """Give an element's box, the styles that matter and its markup, and what hides, covers or overflows it."""
    page = await call.page()
    item = await _element(call, page, args)
    found = await page.extension(Inspected, "inspect", item.id, frame=item.frame.number)
    others = {
        "Hidden by": filter(None, [found.hidden_by]),
        "Cut off by": filter(None, [found.cut_by]),
        "Covered by": found.covers,
        "Overflowed by": found.overflowing,
    }
    rows = [(label, other) for label, group in others.items() for other in group]
    refs = await locate.refs_of(call.tab, page, [other.id for _, other in rows], item.frame)
    box = found.box
    lines = [
        f"{address(found.tag)} [{call.tab.view.refs.of(item)}]: {box.width:.5g}x{box.height:.5g} at ({box.x:.5g}, {box.y:.5g})"
    ]
    for label, other in rows:
        other.ref = refs[other.id]
        lines.append(f"{label} {address(other.tag)} [{other.ref}]: {other.how}")
    if found.content:
        lines.append("Its content takes {}x{}, which is more than fits".format(*found.content))
    if found.past_viewport > 1:
        lines.append(f"It ends {found.past_viewport} px past the right of the viewport")
    lines += ["; ".join(f"{name}: {value}" for name, value in found.styles.items()), found.markup]
    unchecked = (
        ""
        if found.is_in_view or found.hidden_by
        else "\nIt is out of view, so what would cover it is unknown."
    )
    return Reply(fence("\n".join(lines)) + unchecked, found)


@tool("camofox_audit", "read", group="inspect", deadline=90)
async def audit(call: Call, args: Audit) -> Reply[Audited]:
    """Find accessibility faults with axe-core, in the page or one element. Gives the gravest first, with refs."""
    page = await call.page()
    item = await _element(call, page, args) if args.ref or args.selector else None
    frame = item.frame if item else TOP
    library = await trio.to_thread.run_sync(_axe, call) if page.capabilities.has_own_world else None
    if not library:
        raise page.capabilities.refusal("run axe-core out of the page's sight")
    found = await page.extension(
        Audited, "audit", item.id if item else 0, frame=frame.number, library=library
    )
    refs = await locate.refs_of(
        call.tab, page, [node.id for fault in found.faults for node in fault.nodes], frame
    )
    rows = []
    for fault in sorted(found.faults, key=lambda fault: _IMPACTS.index(fault.impact)):
        lines = [f"{fault.impact} {fault.rule}: {fault.help} ({counted(fault.count, 'element')})"]
        for before, node in zip([None, *fault.nodes], fault.nodes, strict=False):
            node.ref = refs[node.id]
            detail = "" if before and before.detail == node.detail else f" {quote(node.detail, 220)}"
            lines.append(f"  [{node.ref}] {quote(node.selector, 80)}{detail}")
        rows.append((call.hide("\n".join(lines)), fault))
    shown = listing(f"Rules of axe-core {found.version} that are broken", rows, args.query, args.offset)
    found.faults, found.next_offset = shown.entries, shown.next_offset
    said = [shown.text]
    if found.undecided:
        said.append(f"A person must judge: {', '.join(found.undecided)}.")
    if not item and await page.script(bool, "hasFrames"):
        said.append("Frames were not audited; give the ref of an element in one.")
    return Reply("\n".join(said), found)


def _axe(call: Call) -> str:
    path = Path(layout.camofox_folder(call.settings), "node_modules/axe-core/axe.min.js")
    if not path.exists():
        raise ToolError("unsupported", "axe-core comes with PiFox's own camofox; unset `camofox_entry`.")
    return path.read_text("utf-8")
