"""What all installers share: the lock, the marker and the way they report."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from pifoxd.supervisor.setup.layout import MARKER, Failure, Part, Progress


class SetupError(Exception):
    """The message gives the cause, and what mends it."""


def tell(event: Progress | Failure) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.buffer.flush()


def install(name: str, part: Part, fill: Callable[[Path], None], *, force: bool) -> None:
    """Has `fill` build the part's folder from nothing, unless someone else has by our turn.

    The folder is built in place, as conda packages record their prefix; the marker makes it atomic.
    """
    if part.present() and not force:
        return
    folder = Path(part.folder)
    with open(f"{folder}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            tell(Progress(f"Waiting for another process that installs {name}"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        if part.present() and not force:
            return
        # An npm that outlives us keeps the lock, so that nobody builds on top of it.
        os.set_inheritable(lock.fileno(), True)
        (folder / MARKER).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            fill(folder)
            if not (folder / part.main).exists():
                raise SetupError(f"The install of {name} lacks {part.main}. Run `pifoxctl setup --force`.")
        except Exception:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / MARKER).touch()
