"""Acting on a page. Click, type and scroll are `camofox_act` with one step or two."""

from typing import Annotated, Literal

from msgspec import Meta

from pifoxd.browser.base import Asked, Moved
from pifoxd.errors import ToolError
from pifoxd.tabs import acting, looking, steps
from pifoxd.tabs.hand import Hand
from pifoxd.tabs.looking import Seen
from pifoxd.tabs.steps import Step
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, TabArgs, tool

MAX_STEPS = 200


class Click(TabArgs):
    ref: str | None = None
    selector: Annotated[str | None, Meta(description="CSS, XPath or text=…, matching one element")] = None


class Type(Click, kw_only=True):
    text: str
    press_enter: bool = False
    secret: steps.IsSecret = False


class Scroll(TabArgs):
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: Annotated[float, Meta(gt=0, le=10_000_000, description="Pixels")] = 500


class Act(TabArgs, kw_only=True):
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MAX_STEPS)]


def _need_target(args: Click) -> None:
    if not (args.ref or args.selector):
        raise ToolError("invalid_arguments", "Give `ref` or `selector`.")


async def _run(call: Call, plan: list[Step]) -> Reply[Seen]:
    steps.check(plan)
    named = call.session.named_secrets
    for step in plan:
        if step.secret:
            named.find(step.text)
    page = await call.page()
    secrets = call.tabs.secrets
    hand = Hand(call.tab, page, secrets, call.uploadable, named)
    for number, step in enumerate(plan, 1):
        try:
            call.did.append(secrets.hide_quoted(await acting.run(hand, step, last=number == len(plan))))
        except (ToolError, Asked, Moved) as failure:
            error = failure if isinstance(failure, ToolError) else failure.as_error()
            error.message = secrets.hide_quoted(error.message)
            if len(plan) > 1:
                error.message = f"Step {number} of {len(plan)} ({step.action}) failed: {error.message}"
                error.details["step"] = number
            if call.did or error.code in ("stale_ref", "timeout"):
                # So that the agent can go on without another look.
                error.view = (await looking.report(call.tab, page, secrets))[0]
            raise error from None
    return Reply(*await looking.report(call.tab, page, secrets, [call.summary()]))


@tool("camofox_click", "act")
async def click(call: Call, args: Click) -> Reply[Seen]:
    """Click an element, by ref or selector. Waits for the effect and gives what changed."""
    _need_target(args)
    return await _run(call, [Step("click", args.ref, args.selector)])


@tool("camofox_type", "act")
async def type_text(call: Call, args: Type) -> Reply[Seen]:
    """Replace a field's text, by ref or selector. Gives what changed."""
    _need_target(args)
    enter = [Step("press", text="Enter")] * args.press_enter
    return await _run(call, [Step("type", args.ref, args.selector, args.text, secret=args.secret), *enter])


@tool("camofox_scroll", "move")
async def scroll(call: Call, args: Scroll) -> Reply[Seen]:
    """Scroll the page. Gives what came into view."""
    return await _run(call, [Step("scroll", text=args.direction, dy=args.amount)])


@tool("camofox_act", "act", deadline=120)
async def act(call: Call, args: Act) -> Reply[Seen]:
    """Run steps in order, stopping at the first that fails, and give what changed. Prefer this to single
    calls: it fills and submits a whole form at once. accept and dismiss answer a confirm or prompt dialog."""
    return await _run(call, args.steps)
