"""What the view's page sends."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

MOST_TEXT = 20_000
Pixels = Annotated[float, Meta(ge=-100_000, le=100_000)]


class Message(msgspec.Struct, tag_field="type", tag=str.lower):
    pass


class Watch(Message):
    session: str
    tab: str


class Command(Message):
    """For the tab that is watched."""

    name: Literal["take", "give", "close", "back", "reload"]


class Revoke(Message):
    session: str


class Drawn(Message):
    """The last picture is on the screen."""


class Mouse(Message):
    kind: Literal["move", "down", "up"]
    x: Pixels
    y: Pixels
    button: Literal["left", "middle", "right"] = "left"
    count: Annotated[int, Meta(ge=0, le=3)] = 1


class Wheel(Message):
    x: Pixels
    y: Pixels
    dx: Pixels
    dy: Pixels


class Key(Message):
    """One that writes nothing, with its modifiers."""

    name: Annotated[str, Meta(max_length=60)]


class Text(Message):
    text: Annotated[str, Meta(max_length=MOST_TEXT)]


class Answer(Message):
    accept: bool
    text: Annotated[str, Meta(max_length=MOST_TEXT)] = ""


Input = Mouse | Wheel | Key | Text | Answer
AnyMessage = Watch | Command | Revoke | Drawn | Input
