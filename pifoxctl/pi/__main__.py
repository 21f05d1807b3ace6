"""`python -m pifoxctl.pi` writes the lists of tools again."""

from pifoxctl.pi import TOOLKIT, TOOLS, toolkit_json, tools_json

TOOLS.write_text(tools_json())
TOOLKIT.write_text(toolkit_json())
