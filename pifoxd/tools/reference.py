"""The reference page, from the registry. `make tools` prints it into docs/tools.md."""

import json
from collections.abc import Iterator
from typing import Any

from pifoxd.tools import of_part
from pifoxd.tools.registry import DEFAULT, GROUPS, PART_OF, TOOLS, Tool
from pifoxd.tools.schema import flat

_START = """# Tools

`make tools` writes this page from the tools' declarations. [Pages](pages.md) and [Reading](reading.md) explain \
how to use them.

The default tools are listed to every session. `pifox_tools` lists a further group for the session that asks; \
a program, or `pifoxctl call TOOL JSON`, can call any tool without that.

| Group | For | Tools |
|---|---|---|"""
_EFFECTS = {
    "local": "Needs no browser",
    "read": "Safe to repeat",
    "move": "Changes what the browser shows or holds",
    "act": "Runs at most once",
}


def _plain(text: str) -> str:
    return text.replace("<", "&lt;").replace("|", "\\|")


def _arguments(schema: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, one in schema.get("properties", {}).items():
        items = one.get("items", {})
        kind = ", ".join(f"`{choice}`" for choice in one.get("enum", ())) or one.get("type", "any")
        kind = f"list of {items['type']}s" if items else kind
        default = f"`{json.dumps(one['default'])}`" if "default" in one else ""
        default = "required" if name in schema.get("required", ()) else default
        yield f"| `{prefix}{name}` | {kind} | {default} | {_plain(one.get('description', ''))} |"
        yield from _arguments(items, f"{prefix}{name}[].")


def _entry(tool: Tool) -> Iterator[str]:
    yield f"### {tool.name}"
    yield _plain(tool.description)
    if rows := list(_arguments(flat(tool.args))):
        yield "\n".join(["| Argument | Type | Default | Meaning |", "|---|---|---|---|", *rows])
    deadline = "" if tool.effect == "local" else f"; deadline {tool.deadline:g} s"
    fields = ", ".join(f"`{name}`" for name in flat(tool.result)["properties"])
    yield f"{_EFFECTS[tool.effect]}{deadline}. Structured result: {fields}."


def markdown() -> str:
    rows, blocks = [_START], []
    parts = dict.fromkeys(PART_OF.values(), "a part of the [toolkit](toolkit.md), which is off by default")
    for group, purpose in {DEFAULT: "everyday browsing and reading", **GROUPS, **parts}.items():
        known = (TOOLS | of_part(group)).values()
        tools = sorted((tool for tool in known if tool.group == group), key=lambda tool: tool.name)
        links = ", ".join(f"[`{tool.name}`](#{tool.name})" for tool in tools)
        rows.append(f"| {group} | {purpose} | {links} |")
        blocks += [f"## {group.title()}", *(block for tool in tools for block in _entry(tool))]
    return "\n\n".join(["\n".join(rows), *blocks])


if __name__ == "__main__":
    print(markdown())
