"""Show each setting and where it was set, with secrets masked.

These are the running daemon's. If there is none, they are what one started from here would get.
"""

import json

from pifoxctl import control, terminal
from pifoxctl.arguments import parse
from pifoxctl.errors import PifoxError
from pifoxd.common import client_settings, config


def run(argv: list[str]) -> int:
    given = parse(argv, "config [--json]", __doc__)
    running = control.ask("pifox/config")
    try:
        here = config.load().describe()
    except config.ConfigError as error:
        raise PifoxError("unavailable", str(error)) from None
    own = {
        row["key"]: row
        for row in here
        if row["key"] in client_settings.OWN and row["source"] == "environment"
    }
    rows = [own.get(row["key"], row) for row in running["settings"]] if running else here
    if "json" in given:
        terminal.say_json({"running": bool(running), "settings": rows})
        return 0
    cells = [(row["key"], row["variable"], row["source"], _shown(row["value"])) for row in rows]
    terminal.say(terminal.table([("KEY", "VARIABLE", "SOURCE", "VALUE"), *cells]))
    in_use = {row["key"]: _shown(row["value"]) for row in rows}
    unused = [
        row for row in here if row["source"] != "default" and _shown(row["value"]) != in_use.get(row["key"])
    ]
    if unused:
        terminal.say(
            f"\nThe running daemon does not use your {', '.join(row['key'] for row in unused)}. "
            "Run `pifoxctl reload` after a change to config.toml, or `pifoxctl daemon stop` for a variable."
        )
    return 0


def _shown(value: object) -> str:
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        value = ",".join(value)
    if value is None or value == "":
        return "-"
    return value if isinstance(value, str) else json.dumps(value)
