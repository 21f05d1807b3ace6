"""`pifoxctl`: find the command, run it, and turn failures into exit codes."""

import os
import sys

from pifoxctl import __version__, terminal
from pifoxctl.arguments import UsageError
from pifoxctl.errors import PifoxError
from pifoxctl.forms import BROWSING, DEBUGGING, FORMS

# Each is `pifoxctl.commands.NAME.run(argv)`, imported only when it is asked for.
COMMANDS = {
    "Tools": {
        "tools": "List the tools, or show one's arguments",
        "toolkit": "Show which of shell, patch, image, compaction and desktop are on",
        "call": "Run any tool with JSON arguments",
    },
    "Logins": {
        "view": "Watch every tab, and take one over",
        "login": "Sign in yourself, in a window or the live view",
        "cookies": "Import cookies from a file, or from your everyday browser",
        "profiles": "List, export or delete profiles",
        "authorize": "Let a session use a locked profile",
        "revoke": "Lock a session out of the browser",
    },
    "Daemon": {
        "status": "Show the daemon, the browser server and each session's tabs",
        "start": "Start the browser server",
        "stop": "Stop the browser server, whoever uses it",
        "daemon": "Start or stop the daemon",
        "logs": "Show the daemon's log, or the browser server's",
        "config": "Show each setting and where it was set",
        "reload": "Read config.toml again",
        "cleanup": "Release abandoned sessions and delete saved results",
    },
    "Set-up": {
        "setup": "Install Node, camofox and the browser ahead of first use",
        "doctor": "Check each layer, and say how to mend what fails",
        "demo": "Watch three sessions share one browser",
        "install": "Install the pi extension, the Agent Skill or the systemd units",
        "uninstall": "Undo `install`, and keep profiles",
        "completion": "Print the completion script for bash, zsh or fish",
        "mcp": "Serve MCP on standard input and output",
    },
}
FAILED, USAGE, UNAVAILABLE, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


def main() -> int:
    try:
        code = _run(sys.argv[1:])
        sys.stdout.flush()
        return code
    except UsageError as error:
        terminal.complain(str(error))
        return USAGE
    except PifoxError as error:
        terminal.complain(str(error))
        return {"unavailable": UNAVAILABLE, "invalid_arguments": USAGE}.get(error.code, FAILED)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)  # A normal exit would flush again, and complain.
    except OSError as error:
        terminal.complain(str(error))
        return FAILED


def _run(argv: list[str]) -> int:
    name, *rest = argv or ["help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in FORMS:
        from pifoxctl.commands.call import run_form

        return run_form(name, rest)
    if any(name in group for group in COMMANDS.values()):
        code: int = __import__(f"pifoxctl.commands.{name}", fromlist=["run"]).run(rest)
        return code
    if name in ("help", "--help", "-h"):
        terminal.say(_help())
    elif name in ("--version", "-V"):
        terminal.say(f"pifoxctl {__version__}")
    elif name.startswith("-"):
        raise UsageError(f"Name the command first, then its options: pifoxctl COMMAND {name}")
    else:
        from difflib import get_close_matches

        close = get_close_matches(name, [known for group in _groups().values() for known in group], 1)
        hint = f"Did you mean {close[0]!r}?" if close else "See `pifoxctl --help`."
        raise UsageError(f"There is no command {name!r}. {hint}")
    return 0


def _groups() -> dict[str, dict[str, str]]:
    forms = {"Browse": BROWSING, "Debug": DEBUGGING}
    return {
        title: {name: form.summary for name, form in group.items()} for title, group in forms.items()
    } | COMMANDS


def _help() -> str:
    lines = ["PiFox, the browser that coding agents share.", "", "usage: pifoxctl COMMAND [--help]"]
    for title, group in _groups().items():
        lines += ["", f"{title}:", *(f"  {name:<14}{summary}" for name, summary in group.items())]
    codes = (
        "Exit codes: 0 done, 1 failed, 2 wrong arguments, 3 daemon or browser unavailable, 130 interrupted."
    )
    return "\n".join([*lines, "", codes])
