"""Private files: whole or not at all, and bounded."""

import os
import re
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pifoxd.common.errors import ToolError

ARTIFACT_BYTES = 512 << 20
ARTIFACT_SECONDS = 7 * 86400
NEW_SECONDS = 86400
NEW_BYTES = 20 << 30


def write(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replaces a file in one step. A failure leaves the old one as it was."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            os.fchmod(descriptor, mode)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise


def given_path(text: str, cwd: Path | None, argument: str) -> Path:
    """A path as a client wrote it. `argument` names it in an error."""
    if "\0" in text or not text.strip():
        raise ToolError("invalid_arguments", f"`{argument}` is not a path.")
    path = Path(text).expanduser() if text.partition("/")[0] == "~" else Path(text)
    if path.is_absolute():
        return path
    if not cwd:
        raise ToolError("invalid_arguments", f"`{argument}` must be absolute, as this session has no folder.")
    return cwd / path


def artifact(home: Path, name: str) -> Path:
    """A new path for a result. `name` may come from a page, so only harmless characters of it are kept."""
    plain = re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", name)[-1]).strip(".")
    folder = home / "artifacts"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder / f"{secrets.token_hex(4)}-{plain[-60:] or 'file'}"


def save(home: Path, name: str, data: bytes) -> Path:
    path = artifact(home, name)
    write(path, data)
    return path


def prune(home: Path, most: int = ARTIFACT_BYTES) -> int:
    """Deletes old artifacts, and the oldest of those past `most` bytes. Gives their number."""
    found = []
    for path in (home / "artifacts").glob("*"):
        with suppress(OSError):
            found.append((path.stat().st_mtime, path.stat().st_size, path))
    deleted = old = new = 0
    for changed, size, path in sorted(found, reverse=True):
        age = time.time() - changed
        if age < NEW_SECONDS:  # The newest stays however large it is, as the agent has yet to take it.
            is_over, new = new > NEW_BYTES, new + size
        else:
            is_over = old + size > most or age > ARTIFACT_SECONDS
            old += 0 if is_over else size
        if is_over or not most:
            with suppress(OSError):
                path.unlink()
                deleted += 1
    return deleted
