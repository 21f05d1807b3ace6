"""The tabs of named sessions on disk, one file a session. docs/reliability.md has the format."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import structlog

from pifoxd.common import files
from pifoxd.policy.passwords import Trace
from pifoxd.tabs.comeback import SavedTab, signed_out

log = structlog.get_logger()
VERSION = 1
KEPT_SECONDS = 7 * 86400
EMPTY_KEPT_SECONDS = 86400  # Then its refs start again from 1.


class Saved(msgspec.Struct, rename="camel"):
    version: int
    session: str
    profile: str
    tabs: list[SavedTab]
    next_ref: int = 1
    passwords: list[Trace] = []


def _path(home: Path, session: str) -> Path:
    return home / "sessions" / f"{hashlib.sha256(session.encode()).hexdigest()[:24]}.json"


def read(home: Path, session: str) -> Saved | None:
    path = _path(home, session)
    try:
        if (age := time.time() - path.stat().st_mtime) > KEPT_SECONDS:
            return None
        saved = msgspec.json.decode(path.read_bytes(), type=Saved)
        if saved.version == VERSION:
            return saved if saved.tabs or age < EMPTY_KEPT_SECONDS else None
    except OSError:
        return None
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        pass
    # Damaged, or from a later release: neither is ours to overwrite.
    with suppress(OSError):
        log.warning(
            "saved tabs set aside", session=session, path=str(path.replace(path.with_suffix(".unread")))
        )
    return None


def write(home: Path, saved: Saved) -> None:
    path = _path(home, saved.session)
    if saved.tabs or saved.next_ref > 1:
        files.write(path, msgspec.json.encode(saved))
    else:
        path.unlink(missing_ok=True)


def forget_storage(home: Path, profile: str) -> None:
    """Session storage may hold a login too."""
    for path in (home / "sessions").glob("*.json"):
        with suppress(msgspec.DecodeError):
            saved = msgspec.json.decode(path.read_bytes(), type=Saved)
            if (saved.version, saved.profile) == (VERSION, profile):
                write(home, msgspec.structs.replace(saved, tabs=list(map(signed_out, saved.tabs))))


def prune(home: Path) -> None:
    for path in (home / "sessions").glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink()
