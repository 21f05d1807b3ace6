"""`pifox_call`, by which an MCP host reaches the tools that are not in its list."""

from typing import Any

import msgspec

from pifoxd.common.config import suggest
from pifoxd.common.errors import ToolError
from pifoxd.tools.registry import PART_OF, TOOLS

NAME = "pifox_call"
DESCRIPTION = {
    "name": NAME,
    "description": "Run a tool that pifox_tools has named.",
    "inputSchema": {
        "type": "object",
        # A string, as some providers reject an object whose properties are not declared.
        "properties": {
            "tool": {"type": "string"},
            "arguments": {"type": "string", "description": "A JSON object"},
        },
        "required": ["tool"],
    },
    "annotations": {"readOnlyHint": False, "destructiveHint": True},
}


class _Relayed(msgspec.Struct, forbid_unknown_fields=True):
    tool: str
    arguments: dict[str, Any] | str | None = None


def unwrap(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    try:
        relayed = msgspec.convert(given, _Relayed)
        arguments = relayed.arguments or {}
        if isinstance(arguments, str):
            arguments = msgspec.json.decode(arguments, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"Give `tool`, and its own arguments as a JSON object in `arguments` ({error})."
        raise ToolError("invalid_arguments", message) from None
    if relayed.tool in TOOLS or relayed.tool in PART_OF:
        return relayed.tool, arguments
    name = relayed.tool[:100]
    raise ToolError(
        "invalid_arguments", f"There is no tool {name!r}.{suggest(name, TOOLS) or ' pifox_tools finds them.'}"
    )
