"""The `select` step. It sets options, and never turns one off that is asked for."""

import re
from contextlib import suppress

import msgspec

from pifoxd.browser.activity import Mark
from pifoxd.browser.errors import BrowserError, DialogOpen, DocumentGone
from pifoxd.common.errors import ToolError
from pifoxd.snapshot import render
from pifoxd.snapshot.items import Item
from pifoxd.tabs import aim
from pifoxd.tabs.aim import Facts, Kind
from pifoxd.tabs.input import mouse, native, outcomes, readback
from pifoxd.tabs.input.context import Context
from pifoxd.tabs.input.drawn_list import DrawnList
from pifoxd.tabs.input.guard import settle
from pifoxd.tabs.input.options import Option
from pifoxd.tabs.input.steps import Step

TRIES = 3
MOST_CHIPS = 100


class _Piece(msgspec.Struct):
    text: str
    remover: int  # the node of a chip's button, or 0


class _Shown(msgspec.Struct):
    """What a drawn control shows as chosen."""

    text: str  # in its input
    pieces: list[_Piece]
    behind: list[str] | None  # in the select that it stands for
    elsewhere: list[str]  # text that has changed outside the list

    @property
    def labels(self) -> list[str]:
        return [piece.text for piece in self.pieces] if self.behind is None else self.behind

    def has(self, label: str, *, in_a_row: bool = False) -> bool:
        """With `in_a_row`, also as one of several that commas divide."""
        within = re.compile(rf"(^|, ?){re.escape(label)}(,|$)")
        return label in self.labels or (in_a_row and any(map(within.search, [*self.labels, self.text])))

    def __str__(self) -> str:
        return ", ".join(filter(None, [*self.labels, self.text]))


async def select(context: Context, step: Step) -> outcomes.Selected:
    item = await context.element_of(step)
    if item.role in ("checkbox", "radio", "switch", "file", "slider"):
        raise ToolError(
            "not_actionable", f"The {render.label(item)} has no list; use `check`, `type` or `upload`."
        )
    facts = await aim.facts_of(context.tab, context.page, item)
    return await choose(context, item, facts, step.values or [step.text or ""], only=bool(step.values))


async def choose(
    context: Context, item: Item, facts: Facts, wanted: list[str], *, only: bool
) -> outcomes.Selected:
    """With `only`, a drawn list of several choices loses those that are not wanted."""
    outcome, control = outcomes.Selected(context.name(item)), aim.checked(item, facts.node)
    if facts.kind is Kind.SELECT:
        await native.choose(context.midway(), control, wanted, outcome)
        return outcome
    page, frame = context.page, item.frame.number
    await page.perform("watchList", control.id, frame=frame)
    choice = _Choice(context.midway(), control, outcome)
    try:
        await choice.make(wanted, only=only)
    except DocumentGone, DialogOpen:
        if not choice.clicked:
            raise
        outcome.unread = True
    except ToolError:
        with suppress(BrowserError, ToolError):
            await choice.list.close()
        raise
    finally:
        with suppress(BrowserError):
            await page.perform("unwatchList", frame=frame)
    return outcome


