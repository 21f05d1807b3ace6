"""End the daemon, even one that no longer answers."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from pifoxctl.connection import PATIENCE


def halt(socket: str, patience: float = PATIENCE) -> bool:
    """Return once the daemon is gone: False if there was none.

    It is found by its lock. Connecting would make systemd start one, only to stop it.
    """
    lock = Path(f"{socket}.lock").resolve()
    try:
        daemon = psutil.Process(int(lock.read_text()))
        # The number may be a dead daemon's, and now another program's.
        if not any(file.path == str(lock) for file in daemon.open_files()):
            return False
    except OSError, ValueError, psutil.Error:
        return False
    with suppress(psutil.NoSuchProcess):
        for end in (daemon.terminate, daemon.kill):
            end()
            deadline = time.monotonic() + patience
            while time.monotonic() < deadline:
                # Not `wait`: the client that started it may be slow to reap it.
                if daemon.status() == psutil.STATUS_ZOMBIE:
                    return True
                time.sleep(0.02)
    return True
