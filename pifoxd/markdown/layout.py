"""A page as the main-part model sees it: boxes, and the text that each holds itself."""

import re
from itertools import pairwise

from pifoxd.markdown.blocks import Block, Box

_NAME = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}")
_WORD = re.compile(r"[^\W\d]+|[©$€£?|]")
_OPENING = 100


class Unit:
    """The blocks that a box holds itself. They are kept or dropped together."""

    __slots__ = ("blocks", "box", "chars", "follows_picture", "linked", "words")

    def __init__(self, box: int, blocks: list[Block]) -> None:
        self.box, self.blocks, self.follows_picture = box, blocks, False
        chars = linked = 0
        opening = ""
        for block in blocks:
            chars += len(block.text)
            linked += block.linked
            if len(opening) < _OPENING:
                opening = f"{opening} {block.text[:_OPENING]}"
        self.chars, self.linked = chars, min(chars, linked)
        self.words = {
            *_WORD.findall(opening[:_OPENING].lower()),
            f"#size{chars.bit_length()}",
            f"#links{4 * self.linked // chars}",
            f"#{blocks[0].kind}{blocks[0].level}",
        }


class Layout:
    """A page as the model sees it. `clues` is what the page says of itself: its address and declared types."""

    def __init__(self, boxes: list[Box], blocks: list[Block], title: str, clues: str) -> None:
        self.boxes, self.blocks = boxes, blocks
        held: dict[int, list[Block]] = {}
        for block in blocks:
            if block.text:
                held.setdefault(block.box, []).append(block)
        self.units = [Unit(box, own) for box, own in held.items()]
        after_pictures = {block for before, block in pairwise(blocks) if not before.text}
        for unit in self.units:
            unit.follows_picture = unit.blocks[0] in after_pictures
        self.inner = boxes[1:]
        self.left_out: set[int] = set()
        self._measure()
        self.title = set(_WORD.findall(title.lower()))
        self.names = {
            (tag, names): {
                f"<{tag}",
                *map(str.lower, _NAME.findall(f"{names} {tag}" if "-" in tag else names)),
            }
            for tag, names in {(box.tag, box.names) for box in self.inner}
        }
        self.vocabulary = {f"@{word}" for word in _WORD.findall(clues.lower())}.union(*self.names.values())

    def leave_out(self, boxes: set[int]) -> None:
        if boxes:
            self.left_out = boxes
            self.units = [unit for unit in self.units if unit.box not in boxes]
            self._measure()

    def _measure(self) -> None:
        self.size = self.totals([unit.chars for unit in self.units])
        self.inner = [box for box in self.inner if self.size[box.index]]
        self.up = [0] * len(self.boxes)  # The nearest ancestor that holds more text.
        for box in self.inner:
            is_larger = self.size[box.parent] > self.size[box.index]
            self.up[box.index] = box.parent if is_larger else self.up[box.parent]

    def totals(self, values: list[float]) -> list[float]:
        """For each box, the sum of a value over the units in and under it."""
        sums = [0.0] * len(self.boxes)
        for unit, value in zip(self.units, values, strict=True):
            sums[unit.box] = value
        for box in reversed(self.inner):
            sums[box.parent] += sums[box.index]
        return sums

    def is_wrapper(self, box: Box) -> bool:
        """The names of a box around nearly everything ("has-sidebar") describe the page, not the box."""
        return self.size[box.index] > 0.9 * self.size[0]

    def title_box(self) -> int:
        """The box of the heading that is most like the page's title, or 0."""
        headings = [block for block in self.blocks if 0 < block.level < 3 and block.text][:20]

        def likeness(block: Block) -> float:
            return len(self.title.intersection(_WORD.findall(block.text.lower()))) / block.level

        return max(headings, key=likeness).box if headings else 0
