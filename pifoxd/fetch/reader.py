"""The daemon's side of reading: the workers, and the long documents that a session may go on reading."""

import secrets
import shutil
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio

from pifoxd.fetch.pool import Pool

KEPT_SECONDS = 900
MAX_KEPT = 64


@dataclass(eq=False)
class Kept:
    """A converted document. It is on disk, so that the daemon's memory does not grow with it."""

    path: Path
    owner: Hashable
    urls: set[str]
    about: Any
    life: trio.CancelScope = field(default_factory=trio.CancelScope)


class Reader:
    def __init__(self, home: Path) -> None:
        self.pool = Pool(self._spawn)
        self._folder = home / "reading"
        self._kept: list[Kept] = []
        self._tasks: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)  # What a crash left.
        async with trio.open_nursery() as self._tasks:
            task_status.started()
            await trio.sleep_forever()

    def new_path(self) -> Path:
        return self._folder / secrets.token_hex(8)

    def find(self, owner: Hashable, url: str) -> Kept | None:
        kept = next((one for one in reversed(self._kept) if one.owner == owner and url in one.urls), None)
        if kept:
            kept.life.deadline = trio.current_time() + KEPT_SECONDS
        return kept

    def keep(self, kept: Kept) -> None:
        kept.life.deadline = trio.current_time() + KEPT_SECONDS
        self._kept.append(kept)
        for oldest in self._kept[:-MAX_KEPT]:
            oldest.life.cancel()
        self._spawn(self._hold, kept)

    async def _hold(self, kept: Kept) -> None:
        try:
            with kept.life:
                await trio.sleep_forever()
        finally:
            self._kept.remove(kept)
            kept.path.unlink(missing_ok=True)

    def _spawn(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        self._tasks.start_soon(task, *args)
