"""Show which parts of the toolkit are on, and why one that is listed cannot work. This starts nothing."""

import os
import re
import shutil

from pifoxctl import control, terminal
from pifoxctl.arguments import parse
from pifoxctl.errors import PifoxError
from pifoxd.common import config
from pifoxd.toolkit import needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.connection import Json


def run(argv: list[str]) -> int:
    given = parse(argv, "toolkit [--json]", __doc__)
    found = describe(control.ask("pifox/status"))
    if "json" in given:
        terminal.say_json(found)
    else:
        terminal.say(render(found))
    return 0


def describe(status: Json | None) -> Json:
    try:
        settings = config.load().settings
    except config.ConfigError as error:
        raise PifoxError("unavailable", str(error)) from None
    allowed = status["daemon"].get("toolkit", ()) if status else settings.toolkit
    rules = [
        {"pattern": _as_pattern(rule.model), "shell": rule.shell, "patch": rule.patch}
        for rule in settings.execution_rules
    ]
    return {
        "parts": {part: _problem(part, settings, part in allowed) for part in settings.toolkit},
        "rules": rules,
    }


def render(found: Json) -> str:
    working = [part for part, problem in found["parts"].items() if not problem]
    lines = [f"Toolkit  {', '.join(working) or 'no part is on'}"]
    return "\n".join(
        lines + [f"{'':9}{part} cannot work: {why}" for part, why in found["parts"].items() if why]
    )


def _problem(part: str, settings: config.Settings, is_allowed: bool) -> str:
    if not is_allowed and part != "compaction":  # That one runs in pi.
        return "the running daemon lacks it; list it in config.toml, and run `pifoxctl reload`"
    if part == "image" and not (
        settings.openai_key or shutil.which(settings.pi) or "PI_CODING_AGENT" in os.environ
    ):
        return "there is no OPENAI_API_KEY, and no pi to ask for its login"
    return needs.of_desktop(os.environ, is_private=True) if part == "desktop" else ""


def _as_pattern(glob: str) -> str:
    """A regular expression that JavaScript reads too."""
    return "^" + re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".") + "$"
