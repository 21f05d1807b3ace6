"""What one client has set in its environment. Some of it is its own, and the rest must be as the daemon has it."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from pifoxd.common import config
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.common.protocol import LIMITS

OWN = (
    "user_id", "session", "secrets", "upload_folders", "search_provider", "kagi_token", "searxng_url",
    "openai_key", "openai_model", "openai_url", "kagi_url", "duckduckgo_url", "kagi_api_key", "chatgpt_url", "pi",
    "toolkit", "execution_rules",
)  # fmt: skip
ROOM = 50_000  # pi's own limit
_FINDS_THE_DAEMON = ("home", "socket")
_PLAIN_VARIABLES = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR")
_FOR_CAMOFOX = ("CAMOFOX_LOCALE", "CAMOFOX_TIMEZONE")


class ClientSettings:
    def __init__(self, variables: Mapping[str, str], cwd: Path | None) -> None:
        self.cwd = cwd
        # For what is started in its name. The daemon's other variables are those of whoever started it.
        self.environment = {name: os.environ[name] for name in _PLAIN_VARIABLES if name in os.environ}
        self.umask = 0o022
        self.room = ROOM  # bytes of text in a result
        self.has_fixed_tools = False  # It reaches further tools by way of `pifox_call`.
        try:
            given = config.from_environment(variables, cwd or Path("/"))
        except config.ConfigError as error:
            raise ToolError("invalid_arguments", str(error)) from None
        self._own = {key: value for key, value in given.items() if key in OWN}
        self._shared = {
            key: value
            for key, value in given.items()
            if key not in OWN + _FINDS_THE_DAEMON and config.variable(key) not in LIMITS
        }
        if not self._shared.keys() & {"https_proxy", "http_proxy"}:
            self._shared.pop("no_proxy", None)  # It means nothing by itself.
        # Without a host, variables that start so are some other program's.
        starts = _FOR_CAMOFOX + (("PROXY_",) if config.has_upstream_proxy(variables) else ())
        self._for_camofox = {
            name: value for name, value in variables.items() if value and name.startswith(starts)
        }

    def applied_to(self, settings: Settings) -> Settings:
        return msgspec.structs.replace(settings, **self._own) if self._own else settings

    def require_honoured(self, settings: Settings) -> None:
        """Raises `blocked` if the browser would not be the one that this client asks for."""
        others = [
            config.variable(key) for key, value in self._shared.items() if getattr(settings, key) != value
        ]
        others += [name for name, value in self._for_camofox.items() if os.environ.get(name) != value]
        if others:
            raise ToolError(
                "blocked",
                f"The running daemon serves other clients with another {', '.join(others)}, so nothing was done. "
                "Unset that, use another PIFOX_HOME, or run `pifoxctl daemon stop`.",
            )


def forget_starter(*, on_demand: bool) -> None:
    """Takes from the daemon's environment what belongs to the client that started it."""
    for key in OWN:
        if on_demand or key != "toolkit":  # A person who starts the daemon by hand means it for all.
            os.environ.pop(config.variable(key), None)
