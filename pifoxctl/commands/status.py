"""Show the daemon, the browser server and each session's tabs. This starts nothing.

--watch shows it again every second; with --json, one line each time.
"""

import os
import sys
import time

from pifoxctl import control, settings, terminal
from pifoxctl.arguments import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pifoxctl.connection import Json

NO_DAEMON: Json = {
    "daemon": {"pid": None},
    "server": {"state": "stopped", "pid": None, "adopted": False},
    "sessions": [],
}


def run(argv: list[str]) -> int:
    given = parse(argv, "status [--json] [--watch]", __doc__)
    while True:
        status = control.ask("pifox/status") or NO_DAEMON
        if "watch" in given and sys.stdout.isatty():
            print("\x1b[H\x1b[J", end="")
        if "json" in given:
            terminal.say_json(status)
        else:
            terminal.say(render(status))
            if settings.mentions_toolkit(os.environ):
                from pifoxctl.commands import toolkit

                terminal.say(toolkit.render(toolkit.describe(status if status["daemon"]["pid"] else None)))
        if "watch" not in given:
            return 0
        sys.stdout.flush()
        time.sleep(1)


def render(status: Json) -> str:
    daemon = status["daemon"]
    if daemon["pid"] is None:
        return "Daemon   not running; the first call starts it"
    facts = [f"PiFox {daemon['version']}", *_process(daemon), count(daemon["clients"], "client")]
    lines = [f"Daemon   {', '.join(facts)}", render_server(status["server"])]
    if status.get("chrome", "stopped") in ("starting", "running"):
        lines.append(
            f"Chrome   {'connected' if status['chrome'] == 'running' else 'waits for you to allow PiFox'}"
        )
    for session in status["sessions"]:
        busy = session["calls"]
        facts = [
            session["client"],
            f"profile {session['profile']}",
            session.get("locked") and "locked",
            f"{count(busy, 'call')} running" if busy else f"idle {_span(session['idle'])}",
        ]
        lines.append("Session  " + terminal.one_line(f"{session['name']}: {', '.join(filter(None, facts))}"))
        for one in session.get("running", ()):
            what = f"command {one['id']}" if "id" in one else one["part"]
            lines.append(f"{'':9}{what}, {', '.join(_process(one))}: {terminal.one_line(one['name'])[:120]}")
        for tab in session["tabs"]:
            cells = [
                tab["tabId"],
                tab["title"][:60],
                tab["url"][:120],
                "" if tab["open"] else "(reopens on use)",
            ]
            lines.append(" " * 9 + "  ".join(terminal.one_line(cell) for cell in cells if cell))
            if tab.get("person"):
                lines.append(f"{'':17}a person has it in the live view")
            elif tab.get("handoff"):
                lines.append(f"{'':17}asks for you: {terminal.one_line(tab['handoff'])} Run `pifoxctl view`.")
    return "\n".join(lines)


def render_server(server: Json) -> str:
    facts = [server["state"]]
    if server["state"] == "running":
        facts += ["adopted" if server["adopted"] else f"managed, {server['engine']}", server["url"]]
    facts += _process(server)
    if server.get("stopsIn") is not None:
        facts.append(f"stops in {_span(server['stopsIn'])}")
    lines = [f"Server   {', '.join(facts)}"]
    if last := server.get("lastExit"):
        kind = "last exit" if last["expected"] else "unexpected exit"
        lines.append(f"{'':9}{kind} {_span(last['ago'])} ago: {last['reason']}")
    if server.get("error"):
        lines.append(f"{'':9}error: {server['error']}")
    return "\n".join(lines)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _process(part: Json) -> list[str]:
    facts = [
        part.get("pid") and f"pid {part['pid']}",
        part.get("uptime") and f"up {_span(part['uptime'])}",
        part.get("memory") and f"{part['memory'] >> 20} MB",
    ]
    return [fact for fact in facts if fact]


def _span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
