"""The `wait` step."""

from contextlib import suppress

import trio

from pifoxd.browser import loading
from pifoxd.browser.errors import DocumentGone
from pifoxd.common.errors import ToolError
from pifoxd.tabs import locate
from pifoxd.tabs.input import outcomes, wording
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.steps import Step


async def wait(context: Context, step: Step) -> outcomes.Waited:
    outcome = outcomes.Waited(step.url or step.text or step.selector or step.ref or "", step.gone)
    mark = context.page.activity.mark()
    deadline = trio.current_time() + step.timeout / 1000
    while True:
        with suppress(DocumentGone):
            if await _is_present(context, step) != step.gone:
                break
        if trio.current_time() > deadline:
            message = f"Waited {step.timeout} ms for {wording.awaited(outcome)} in vain; check the page."
            raise ToolError("timeout", message)
        await trio.sleep(0.05)
    context.tab.notes += (await loading.settle(context.page, mark, patient=False, acted=False)).notes
    return outcome


async def _is_present(context: Context, step: Step) -> bool:
    tab, page = context.tab, context.page
    if step.url:
        return step.url in page.activity.url
    if step.selector:
        return (await locate.find(tab, page, step.selector)).shown
    if step.ref:
        item = await context.element_of(step)
        return await page.script(bool, "isThere", item.doc, item.id, frame=item.frame.number)
    if await page.script(bool, "shows", step.text):
        return True
    return await page.script(bool, "hasFrames") and (await locate.find(tab, page, f"text={step.text}")).shown
