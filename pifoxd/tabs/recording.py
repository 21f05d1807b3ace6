"""Finds out how a Playwright test would name a step's element."""

import re
from contextlib import suppress

from pifoxd.browser.errors import BrowserRefused
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim, locate
from pifoxd.tabs.aim import Kind
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.steps import Step
from pifoxd.tabs.playwright_code import Target


async def target_of(context: Context, step: Step) -> Target | None:
    """Ask before the step, which may change the element. None if it cannot be named."""
    if step.action == "wait":
        return None if step.ref else Target()
    with suppress(BrowserRefused):
        if not step.targeted:
            return Target(
                is_secret=step.action == "type" and await context.page.script(bool, "isFocusSecret")
            )
        item, onto = await context.element_of(step), ""
        if step.to:
            ref, selector = (step.to, None) if re.fullmatch(r"e\d+", step.to) else (None, step.to)
            onto = await _locator(context, await locate.resolve(context.tab, context.page, ref, selector))
        kind = (await aim.facts_of(context.tab, context.page, item)).kind
        is_native = (
            kind is Kind.SELECT if step.action == "select" else kind in (Kind.FIELD, Kind.STEPPED, Kind.FILE)
        )
        return Target(await _locator(context, item), onto, is_native, "password" in item.state)
    return None


async def _locator(context: Context, item: Item) -> str:
    return await context.page.locator(item.frame.number, item.id, item.role, item.name)
