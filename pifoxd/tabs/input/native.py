"""Sets the browser's own controls: selects, dates, times, colours and sliders. Each runs under a guard."""

import sys
from collections.abc import Callable

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs.aim import Kind, Target
from pifoxd.tabs.input.context import Context


class Option(msgspec.Struct):
    label: str
    value: str
    disabled: bool


class Options(msgspec.Struct):
    multiple: bool
    options: list[Option]


async def choose(context: Context, target: Target, item: Item, wanted: list[str]) -> None:
    """Sets a select to the options of these names."""
    found = await context.page.script(Options, "optionsOf", target.point.node, frame=target.point.frame)
    if len(wanted) > 1 and not found.multiple:
        raise ToolError("invalid_arguments", f"The {render.label(item)} takes one option; give it as `text`.")
    places = sorted(match(item, found.options, text) for text in wanted)
    await set_value(context, target, item, list(map(str, places)))


async def set_value(context: Context, target: Target, item: Item, values: list[str]) -> None:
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


def match(item: Item, options: list[Option], text: str) -> int:
    """By label, else by value, else by label in any case; never by a part of one."""
    tests: list[Callable[[Option], bool]] = [
        lambda option: option.label == text.strip(),
        lambda option: option.value == text,
        lambda option: option.label.lower() == text.strip().lower(),
    ]
    for test in tests:
        found = [at for at, option in enumerate(options) if test(option)]
        usable = [at for at in found if not options[at].disabled]
        if len({options[at].value for at in usable}) > 1:
            values = ", ".join(quote(options[at].value, 60) for at in usable[:10])
            raise ToolError(
                "ambiguous", f"Several options are called {quote(text)}; give one's value: {values}."
            )
        if usable:
            return usable[0]
        if found:
            raise ToolError("not_actionable", f"The option {quote(text, 100)} is disabled; choose another.")
    near = [option for option in options if text.lower() in option.label.lower()] or options
    listed = ", ".join(quote(option.label, 60) for option in near[:20]) or "none"
    raise ToolError(
        "not_found", f"The {render.label(item)} has no option {quote(text, 100)}; it has {listed}."
    )
