"""Reads back what fields hold. A page may change a value later, so each is read again before it is used."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from pifoxd.browser.errors import DialogOpen, DocumentGone, PageLost
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.common.words import counted
from pifoxd.snapshot.items import Item
from pifoxd.tabs.input import outcomes, wording
from pifoxd.tabs.input.context import Context, Entry

SHOWN = 200  # characters of a value in a message


class Held(msgspec.Struct):
    text: str
    focused: bool
    around: list[str]  # the text that is drawn in its box
    suggested: int  # how much of its end is selected, as an inline suggestion is
    email: bool


async def held_by(context: Context, items: Sequence[Item]) -> list[Held | None]:
    """For elements of one frame. None for one that is gone, or cannot be asked."""
    try:
        ids = [item.id for item in items]
        return await context.page.script(
            list[Held | None], "heldBy", items[0].doc, ids, frame=items[0].frame.number
        )
    except DocumentGone, DialogOpen, PageLost:
        return [None] * len(items)


async def held(context: Context, item: Item) -> Held | None:
    return (await held_by(context, [item]))[0]


def remember(context: Context, item: Item, held: str, judge: Callable[[str], None]) -> None:
    context.entries[:] = [entry for entry in context.entries if entry.item.key != item.key]
    context.entries.append(Entry(item, held, judge))


async def verify(context: Context, pressed: Item | None = None) -> None:
    """Raises `mismatch` if a field has lost its value. `pressed` is what is about to be clicked."""
    for frame in {entry.item.frame for entry in context.entries}:
        entries = [entry for entry in context.entries if entry.item.frame == frame]
        ids = [entry.item.id for entry in entries]
        button = pressed.id if pressed and pressed.frame == frame else 0
        with suppress(DocumentGone, DialogOpen, PageLost):
            now = await context.page.script(
                list[Held | None], "heldAtLast", entries[0].item.doc, ids, button, frame=frame.number
            )
            for entry, found in zip(entries, now, strict=True):
                if found and found.text != entry.held:
                    entry.judge(found.text)
                    entry.held = found.text


def mismatch(
    target: outcomes.Element, wanted: str, holds: str, *, secret: bool = False, why: str = ""
) -> ToolError:
    name = wording.full_name(target)
    if secret:
        told = "other text" if len(holds) == len(wanted) else counted(len(holds), "character")
        return ToolError("mismatch", f"The {name} holds {told}, not the {len(wanted)} characters typed{why}.")
    if max(len(wanted), len(holds)) <= SHOWN:
        told = f"{quote(holds)}, not {quote(wanted)}"
    else:
        at = next(
            (n for n, (a, b) in enumerate(zip(wanted, holds, strict=False)) if a != b),
            min(len(wanted), len(holds)),
        )
        line, start = wanted.count("\n", 0, at) + 1, max(at - 20, 0)
        told = (
            f"{counted(len(holds), 'character')}, not the {len(wanted)} given; in line {line} it has "
            f"{quote(holds[start : at + 60])} for {quote(wanted[start : at + 60])}"
        )
    return ToolError("mismatch", f"The {name} holds {told}{why}.", holds=holds[:SHOWN])
