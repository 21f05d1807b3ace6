"""A daemon has the environment of whoever started it, so it may lack limits that a later client has set."""

from collections.abc import Mapping

from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError


def require_enforced(settings: Settings, limits: Mapping[str, str]) -> None:
    """Raises `blocked` unless the daemon is at least as strict."""
    for variable, text in limits.items():
        key = variable.removeprefix("PIFOX_").lower()
        wanted, held = {part.strip() for part in text.split(",")} - {""}, set(getattr(settings, key))
        is_enforced = bool(held) and held <= wanted if key == "allow_hosts" else held >= wanted
        if wanted and not is_enforced:
            advice = f"set `{key}` in config.toml and run `pifoxctl reload`, or run `pifoxctl daemon stop`"
            raise ToolError("blocked", f"The running daemon does not enforce your {variable}; {advice}.")
