"""Which option of a list some text names. No I/O."""

import re
from collections.abc import Callable, Sequence

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote


class Option(msgspec.Struct):
    label: str
    value: str = ""
    disabled: bool = False
    # Of one that the page draws:
    id: int = 0
    aliases: list[str] = []  # its first line, and its name for screen readers
    marked: bool = False
    ticks: bool = False  # A click turns it on or off.


def exact(options: Sequence[Option], text: str) -> int | None:
    """By label, else by value, else by label in any case."""
    label = " ".join(text.split())
    return _only(
        options,
        text,
        lambda option: option.label == label,
        lambda option: option.value == text and (bool(text) or not option.id),
        lambda option: label in option.aliases,
        lambda option: option.label.casefold() == label.casefold(),
    )


def loose(options: Sequence[Option], text: str) -> int | None:
    """By a label with a remark or a sign, such as `Default (bug, …)`. Only a whole list can show that it is the one."""
    label = re.escape(" ".join(text.split()))
    pattern = re.compile(rf"\W*{label}(\W*|\s*[(\[,:·|].*|\s+[–—-]\s.*)", re.IGNORECASE)
    return _only(options, text, lambda option: bool(text.strip() and pattern.fullmatch(option.label)))


def listed(options: Sequence[Option], text: str) -> str:
    """Some of the labels for a message, those that have the text first."""
    labels = list(dict.fromkeys(option.label for option in options))
    near = [label for label in labels if text.lower() in label.lower()] or labels
    rest = len(labels) - len(near[:20])
    return (", ".join(quote(label, 60) for label in near[:20]) or "none") + (
        f" and {rest} more" if rest else ""
    )


def _only(options: Sequence[Option], text: str, *tests: Callable[[Option], bool]) -> int | None:
    for test in tests:
        found = [at for at, option in enumerate(options) if test(option)]
        usable = [options[at] for at in found if not options[at].disabled]
        if len({option.value or option.id for option in usable}) > 1:
            raise _ambiguity(usable, text)
        if usable:
            return next(at for at in found if not options[at].disabled)
        if found:
            raise ToolError("not_actionable", f"The option {quote(text, 100)} is disabled; choose another.")
    return None


def _ambiguity(options: list[Option], text: str) -> ToolError:
    if len({option.label for option in options}) > 1:
        advice = f"give one whole: {listed(options, '')}"
    elif all(option.value for option in options):
        advice = f"give one's value: {', '.join(quote(option.value, 60) for option in options[:10])}"
    else:
        advice = "click the list open, and then the option's ref"
    return ToolError("ambiguous", f"Several options are called {quote(text, 100)}; {advice}.")
