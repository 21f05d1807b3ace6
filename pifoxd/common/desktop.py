"""A notification on the user's desktop, if there is one."""

import html
import subprocess
import sys
from contextlib import suppress

import trio

_APPLE_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


async def notify(title: str, text: str) -> None:
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLE_SCRIPT, title, text]
    else:  # It reads markup and backslashes in the text.
        command = [
            "notify-send",
            "--app-name=PiFox",
            "--",
            title,
            html.escape(text, quote=False).replace("\\", "\\\\"),
        ]
    with trio.move_on_after(3), suppress(OSError):
        await trio.run_process(command, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
