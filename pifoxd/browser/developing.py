"""What the tools for developers ask of a page, and what they are told."""

from typing import Literal

import msgspec


class Route(msgspec.Struct, frozen=True, rename="camel"):
    """What becomes of the requests whose address matches. With no `status` and no `abort`, they go on."""

    pattern: str  # a regular expression that Python and JavaScript read alike
    delay: int = 0
    abort: Literal["", "failed", "internetdisconnected"] = ""
    status: int = 0
    body: str = ""
    file: str = ""  # It is read anew for each request.
    content_type: str = "text/plain"


class Device(msgspec.Struct, frozen=True, rename="camel"):
    name: str
    user_agent: str
    width: int
    height: int
    device_scale_factor: float
    is_mobile: bool
    has_touch: bool


class Emulation(msgspec.Struct, frozen=True, rename="camel"):
    device: Device | None = None
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: bool = False
    offline: bool = False
    geolocation: tuple[float, float] | None = None
    permissions: tuple[str, ...] | None = None


class Header(msgspec.Struct):
    name: str
    value: str


class SocketFrame(msgspec.Struct):
    sent: bool
    ms: int  # since the socket opened
    text: str | None  # None if it is binary
    size: int


class Details(msgspec.Struct, rename="camel"):
    request_headers: list[Header] = []
    response_headers: list[Header] = []
    body: bytes = b""  # its start
    body_size: int = 0
    timing: dict[str, float] = {}  # by the names of Resource Timing, and -1 where it is not known
    frames: list[SocketFrame] = []
    frame_count: int = 0
