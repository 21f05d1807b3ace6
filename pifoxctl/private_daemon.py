"""A daemon in a temporary home, for commands that must leave the user's sessions and logins alone."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from pifoxctl.client import Client
from pifoxctl.errors import PifoxError
from pifoxd.common import config

# The user's settings that say what to run. The others, such as host rules, stay behind.
CARRIED = ("cache", "engine", "browser", "node", "camofox_entry", "mirror", "humanize")


@contextmanager
def running(
    settings: config.Settings, client: str, **more: object
) -> Iterator[tuple[Client, dict[str, str]]]:
    """Gives a client of that daemon, and the environment that leads others to it. `more` are further settings."""
    # macOS's own temporary folder is too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix=f"pifox-{client}-", dir="/tmp") as home:
        env = _environment(settings, {"home": home, **more})
        with Client(client=client, env=env) as owner:
            try:
                yield owner, env
            finally:
                _end(owner)


def _environment(settings: config.Settings, more: dict[str, object]) -> dict[str, str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    values = {key: getattr(settings, key) for key in CARRIED} | {"port": port} | more
    others = {name: value for name, value in os.environ.items() if not name.startswith(("PIFOX_", "PROXY_"))}
    return others | {config.variable(key): str(value) for key, value in values.items() if value is not None}


def _end(owner: Client) -> None:
    """Waits for the daemon's end, as its home is about to be deleted."""
    with suppress(PifoxError, psutil.Error):
        daemon = psutil.Process(owner.status()["daemon"]["pid"])
        owner.request("pifox/exit")
        daemon.wait(15)
