"""One `type` step under way."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from pifoxd.browser.interface import Page
from pifoxd.snapshot.items import Item
from pifoxd.tabs.aim import Facts, Purpose
from pifoxd.tabs.input import outcomes
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.guard import Guard, guarded


class Mode(Enum):
    REPLACE = auto()
    APPEND = auto()
    AT_CARET = auto()
    READ = auto()  # It only selects and copies.


@dataclass
class Job:
    context: Context
    item: Item  # the element that takes the keys
    facts: Facts
    text: str
    mode: Mode
    by_keys: bool
    outcome: outcomes.Typed
    name: outcomes.Element
    has_focus: bool = False

    @property
    def page(self) -> Page:
        return self.context.page

    @property
    def frame(self) -> int:
        return self.item.frame.number

    def guards(self) -> Iterator[Guard]:
        """The first input takes the focus. Later input is refused if the page has moved that."""
        keeps_focus = self.has_focus or self.mode is Mode.AT_CARET
        first = Purpose.FOCUS if self.mode is Mode.READ else Purpose.REPLACE
        yield from guarded(self.context, self.item, Purpose.KEYS if keeps_focus else first)
        self.has_focus = True
