"""Release named sessions that have no client, and delete saved results. Profiles and logins stay."""

from pifoxctl import terminal
from pifoxctl.arguments import parse
from pifoxctl.client import Client
from pifoxctl.commands.status import count


def run(argv: list[str]) -> int:
    parse(argv, "cleanup", __doc__)
    with Client(client="pifoxctl") as client:
        done = client.request("pifox/cleanup")
    terminal.say(f"Released {count(done['sessions'], 'session')} and deleted {count(done['files'], 'file')}.")
    return 0
