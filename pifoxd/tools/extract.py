"""The `extract` group: typed data out of a tab."""

from collections import Counter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.snapshot import values
from pifoxd.tabs import aim, locate
from pifoxd.tools.call import Call
from pifoxd.tools.listing import ListArgs, listing
from pifoxd.tools.registry import GROUPS, Reply, tool

GROUPS["extract"] = "typed data from a page, by a schema of fields"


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


class Matches(msgspec.Struct):
    records: list[list[list[str]]]
    count: int
    decimal: str


class Records(msgspec.Struct, rename="camel"):
    records: list[dict[str, Any]]
    total: int
    next_offset: int | None
    problems: list[str]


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
            item = await locate.resolve(tab, page, field.ref, None)
            if item.frame.parent:
                raise ToolError(
                    "unsupported", f"`ref` {field.ref} is in a frame; open the frame's address in a tab."
                )
            node = (await aim.facts_of(tab, page, item)).node
        wanted.append(
            {"node": node, "selector": field.selector, "label": field.label, "attribute": field.attribute}
        )
    matches = await page.script_or_none(Matches, "extract", args.each, wanted)
    if not matches:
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
    problems = []
    for (name, fault), times in faults.items():
        where = f" in {times} of {len(rows)} records" if args.each else ""
        problems.append(f"{quote(name)} {fault}{where}{examples[name, fault]}.")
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
