"""Types into code editors, rich-text editors and terminals.

Keys would set off indenting, bracket closing and list continuation, and no one way of entering text is right in
every editor. So the ways are tried in turn, each over all the text, until the editor holds what was asked.
"""

import re
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import trio

from pifoxd.browser.errors import DialogOpen, DocumentGone
from pifoxd.snapshot import render
from pifoxd.tabs.aim import Kind
from pifoxd.tabs.input import keyboard, readback, sameness
from pifoxd.tabs.input.job import Job, Mode
from pifoxd.tabs.input.sameness import Verdict

MOST_KEYS = 300
SELECTION_SECONDS = 0.13  # An editor may take note of the selection only ten times a second.
COPY_SECONDS = 0.6  # An editor may copy its text to its form only once the typing has paused.


class Way(Enum):
    KEYS = auto()
    INSERT = auto()  # as an input method does
    PASTE = auto()
    PASTE_LATER = auto()
    PASTE_MARKUP = auto()  # Some editors drop blank lines from plain text.
    LINES = auto()  # for an element that is only editable, with no editor behind it


class _Reading(NamedTuple):
    text: str
    is_whole: bool  # or only what is drawn, perhaps with line numbers


async def fill(job: Job) -> None:
    if job.mode is Mode.REPLACE:
        await _replace(job)
    else:
        await _add(job)
    job.context.tab.copying_until = trio.current_time() + COPY_SECONDS


async def copy_all(job: Job) -> str | None:
    """All of an editor's text, as it would copy that. None if it leaves copying to the browser."""
    copied = None
    for guard in job.guards():
        async with guard:
            await _select(job, only_end=False)
            copied = await job.page.script_or_none(str, "copied", frame=job.frame)
            await job.page.press("ArrowRight")
    return copied


async def send_to_terminal(job: Job) -> None:
    for guard in job.guards():
        async with guard as (point, _):
            if "\n" in job.text or "\t" in job.text or len(job.text) > MOST_KEYS:
                await job.page.script(bool, "paste", job.text, False, 0, frame=job.frame)
            else:
                await keyboard.send_keys(job.context, point, job.text)
    job.outcome.unread = True


def _ways(job: Job) -> list[Way]:
    is_line = "\n" not in job.text and len(job.text) < 10_000
    first = [Way.KEYS] if job.by_keys and is_line else []
    if job.facts.kind is not Kind.EDITOR:
        return [*first, Way.PASTE, Way.INSERT]
    # Only a replacement can be done over.
    pastes = [Way.PASTE, Way.PASTE_LATER] if job.mode is Mode.REPLACE else [Way.PASTE_LATER]
    if is_line and not job.page.capabilities.inserts_text:
        return [*first, *pastes, Way.INSERT, Way.PASTE_MARKUP]
    if is_line:
        return [*first, Way.INSERT, *pastes, Way.PASTE_MARKUP]
    return [*pastes, Way.PASTE_MARKUP, Way.LINES, *([Way.INSERT] if job.text.count("\n") < 200 else [])]


def _is_worth_trying(job: Job, way: Way, *, takes_paste: bool) -> bool:
    """An editor that takes a paste has a model, and a script's edit would change only what is drawn."""
    is_by_script = way is Way.LINES or (way is Way.INSERT and not job.page.capabilities.inserts_text)
    if is_by_script and job.facts.kind is Kind.EDITOR:
        return not takes_paste
    return takes_paste or way is not Way.PASTE_LATER


async def _replace(job: Job) -> None:
    nearly: Way | None = None
    reading, takes_paste = None, False
    for way in _ways(job) if job.text else [Way.KEYS]:
        if not (_is_worth_trying(job, way, takes_paste=takes_paste) and await _enter(job, way)):
            continue
        takes_paste = takes_paste or way is Way.PASTE
        reading = await _read(job, job.text)
        if not reading:
            break
        verdict = sameness.of_document(job.text, reading.text)
        if verdict is Verdict.EXACT:
            return
        if not reading.is_whole:
            break
        if verdict is Verdict.FORMATTED:
            nearly = nearly or way
    if nearly:
        await _enter(job, nearly)
        reading = await _read(job, job.text)
    _conclude(job, job.text, reading)


