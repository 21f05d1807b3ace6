"""Where the user's running Chrome listens, once they have switched remote debugging on."""

import os
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path

from pifoxd.common.errors import ToolError

SWITCH = "chrome://inspect/#remote-debugging"
_ON_MAC = ("Google/Chrome", "Chromium")
_ON_LINUX = ("google-chrome", "chromium")


def folders(given: Path | None) -> list[Path]:
    """The user data folders that exist."""
    if given:
        usual = [given]
    elif sys.platform == "darwin":
        usual = [Path.home() / "Library/Application Support" / name for name in _ON_MAC]
    else:
        usual = [
            Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", name) for name in _ON_LINUX
        ]
        usual += [
            Path.home() / "snap/chromium/common/chromium",
            Path.home() / ".var/app/com.google.Chrome/config/google-chrome",
        ]
    return [folder for folder in usual if folder.is_dir()]


def address(given: Path | None) -> str:
    if not (known := folders(given)):
        raise ToolError(
            "unavailable",
            "Chrome's user data folder was not found; the user can name it in PIFOX_CHROME_DATA.",
        )
    for folder in known:
        with suppress(OSError, UnicodeError, OverflowError):
            found = re.match(
                r"(\d+)\s+(/devtools/[\w/-]+)", (folder / "DevToolsActivePort").read_text("ascii")
            )
            if found:
                # The file outlives Chrome. A connection that sends nothing brings up no prompt.
                socket.create_connection(("127.0.0.1", int(found[1])), timeout=1).close()
                return f"ws://127.0.0.1:{found[1]}{found[2]}"
    message = f"Chrome is not running with remote debugging. The user must start it, open {SWITCH}, and switch that on once."
    raise ToolError("unavailable", message)
