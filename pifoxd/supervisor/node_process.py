"""The server's Node process. It can be started ahead, to load Playwright while the daemon is still being imported."""

import os
import re
import secrets
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import trio

from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.supervisor import setup
from pifoxd.supervisor.process_tree import TOKEN
from pifoxd.supervisor.setup import Install

PLUGIN = Path(__file__).parent.parent / "backends/driver/plugin"
HEAP = ("--max-semi-space-size=4",)  # MB. It passes messages on, and keeps few.
# Nothing else of the daemon's environment, such as a search token, reaches the browser.
_PASSED = re.compile(
    r"PATH|HOME|USER|LOGNAME|TZ|LANG|LANGUAGE|LC_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|FONTCONFIG_\w+"
    r"|(DY)?LD_LIBRARY_PATH|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|PROXY_\w+|CAMOFOX_(LOCALE|TIMEZONE)"
)
_NEVER = str(10**9)


class Node(NamedTuple):
    process: trio.Process
    line: socket.socket


class Waiting(NamedTuple):
    """It ends by itself when its pipe closes with no orders."""

    node: Node
    orders: int
    token: str
    settings: Settings
    install: Install

    def proceed(self, environment: dict[str, str], folder: str) -> Node:
        with suppress(BrokenPipeError), open(self.orders, "wb") as pipe:
            pipe.write(msgspec.json.encode({"environment": environment, "folder": folder}))
        return self.node

    async def dismiss(self) -> None:
        os.close(self.orders)
        self.node.line.close()
        self.node.process.kill()
        await self.node.process.wait()


async def start(install: Install, environment: dict[str, str], *first: str, **options: Any) -> Node:
    """`first` are further arguments for Node."""
    ours, theirs = socket.socketpair()
    with theirs, trio.CancelScope(shield=True):
        process = await trio.lowlevel.open_process(
            [install.node, *HEAP, *first, "--import", (PLUGIN / "boot.js").as_uri(), install.entry],
            stdin=theirs.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            umask=0o077,
            start_new_session=True,
            **options,
        )
    return Node(process, ours)


async def start_ahead(settings: Settings) -> Waiting | None:
    with suppress(ToolError, OSError):
        if not (settings.url or settings.cdp_url) and (install := setup.find(settings)):
            token, (reading, writing) = secrets.token_hex(16), os.pipe()
            environment = variables(settings, install) | {TOKEN: token, "PIFOX_ORDERS": str(reading)}
            with open(reading, "rb"):
                node = await start(
                    install, environment, "--import", (PLUGIN / "ahead.js").as_uri(), pass_fds=[reading]
                )
            return Waiting(node, writing, token, settings, install)
    return None


def variables(settings: Settings, install: Install) -> dict[str, str]:
    """Those that are the same for each start."""
    return {
        **{name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)},
        **_locale(),
        **install.env,
        "PIFOX_ENGINE": settings.engine,
        "PIFOX_HUMANIZE": str(settings.humanize),
        "PIFOX_BROWSER": str(install.browser or ""),
        "MOZ_ALLOW_DOWNGRADE": "1",  # Firefox would ask before it opens a profile that a newer one has used.
        "CAMOFOX_BIND_HOST": "127.0.0.1",
        "CAMOFOX_CRASH_REPORT_ENABLED": "false",
        # The daemon decides when things end, and how many there may be.
        "SESSION_TIMEOUT_MS": "0",
        "BROWSER_IDLE_TIMEOUT_MS": "0",
        "MAX_SESSIONS": _NEVER,
        "BROWSER_RSS_RESTART_THRESHOLD_MB": _NEVER,
        "NATIVE_MEM_RESTART_THRESHOLD_MB": _NEVER,
    }


def _locale() -> dict[str, str]:
    """Without an installed UTF-8 locale, a browser cannot open a file whose name is not ASCII."""
    if sys.platform != "linux":
        return {}
    language = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    kept = (
        {"LANGUAGE": language.partition(".")[0]} if "_" in language and not os.environ.get("LANGUAGE") else {}
    )
    return {"LC_ALL": "C.UTF-8", **kept}
