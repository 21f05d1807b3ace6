"""Remove the pi extension, the systemd units, or with no argument both. Profiles and settings stay."""

import os
from collections.abc import Iterable
from pathlib import Path

from pifoxctl import hosts, settings, terminal
from pifoxctl.arguments import choice, parse


def run(argv: list[str]) -> int:
    given = parse(argv, "uninstall [pi|systemd]", __doc__)
    wanted = [choice(given["pi|systemd"], "pi", "systemd")] if given else ["pi", "systemd"]
    removed = []
    if "pi" in wanted:
        removed += _remove(hosts.pi_files())
        if removed and not any(removed[0].parent.iterdir()):
            removed[0].parent.rmdir()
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
