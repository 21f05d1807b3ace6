"""The one place where outcomes are put into words."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import assert_never

from pifoxd.common.quote import quote
from pifoxd.common.words import counted
from pifoxd.tabs.input import outcomes as did
from pifoxd.tabs.input.outcomes import Element, Outcome, Place

Namer = Callable[[Element | Place], str]


def summary(outcomes: Sequence[Outcome]) -> str:
    """A sentence for each of one or two steps. Among more, a ref is name enough."""
    if len(outcomes) <= 2:
        return " ".join(f"{_words(one, full_name)}." for one in outcomes)
    phrases = []
    for words, same in groupby(_words(one, _short_name) for one in outcomes):
        phrase, times = words[0].lower() + words[1:], len(list(same))
        phrases.append(f"{phrase} {times} times" if times > 1 else phrase)
    return f"Ran {len(outcomes)} steps: {', '.join(phrases)}."


def full_name(target: Element | Place) -> str:
    return (
        f"{target.label} [{target.ref}]" if isinstance(target, Element) else f"({target.x:g}, {target.y:g})"
    )


def awaited(outcome: did.Waited) -> str:
    return f"{quote(outcome.what, 100)} to go" if outcome.gone else quote(outcome.what, 100)


def _short_name(target: Element | Place) -> str:
    return target.ref if isinstance(target, Element) else full_name(target)


def _words(outcome: Outcome, name: Namer) -> str:
    match outcome:
        case did.Clicked(target, button="right"):
            return f"Right-clicked {name(target)}"
        case did.Clicked(target, count=2):
            return f"Double-clicked {name(target)}"
        case did.Clicked(target):
            return f"Clicked {name(target)}"
        case did.Checked():
            return _checked(outcome, name)
        case did.Hovered(target):
            return f"Hovered over {name(target)}"
        case did.Dragged(target, onto):
            return f"Dragged {name(target)} to {name(onto)}" if onto else f"Dragged {name(target)}"
        case did.ScrolledTo(element):
            return f"Scrolled to {name(element)}"
        case did.Scrolled():
            return _scrolled(outcome, name)
        case did.Typed(field, holds, unread):
            return (f"Typed into {name(field)}" if field else "Typed at the focus") + _read_back(
                holds, unread
            )
        case did.Selected(element, holds, unread):
            return f"Selected in {name(element)}" + _read_back(holds, unread)
        case did.Pressed(key, field):
            # A single character may be part of a password.
            pressed = f"Pressed {key}" if len(key) > 1 else "Pressed a key"
            return f"{pressed} in {name(field)}" if field else pressed
        case did.Uploaded(element, files, unread):
            return f"Uploaded {counted(files, 'file')} to {name(element)}" + _read_back(None, unread)
        case did.Answered(question, accepted):
            return f"{'Accepted' if accepted else 'Dismissed'} the dialog {quote(question, 100)}"
        case did.AlertClosed():
            return "Closed the alert"
        case did.Travelled(way, asked=True):
            return "Asked to reload" if way == "reload" else f"Asked to go {way}"
        case did.Travelled(way):
            return "Reloaded" if way == "reload" else f"Went {way}"
        case did.Waited():
            return f"Waited for {awaited(outcome)}"
    assert_never(outcome)


def _checked(outcome: did.Checked, name: Namer) -> str:
    state = "checked" if outcome.wanted else "unchecked"
    if outcome.already:
        return f"Left {name(outcome.target)} {state}, as it was"
    if outcome.unread:
        return f"Clicked {name(outcome.target)}" + _read_back(None, unread=True)
    return f"{state.title()} {name(outcome.target)}"


def _read_back(holds: str | None, unread: bool) -> str:
    if unread:
        return " (what it holds could not be read back)"
    return "" if holds is None else f" (it holds {quote(holds, 200)})"


def _scrolled(outcome: did.Scrolled, name: Namer) -> str:
    moved, at, end = outcome.scroll
    target = f" {name(outcome.target)}" if outcome.target else ""
    if outcome.found:
        return f"Scrolled{target} until {quote(outcome.found, 100)} showed"
    if moved:
        return f"Scrolled{target} by {moved} px" + ("" if end is None else f", to {at} of {end}")
    if end is not None:
        return f"Did not scroll{target}: it is at its {'end' if at else 'start'}, {at} of {end}"
    turned = f"Turned the wheel over{target or ' the page'}"
    return f"{turned}, and the page answered" if outcome.answered else f"{turned}, but nothing moved"
