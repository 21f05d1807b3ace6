"""`daemon start` starts the daemon and keeps it running. `daemon stop` ends it and its browser.

You rarely need either: any client starts the daemon as --on-demand does, and one that was
started so exits when it has no clients and no browser server.
"""

import os

from pifoxctl import control, settings, terminal
from pifoxctl.arguments import choice, parse
from pifoxctl.errors import Disconnected, NotRunning


def run(argv: list[str]) -> int:
    given = parse(argv, "daemon start|stop [--on-demand] [--json]", __doc__)
    path = settings.socket_path(os.environ)
    if choice(given["start|stop"], "start", "stop") == "stop":
        from pifoxctl.halt import halt

        pid, said = None, "The daemon has stopped." if halt(path) else "The daemon is not running."
    else:
        try:
            pid = _pid()
            said = f"The daemon is already running (pid {pid})."
        except NotRunning, Disconnected:
            from pifoxctl.launch import launch

            pid = launch(path, os.environ, _pid, on_demand="on-demand" in given)
            said = f"The daemon is running (pid {pid})."
    if "json" in given:
        terminal.say_json({"pid": pid, "socket": path})
    else:
        terminal.say(said)
    return 0


def _pid() -> int:
    return int(control.request("pifox/status")["daemon"]["pid"])
