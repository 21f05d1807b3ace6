"""The pi extension, and the list of tools that it declares without asking the daemon."""

import json
from pathlib import Path

from pifoxd.common.protocol import LIMITS, PROTOCOL, SETTINGS

EXTENSION = Path(__file__).with_name("pifox.js")
TOOLS = Path(__file__).with_name("tools.json")
TOOLKIT = Path(__file__).with_name("toolkit.json")


def toolkit_json() -> str:
    """What toolkit.json should hold."""
    from pifoxd.common.config import PARTS
    from pifoxd.tools import catalog

    lines = ",\n".join(json.dumps(tool) for tool in catalog(PARTS)["tools"] if tool["group"] in PARTS)
    return f"[\n{lines}\n]\n"


def tools_json() -> str:
    """What tools.json should hold: one tool a line."""
    from pifoxd.tools import catalog

    lines = ",\n".join(json.dumps(tool) for tool in catalog()["tools"])
    variables = f'"limits": {json.dumps(LIMITS)}, "settings": {json.dumps(SETTINGS)}'
    return f'{{"protocol": {PROTOCOL}, {variables}, "tools": [\n{lines}\n]}}\n'
