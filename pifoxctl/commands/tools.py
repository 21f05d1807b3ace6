"""List the tools by group, or show one tool's description and arguments."""

import json
from typing import Any

from pifoxctl import terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.client import Client


def run(argv: list[str]) -> int:
    given = parse(argv, "tools [TOOL] [--json]", __doc__)
    with Client(client="pifoxctl") as client:
        tools = {tool["name"]: tool for tool in client.request("pifox/tools")["tools"]}
    name = given.get("tool")
    if name is not None and name not in tools:
        raise UsageError(f"There is no tool {name!r}. `pifoxctl tools` lists them.")
    if "json" in given:
        terminal.say_json(tools[name] if name else list(tools.values()))
    elif name:
        arguments = terminal.table(_arguments(tools[name]["inputSchema"], "  "))
        terminal.say(f"{name}\n\n{tools[name]['description']}\n\n{arguments}".rstrip())
    else:
        rows = [
            (name, tool["group"], tool["description"].partition(". ")[0].rstrip("."))
            for name, tool in tools.items()
        ]
        terminal.say(terminal.table([("TOOL", "GROUP", "USE"), *rows]))
    return 0


def _arguments(schema: dict[str, Any], indent: str) -> list[tuple[str, str, str]]:
    rows = []
    for name, field in schema.get("properties", {}).items():
        notes = [
            "Required." if name in schema.get("required", ()) else "",
            field.get("description", ""),
            f"One of: {', '.join(map(str, field['enum']))}." if "enum" in field else "",
            f"Default: {json.dumps(field['default'])}." if "default" in field else "",
        ]
        rows.append((indent + name, field.get("type", "any"), " ".join(filter(None, notes))))
        rows += _arguments(field.get("items", field), indent + "  ")
    return rows
