"""The steps that move through a tab's history."""

from pifoxd.browser.errors import BrowserRefused
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Sending
from pifoxd.tabs.input.steps import Step


async def travel(context: Context, step: Step) -> outcomes.Travelled:
    activity = context.page.activity
    if step.action == "reload" and activity.document and activity.document.method == "POST":
        raise ToolError("blocked", "A reload would send the form again; navigate to a page instead.")
    before = activity.url, activity.commits
    try:
        async with Sending(context):
            await context.page.travel(step.action)
    except BrowserRefused as error:
        raise ToolError("navigation_failed", f"That page did not load ({quote(str(error), 200)}).") from None
    if (activity.url, activity.commits) == before and not activity.dialog:
        raise ToolError("not_actionable", f"There is no page to go {step.action} to; navigate instead.")
    return outcomes.Travelled(
        step.action, asked=bool(activity.dialog and activity.dialog.kind == "beforeunload")
    )
