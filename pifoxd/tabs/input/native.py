"""Sets the browser's own controls: selects, dates, times, colours and sliders."""

import math
import sys
from functools import partial

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs.aim import Kind, Purpose, Target
from pifoxd.tabs.input import keyboard, options, outcomes, readback
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import guarded
from pifoxd.tabs.input.job import Job
from pifoxd.tabs.input.options import Option


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]
    places: list[int]  # of those, among all


async def choose(context: Context, item: Item, wanted: list[str], outcome: outcomes.Selected) -> None:
    """Sets a select to the options of these names."""
    for guard in guarded(context, item, Purpose.FOCUS):
        async with guard as target:
            found = await _options_of(context, target, wanted)
            if len(wanted) > 1 and not found.multiple:
                raise ToolError(
                    "invalid_arguments", f"The {render.label(item)} takes one option; give it as `text`."
                )
            places = sorted({_place(item, found.options, text) for text in wanted})
            await _set_value(context, target, item, [str(found.places[at]) for at in places])
    labels = ", ".join(found.options[at].label for at in places)
    if set(labels.split(", ")) != set(", ".join(wanted).split(", ")):
        outcome.holds = labels
    outcome.unread = not await _expect(context, item, outcome.target, labels)


async def _options_of(context: Context, target: Target, wanted: list[str]) -> Options:
    """Only those with a like label, if each text is the exact label of one. A list may have tens of thousands."""
    ask = partial(context.page.script, Options, "optionsOf", target.point.node, frame=target.point.frame)
    found = await ask([text.lower() for text in wanted])
    return found if set(wanted) <= {option.label for option in found.options} else await ask([])


async def fill(job: Job) -> None:
    """A date, a time, a colour or a slider."""
    for guard in guarded(job.context, job.item, Purpose.FOCUS):
        async with guard as target:
            if job.by_keys:
                await keyboard.send_keys(job.context, target.point, job.text)
            else:
                await _set_value(job.context, target, job.item, [job.text])
    if not job.by_keys:
        job.outcome.unread = not await _expect(job.context, job.item, job.name, job.text)
    elif held := await readback.held(job.context, job.item):
        job.outcome.holds = held.text  # Keys fill its parts in the order of the browser's language.


async def _expect(context: Context, item: Item, name: outcomes.Element, wanted: str) -> bool:
    """False if the control cannot be read."""

    def judge(now: str) -> None:
        is_same_number = item.role == "slider" and now and math.isclose(float(now), float(wanted))
        if now.lower() != wanted.lower() and not is_same_number:
            raise readback.mismatch(name, wanted, now)

    if held := await readback.held(context, item):
        judge(held.text)
        readback.remember(context, item, held.text, judge)
    return bool(held)


def _place(item: Item, offered: list[Option], text: str) -> int:
    place = options.exact(offered, text)
    if place is None:
        place = options.loose(offered, text)
    if place is None:
        message = f"The {render.label(item)} has no option {quote(text, 100)}; it has {options.listed(offered, text)}."
        raise ToolError("not_found", message)
    return place


async def _set_value(context: Context, target: Target, item: Item, values: list[str]) -> None:
    """Puts the control one key away from the value and presses that key, so that the page gets trusted events."""
    page, node, frame = context.page, target.point.node, target.point.frame
    # On macOS an arrow key opens a select instead of stepping it.
    by_keys = sys.platform != "darwin" or target.facts.kind is not Kind.SELECT
    keys = await page.script_or_none(list[str], "stage", node, values, by_keys, frame=frame)
    if keys is None:
        examples = "2030-12-31 for a date, 18:45 for a time, #ff0000 for a colour, or a number in range"
        raise ToolError(
            "invalid_arguments", f"The {render.label(item)} cannot hold that `text`; write {examples}."
        )
    for key in keys:
        await page.press(key)
    await page.perform("commit", node, values, frame=frame)
