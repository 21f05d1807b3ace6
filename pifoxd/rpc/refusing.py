"""With a bad config under systemd, the daemon stays and tells each client. To exit would fail the socket's unit."""

import json
import select
import socket
import sys
from contextlib import suppress

from pifoxd.common import config, systemd

IDLE_SECONDS = 30  # within the watchdog's time, and long enough for systemd's limit on starts
_FAILED = -32000


def until_config_is_good(manager: systemd.Manager, listener: socket.socket) -> bool:
    """False if clients have stopped coming and the config is still bad."""
    while True:
        try:
            config.load()
        except config.ConfigError as error:
            print(f"pifoxd: {error}", file=sys.stderr, flush=True)
            manager.notify("READY=1", "WATCHDOG=1", f"STATUS={' '.join(str(error).split())}")
            if select.select([listener], [], [], 0)[0]:
                _refuse(listener, str(error))
            if not select.select([listener], [], [], IDLE_SECONDS)[0]:
                return False
        else:
            return True


def _refuse(listener: socket.socket, message: str) -> None:
    with suppress(OSError), listener.accept()[0] as client:
        client.settimeout(2)
        number = None
        with suppress(ValueError, AttributeError, RecursionError), client.makefile("rb") as lines:
            number = json.loads(lines.readline(1 << 20)).get("id")
        error = {"code": _FAILED, "message": message, "data": {"code": "unavailable"}}
        client.sendall(json.dumps({"jsonrpc": "2.0", "id": number, "error": error}).encode() + b"\n")
