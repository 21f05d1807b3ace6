"""Lock a session out of the browser now: its calls and commands end and its pages close, until `pifoxctl authorize`.

The session is PIFOX_SESSION, or `cli`; `pifoxctl status` lists the others.
"""

import os

from pifoxctl import settings, terminal
from pifoxctl.arguments import parse
from pifoxctl.client import Client


def run(argv: list[str]) -> int:
    given = parse(argv, "revoke [--session=NAME]", __doc__)
    with Client(client="pifoxctl") as client:
        done = client.request(
            "pifox/revoke", {"session": given.get("session") or settings.session(os.environ)}
        )
        others = [one["name"] for one in client.status()["sessions"] if not one["locked"]]
    terminal.say(
        f"Session {done['session']!r} is locked out." + ("" if done["known"] else " It is not here now.")
    )
    if others:
        terminal.say(f"These still have the browser: {', '.join(others)}")
    return 0
