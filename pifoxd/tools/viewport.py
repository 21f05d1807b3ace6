"""The `viewport` group."""

from typing import Annotated

from msgspec import Meta

from pifoxd.browser import loading
from pifoxd.tabs import aim, report
from pifoxd.tabs.effects import Action
from pifoxd.tabs.report import PageInfo
from pifoxd.tools.call import Call
from pifoxd.tools.pictures import Sizes
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool

GROUPS["viewport"] = "the size of a tab's window"

Side = Annotated[int, Meta(ge=200, le=4000, description="CSS pixels")]


class Viewport(TabArgs, kw_only=True):
    width: Side
    height: Side


@tool("camofox_viewport", "move", group="viewport")
async def viewport(call: Call, args: Viewport) -> Reply[PageInfo]:
    """Resize a tab's viewport, such as to 390 by 844 for a phone's layout. Gives what changed."""
    page, tab = await call.page(), call.tab
    before, mark = await page.script(Sizes, "sizes"), page.activity.mark()
    await page.perform("begin", aim.lease(page))
    await page.resize(args.width, args.height)
    tab.setup.resize(args.width, args.height)
    if script := call.test_script:
        script.resize(tab, args.width, args.height)
    await page.script(bool, "change", 50)  # A page hears of its new size only with its next frame.
    tab.notes += (await loading.settle(page, mark, acted=False)).notes
    said = f"The viewport is {args.width}x{args.height}; it was {before.width}x{before.height}."
    return Reply(*await report.changes(tab, page, Action(mark), [said]))
