"""Becoming the one daemon on a socket, and knowing who connects. Light, as it runs before the heavy imports."""

import fcntl
import os
import socket
import stat
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MAX_PATH = 103 if sys.platform == "darwin" else 107


class Taken(Exception):
    """Another daemon holds the lock."""


def lock(path: Path) -> None:
    """Held until this process ends. Its holder alone may replace the socket."""
    if len(os.fsencode(path)) > MAX_PATH:
        raise OSError(f"the socket path {path} is over {MAX_PATH} bytes; set PIFOX_SOCKET to a shorter one.")
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Taken from None
    os.ftruncate(descriptor, 0)
    with suppress(OSError):  # A full disk need not stop the daemon.
        os.write(descriptor, b"%d\n" % os.getpid())  # for `pifoxctl daemon stop`


def lock_home(home: Path) -> None:
    """Held until this process ends. A second daemon would take the first one's browser for a leftover."""
    descriptor = os.open(home / "daemon.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    for _ in range(20):  # One that is ending may let go of its socket first.
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.05)
    raise OSError(f"another daemon has the home {home}; use its PIFOX_SOCKET, or another PIFOX_HOME.")


def listen(path: Path) -> socket.socket:
    if os.path.lexists(path):
        if not stat.S_ISSOCK(path.lstat().st_mode):
            raise OSError(f"{path} exists and is not a socket; set PIFOX_SOCKET to another path.")
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise Taken  # by systemd, which listens while its daemon is not running
        path.unlink()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)
    listener.listen(1024)
    return listener


def peer_uid(getsockopt: Callable[[int, int, int], bytes]) -> int:
    if sys.platform == "darwin":
        return int(struct.unpack_from("II", getsockopt(0, socket.LOCAL_PEERCRED, 76))[1])
    return int(struct.unpack("iII", getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1])
