"""A page or a file once it is read: a row of parts, from which every view is cut."""

import msgspec


class Part(msgspec.Struct, array_like=True):
    text: str
    gap: str = "\n\n"  # What stands between the part before and this one.
    level: int = 0  # Of a heading.
    main: bool = True
    anchors: list[str] = []
    picture: int = 0  # The number of a PDF's page that it stands for, as that has no text.


class Document(msgspec.Struct):
    parts: list[Part]
    title: str = ""
    verbatim: bool = False  # Text that was not converted, and must come back as it is.
    pdf: str = ""  # The path of the file that it was read from.


def join(parts: list[Part]) -> str:
    return "".join([part.gap + part.text for part in parts])[len(parts[0].gap) :] if parts else ""
