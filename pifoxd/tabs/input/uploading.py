"""The `upload` step."""

from contextlib import suppress
from pathlib import Path

from pifoxd.browser.errors import BrowserRefused, DialogOpen, DocumentGone, PageLost
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Kind, Purpose
from pifoxd.tabs.input import outcomes, readback
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded, unaimed
from pifoxd.tabs.input.steps import Step


async def upload(context: Context, step: Step) -> outcomes.Uploaded:
    page, item = context.page, await context.element_of(step)
    paths = [str(context.uploadable(path)) for path in step.values or [step.text or ""]]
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
    taken = None
    with suppress(DocumentGone, DialogOpen, PageLost):
        taken = await page.script_or_none(list[str], "takeFiles", frame=item.frame.number)
    if taken is not None and len(taken) != len(paths):
        raise readback.mismatch(
            outcome.target, ", ".join(Path(path).name for path in paths), ", ".join(taken)
        )
    outcome.unread = taken is None
    return outcome
