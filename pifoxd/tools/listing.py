"""What the tools that give a list share: a filter, a budget, and a way to go on."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import fence
from pifoxd.tools.registry import TabArgs

BYTES = 8_000
Query = Annotated[str, Meta(max_length=1000, description="Only entries with all these words")]
Offset = Annotated[int, Meta(ge=0, description="Entries to skip")]


class ListArgs(TabArgs):
    query: Query = ""
    offset: Offset = 0


class Listing[T](NamedTuple):
    text: str
    entries: list[T]
    total: int
    next_offset: int | None


def listing[T](
    what: str, rows: Iterable[tuple[str, T]], query: str, offset: int, room: int = BYTES
) -> Listing[T]:
    """Each row is a line, masked already so that a query cannot probe for a secret, and its data."""
    words = query.lower().split()
    found = [row for row in rows if all(word in row[0].lower() for word in words)]
    if offset and offset >= len(found):
        raise ToolError("invalid_arguments", f"`offset` is past the end; there are {len(found)} entries.")
    end = offset
    while end < len(found) and ((room := room - len(found[end][0].encode()) - 1) >= 0 or end == offset):
        end += 1
    count = len(found) or "none"
    lines = [f"{what}: {count} matching." if words else f"{what}: {count}."]
    if found:
        lines.append(fence("\n".join(line for line, _ in found[offset:end])))
    if rest := len(found) - end:
        lines.append(f"{rest} more: repeat this call with offset={end}.")
    return Listing(
        "\n".join(lines), [data for _, data in found[offset:end]], len(found), end if rest else None
    )
