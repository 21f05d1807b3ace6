"""`python -m pifoxctl.pi` writes tools.json again."""

from pifoxctl.pi import TOOLS, tools_json

TOOLS.write_text(tools_json())
