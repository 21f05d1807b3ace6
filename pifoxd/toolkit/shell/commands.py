"""The commands of one session."""

import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trio

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.toolkit.kept import Launch
from pifoxd.toolkit.shell.command import Command
from pifoxd.toolkit.shell.output import Output

MOST_RUNNING = 64
MOST_ENDED = 64
UNREAD_SECONDS = 3600  # for which the daemon stays, so that the end of a command can be read


class Commands:
    def __init__(self, home: Path, tasks: trio.Nursery) -> None:
        self._home, self._tasks = home, tasks
        self._commands: dict[int, Command] = {}

    def __iter__(self) -> Iterator[Command]:
        return iter(list(self._commands.values()))

    @property
    def is_in_use(self) -> bool:
        since = trio.current_time() - UNREAD_SECONDS
        return any(one.ended is None or (one.ended > since and not one.is_collected) for one in self)

    def describe(self) -> list[dict[str, Any]]:
        now = trio.current_time()
        return [
            {
                "id": one.number,
                "name": one.text[:200],
                "pid": one.tree.pid,
                "uptime": round(now - one.began, 1),
            }
            for one in self
            if one.ended is None
        ]

    def end(self) -> None:
        for command in self:
            command.tree.end()
            command.output.discard()

    def get(self, number: int) -> Command:
        if command := self._commands.get(number):
            return command
        running = ", ".join(str(one.number) for one in self if one.ended is None) or "none"
        raise ToolError(
            "not_found",
            f"This session has no command {number}, so nothing was sent. Commands end with their session "
            f"and with the daemon. Running: {running}.",
        )

    async def start(self, text: str, launch: Launch, *, tty: bool) -> Command:
        if sum(one.ended is None for one in self) >= MOST_RUNNING:
            raise ToolError("limit", f"This session has {MOST_RUNNING} commands running; end some first.")
        for old in [one for one in self if one.ended is not None][:-MOST_ENDED]:
            self._commands.pop(old.number).output.discard()
        # By chance, so that a number from before a restart of the daemon reaches no other command.
        while (number := 100_000 + secrets.randbelow(900_000)) in self._commands:
            pass
        command = Command(number, text, Output(files.artifact(self._home, "output.txt")), tty=tty)
        self._commands[number] = command
        try:
            with trio.CancelScope(shield=True):  # The caller must learn that it has started.
                await self._tasks.start(command.run, launch)
        except BaseException:
            self._commands.pop(number).output.discard()
            raise
        return command
