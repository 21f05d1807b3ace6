"""What the daemon and a display's worker say to each other, as lines of JSON."""

from typing import Literal, NamedTuple

import msgspec

from pifoxd.common.errors import Code
from pifoxd.snapshot.items import Item

Button = Literal["left", "middle", "right"]
Direction = Literal["up", "down", "left", "right"]


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def is_empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    @property
    def middle(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def within(self, other: Box) -> Box:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, right - x, bottom - y)


class App(msgspec.Struct, frozen=True):
    name: str
    pid: int
    bus: str  # its name on the accessibility bus, if it is there


class Request(msgspec.Struct, tag=True):
    pass


class Apps(Request):
    pass


class Start(Request):
    command: str


class Look(Request):
    app: App
    with_picture: bool = False


class Screen(Request):
    pass


class Cancel(Request):
    """Any line stops the input that is being sent. This one asks nothing more."""


class Input(Request, kw_only=True):
    app: App
    node: int = 0
    point: tuple[int, int] | None = None


class Click(Input):
    button: Button
    count: int


class Type(Input):
    text: str


class Press(Input):
    key: str


class Scroll(Input):
    direction: Direction
    pages: float


AnyRequest = Apps | Start | Look | Screen | Cancel | Click | Type | Press | Scroll


class Answer(msgspec.Struct, omit_defaults=True):
    code: Code | None = None
    said: str = ""
    apps: list[App] = []
    items: list[Item] | None = None  # None once it has ended, or while it does not answer
    has_ended: bool = False
    is_redrawn: bool = False
    picture: bytes = b""
    box: Box | None = None  # of the picture, on the screen
