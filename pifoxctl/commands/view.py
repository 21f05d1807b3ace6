"""Open the live view, which shows every session's tabs and lets you take one over.

--print only prints its address. Whoever has that address can use your logins, so keep it to yourself.
"""

import html
import os
import sys
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

from pifoxctl import settings, terminal
from pifoxctl.arguments import parse
from pifoxctl.client import Client
from pifoxd.common import files


def run(argv: list[str]) -> int:
    given = parse(argv, "view [--print]", __doc__)
    with Client(client="pifoxctl") as client:
        url = client.request("pifox/view")["url"]
    if "print" in given:
        terminal.say(url)
    elif has_display() and _open(url):
        terminal.say(f"The live view is opening in your browser. If it does not, open {url}")
    else:
        terminal.say(directions(url))
    return 0


def has_display() -> bool:
    is_own_mac = sys.platform == "darwin" and not os.environ.get("SSH_CONNECTION")
    return is_own_mac or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def directions(url: str) -> str:
    port = urlsplit(url).port
    return f"Open {url}\nFrom another machine, first run: ssh -N -L {port}:127.0.0.1:{port} {os.uname().nodename}"


def _open(url: str) -> bool:
    """By way of a private file, as other users can see a command line."""
    page = Path(settings.home(os.environ), "view.html")
    files.write(page, f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">'.encode())
    return webbrowser.open(page.absolute().as_uri())
