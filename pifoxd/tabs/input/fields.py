"""Types into an input or a text area."""

import re

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import host_name
from pifoxd.common.words import counted
from pifoxd.snapshot import render
from pifoxd.tabs.aim import Purpose
from pifoxd.tabs.input import boxes, keyboard, readback, sameness
from pifoxd.tabs.input.guard import guarded
from pifoxd.tabs.input.job import Job, Mode
from pifoxd.tabs.input.readback import Held
from pifoxd.tabs.input.sameness import Verdict

LAST_KEYS = 16  # A list of suggestions may listen only to keys, so it gets the end of a text as those.
MASK_KEYS = 64  # A mask may take only single keys. No mask is longer than this.
MANY_LINES = 50


async def fill(job: Job) -> None:
    field = job.facts.field
    if re.search("[\r\n]", job.text) and not (field.multiline or job.by_keys):  # It would send the form.
        raise ToolError(
            "invalid_arguments",
            f"The {render.label(job.item)} takes one line, so nothing was typed; press Enter as a step.",
        )
    text = sameness.in_format(job.text, field.placeholder)
    wanted = _whole(job, text)
    typed = text if job.mode is Mode.AT_CARET else wanted
    has_list = job.item.role == "combobox" or job.mode is Mode.AT_CARET
    keys = len(typed) if job.by_keys else LAST_KEYS if has_list else 0
    held = await _enter(job, typed, keys)
    if held and _verdict(job, wanted, held) is Verdict.DIFFERENT:
        if not field.multiline and await boxes.fill_split(job, text, held):
            return
        if _became_chips(text, held):
            job.outcome.holds = ", ".join(held.around)
            return
        may_be_mask = len(wanted) <= MASK_KEYS and held.text != wanted[: max(field.most, 0) or None]
        if may_be_mask and held.focused and not job.by_keys and job.mode is not Mode.AT_CARET:
            held = await _enter_singly(job, wanted)
    if not held:
        job.outcome.unread = True
        return

    def judge(now: str) -> None:
        if _verdict(job, wanted, msgspec.structs.replace(held, text=now)) is Verdict.DIFFERENT:
            raise readback.mismatch(
                job.name, wanted, now, secret=job.facts.secret, why=_why(job, wanted, held)
            )
        job.outcome.holds = None if now == _whole(job, job.text) else now

    judge(held.text)
    readback.remember(job.context, job.item, held.text, judge)


async def enter_secret(job: Job) -> None:
    """`job.text` names the secret."""
    for guard in guarded(job.context, job.item, Purpose.REPLACE):
        async with guard as (_, facts):
            value = job.context.stored_secrets.release(job.text, facts.origin, masked=facts.secret)
            job.context.tab.note_password(value, facts.origin)
            # In the checked document itself: keys would go wherever the focus is by then.
            if not await job.page.script(bool, "insertAimed", value, frame=job.frame):
                raise ToolError("stale_ref", "The page was replaced, so nothing was typed; take a snapshot.")

    def judge(now: str) -> None:
        if now != value:
            raise ToolError(
                "mismatch", f"The {render.label(job.item)} did not take the whole secret as it is."
            )

    if held := await readback.held(job.context, job.item):
        judge(held.text)
        readback.remember(job.context, job.item, held.text, judge)
    job.outcome.unread = not held


def _whole(job: Job, text: str) -> str:
    """What the field should hold in the end."""
    field = job.facts.field
    if job.mode is Mode.REPLACE:
        return text
    if job.mode is Mode.APPEND or field.start < 0:
        return field.text + text
    units = field.text.encode("utf-16-le", "surrogatepass")
    return (units[: field.start * 2] + text.encode("utf-16-le") + units[field.end * 2 :]).decode(
        "utf-16-le", "replace"
    )


async def _enter(job: Job, text: str, keys: int) -> Held | None:
    """Enters text over the selection, its last `keys` characters as key presses."""
    page, field = job.page, job.facts.field
    bulk = text[: max(len(text) - keys, 0)]
    is_long = bulk.count("\n") > MANY_LINES and field.multiline and job.mode is not Mode.AT_CARET
    for guard in job.guards():
        async with guard as (point, _):
            if not text and field.text:
                await page.press("Delete")
            elif is_long and not 0 <= field.most < len(text.encode("utf-16-le")) // 2:
                await page.perform("prefill", job.item.id, bulk[:-1], frame=job.frame)
                await page.insert(point, bulk[-1])
            elif bulk:
                await page.insert(point, bulk)
            await keyboard.send_keys(job.context, point, text[len(bulk) :], framed=field.framed)
            if not keys and page.capabilities.holds_keys:
                await page.hold_key("Shift", down=False)  # Many pages check a field when a key comes up.
    return await readback.held(job.context, job.item)


async def _enter_singly(job: Job, text: str) -> Held | None:
    for guard in job.guards():
        async with guard as (point, _):
            await job.page.perform("selectField", job.item.id, frame=job.frame)
            await job.page.press("Backspace")
            await keyboard.send_keys(job.context, point, text, framed=job.facts.field.framed)
    return await readback.held(job.context, job.item)


def _verdict(job: Job, wanted: str, held: Held) -> Verdict:
    if job.facts.secret:
        return Verdict.EXACT if held.text == wanted else Verdict.DIFFERENT
    if held.email and "xn--" in held.text:  # Chromium spells a domain in ASCII.
        name, _, domain = wanted.rpartition("@")
        if held.text == f"{name}@{host_name(domain)}":
            return Verdict.FORMATTED
    if held.suggested and held.text[: -held.suggested].casefold() == wanted.casefold():
        return Verdict.FORMATTED
    return sameness.of_field(wanted, held.text, job.facts.field.decimal)


def _became_chips(text: str, held: Held) -> bool:
    """Whether a field for tags has taken each one out of its input and drawn it."""
    tags = [tag.strip() for tag in re.split("[,;]", text) if tag.strip()]
    return bool(tags) and not held.text and all(tag in held.around for tag in tags)


def _why(job: Job, wanted: str, held: Held) -> str:
    field = job.facts.field
    if 0 <= field.most < len(wanted):
        return f"; it takes {counted(field.most, 'character')} at most"
    return "" if held.focused else "; the page moved the focus, and no key was sent after that"
