"""One element as one line."""

from pifoxd.page.items import Item
from pifoxd.page.quote import quote

OPTIONS = 12
VALUE = 300


def label(item: Item) -> str:
    return f"{item.role} {quote(item.name, 40 * item.brief)}" if item.name else item.role


def line(item: Item, ref: str = "", *, wanted: str | None = None) -> str:
    """`wanted` is a query: it shows a link's address, and the options that match."""
    if item.role == "text":
        return quote(item.name)
    text = label(item)
    if ref:
        text += f" [{ref}]"
    if item.state:
        text += f" {item.state}"
    if item.value:
        text += f" = {quote(item.value, VALUE)}"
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


def indent(item: Item) -> str:
    return " " * min(item.depth, 12)


def size(item: Item, wanted: str | None = None) -> int:
    """At least the bytes that a line takes, before it has a ref."""
    return len(line(item, wanted=wanted).encode()) + min(item.depth, 12) + 11 * item.acts + 1
