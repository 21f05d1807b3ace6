"""Data out of a tab: links, images and named fields. And the size of its viewport."""

from collections import Counter
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from pifoxd.errors import ToolError
from pifoxd.page import values
from pifoxd.page.items import Item, outline
from pifoxd.page.quote import address, quote
from pifoxd.tabs import aiming, loading, looking
from pifoxd.tabs.looking import Seen
from pifoxd.tools.call import Call
from pifoxd.tools.listing import ListArgs, listing
from pifoxd.tools.pictures import Sizes
from pifoxd.tools.registry import GROUPS, Reply, TabArgs, tool

GROUPS["links"] = "a page's links and images, with their addresses"
GROUPS["extract"] = "typed data from a page, by a schema of fields"
GROUPS["viewport"] = "the size of a tab's window"

URL_CHARS = 2000
Side = Annotated[int, Meta(ge=200, le=4000, description="CSS pixels")]


class Field(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=100)]
    label: Annotated[str, Meta(description="Column heading, or text that the value stands beside")] = ""
    selector: Annotated[str, Meta(description="CSS, within the record")] = ""
    ref: str = ""
    attribute: Annotated[str, Meta(description="Such as href; otherwise the text or value")] = ""
    type: Literal["string", "number", "integer", "boolean"] = "string"
    many: Annotated[bool, Meta(description="Every match, as a list")] = False


class Extract(ListArgs, kw_only=True):
    fields: Annotated[list[Field], Meta(min_length=1, max_length=100)]
    each: Annotated[
        str, Meta(description="Selector for the records, such as tr; otherwise the page is one")
    ] = ""


class Viewport(TabArgs, kw_only=True):
    width: Side
    height: Side


class Link(msgspec.Struct):
    text: str
    url: str


class Links(msgspec.Struct, rename="camel"):
    links: list[Link]
    total: int
    next_offset: int | None


class Drawn(msgspec.Struct):
    item: Item
    url: str
    width: int
    height: int


class Image(msgspec.Struct):
    ref: str
    alt: str
    url: str
    width: int
    height: int


class Images(msgspec.Struct, rename="camel"):
    images: list[Image]
    total: int
    next_offset: int | None


class Matches(msgspec.Struct):
    records: list[list[list[str]]]
    count: int
    decimal: str


class Records(msgspec.Struct, rename="camel"):
    records: list[dict[str, Any]]
    total: int
    next_offset: int | None
    problems: list[str]


def _site(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}" if parts.netloc else url


def _short(url: str, site: str) -> str:
    """An address on the page's own site goes without the site, which the first line names."""
    own = url.startswith(f"{site}/") and not url.startswith(f"{site}//")
    return quote(url.removeprefix(site) if own else url, URL_CHARS)


@tool("camofox_links", "read", group="links")
async def links(call: Call, args: ListArgs) -> Reply[Links]:
    """List the links that a tab shows, in frames too, each once, with its text, ref and address."""
    seen, hide = await looking.look(call.tab, await call.page(), lazy=False), call.hide
    outline(seen.items)  # which trims contexts as a snapshot does, so that both give the same refs
    site, refs = _site(seen.url), call.tab.view.refs
    rows = {}
    for item in seen.items:
        link = Link(hide(item.name), hide(item.url))
        if item.url and (link.text, link.url) not in rows:
            rows[link.text, link.url] = f"{quote(link.text)} [{refs.of(item)}] {_short(link.url, site)}", link
    shown = listing(f"Links on {address(site)}", rows.values(), args.query, args.offset)
    return Reply(shown.text, Links(*shown[1:]))


@tool("camofox_images", "read", group="links")
async def images(call: Call, args: ListArgs) -> Reply[Images]:
    """List the images that a tab shows outside frames, each once, with its alt text, ref, size and address. camofox_screenshot
    shows one by its ref, and web_fetch gets its file."""
    page, view, hide = await call.page(), call.tab.view, call.hide
    drawn, site = await page.script(list[Drawn], "images"), _site(page.activity.url)
    rows = {}
    for one in drawn:
        view.enter(one.item.doc)
        key = one.url if one.url.startswith("http") else one.item.id
        if key not in rows:
            image = Image(view.refs.of(one.item), hide(one.item.name), hide(one.url), one.width, one.height)
            rows[key] = (
                f"{quote(image.alt)} [{image.ref}] {one.width}x{one.height} {_short(image.url, site)}",
                image,
            )
    shown = listing(f"Images on {address(site)}", rows.values(), args.query, args.offset)
    return Reply(shown.text, Images(*shown[1:]))


