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
    took: bool = True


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
    at: int
    end: int


@dataclass
class Scrolled:
    target: Element | None
    scroll: Scroll | None  # None if nothing there has a scroll bar


@dataclass
class Typed:
    target: Element | None  # None for the focus


@dataclass
class Selected:
    target: Element


@dataclass
class Pressed:
    key: str
    target: Element | None


@dataclass
class Uploaded:
    target: Element
    files: int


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
