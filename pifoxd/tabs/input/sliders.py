"""Sets a slider or a spin button that the page draws: by dragging if it is far, and then by keys."""

import math

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render, values
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import mouse, readback
from pifoxd.tabs.input.guard import guarded
from pifoxd.tabs.input.job import Job

NEAR = 8  # key presses
DRAGS = 3
MOST_KEYS = 200


class _Range(msgspec.Struct):
    least: float | None
    most: float | None
    vertical: bool
    track: float  # pixels, or 0 if it has no handle to drag


async def move(job: Job) -> None:
    span = await job.page.script(_Range, "rangeOf", job.item.id, frame=job.frame)
    wanted = values.number(job.text)
    least, most = (
        (-math.inf if span.least is None else span.least),
        (math.inf if span.most is None else span.most),
    )
    if wanted is None or not least <= wanted <= most:
        raise ToolError(
            "invalid_arguments", f"The {render.label(job.item)} takes a number from {least:g} to {most:g}."
        )
    now = await _value(job)
    if now is None:
        raise ToolError(
            "not_actionable", f"The {render.label(job.item)} does not tell its value; use `drag` or `press`."
        )
    if not math.isclose(now, wanted):
        up, down = (
            ("ArrowRight", "ArrowLeft")
            if job.item.role == "slider" and not span.vertical
            else ("ArrowUp", "ArrowDown")
        )
        before, now = now, await _press(job, up if wanted > now else down, 1)
        if (now - before) * (wanted - before) < 0:
            up, down = down, up
        step = abs(now - before)
        if span.track and math.isfinite(most - least) and abs(wanted - now) > NEAR * step:
            now = await _drag(job, span, now, wanted, step)
        if step and (presses := min(round(abs(wanted - now) / step), MOST_KEYS)):
            now = await _press(job, up if wanted > now else down, presses)
    if not math.isclose(now, wanted):
        raise readback.mismatch(job.name, job.text, f"{now:g}", why="; it came no nearer")


async def _value(job: Job) -> float | None:
    held = await readback.held(job.context, job.item)
    return values.number(held.text) if held else None


async def _moved_value(job: Job) -> float:
    await job.page.script(bool, "change", 20, frame=job.frame)
    if (value := await _value(job)) is None:
        raise ToolError(
            "outcome_unknown", f"The {render.label(job.item)} went away as it was moved; look at the page."
        )
    return value


async def _press(job: Job, key: str, times: int) -> float:
    for guard in guarded(job.context, job.item, Purpose.REPLACE):
        async with guard:
            for _ in range(times):
                await job.page.press(key)
    return await _moved_value(job)


async def _drag(job: Job, span: _Range, now: float, wanted: float, step: float) -> float:
    """Each drag measures how many pixels a unit has, for the next."""
    assert span.least is not None and span.most is not None
    pixels = span.track / (span.most - span.least) * (-1 if span.vertical else 1)
    for _ in range(DRAGS):
        shift = (wanted - now) * pixels
        start = (await aim.at(job.context.tab, job.page, job.item, Purpose.HOVER)).point
        await mouse.drag_from(job.context, start, None, (0, shift) if span.vertical else (shift, 0))
        before, now = now, await _moved_value(job)
        if now == before or abs(wanted - now) <= NEAR * step:
            break
        pixels = shift / (now - before)
    return now
