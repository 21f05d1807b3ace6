"""What each kind of step did. `wording.py` puts these into words."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Element(NamedTuple):
    label: str  # its role and quoted name
    ref: str


class Place(NamedTuple):
    x: float
    y: float


@dataclass
class Clicked:
    target: Element | Place
    button: Literal["left", "right"] = "left"
    count: int = 1


@dataclass
class Checked:
    target: Element
    wanted: bool
    already: bool = False
    unread: bool = False


@dataclass
class Hovered:
    target: Element | Place


@dataclass
class Dragged:
    target: Element | Place
    onto: Element | None


@dataclass
class ScrolledTo:
    target: Element


class Scroll(NamedTuple):
    moved: int
    at: int | None = None  # None where the page scrolls by itself
    end: int | None = None


@dataclass
class Scrolled:
    target: Element | None
    scroll: Scroll
    answered: bool = False  # Nothing moved, but the page changed in answer to the wheel.
    found: str = ""


@dataclass
class Typed:
    target: Element | None  # None for the focus
    holds: str | None = None  # if the page has formatted the text
    unread: bool = False


@dataclass
class Selected:
    target: Element
    holds: str | None = None  # if that is not just what was asked
    unread: bool = False


@dataclass
class Pressed:
    key: str
    target: Element | None


@dataclass
class Uploaded:
    target: Element
    files: int
    unread: bool = False


@dataclass
class Answered:
    question: str
    accepted: bool


@dataclass
class AlertClosed:
    pass


@dataclass
class Travelled:
    way: str
    asked: bool = False  # The page asks whether to leave, and has not left yet.


@dataclass
class Waited:
    what: str
    gone: bool


Outcome = (
    Clicked
    | Checked
    | Hovered
    | Dragged
    | ScrolledTo
    | Scrolled
    | Typed
    | Selected
    | Pressed
    | Uploaded
    | Answered
    | AlertClosed
    | Travelled
    | Waited
)
