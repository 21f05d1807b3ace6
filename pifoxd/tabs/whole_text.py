"""All the text of one element, also what an editor, a grid or a virtual list has not drawn."""

from contextlib import suppress

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Kind
from pifoxd.tabs.input import editors, outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.job import Job, Mode

SCROLL_SECONDS = 45


class _Text(msgspec.Struct):
    text: str
    whole: bool


async def read(context: Context, item: Item) -> str:
    """If that is only a part, a note on the tab says so."""
    tab, page = context.tab, context.page
    facts = await aim.facts_of(tab, page, item)
    if facts.secret:
        raise ToolError("blocked", f"The {render.label(item)} holds a password, which is never shown.")
    found = await page.script(_Text, "wholeText", facts.node, SCROLL_SECONDS * 1000, frame=item.frame.number)
    if not found.whole and facts.kind in (Kind.EDITOR, Kind.PROXY):
        name = context.name(item)
        job = Job(
            context.midway(),
            aim.checked(item, facts.node),
            facts,
            "",
            Mode.READ,
            False,
            outcomes.Typed(name),
            name,
        )
        with suppress(ToolError):  # as when a dialog covers it
            if (copied := await editors.copy_all(job)) is not None:
                tab.notes.append("The editor's text was selected for this, so its caret is now at the end.")
                return copied.replace("\r\n", "\n")
        found.whole = facts.kind is Kind.PROXY and not item.portion
    if not found.whole:
        tab.notes.append(
            "This is only the part that the page would draw; scroll, page or filter for the rest."
        )
    return found.text
