"""What is kept beside a browser's own profile, as a browser writes late and never keeps a session cookie.

It is also all that another engine, or an export, can read. docs/logins.md has the formats.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from pifoxd.common import files, framing
from pifoxd.profiles import folders
from pifoxd.profiles.folders import Saved
from pifoxd.profiles.jar import Cookie

VERSION = 2


class _State(msgspec.Struct):
    version: int
    profile: str
    engine: str  # whose own profile has all the local storage,
    unsettled: list[str]  # but perhaps for that of these origins


class Journal:
    def __init__(self, folder: Path | None, profile: str, engine: str, tell: Callable[[str], None]) -> None:
        """With no folder, nothing is written. `tell` hears of what goes wrong with the files."""
        self.pending: list[str] = []  # origins whose storage the browser must be given, the newest first
        self._folder, self._tell = folder, tell
        self._state = _State(VERSION, profile, engine, [])
        self._unwritten: dict[Path, Callable[[], bytes]] = {}
        self._in_memory: dict[str, dict[str, str]] = {}  # by origin, until they are written
        self._is_failing = False

    def open(self, *, browser_is_new: bool) -> list[Cookie] | None:
        """Gives the saved cookies, or None if they are not known."""
        if not self._folder:
            return None
        state = self._read(self._folder / "profile.json", _State, VERSION)
        if state and state.engine == self._state.engine and not browser_is_new:
            self.pending = list(reversed(state.unsettled))
        else:
            paths = sorted(self._folder.glob("storage/*.json"), key=lambda path: -path.stat().st_mtime)
            self.pending = [
                saved.origin for path in paths if (saved := self._read_saved(path)) and saved.origin
            ]
        self._state.unsettled = list(reversed(self.pending))
        if state != self._state:
            self._write_state()
        saved = self._read_saved(self._folder / "cookies.json")
        return saved.cookies if saved else None

    def items_of(self, origin: str) -> dict[str, str] | None:
        """None if they are not known."""
        if not self._folder or origin in self._in_memory:
            return self._in_memory.get(origin)
        saved = self._read_saved(folders.storage_file(self._folder, origin))
        return {one.name: one.value for one in saved.local_storage} if saved else None

    def note_changes(
        self, origin: str, changes: list[tuple[str, str | None]], *, is_given: bool = False
    ) -> None:
        """A null value removes its item. `is_given` changes are for the browser, and the others come from it."""
        items = {**(self.items_of(origin) or {}), **dict(changes)}
        if is_given and origin not in self.pending:
            self.pending.insert(0, origin)
        if is_given or origin not in self.pending:
            self._keep(origin, {name: value for name, value in items.items() if value is not None})

    def note_items(self, origin: str, items: dict[str, str]) -> None:
        """Takes in all that a page holds, unless that still lacks what was saved."""
        if origin not in self.pending and items != (self.items_of(origin) or {}):
            self._keep(origin, items)

    def _keep(self, origin: str, items: dict[str, str]) -> None:
        self._in_memory[origin] = items
        if not self._folder:
            return
        if self._state.unsettled[-1:] != [origin]:
            self._state.unsettled = [one for one in self._state.unsettled if one != origin] + [origin]
            self._unwritten[self._folder / "profile.json"] = partial(msgspec.json.encode, self._state)
        stored = [folders.Stored(*one) for one in sorted(items.items())]
        saved = Saved(folders.VERSION, self._state.profile, origin=origin, local_storage=stored)
        self._write(folders.storage_file(self._folder, origin), partial(msgspec.json.encode, saved))

    def note_cookies(self, cookies: list[Cookie]) -> None:
        if self._folder:
            content = {"version": folders.VERSION, "profile": self._state.profile, "cookies": cookies}
            self._write(self._folder / "cookies.json", partial(msgspec.json.encode, content))

    def settle(self) -> None:
        """The browser has ended by itself, so it has written all that it was given."""
        if self._state.unsettled != (left := list(reversed(self.pending))):
            self._state.unsettled = left
            self._write_state()

    def flush(self) -> OSError | None:
        """Writes what is left to write, and gives what kept it from that."""
        for path, content in list(self._unwritten.items()):
            try:
                files.write(path, content())
            except OSError as error:
                if not self._is_failing:
                    self._tell(
                        f"Logins could not be saved ({error.strerror}), so new ones may not outlive the browser."
                    )
                self._is_failing = True
                return error
            del self._unwritten[path]
        self._is_failing = False
        if self._folder:
            self._in_memory.clear()
        return None

    def _write_state(self) -> None:
        if self._folder:
            self._write(self._folder / "profile.json", partial(msgspec.json.encode, self._state))

    def _write(self, path: Path, content: Callable[[], bytes]) -> None:
        self._unwritten[path] = content
        self.flush()

    def _read_saved(self, path: Path) -> Saved | None:
        return self._read(path, Saved, folders.VERSION)

    def _read[T: (Saved, _State)](self, path: Path, kind: type[T], version: int) -> T | None:
        """A file that is damaged, or of a later release, is set aside and never overwritten."""
        try:
            found = framing.decode(path.read_bytes(), kind)
            if found.version == version:
                return found
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError, ValueError, RecursionError:
            pass
        aside = path.rename(f"{path}.damaged-{time.time_ns() // 10**6}")
        self._tell(
            f"A file of saved logins could not be read, so sign in again where needed. It is kept as {aside}"
        )
        return None
