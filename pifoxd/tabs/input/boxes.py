"""Types a code, a number or a date that is split over several boxes."""

import re

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import keyboard, readback
from pifoxd.tabs.input.guard import guarded
from pifoxd.tabs.input.job import Job
from pifoxd.tabs.input.readback import Held


class _Box(msgspec.Struct):
    node: int
    most: int  # characters, or -1
    highest: float  # for a part of a date


async def fill_split(job: Job, text: str, first: Held) -> bool:
    """For a field that took only the start of a text. False if no boxes after it are made for the rest."""
    code = re.sub(r"[\s()./-]", "", text)
    boxes = await _boxes(job)
    sizes = [box.most if box.most > 0 else max(len(first.text), 1) for box in boxes]
    items = [aim.checked(job.item, box.node) for box in boxes]
    if len(boxes) < 2 or not (code.isdigit() or max(sizes) == 1 or len(set(sizes)) == 1 < len(sizes) - 1):
        return False
    held = await _joined(job, items)
    if held is not None and held.casefold() != code.casefold():
        if len(code) != sum(sizes) and not (max(sizes) == 1 and len(boxes) > 3):
            return False
        rest = code
        for item, size in zip(items, sizes, strict=True):
            if rest:
                await _enter(job, item, rest[:size])
            rest = rest[size:]
        held = await _joined(job, items)
    if held is not None and held.casefold() != code.casefold():
        raise readback.mismatch(job.name, code, held, secret=job.facts.secret, why=f", in {len(items)} boxes")
    job.outcome.unread = held is None
    job.item = items[min(len(code), len(items)) - 1]
    return True


async def fill_segments(job: Job) -> None:
    """One part of a drawn date or time, or with a whole date, this part and those after it."""
    parts = re.findall(r"\d+|[^\W\d]+", job.text)
    boxes = (await _boxes(job) if len(parts) > 1 else []) or [_Box(job.item.id, -1, 0)]
    if len(parts) > len(boxes) or not parts:
        message = f"The {render.label(job.item)} is one part of a date or time; give that part, or type all into the first."
        raise ToolError("invalid_arguments", message)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", job.text):
        year, month, day = parts
        parts = [year if box.highest > 31 else month if box.highest == 12 else day for box in boxes[:3]]
    items = [aim.checked(job.item, box.node) for box in boxes[: len(parts)]]
    for item, part in zip(items, parts, strict=True):
        await _enter(job, item, part if part.isdigit() else part[0])
    held = [one.text if one else "" for one in await readback.held_by(job.context, items)]
    for part, text in zip(parts, held, strict=True):
        if part.lstrip("0").casefold() != text.lstrip("0").casefold():
            raise readback.mismatch(job.name, " ".join(parts), " ".join(held))
    job.item = items[-1]


async def _boxes(job: Job) -> list[_Box]:
    return await job.page.script(list[_Box], "boxesFrom", job.item.id, frame=job.frame)


async def _enter(job: Job, item: Item, text: str) -> None:
    for guard in guarded(job.context, item, Purpose.REPLACE):
        async with guard as (point, _):
            await keyboard.send_keys(job.context, point, text)


async def _joined(job: Job, items: list[Item]) -> str | None:
    held = await readback.held_by(job.context, items)
    return "".join(one.text for one in held if one) if all(held) else None