class _Choice:
    def __init__(self, context: Context, control: Item, outcome: outcomes.Selected) -> None:
        self.list = DrawnList(context, control)
        self.clicked: list[Option] = []
        self._context, self._control, self._outcome = context, control, outcome
        self._labels: list[str] = []
        self._marked: set[str] = set()  # seen as chosen in the list itself
        self._short: dict[str, str] = {}
        self._stuck: list[str] = []  # not wanted, and still marked after a click

    async def make(self, wanted: list[str], *, only: bool) -> None:
        before, mark = await self._shown(), self._context.page.activity.mark()
        for text in wanted:
            self._labels.append(await self._set(text))
        if before and [before.text] == self._labels and not str(await self._shown()):
            await self._set(wanted[0])  # A click on its chosen option has emptied it.
        if only:
            await self._unset_others()
        if not await self._is_shown():
            await self._read_marks()
        await self.list.close()
        if not await self._is_shown():
            await settle(self._context, self._control.frame)
            await self._set_again(wanted, before, mark)
        self._conclude(before, await self._shown(), only=only)

    async def _set_again(self, wanted: list[str], before: _Shown | None, mark: Mark) -> None:
        """A list that moves or is drawn anew under the mouse can lose a choice.

        Its chips show that, and so does a control that shows its old value or only some choices, on a page that has sent nothing.
        """
        if not (shown := await self._shown()):
            return
        has_chips = any(piece.remover and piece.text in self._labels for piece in shown.pieces)
        has_some = any(shown.has(label, in_a_row=True) for label in self._labels)
        is_as_before = bool(str(shown)) and str(shown) == str(before) and not shown.elsewhere
        is_quiet = self._control.role == "combobox" and not self._context.page.activity.made(mark)
        if not (has_chips or (is_quiet and (has_some or is_as_before))):
            return
        for text, label in zip(wanted, self._labels, strict=True):
            if not shown.has(label, in_a_row=True) and label not in self._marked:
                await self._set(text)
        await self.list.close()
        await settle(self._context, self._control.frame)

    async def _shown(self) -> _Shown | None:
        shown = await self._context.page.script_or_none(
            _Shown, "chosenState", frame=self._control.frame.number
        )
        labels = {short: label for label, short in self._short.items()}
        for piece in shown.pieces if shown else ():
            piece.text = labels.get(piece.text, piece.text)
        return shown

    async def _is_shown(self) -> bool:
        shown = await self._shown()
        return not shown or all(shown.has(label, in_a_row=True) for label in self._labels)

    async def _set(self, text: str) -> str:
        """Gives the option's label."""
        if (shown := await self._shown()) and shown.has(text):
            return text  # Some lists leave out what is chosen.
        if shown and shown.text == text and "readonly" in self._control.state:
            return text
        for _ in range(TRIES):
            option = await self.list.find(text)
            if text in option.aliases:  # The control may show it without its line of description.
                self._short[option.label] = text
            is_listed = shown and (
                shown.has(option.label) or (option.marked and shown.has(option.label, in_a_row=True))
            )
            if (option.marked and option.ticks) or (is_listed and shown and shown.labels):
                self._marked.add(option.label)
                return option.label
            self.clicked.append(option)
            if await self.list.click(option):
                return option.label
            self.clicked.pop()
        raise ToolError(
            "not_actionable", f"The list of the {render.label(self._control)} keeps changing; try again."
        )

    async def _unset_others(self) -> None:
        for _ in range(MOST_CHIPS):
            shown = await self._shown()
            chips = (
                [piece for piece in shown.pieces if piece.remover and not self._is_wanted(piece.text)]
                if shown
                else []
            )
            if not chips:
                break
            if (await self.list.state()).is_open:
                await self.list.close()
            await mouse.click_element(self._context, aim.checked(self._control, chips[0].remover))
            if await self._shown() == shown:
                await settle(self._context, self._control.frame)
                if await self._shown() == shown:
                    break
        if shown and sorted(shown.labels) == sorted(self._labels):
            return
        tried: set[str] = set()
        while extra := [
            option
            for option in (await self.list.open()).options
            if option.marked and option.ticks and option.label not in {*self._labels, *tried}
        ]:
            tried.add(extra[0].label)
            await self.list.click(extra[0])
        if tried:
            await settle(self._context, self._control.frame)
            left = (await self.list.open()).options
            self._stuck = [option.label for option in left if option.marked and option.label in tried]

    def _is_wanted(self, text: str) -> bool:
        return text in self._labels or any(text in option.aliases for option in self.clicked)

    async def _read_marks(self) -> None:
        state = await self.list.state()
        if state.is_open:
            self._marked |= {
                option.label for option in state.options if option.marked and (option.ticks or state.standing)
            }

    def _conclude(self, before: _Shown | None, shown: _Shown | None, *, only: bool) -> None:
        outcome, wanted = self._outcome, ", ".join(self._labels)
        if not shown:
            outcome.unread = True
            return
        missing = [
            label
            for label in self._labels
            if not shown.has(label, in_a_row=True) and label not in self._marked
        ]
        extra = (
            [piece for piece in shown.pieces if piece.remover and not self._is_wanted(piece.text)]
            if only
            else []
        )
        is_changed = not before or str(before) != str(shown)
        if self._stuck:
            raise readback.mismatch(outcome.target, wanted, ", ".join([*self._stuck, *self._labels]))
        if extra or (missing and shown.behind is not None):
            raise readback.mismatch(outcome.target, wanted, str(shown))
        if missing and not is_changed:
            if all(any(label in text for text in shown.elsewhere) for label in missing):
                return  # The choice is drawn apart from its control.
            if self._control.role == "combobox" and str(shown):
                raise readback.mismatch(outcome.target, wanted, str(shown))
            outcome.unread = True
        elif missing and self._shows_another(shown):
            raise readback.mismatch(outcome.target, wanted, str(shown))
        elif str(shown) and sorted(str(shown).split(", ")) != sorted(wanted.split(", ")):
            outcome.holds = ", ".join(
                filter(None, [*(self._short.get(one, one) for one in shown.labels), shown.text])
            )

    def _shows_another(self, shown: _Shown) -> bool:
        """Whether it shows nothing, or an option of its list that was not asked for, or only some that were."""
        others = self.list.labels - set(self._labels)
        has_some = any(map(shown.has, self._labels)) and not any(
            re.search(r"\d", text) for text in shown.labels
        )
        return not str(shown) or has_some or any(text in others for text in [*shown.labels, shown.text])
