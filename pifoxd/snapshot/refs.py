"""Refs. One stands for one node under one name, and its number is never used again in its session."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pifoxd.common.errors import ToolError
from pifoxd.snapshot.items import Item, Key

MOST = 50_000
_REF = re.compile(r"[\[@]?(?:ref=)?e(\d{1,12})\]?")


class Part(NamedTuple):
    """Lines left out of a snapshot: from `start` up to `end`, or to the end of the page."""

    start: Key
    end: Key | None


@dataclass
class Numbering:
    """One for all the tabs of a session, so that a ref never means something in another tab."""

    next: int = 1


class Refs:
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self._numbers: dict[Key | Part, int] = {}
        self._meanings: dict[int, Item | Part] = {}

    def of(self, thing: Item | Part) -> str:
        key = thing.key if isinstance(thing, Item) else thing
        number = self._numbers.get(key)
        if number is None or not _same(self._meanings.get(number), thing):
            number = self._numbers[key] = self._numbering.next
            self._numbering.next += 1
            self._meanings[number] = thing
            if len(self._meanings) > MOST:
                self._forget_older_half()
        known = self._meanings[number]
        if isinstance(thing, Item) and isinstance(known, Item) and len(thing.binding) > len(known.binding):
            self._meanings[number] = thing
        return f"e{number}"

    def given(self, item: Item) -> str:
        """The ref that an element has, or nothing."""
        number = self._numbers.get(item.key)
        return f"e{number}" if number else ""

    def pass_on(self, old: Item, new: Item) -> None:
        """Gives an element's ref to the one that was drawn in its place."""
        if new.key not in self._numbers and (number := self._numbers.pop(old.key, None)):
            self._numbers[new.key], self._meanings[number] = number, new

    def is_current(self, item: Item) -> bool:
        """False if the element has a ref that was given for another name or row."""
        number = self._numbers.get(item.key)
        return number is None or _same(self._meanings.get(number), item)

    def meaning(self, ref: str) -> Item | Part:
        match = _REF.fullmatch(ref.strip())
        if not match:
            raise ToolError(
                "invalid_arguments", "`ref` must look like e12; use `selector` for anything else."
            )
        if found := self._meanings.get(int(match[1])):
            return found
        why = (
            "is from an earlier page or another tab"
            if int(match[1]) < self._numbering.next
            else "was never given"
        )
        raise ToolError("stale_ref", f"Ref e{match[1]} {why}, so nothing was done; use a current ref.")

    def holds(self, ref: str) -> bool:
        match = _REF.fullmatch(ref.strip())
        return bool(match and int(match[1]) in self._meanings)

    def clear(self) -> None:
        self._numbers.clear()
        self._meanings.clear()

    def _forget_older_half(self) -> None:
        floor = sorted(self._meanings)[MOST // 2]
        self._numbers = {key: number for key, number in self._numbers.items() if number >= floor}
        self._meanings = {number: thing for number, thing in self._meanings.items() if number >= floor}


def _same(known: Item | Part | None, now: Item | Part) -> bool:
    if not isinstance(known, Item) or not isinstance(now, Item):
        return known is not None
    # Contexts are cut to what tells twins apart, so one may be the start of the other.
    pairs = zip(known.binding, now.binding, strict=False)
    return known.name == now.name and all(a == b for a, b in pairs)
