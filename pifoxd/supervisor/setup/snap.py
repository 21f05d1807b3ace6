"""Browsers that are Snaps, as Ubuntu's are. One has a `/tmp` of its own, and cannot start without new privileges."""

import os
import re
from pathlib import Path

_LAUNCHER_BYTES = 16_384
_IN_SNAP = re.compile(r"/snap/(?:bin/)?([a-z0-9-]+)")


def name_of(executable: str) -> str | None:
    """The Snap that an executable starts: directly, by a link, or by a script such as Ubuntu's `/usr/bin/firefox`."""
    real = os.path.realpath(executable)
    if os.path.basename(real) == "snap":
        while os.path.basename(target := _followed(executable)) != "snap":
            executable = target
        return os.path.basename(executable).partition(".")[0]
    if inside := _IN_SNAP.match(real):
        return inside[1]
    with open(real, "rb") as file:
        start = file.read(_LAUNCHER_BYTES)
    launch = re.search(rb"^\s*exec\s+\S*/snap/bin/([a-z0-9-]+)", start, re.MULTILINE)
    return launch[1].decode() if launch and start.startswith(b"#!") else None


def shared_folder(name: str) -> Path:
    """A folder that both the Snap and PiFox can write to."""
    return Path.home() / "snap" / name / "common"


def may_start() -> bool:
    """False in a process that has given up new privileges, as systemd's `NoNewPrivileges` makes it."""
    status = Path("/proc/self/status")
    return not (status.exists() and re.search(r"^NoNewPrivs:\s*1", status.read_text(), re.MULTILINE))


def _followed(path: str) -> str:
    return os.path.join(os.path.dirname(path), os.readlink(path)) if os.path.islink(path) else "snap"
