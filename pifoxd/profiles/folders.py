"""Profiles by name, and their files, which `journal.py` writes. docs/logins.md has the formats."""

import fcntl
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from pifoxd.common import framing
from pifoxd.common.errors import ToolError

THROWAWAY = "throwaway"
CHROME = "@chrome"  # the user's own, running Chrome
VERSION = 1


class Stored(msgspec.Struct):
    name: str
    value: str


class Saved(msgspec.Struct, rename="camel", omit_defaults=True):
    """Either kind of file."""

    version: int
    profile: str
    cookies: list[dict[str, Any]] = []
    origin: str = ""
    local_storage: list[Stored] = []

    def __post_init__(self) -> None:
        if not all(
            isinstance(one.get(key), str) for one in self.cookies for key in ("domain", "name", "value")
        ):
            raise ValueError("A cookie is not whole")


class Profile(msgspec.Struct):
    name: str
    path: str
    cookies: list[dict[str, Any]] = []
    origins: list[dict[str, Any]] = []
    saved: float = 0
    damaged: list[str] = []


def is_throwaway(profile: str) -> bool:
    return profile.startswith(f"{THROWAWAY}:")


def chosen(asked: str | None, present: str | None) -> str | None:
    """The profile that a session means. Its throwaway one has a name that no other can ask for."""
    if asked == THROWAWAY:
        return present if present and is_throwaway(present) else f"{THROWAWAY}:{secrets.token_hex(6)}"
    if asked and is_throwaway(asked) and asked != present:
        raise ToolError("invalid_arguments", f"That `profile` is another session's; ask for {THROWAWAY!r}.")
    return asked


def require_own(profile: str) -> None:
    if profile == CHROME:
        raise ToolError(
            "unsupported", f"{CHROME} is the user's own Chrome, whose logins PiFox neither reads nor changes."
        )


def folder(home: Path, profile: str) -> Path:
    require_own(profile)
    return home / "profiles" / _file_name(profile)


def storage_file(profile_folder: Path, origin: str) -> Path:
    return profile_folder / "storage" / f"{_file_name(origin)}.json"


def _file_name(text: str) -> str:
    """The digest keeps `Work` and `work` apart on macOS."""
    plain = re.sub(r"[^\w-]+", "_", text, flags=re.ASCII)[:60]
    return f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


@contextmanager
def lent(profile_folder: Path) -> Iterator[None]:
    """Meanwhile the profile is a login window's, and the daemon does not open it."""
    profile_folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    profile_folder.mkdir(0o700, exist_ok=True)
    with open(os.open(profile_folder / "window.lock", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ToolError(
                "locked", "A person is signing this profile in; try again when that window has closed."
            ) from None
        yield


def require_not_lent(profile_folder: Path) -> None:
    if (profile_folder / "window.lock").exists():
        with lent(profile_folder):
            pass


def read(path: Path) -> Profile:
    """What a profile's folder holds. It changes nothing."""
    found = Profile(path.name.rpartition("-")[0], str(path))
    for file in sorted([*path.glob("cookies.json*"), *path.glob("storage/*.json*")]):
        saved = None
        if file.suffix == ".draft":
            continue
        with suppress(OSError, ValueError, RecursionError):
            saved = framing.decode(file.read_bytes(), Saved) if file.suffix == ".json" else None
        if not saved or saved.version != VERSION:
            found.damaged.append(str(file))
            continue
        found.name, found.saved = saved.profile, max(found.saved, file.stat().st_mtime)
        found.cookies += saved.cookies
        if saved.local_storage:
            found.origins.append(
                {"origin": saved.origin, "localStorage": msgspec.to_builtins(saved.local_storage)}
            )
    return found


def read_all(home: Path) -> Iterator[Profile]:
    return (read(path) for path in sorted((home / "profiles").glob("*/")))