@tool("camofox_extract", "read", group="extract")
async def extract(call: Call, args: Extract) -> Reply[Records]:
    """Extract typed data from a tab by a schema of fields, as JSON records. A field is found by label, selector
    or ref; with none of those it is the record's own text. What is missing or unclear is null, and is reported."""
    _check(args)
    page, tab = await call.page(), call.tab
    wanted = []
    for field in args.fields:
        node = 0
        if field.ref:
            item = await aiming.resolve(tab, page, field.ref, None)
            if item.frame.parent:
                raise ToolError(
                    "unsupported", f"`ref` {field.ref} is in a frame; open the frame's address in a tab."
                )
            node = (await aiming.aim(tab, page, item, "none")).spot.node
        wanted.append(
            {"node": node, "selector": field.selector, "label": field.label, "attribute": field.attribute}
        )
    matches = await page.script(Matches | None, "extract", args.each, wanted)  # type: ignore[arg-type]
    if not isinstance(matches, Matches):
        raise ToolError("invalid_arguments", "`each` or a field's `selector` is not valid CSS.")

    faults: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    rows = []
    for found in matches.records:
        record = {}
        for field, texts in zip(args.fields, found, strict=True):
            record[field.name], fault, example = _value(field, list(map(call.hide, texts)), matches.decimal)
            if fault:
                faults[field.name, fault] += 1
                examples.setdefault((field.name, fault), example)
        rows.append((msgspec.json.encode(record).decode(), record))
    problems = [
        f"{quote(name)} {fault}"
        + f" in {times} of {len(rows)} records" * bool(args.each)
        + f"{examples[name, fault]}."
        for (name, fault), times in faults.items()
    ]
    if matches.count > len(rows):
        problems.append(f"Only the first {len(rows)} of {matches.count} records were read; narrow `each`.")
    text, records, total, next_offset = listing("Records", rows, args.query, args.offset)
    return Reply("\n".join([*problems, text]), Records(records, total, next_offset, problems))


def _check(args: Extract) -> None:
    if len({field.name for field in args.fields}) < len(args.fields):
        raise ToolError("invalid_arguments", "Two of `fields` have the same `name`.")
    for field in args.fields:
        ways = sum(map(bool, (field.label, field.selector, field.ref)))
        if ways > 1 or (field.ref if args.each else not ways):
            needs = (
                "at most one of `label` and `selector`"
                if args.each
                else "one of `label`, `selector` and `ref`"
            )
            raise ToolError("invalid_arguments", f"The field {quote(field.name)} takes {needs}.")


def _value(field: Field, texts: list[str], decimal: str) -> tuple[object, str, str]:
    """A field's value; and if something is wrong, what, and an example."""
    if not texts:
        return [] if field.many else None, "was not found", ""
    if not field.many and len(set(texts)) > 1:
        return None, "has several matches", f", such as {quote(texts[0], 60)}; narrow it, or set `many`"
    found = [_typed(text, field.type, decimal) for text in texts]
    value = found if field.many else found[0]
    if None in found:
        return value, f"is not one {field.type}", f", such as {quote(texts[found.index(None)], 60)}"
    return value, "", ""


def _typed(text: str, kind: str, decimal: str) -> object:
    if kind in ("string", "boolean"):
        return text if kind == "string" else values.truth(text)
    found = values.number(text, decimal)
    if found is None or kind == "number":
        return found
    return int(found) if found == int(found) else None


@tool("camofox_viewport", "move", group="viewport")
async def viewport(call: Call, args: Viewport) -> Reply[Seen]:
    """Resize a tab's viewport, such as to 390 by 844 for a phone's layout. Gives what changed."""
    page, tab = await call.page(), call.tab
    before, mark = await page.script(Sizes, "sizes"), page.activity.mark()
    await page.script(type(None), "begin", aiming.lease(page))
    await page.resize(args.width, args.height)
    tab.viewport = args.width, args.height
    await page.script(bool, "change", 50)  # A page hears of its new size only with its next frame.
    tab.notes += (await loading.settle(page, mark, acted=False)).notes
    said = f"The viewport is {args.width}x{args.height}; it was {before.width}x{before.height}."
    return Reply(*await looking.report(tab, page, call.tabs.secrets, [said]))
