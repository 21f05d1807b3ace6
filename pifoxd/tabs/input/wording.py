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
        case did.Typed(field):
            return f"Typed into {name(field)}" if field else "Typed at the focus"
        case did.Selected(element):
            return f"Selected in {name(element)}"
        case did.Pressed(key, field):
            # A single character may be part of a password.
            pressed = f"Pressed {key}" if len(key) > 1 else "Pressed a key"
            return f"{pressed} in {name(field)}" if field else pressed
        case did.Uploaded(element, files):
            return f"Uploaded {counted(files, 'file')} to {name(element)}"
        case did.Answered(question, accepted):
            return f"{'Accepted' if accepted else 'Dismissed'} the dialog {quote(question, 100)}"
        case did.AlertClosed():
            return "Closed the alert"
        case did.Travelled(way):
            return "Reloaded" if way == "reload" else f"Went {way}"
        case did.Waited():
            return f"Waited for {awaited(outcome)}"
    assert_never(outcome)


def _checked(outcome: did.Checked, name: Namer) -> str:
    state = "checked" if outcome.wanted else "unchecked"
    if outcome.already:
        return f"Left {name(outcome.target)} {state}, as it was"
    if not outcome.took:
        return f"Clicked {name(outcome.target)}, but it is not {state}"
    return f"{state.title()} {name(outcome.target)}"


def _scrolled(outcome: did.Scrolled, name: Namer) -> str:
    words = f"Scrolled {name(outcome.target)}" if outcome.target else "Scrolled"
    if scroll := outcome.scroll:
        words += f" by {scroll.moved} px, to {scroll.at} of {scroll.end}"
    return words
