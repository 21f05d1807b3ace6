"""A small form on loopback, and one visit to it: what `demo` and `doctor` put the browser through."""

import html
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from pifoxctl.client import Client
from pifoxctl.errors import PifoxError

FORM = """<!doctype html><meta charset=utf-8><title>Guest book</title><h1>Guest book</h1>
<form action=/signed><label>Name <input name=name></label> <button>Sign</button></form>"""
SIGNED = "<!doctype html><meta charset=utf-8><title>Signed</title><h1>Welcome, {}!</h1>"


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        names = parse_qs(urlsplit(self.path).query).get("name")
        body = (SIGNED.format(html.escape(names[0])) if names else FORM).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def sign(client: Client, url: str, name: str, done: Callable[[str, str], None]) -> str:
    """Fills in the form by refs, as an agent would. Tells `done` of each step, and returns the tab."""
    tab: str = client.call("camofox_create_tab", url=url).data["tabId"]
    done("open", f"{url} as tab {tab}")
    form = client.call("camofox_snapshot", tabId=tab, screenshot=False).text
    field = _find(r'textbox "Name".*?\[(e\d+)\]', form)
    client.call("camofox_type", tabId=tab, ref=field[1], text=name)
    done("type", f'"{name}" into {field[0]}')
    button = _find(r'button "Sign".*?\[(e\d+)\]', form)
    client.call("camofox_click", tabId=tab, ref=button[1])
    done("click", button[0])
    result = client.call("camofox_snapshot", tabId=tab, screenshot=False).text
    done("read", _find(f"Welcome, {re.escape(name)}!", result)[0])
    return tab


def _find(pattern: str, snapshot: str) -> re.Match[str]:
    if found := re.search(pattern, snapshot):
        return found
    raise PifoxError("not_found", f"The page lacks {pattern}. It shows: {snapshot[:300]!r}")
