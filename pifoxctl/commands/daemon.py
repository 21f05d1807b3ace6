"""`daemon start` starts the daemon and keeps it running. `daemon stop` ends it and its browser.

You rarely need either: any client starts the daemon as --on-demand does, and one that was
started so exits when it has no clients and no browser server.
"""

from __future__ import annotations

import os

from pifoxctl import control, settings, terminal
from pifoxctl.arguments import choice, parse
from pifoxctl.errors import NotRunning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.connection import Json


def run(argv: list[str]) -> int:
    given = parse(argv, "daemon start|stop [--on-demand] [--json]", __doc__)
    path = settings.socket_path(os.environ)
    if choice(given["start|stop"], "start", "stop") == "stop":
        from pifoxctl.halt import halt

        pid, said = None, "The daemon has stopped." if halt(path) else "The daemon is not running."
    else:
        try:
            pid = _running()["pid"]
            said = f"The daemon is already running (pid {pid})."
        except NotRunning:
            from pifoxctl.launch import launch

            pid = launch(path, os.environ, _running, on_demand="on-demand" in given)["pid"]
            said = f"The daemon is running (pid {pid})."
    if "json" in given:
        terminal.say_json({"pid": pid, "socket": path})
    else:
        terminal.say(said)
    return 0


def _running() -> Json:
    if status := control.ask("pifox/status"):
        daemon: Json = status["daemon"]
        return daemon
    raise NotRunning("unavailable", "The PiFox daemon is not running.")
