"""The steps that answer a dialog."""

from pifoxd.common.errors import ToolError
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending
from pifoxd.tabs.input.steps import Step


async def answer(context: Context, step: Step) -> outcomes.Answered | outcomes.AlertClosed:
    page, activity = context.page, context.page.activity
    if not page.capabilities.reports_dialogs:
        raise page.capabilities.refusal("answer dialogs, as it dismisses each at once")
    if not activity.dialog and context.tab.alert_untold:
        return outcomes.AlertClosed()
    await activity.until(lambda: activity.dialog, 0.5)
    if not (dialog := activity.dialog):
        raise ToolError(
            "not_actionable", "No dialog is open (an alert closes by itself); go on without this."
        )
    outcome = outcomes.Answered(dialog.text, accepted=step.action == "accept")
    async with Sending(context):
        await page.answer(dialog, accept=outcome.accepted, text=step.text or "")
    return outcome
