"""Which part of a document is wanted, and that part. Light, as the daemon imports it."""

import msgspec


class View(msgspec.Struct, frozen=True):
    query: str = ""
    offset: int | None = None
    fragment: str = ""
    full: bool = False
    outline: bool = False
    room: int = 50_000  # bytes, for the whole result


class Excerpt(msgspec.Struct):
    text: str
    title: str
    offset: int
    next_offset: int | None
    total: int
    notes: list[str]
    scans: list[int] = []  # The pages of a PDF in it that are pictures,
    pictures: list[bytes] = []  # and those as JPEG.
