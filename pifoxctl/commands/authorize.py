"""Let a session use a locked profile, or come back after `revoke`.

TIME is like 90s, 30m or 2h. Without it, the grant lasts until it is revoked or the daemon stops, or for @chrome an hour.
The session is PIFOX_SESSION, or `cli`; `pifoxctl status` lists the others. The grant is for one profile:
the session's own, or --profile. With --app, it is for that application on your own display, by default for an hour.
"""

import os
import re

from pifoxctl import settings, terminal
from pifoxctl.arguments import UsageError, parse
from pifoxctl.client import Client

_UNITS = {"s": 1, "m": 60, "min": 60, "": 60, "h": 3600}


def run(argv: list[str]) -> int:
    given = parse(argv, "authorize [TIME] [--session=NAME] [--profile=NAME] [--app=NAME]", __doc__)
    params = {
        "session": given.get("session") or settings.session(os.environ),
        "profile": given.get("profile") or os.environ.get("PIFOX_USER_ID", "").strip() or None,
        "app": given.get("app"),
        "seconds": _seconds(given["time"]) if "time" in given else None,
    }
    with Client(client="pifoxctl") as client:
        done = client.request("pifox/authorize", params)
    span = f" for {given['time']}" if "time" in given else (" for an hour" if done["seconds"] else "")
    extent = span if done["needed"] else ", which is not locked"
    what = f"your application {done['app']!r}" if "app" in done else f"profile {done['profile']!r}"
    terminal.say(f"Session {done['session']!r} may use {what}{extent}.")
    return 0


def _seconds(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?) ?(s|m|min|h|)", text.strip().lower())
    if not match or not 0 < (seconds := float(match[1]) * _UNITS[match[2]]) <= 366 * 86400:
        raise UsageError("Give a time such as 90s, 30m or 2h, of at most a year.")
    return seconds
