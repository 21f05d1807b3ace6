"""Stop the browser server, even if other sessions have tabs. An adopted server is only let go."""

from pifoxctl import control, terminal
from pifoxctl.arguments import parse
from pifoxctl.commands.status import NO_DAEMON, render_server


def run(argv: list[str]) -> int:
    parse(argv, "stop", __doc__)
    status = control.ask("pifox/stop")
    terminal.say(render_server(status["server"] if status else NO_DAEMON["server"]))
    return 0
