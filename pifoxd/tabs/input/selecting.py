"""The `select` step."""

from dataclasses import replace

from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim, observe
from pifoxd.tabs.aim import Kind, Purpose
from pifoxd.tabs.input import mouse, native, outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded
from pifoxd.tabs.input.native import Option
from pifoxd.tabs.input.steps import Step


async def select(context: Context, step: Step) -> outcomes.Selected:
    item = await context.element_of(step)
    outcome, wanted = outcomes.Selected(context.name(item)), step.values or [step.text]
    if item.options or (await aim.facts_of(context.tab, context.page, item)).kind is Kind.SELECT:
        for guard in guarded(context, item, Purpose.FOCUS):
            async with guard as target:
                await native.choose(context, target, item, wanted)
        return outcome
    # A list that the page draws itself: open it, and click the option.
    offered = await _offered(context)
    if item.role != "listbox" and (not offered or "expanded" not in item.state):
        await mouse.click_element(replace(context, is_last_step=True), item)
        offered = await _offered(context)
    for text in wanted:
        options = [Option(one.name, one.name, disabled=False) for one in offered]
        await mouse.click_element(context, offered[native.match(item, options, text)])
    return outcome


async def _offered(context: Context) -> list[Item]:
    items = (await observe.observe(context.tab, context.page, lazy=False)).items
    return [one for one in items if one.role in ("option", "menuitem", "menuitemradio")]
