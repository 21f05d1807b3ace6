"""The `upload` step."""

from pifoxd.browser.errors import BrowserRefused
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Kind, Purpose
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded, unaimed
from pifoxd.tabs.input.steps import Step


async def upload(context: Context, step: Step) -> outcomes.Uploaded:
    page, item = context.page, await context.element_of(step)
    paths = [str(context.uploadable(path)) for path in step.values or [step.text]]
    outcome = outcomes.Uploaded(context.name(item), len(paths))
    field = await aim.at(context.tab, page, item, Purpose.CHECK)
    if field.facts.disabled:
        raise ToolError("not_actionable", f"The {render.label(item)} is disabled; do what enables it first.")
    try:
        if field.facts.kind is Kind.FILE:
            for unaimed_guard in unaimed(context):
                async with unaimed_guard:
                    await page.upload(field.point, paths, by_click=False)
        else:
            for guard in guarded(context, item, Purpose.CLICK):
                async with guard as target:
                    await page.upload(target.point, paths, by_click=True)
    except BrowserRefused as error:
        why = "was clicked but opened no file chooser" if "Timeout" in str(error) else f"refused: {error}"
        raise ToolError("not_actionable", f"The {render.label(item)} {why}; choose the file field.") from None
    return outcome
