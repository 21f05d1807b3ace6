"""One element as one line."""

from pifoxd.common.quote import quote
from pifoxd.snapshot.items import Item, Portion

OPTIONS = 12
VALUE = 300
LINES_VALUE = 1500  # of an editor, or any value of several lines
BRIEF_NAME = 40
REF_BYTES = 11


def label(item: Item) -> str:
    if item.caption:
        return f"{item.role} {quote(item.caption)}"
    if not item.name:
        return item.role
    return f"{item.role} {quote(item.name, BRIEF_NAME) if item.brief else quote(item.name)}"


def line(item: Item, ref: str = "", *, wanted: str | None = None) -> str:
    """`wanted` is a query: it shows a link's address, and the options that match."""
    if item.role == "text":
        return quote(item.name)
    text = label(item)
    if ref:
        text += f" [{ref}]"
    if item.state:
        text += f" {item.state}"
    if item.portion:
        text += f" ({_portion(item.portion)})"
    if item.value:
        most = LINES_VALUE if "\n" in item.value else VALUE
        text += f" = {quote(item.value, most)}"
    if item.hint:
        text += f" hint {quote(item.hint)}"
    if item.context:
        text += f" in {quote(' '.join(item.context), 100)}"
    if item.options:
        options = [one for one in item.options if wanted and wanted in one.lower()] or item.options
        text += " options " + ", ".join(quote(one, 60) for one in options[:OPTIONS])
        if (rest := len(item.options) - len(options[:OPTIONS])) > 0:
            text += f" and {rest} more"
    if wanted is not None and item.url:
        text += f" to {quote(item.url, 200)}"
    return text


def _portion(portion: Portion) -> str:
    total = f"{('about ' if portion.about else '')}{portion.total}" if portion.total else "perhaps more"
    return f"only {portion.unit} {portion.first} to {portion.last} of {total}"


def indent(item: Item) -> str:
    return " " * min(item.depth, 12)


def size(item: Item, wanted: str | None = None) -> int:
    """At least the bytes that a line takes, before it has a ref."""
    ref_bytes = REF_BYTES if item.acts else 0
    return len(indent(item)) + len(line(item, wanted=wanted).encode()) + ref_bytes + 1
