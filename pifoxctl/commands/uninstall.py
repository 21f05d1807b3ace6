"""Remove the pi extension, the skill, the systemd units, or with no argument all. Profiles and settings stay."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pifoxctl import hosts, settings, terminal
from pifoxctl.arguments import choice, parse

_ALL = ("pi", "skill", "systemd")


def run(argv: list[str]) -> int:
    given = parse(argv, "uninstall [pi|skill|systemd]", __doc__)
    wanted = [choice(given["pi|skill|systemd"], *_ALL)] if given else _ALL
    removed = []
    for name, files in ("pi", hosts.pi_files), ("skill", hosts.skill_files):
        for path in _remove(files()) if name in wanted else ():
            removed.append(path)
            with suppress(OSError):  # It holds something else.
                path.parent.rmdir()
    units = [hosts.unit_folder() / name for name in hosts.UNITS]
    if "systemd" in wanted and any(map(hosts.is_ours, units)):
        managed = hosts.has_user_manager()
        if managed:
            hosts.systemctl("disable", "--now", *hosts.UNITS)
        removed += _remove([hosts.unit_folder() / "sockets.target.wants" / hosts.SOCKET_UNIT, *units])
        if managed:
            hosts.systemctl("daemon-reload")
    for path in removed:
        terminal.say(f"Removed {path}")
    kept = f"Profiles and settings stay in {settings.home(os.environ)}."
    terminal.say(kept if removed else "Nothing that `pifoxctl install` wrote is there.")
    return 0


def _remove(paths: Iterable[Path]) -> list[Path]:
    ours = [path for path in paths if hosts.is_ours(path)]
    for path in ours:
        path.unlink()
    return ours
