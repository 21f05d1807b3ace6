"""Show the end of the daemon's log, or with --server the browser server's."""

import os
import sys
import time
from collections import deque
from pathlib import Path
from typing import TextIO

from pifoxctl import settings, terminal
from pifoxctl.arguments import number, parse


def run(argv: list[str]) -> int:
    argv = [{"-f": "--follow", "-n": "--lines"}.get(word, word) for word in argv]
    given = parse(argv, "logs [--server] [--lines=N] [--follow]", __doc__)
    path = Path(settings.home(os.environ), "camofox.log" if "server" in given else "pifoxd.log")
    lines = number({"lines": "50", **given}, "lines")
    if not path.exists():
        terminal.complain(f"Nothing is logged in {path} yet.")
    while True:
        if path.exists():
            _show(path, lines, follow="follow" in given)
        if "follow" not in given:
            return 0
        lines = None  # A file that appears from now on is all new.
        time.sleep(0.2)


def _show(path: Path, last: int | None, *, follow: bool) -> None:
    """Print the last lines, and with `follow` the new ones until the file is rotated."""
    with path.open(encoding="utf-8", errors="replace") as log:
        text = "".join(deque(log, last))
        while True:
            rotated = _rotated(path, log)  # asked first, so that its last lines are still read
            if text := text + log.read():
                terminal.say(text.removesuffix("\n"))
                sys.stdout.flush()
            if rotated or not follow:
                return
            text = ""
            time.sleep(0.2)


def _rotated(path: Path, log: TextIO) -> bool:
    try:
        now = path.stat()
    except FileNotFoundError:
        return True
    return not os.path.samestat(now, os.fstat(log.fileno())) or now.st_size < log.tell()
