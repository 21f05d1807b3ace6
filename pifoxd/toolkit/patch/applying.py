"""Works out all that a patch changes, and only then writes it. Blocking: call it in a thread."""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.toolkit.patch import editing
from pifoxd.toolkit.patch.parsing import Section

MOST_BYTES = 64 << 20  # of a file that is updated


class Content(NamedTuple):
    data: bytes
    mode: int


class Plan:
    def __init__(self, folder: Path, base: Path, home: Path, umask: int) -> None:
        """All stays within `folder`, and paths are relative to `base`."""
        self.done: list[tuple[str, str]] = []  # A, M or D, and a path
        self.notes: list[str] = []
        self._folder, self._base, self._home, self._umask = folder, base, home.resolve(), umask
        self._new: dict[Path, Content | None] = {}

    def add(self, section: Section) -> None:
        name = section.path
        if section.kind == "Add":
            self._create(name, "".join(f"{line}\n" for line in section.added).encode(), None)
            self.done.append(("A", name))
        elif section.kind == "Delete":
            self._delete(name)
            self.done.append(("D", name))
        else:
            path = self._inside(name)
            old = self._read(path, name)
            data = editing.edit(name, old.data, section.hunks, self.notes) if section.hunks else old.data
            if section.move_to and self._inside(section.move_to) != path:
                self._delete(name)
                self._create(section.move_to, data, old.mode)
            else:
                self._require_writable(path, name)
                self._new[path] = Content(data, old.mode)
            self.done.append(("M", section.move_to or name))

    def write(self) -> None:
        """What is replaced is first set aside, so that a failure can put it all back."""
        set_aside = []
        with ExitStack() as undo:
            for path, content in self._new.items():
                if os.path.lexists(path):
                    set_aside.append(old := path.with_name(f".patch-{os.urandom(6).hex()}"))
                    _set_aside(path, old, is_replaced=content is not None)
                    undo.callback(_put_back, old, path)
                elif content:
                    for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                        folder.mkdir()
                        undo.callback(folder.rmdir)
                        folder.chmod(0o777 & ~self._umask)
                    undo.callback(path.unlink, missing_ok=True)
                if content:
                    files.write(path, content.data, content.mode)
            undo.pop_all()
        for old in set_aside:
            with suppress(OSError):
                old.unlink()

    def _inside(self, name: str, *, follow: bool = True) -> Path:
        given = files.given_path(name, self._base, "input")
        path = given.resolve() if follow or given.name in ("", "..") else given.parent.resolve() / given.name
        if follow and (own := given.parent.resolve() / given.name) in self._new:
            path = own  # It may have been a link, which this patch has deleted.
        if not path.is_relative_to(self._folder) or path.is_relative_to(self._home):
            raise ToolError(
                "blocked",
                f"{name} leads outside the session's folder, or into PiFox's own, so nothing was changed.",
            )
        if path not in self._new and not path.is_symlink() and path.exists() and not path.is_file():
            raise _refusal(f"{name} is not a plain file")
        return path

    def _exists(self, path: Path) -> bool:
        return self._new[path] is not None if path in self._new else os.path.lexists(path)

    def _read(self, path: Path, name: str) -> Content:
        if not self._exists(path):
            raise ToolError("not_found", f"There is no file {name}, so nothing was changed.")
        if content := self._new.get(path):
            return content
        found = path.stat()
        if found.st_size > MOST_BYTES:
            raise ToolError("limit", f"{name} is over {MOST_BYTES >> 20} MB, so nothing was changed.")
        return Content(path.read_bytes(), stat.S_IMODE(found.st_mode))

    def _create(self, name: str, data: bytes, mode: int | None) -> None:
        path = self._inside(name)
        for parent in path.parents:
            if self._exists(parent) and (parent in self._new or not parent.is_dir()):
                raise _refusal(f"{name} would be inside the file {parent.name}")
        if self._exists(path):
            self._require_writable(path, name)
            self.notes.append(f"{name} existed, and was replaced.")
        if mode is None and path.is_file():
            mode = stat.S_IMODE(path.stat().st_mode)
        self._new[path] = Content(data, 0o666 & ~self._umask if mode is None else mode)

    def _delete(self, name: str) -> None:
        path = self._inside(name, follow=False)
        if not self._exists(path):
            raise ToolError("not_found", f"There is no file {name}, so nothing was changed.")
        self._new[path] = None

    def _require_writable(self, path: Path, name: str) -> None:
        if path not in self._new and not os.access(path, os.W_OK):
            raise _refusal(f"{name} is read-only")


def _set_aside(path: Path, old: Path, *, is_replaced: bool) -> None:
    """A file that is replaced keeps its name meanwhile where it can, as a dev server may be watching it."""
    if is_replaced:
        with suppress(OSError):
            return os.link(path, old, follow_symlinks=False)
    return os.rename(path, old)


def _put_back(old: Path, path: Path) -> None:
    os.replace(old, path)
    old.unlink(missing_ok=True)  # Renaming does nothing where both are names of one file.


def _refusal(why: str) -> ToolError:
    return ToolError("invalid_arguments", f"{why}, so nothing was changed.")
