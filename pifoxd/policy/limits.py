"""A daemon has the environment of whoever started it, so it may lack limits that a later client has set."""

from collections.abc import Mapping
from typing import Literal

from pifoxd.config import Settings
from pifoxd.errors import ToolError

Variable = Literal["PIFOX_ALLOW_HOSTS", "PIFOX_DENY_HOSTS", "PIFOX_BLOCKED_NETWORKS", "PIFOX_LOCKED_PROFILES"]


def demand(settings: Settings, limits: Mapping[Variable, str]) -> None:
    """Raises `blocked` unless the daemon is at least as strict."""
    for variable, text in limits.items():
        key = variable.removeprefix("PIFOX_").lower()
        wanted, held = {part.strip() for part in text.split(",")} - {""}, set(getattr(settings, key))
        if wanted and not (held and held <= wanted if key == "allow_hosts" else held >= wanted):
            advice = f"set `{key}` in config.toml and run `pifoxctl reload`, or run `pifoxctl daemon stop`"
            raise ToolError("blocked", f"The running daemon does not enforce your {variable}; {advice}.")
