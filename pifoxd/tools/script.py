"""Running an agent's JavaScript in a page."""

from typing import Annotated, Any

import msgspec
import trio
from msgspec import Meta

from pifoxd.browser import loading
from pifoxd.browser.errors import DialogOpen, DocumentGone
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence, quote
from pifoxd.tabs import report
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, TabArgs, tool

MAX_RESULT = 16_000_000  # characters


class Evaluate(TabArgs, kw_only=True):
    expression: str
    timeout: Annotated[int, Meta(ge=1, le=120_000, description="ms")] = 20_000


class Answer(msgspec.Struct):
    value: Any = None
    error: str | None = None


class Evaluated(msgspec.Struct, rename="camel"):
    tab_id: str
    result: Any


@tool("camofox_evaluate", "act", deadline=135)
async def evaluate(call: Call, args: Evaluate) -> Reply[Evaluated]:
    """Run JavaScript in a tab: an expression, statements or a function; await works. Gives the result as
    JSON, with {"$type": …} for what JSON cannot hold."""
    had_input = call.tab.edited or call.tab.is_reopened
    page, tab = await call.page(), call.tab
    if tab.is_reopened and had_input:
        raise ToolError("stale_ref", "The tab had to be reopened, so the script was not run.")
    if page.activity.dialog:
        raise DialogOpen
    if not await loading.arrival(page.activity):
        raise ToolError("timeout", loading.still_loading(page.activity))
    call.delivery.sent = True
    answer, said = Answer({"$type": "undefined"}), []
    try:
        with trio.fail_after(args.timeout / 1000):
            answer = await page.task(Answer, "evaluate", args.expression, MAX_RESULT, own_world=False)
    except trio.TooSlowError:
        tab.may_hang = True
        message = f"The script did not finish in {args.timeout} ms and may still run; the tab is kept."
        raise ToolError("timeout", message) from None
    except DialogOpen:
        said = ["The script is waiting on a dialog, so it has no result."]
    except DocumentGone:
        said = ["The page navigated while the script ran, so it has no result."]
    if answer.error is not None:
        raise ToolError(
            "script_error", f"The script threw {quote(answer.error, 1000)}; mend it and run it again."
        )
    if script := call.test_script:
        script.leave_out("a script")
    notes = report.without_view(tab, page, said)[0]
    shown = "" if said else fence(msgspec.json.encode(answer.value).decode())
    return Reply(notes, Evaluated(tab.id, answer.value), verbatim=shown)
