"""The server's processes, and the proof that they are ours. Blocking: call it in a thread.

The browser and Xvfb leave the server's process group, and may outlive it and the daemon. A
process is ours if it carries this server's random token in its environment, if its id and start
time are on record, if it is in the session of one on record and its command names this server's
private folder or its profiles, or if it descends from such a one. No other is ever signalled.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from pifoxd.common import files

TOKEN = "PIFOX_SERVER_TOKEN"
_HOLDS_PAGES = re.compile(r"--type=renderer|-contentproc .* tab$")


class Tree(msgspec.Struct):
    token: str
    temp: str
    started: dict[int, float] = {}
    profiles: str = ""

    def note(self, pid: int, record: Path) -> None:
        """Records a process and its descendants. Chromium overwrites its environment, and so the token."""
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    self.started[process.pid] = process.create_time()
        self.save(record)

    def save(self, record: Path) -> None:
        files.write(record, msgspec.json.encode(self))

    def members(self) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process not in found and self._owns(process):
                    found.update((process, *process.children(recursive=True)))
        return {process for process in found if _lives(process)}

    def wait(self, seconds: float) -> None:
        """Gives a server that has lost its daemon time to save and exit."""
        deadline = time.monotonic() + seconds
        while self.started and time.monotonic() < deadline:
            pid = next(iter(self.started))
            try:
                server = psutil.Process(pid)
                if not self._owns(server) or server.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                    return
            except psutil.Error, OSError:
                return
            time.sleep(0.02)

    def clear(self, record: Path) -> None:
        for _ in range(100):
            if not (left := self.members()):
                break
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.02)
        shutil.rmtree(self.temp, ignore_errors=True)
        with suppress(OSError):
            record.unlink()

    def _names_our_folder(self, process: psutil.Process) -> bool:
        command = " ".join(process.cmdline())
        return any(f"={folder}/" in command for folder in (self.temp, self.profiles) if folder)

    def _owns(self, process: psutil.Process) -> bool:
        if process.uids().real != os.getuid():
            return False
        return (
            self.started.get(process.pid) == process.create_time()
            # A frozen page of Chromium's does not notice that its parent has died.
            or (os.getsid(process.pid) in self.started and self._names_our_folder(process))
            or process.environ().get(TOKEN) == self.token
        )


def clear_leftovers(record: Path) -> None:
    """Ends what an earlier daemon of this home left running."""
    with suppress(OSError, msgspec.DecodeError):
        tree = msgspec.json.decode(record.read_bytes(), type=Tree)
        tree.wait(5)
        tree.clear(record)


class PageProcess(NamedTuple):
    size: int
    process: psutil.Process


def memory(pid: int) -> tuple[int, PageProcess | None]:
    """Bytes that a process and its descendants use, with shared pages counted once where the system can.

    And the largest of those that hold pages.
    """
    total, largest = 0, None
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                size = process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
                total += size
                if size > (largest.size if largest else 0) and _HOLDS_PAGES.search(
                    " ".join(process.cmdline())
                ):
                    largest = PageProcess(size, process)
    return total, largest


def _lives(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
