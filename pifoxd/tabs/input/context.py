"""What every step of a call works with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from pifoxd.browser.interface import Page
from pifoxd.policy.stored_secrets import StoredSecrets
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import locate
from pifoxd.tabs.input.outcomes import Element, Place
from pifoxd.tabs.input.steps import Step
from pifoxd.tabs.tab import Tab


@dataclass
class Delivery:
    """Whether a call has sent something that must not be sent again."""

    sent: bool = False


@dataclass
class Entry:
    """A value that a step has put into a field and read back. The page may still change it."""

    item: Item
    held: str
    judge: Callable[[str], None]  # It is given what the field holds later, and raises if that will not do.


@dataclass
class Context:
    tab: Tab
    page: Page
    delivery: Delivery
    stored_secrets: StoredSecrets
    uploadable: Callable[[str], Path]
    is_last_step: bool = True  # Only that one waits for the page's timers.
    entries: list[Entry] = field(default_factory=list)  # since the last step that entered nothing
    typed_into: Item | None = None  # by the step before, so that a key after it is for that field
    is_search: bool = False  # That field may be one that the page answers as it is typed in.

    def midway(self) -> Context:
        """For input that is only a part of its step."""
        return replace(self, is_last_step=False)

    async def element_of(self, step: Step) -> Item:
        return await locate.resolve(self.tab, self.page, step.ref, step.selector)

    async def optional_element_of(self, step: Step) -> Item | None:
        return await self.element_of(step) if step.targeted else None

    def name(self, item: Item) -> Element:
        """An element as outcomes name it. Take it before the input, which may void the ref."""
        return Element(render.label(item), self.tab.view.refs.of(item))

    def name_or_place(self, step: Step, item: Item | None) -> Element | Place:
        return self.name(item) if item else Place(step.x or 0, step.y or 0)
