"""The `type` step: it finds how an element takes text, and leaves the typing to the module for that kind."""

from collections.abc import Awaitable, Callable

import msgspec

from pifoxd.browser.interface import Point
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import TOP, Frame, Item
from pifoxd.tabs import aim, observe
from pifoxd.tabs.aim import Kind
from pifoxd.tabs.input import boxes, editors, fields, keyboard, native, outcomes, selecting, sliders
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import unaimed
from pifoxd.tabs.input.job import Job, Mode
from pifoxd.tabs.input.steps import Step


class _Focus(msgspec.Struct):
    doc: str
    field: Item | None
    frame: int


async def type_text(context: Context, step: Step) -> outcomes.Typed | outcomes.Selected:
    text = (step.text or "").replace("\r\n", "\n").replace("\r", "\n")
    context.typed_into = None
    item = await context.optional_element_of(step) or await _focused_field(context, text)
    if not item:
        for guard in unaimed(context.midway()):
            async with guard:
                await keyboard.send_keys(context, Point(0, 0), text)
        return outcomes.Typed(None, unread=True)
    facts = await aim.facts_of(context.tab, context.page, item)
    is_list = item.role in ("combobox", "listbox") and (facts.kind is Kind.OTHER or facts.field.readonly)
    if (facts.kind is Kind.SELECT or is_list) and not step.secret:
        return await selecting.choose(context, item, facts, [text], only=False)
    if facts.kind in (Kind.OTHER, Kind.FILE) and item.role not in ("textbox", "searchbox"):
        raise ToolError(
            "not_actionable", f"The {render.label(item)} does not take typing; choose a text field."
        )

    mode = Mode.APPEND if step.append else Mode.REPLACE if step.targeted else Mode.AT_CARET
    outcome = outcomes.Typed(context.name(item))
    job = Job(
        context.midway(),
        aim.checked(item, facts.node),
        facts,
        text,
        mode,
        step.keys,
        outcome,
        context.name(item),
    )
    if facts.secret and not step.secret:
        context.tab.note_password(text, facts.origin)
    context.typed_into, context.is_search = job.item, facts.field.live or facts.kind is Kind.TERMINAL
    if step.secret:
        await fields.enter_secret(job)
    else:
        await _WAYS[facts.kind](job)
    context.typed_into = job.item
    return outcome


_WAYS: dict[Kind, Callable[[Job], Awaitable[None]]] = {
    Kind.FIELD: fields.fill,
    Kind.EDITOR: editors.fill,
    Kind.PROXY: editors.fill,
    Kind.OTHER: editors.fill,
    Kind.TERMINAL: editors.send_to_terminal,
    Kind.STEPPED: native.fill,
    Kind.SLIDER: sliders.move,
    Kind.SEGMENT: boxes.fill_segments,
}


async def _focused_field(context: Context, text: str, frame: Frame = TOP) -> Item | None:
    focus = await context.page.script(_Focus, "focusedField", frame=frame.number)
    if not focus.frame:
        return focus.field and msgspec.structs.replace(focus.field, doc=focus.doc, frame=frame)
    if child := await observe.child_frame(context.tab, context.page, frame, focus.doc, focus.frame):
        return await _focused_field(context, text, child)
    context.tab.note_password(text)  # In a frame that is out of reach, it may be one.
    return None
