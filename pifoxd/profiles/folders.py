"""Profiles by name, and their files, which `browser/plugin/shelf.js` writes. docs/logins.md has the formats."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from pifoxd.common import framing
from pifoxd.common.errors import ToolError

THROWAWAY = "throwaway"
VERSION = 1


class Saved(msgspec.Struct, rename="camel"):
    """Either kind of file."""

    version: int
    profile: str
    cookies: list[dict[str, Any]] = []
    origin: str = ""
    local_storage: list[dict[str, str]] = []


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


def folder(home: Path, profile: str) -> Path:
    plain = re.sub(r"[^\w-]+", "_", profile, flags=re.ASCII)[:60]
    return home / "profiles" / f"{plain}-{hashlib.sha256(profile.encode()).hexdigest()[:12]}"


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
        if saved.origin:
            found.origins.append({"origin": saved.origin, "localStorage": saved.local_storage})
    return found


def read_all(home: Path) -> Iterator[Profile]:
    return (read(path) for path in sorted((home / "profiles").glob("*/")))
