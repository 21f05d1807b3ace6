"""Start the browser server now, so that the first call need not wait. It still stops when idle."""

from pifoxctl import terminal
from pifoxctl.arguments import parse
from pifoxctl.client import Client
from pifoxctl.commands.status import render_server


def run(argv: list[str]) -> int:
    parse(argv, "start", __doc__)
    with Client(client="pifoxctl") as client, terminal.Progress() as progress:
        status = client.request("pifox/start", on_progress=progress)
    terminal.say(render_server(status["server"]))
    return 0
