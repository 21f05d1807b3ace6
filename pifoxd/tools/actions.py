"""Acting on a page. Click, type and scroll are `camofox_act` with one step or two."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

import trio
from msgspec import Meta

from pifoxd.browser import loading
from pifoxd.browser.errors import DialogOpen, DocumentGone, PageLost
from pifoxd.browser.interface import Page
from pifoxd.common.errors import ToolError
from pifoxd.snapshot.items import TOP
from pifoxd.tabs import effects, recording, report
from pifoxd.tabs.effects import Shows
from pifoxd.tabs.input import (
    dialogs,
    guard,
    history,
    keyboard,
    mouse,
    readback,
    scrolling,
    selecting,
    steps,
    text_entry,
    uploading,
    waiting,
    wording,
)
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.outcomes import Outcome
from pifoxd.tabs.input.steps import Action, Step
from pifoxd.tabs.report import PageInfo
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, TabArgs, tool

MAX_STEPS = 200
_STEPS: dict[Action, Callable[[Context, Step], Awaitable[Outcome]]] = {
    "click": mouse.click,
    "double_click": mouse.click,
    "right_click": mouse.click,
    "check": mouse.check,
    "uncheck": mouse.check,
    "hover": mouse.hover,
    "drag": mouse.drag,
    "scroll": scrolling.scroll,
    "type": text_entry.type_text,
    "press": keyboard.press,
    "select": selecting.select,
    "upload": uploading.upload,
    "wait": waiting.wait,
    "accept": dialogs.answer,
    "dismiss": dialogs.answer,
    "back": history.travel,
    "forward": history.travel,
    "reload": history.travel,
}


class Acting(TabArgs):
    view: Shows = "changes"


class Click(Acting):
    ref: str | None = None
    selector: Annotated[str | None, Meta(description="CSS, XPath or text=…, matching one element")] = None


class Type(Click, kw_only=True):
    text: str
    press_enter: bool = False
    secret: steps.IsSecret = False


class Scroll(Acting):
    direction: Literal["up", "down", "left", "right"] = "down"
    amount: Annotated[float, Meta(gt=0, le=10_000_000, description="Pixels")] = 500


class Act(Acting, kw_only=True):
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MAX_STEPS)]

    def first_ref(self) -> str | None:
        return next((step.ref for step in self.steps if step.ref), None)


def _need_target(args: Click) -> None:
    if not (args.ref or args.selector):
        raise ToolError("invalid_arguments", "Give `ref` or `selector`.")


async def _run(call: Call, plan: list[Step], shows: Shows) -> Reply[PageInfo]:
    steps.check(plan)
    for step in plan:
        if step.secret:
            call.stored_secrets.find(step.text or "")
    page = await call.page()
    if call.tab.is_reopened:
        error = ToolError(
            "stale_ref", "The tab had to be reopened, so nothing was done; go on from this view."
        )
        error.view, _ = await report.changes(call.tab, page, effects.Action(page.activity.mark()))
        raise error
    context = call.input_context(page)
    action = await report.before_action(call.tab, page, shows)
    for number, step in enumerate(plan, 1):
        context.is_last_step = number == len(plan)
        try:
            await _check_ready(page, step)
            call.outcomes.append(await _run_and_record(call, context, step))
            if context.typed_into:
                action.typed.append(context.typed_into.key)
        except (ToolError, DialogOpen, DocumentGone) as failure:
            error = failure if isinstance(failure, ToolError) else failure.as_error()
            if len(plan) > 1:
                error.message = f"Step {number} of {len(plan)} ({step.action}) failed: {error.message}"
                error.details["step"] = number
            if call.outcomes or call.delivery.sent or action.late or error.code in ("stale_ref", "timeout"):
                action.is_refused = not call.delivery.sent
                # So that the agent can go on without another look.
                error.view, _ = await report.changes(call.tab, page, action)
            raise error from None
    action.answered, action.uploads = _how_answered(plan[-1], context), plan[-1].action == "upload"
    reply = Reply(*await report.changes(call.tab, page, action, [wording.summary(call.outcomes)]))
    if (script := call.test_script) and not page.activity.dialog:
        script.arrive(call.tab)
    if page.activity.ended == "lost" and call.delivery.sent and not page.host_guard.reason:
        raise PageLost  # What the input set going may have been cut off.
    return reply


async def _run_and_record(call: Call, context: Context, step: Step) -> Outcome:
    if not (script := call.test_script):
        return await _run_step(context, step)
    script.meet(call.tab)
    target = await recording.target_of(context, step) if context.page.capabilities.has_own_world else None
    outcome = await _run_step(context, step)
    if target:
        script.step(call.tab, step, target)
    else:
        script.leave_out(f"a {step.action} step")
    return outcome


def _how_answered(last: Step, context: Context) -> Literal["surely", "by_timer", "no"]:
    if last.action == "press":
        return "surely" if steps.key_name(last.text or "").endswith("Enter") else "by_timer"
    if last.action in ("click", "double_click", "right_click", "drag", "accept", "upload"):
        return "surely"
    return (
        "by_timer"
        if last.action in ("hover", "scroll") or (last.action == "type" and context.is_search)
        else "no"
    )


async def _run_step(context: Context, step: Step) -> Outcome:
    """What earlier steps entered is checked before a step that could send it, and at the end."""
    enters = step.action in ("type", "select")
    if (
        not enters
        and context.entries
        and step.action not in ("check", "uncheck", "upload", "accept", "dismiss")
    ):
        pressed = await context.optional_element_of(step) if step.action == "click" else None
        await readback.verify(context, pressed)
        context.entries.clear()
    if step.action == "click" or (
        step.action == "press" and steps.key_name(step.text or "").endswith("Enter")
    ):
        await trio.sleep_until(context.tab.copying_until)
    commits = context.page.activity.commits
    is_input = enters or step.action in ("check", "uncheck", "upload")
    outcome = await _STEPS[step.action](context, step)
    if step.action != "type":
        context.typed_into = None
    if is_input and context.page.activity.commits == commits and (target := getattr(outcome, "target", None)):
        context.tab.comeback.note_input(context.tab.hide(target.label))
    if context.is_last_step:
        if enters:
            await guard.settle(context, context.entries[-1].item.frame if context.entries else TOP)
        await readback.verify(context)
    return outcome


async def _check_ready(page: Page, step: Step) -> None:
    """Refuses a step while a dialog is open, and has input wait for a document that is on its way."""
    if step.action in ("accept", "dismiss"):
        return
    if dialog := page.activity.dialog:
        message = f"A dialog asks {report.question(dialog)}; answer with camofox_act: accept or dismiss."
        raise ToolError("dialog_open", message)
    if step.action not in ("wait", "back", "forward", "reload") and not await loading.arrival(page.activity):
        raise ToolError("timeout", loading.still_loading(page.activity))


@tool("camofox_click", "act")
async def click(call: Call, args: Click) -> Reply[PageInfo]:
    """Click an element, by ref or selector. Waits for the effect and gives what changed."""
    _need_target(args)
    return await _run(call, [Step("click", args.ref, args.selector)], args.view)


@tool("camofox_type", "act")
async def type_text(call: Call, args: Type) -> Reply[PageInfo]:
    """Replace a field's text. Gives what changed."""
    _need_target(args)
    plan = [Step("type", args.ref, args.selector, args.text, secret=args.secret)]
    if args.press_enter:
        plan.append(Step("press", text="Enter"))
    return await _run(call, plan, args.view)


@tool("camofox_scroll", "move")
async def scroll(call: Call, args: Scroll) -> Reply[PageInfo]:
    """Scroll the page. Gives what came into view."""
    return await _run(call, [Step("scroll", text=args.direction, dy=args.amount)], args.view)


@tool("camofox_act", "act", deadline=120)
async def act(call: Call, args: Act) -> Reply[PageInfo]:
    """Run steps in order, stopping at the first that fails, and give what changed. Prefer this to single
    calls: it fills and submits a whole form at once. accept and dismiss answer a confirm or prompt dialog."""
    return await _run(call, args.steps, args.view)
