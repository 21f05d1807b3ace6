"""The folder in which a browser keeps a profile by itself: storage of all kinds, service workers and the cache."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 1 << 30
NO_CACHE = "pifox-no-cache"  # a mark that the cache is to go
# Where a browser has been, what was typed there, and the lock of one that was killed.
_TRAILS = (
    "Singleton*", "Default/History*", "Default/Sessions*", "Default/Favicons*", "Default/Top Sites*",
    "Default/Visited Links", "Default/Web Data*", "Default/Login Data*", "Default/Network Action Predictor*",
    "Default/Shortcuts*", "segmentation_platform", "BrowserMetrics*", "Crash Reports", "sessionstore*", "sessionCheckpoints.json",
    "formhistory.sqlite*", "favicons.sqlite*", "crashes", "minidumps",
)  # fmt: skip
_CACHES = ("Default/Cache", "Default/Code Cache", "cache2")
_SITE_CACHES = ("Default/Service Worker", "storage/default/*/cache")


def prepare(profile_folder: Path, engine: str, elsewhere: Path | None) -> Path:
    """For a browser that is not running. One that cannot reach the home, as a Snap, has the folder `elsewhere`."""
    folder = profile_folder / engine
    profile_folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    profile_folder.mkdir(0o700, exist_ok=True)
    if elsewhere and not os.path.lexists(folder):
        folder.symlink_to(elsewhere / f"pifox-{profile_folder.name}-{os.urandom(4).hex()}")
    folder = folder.resolve()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    _forget_trails(folder)
    return folder


def tidy(folder: Path) -> bool:
    """After its browser has ended. False if it is over its size even so."""
    _forget_trails(folder)
    for patterns in _CACHES, _SITE_CACHES:
        if _size(folder) <= MOST_BYTES:
            return True
        _remove(folder, patterns)
    return _size(folder) <= MOST_BYTES


def delete(profile_folder: Path) -> None:
    for path in profile_folder.glob("*"):
        if path.is_symlink() and path.resolve().name.startswith(f"pifox-{profile_folder.name}-"):
            shutil.rmtree(path.resolve(), ignore_errors=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(profile_folder)


def _forget_trails(folder: Path) -> None:
    _remove(folder, _TRAILS)
    if (folder / NO_CACHE).exists():
        _remove(folder, (*_CACHES, NO_CACHE))


def _remove(folder: Path, patterns: tuple[str, ...]) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir(follow_symlinks=False) else path.unlink()


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in folder.walk():
        for name in names:
            with suppress(OSError):
                total += (parent / name).lstat().st_size
    return total