async def _add(job: Job) -> None:
    """What is there may have formatting that cannot be typed again, so only a way that did nothing is followed by another."""
    at_end = job.mode is Mode.APPEND
    if at_end:
        for guard in job.guards():
            async with guard:
                pass
    before = await _read(job, None) if at_end else await _drawn(job)
    reading = before
    for way in _ways(job) if job.text else []:
        if await _enter(job, way):
            reading = await _read(job, before and before.text + job.text) if at_end else await _drawn(job)
            if reading != before or not (reading and reading.is_whole):
                break
    if not (before and reading):
        job.outcome.unread = True
    elif at_end:
        _conclude(job, before.text + job.text, reading)
    elif job.text.removesuffix("\n") not in reading.text.replace("\xa0", " "):
        job.outcome.unread = True  # To read all of it would move the caret.


def _conclude(job: Job, wanted: str, reading: _Reading | None) -> None:
    verdict = sameness.of_document(wanted, reading.text) if reading else Verdict.DIFFERENT
    if reading and verdict is Verdict.FORMATTED:
        how = "without its last line break" if wanted.endswith("\n") else "and a line break after it"
        job.context.tab.notes.append(f"The {render.label(job.item)} holds the text, {how}.")
    elif verdict is Verdict.DIFFERENT:
        if reading and reading.is_whole:
            raise readback.mismatch(job.name, wanted, reading.text.replace("\xa0", " "))
        job.outcome.unread = True


async def _enter(job: Job, way: Way) -> bool:
    """False if the editor certainly did not take the text."""
    page, taken = job.page, True
    for guard in job.guards():
        async with guard as (point, _):
            if job.mode is not Mode.AT_CARET:
                await _select(job, only_end=job.mode is Mode.APPEND)
            if way is Way.PASTE_LATER:
                await trio.sleep(SELECTION_SECONDS)
            if not job.text:
                await page.press("Backspace" if await _holds_text(job) else "Shift")
            elif way is Way.KEYS:
                await keyboard.send_keys(job.context, point, job.text, framed=job.facts.field.framed)
            elif way is Way.INSERT:
                await page.insert(point, job.text)
            elif way is Way.LINES:
                await page.perform("insertLines", job.item.id, job.text, frame=job.frame)
            else:
                taken = await page.script(bool, "paste", job.text, way is Way.PASTE_MARKUP, frame=job.frame)
    return taken


async def _holds_text(job: Job) -> bool:
    """In an empty block, Backspace would join it to the one before."""
    drawn = await _drawn(job)
    return bool(drawn and drawn.text) or job.facts.kind is not Kind.EDITOR


async def _select(job: Job, *, only_end: bool) -> None:
    """By the editor's own key, as it may draw only some of its text."""
    page, is_mac = job.page, job.facts.field.mac
    by_key = await page.script(bool, "enterEditor", job.item.id, frame=job.frame)
    if by_key and only_end:
        await page.press("Meta+ArrowDown" if is_mac else "Control+End")
    elif by_key:
        await page.press("Meta+a" if is_mac else "Control+a")
    await page.perform("selectInEditor", job.item.id, only_end, by_key, frame=job.frame)


async def _drawn(job: Job) -> _Reading | None:
    with suppress(DocumentGone, DialogOpen):
        if (text := await job.page.script_or_none(str, "drawnIn", job.item.id, frame=job.frame)) is not None:
            return _Reading(text, is_whole=job.facts.kind is Kind.EDITOR)
    return None


async def _read(job: Job, expected: str | None) -> _Reading | None:
    """All of the editor's text. If that is not as expected, the editor gets time to finish, and is read again."""
    reading = await _read_once(job, expected)
    if reading and expected is not None and sameness.of_document(expected, reading.text) is Verdict.DIFFERENT:
        await job.page.script(bool, "change", 50, frame=job.frame)
        reading = await _read_once(job, expected)
    return reading


async def _read_once(job: Job, expected: str | None) -> _Reading | None:
    drawn = await _drawn(job)
    if not drawn:
        return None
    is_all = drawn.is_whole and not await job.page.script(bool, "drawsPart", job.item.id, frame=job.frame)
    if is_all or (expected is not None and sameness.of_document(expected, drawn.text) is Verdict.EXACT):
        return _Reading(drawn.text, is_whole=True)
    copied = await copy_all(job)
    if copied == "\n" or (not (copied or expected) and not re.search(r"[^\d\s]", drawn.text)):
        copied = ""  # With nothing to select, an editor copies its empty line.
    return _Reading(drawn.text, is_whole=False) if copied is None else _Reading(copied, is_whole=True)
