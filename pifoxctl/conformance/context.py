"""What a check works with: pages served on loopback, and tabs on them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from pifoxctl.client import Client, Result

REPORT_SECONDS = 30


class Unmet(Exception):
    """The engine did not do what PiFox assumes. The message says what it did."""


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise Unmet(f"expected {wanted!r:.200}, got {found!r:.200}")


class Site:
    """A page tells it something by fetching `/tell/NAME?TEXT`."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.pages: dict[str, tuple[str, Mapping[str, str]]] = {}
        self.told: dict[str, str] = {}
        self.news = threading.Condition()

    def page(self, body: str, headers: Mapping[str, str] | None = None, host: str = "127.0.0.1") -> str:
        path = f"/{len(self.pages)}"
        self.pages[path] = f"<!doctype html><meta charset=utf-8><title>Check</title>{body}", headers or {}
        return f"http://{host}:{self.port}{path}"

    def hear(self, name: str) -> str:
        with self.news:
            if not self.news.wait_for(lambda: name in self.told, REPORT_SECONDS):
                raise Unmet("the page did not report")
            return self.told.pop(name)


@contextmanager
def serve() -> Iterator[Site]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            if address.path.startswith("/tell/"):
                with site.news:
                    site.told[address.path.removeprefix("/tell/")] = unquote(address.query)
                    site.news.notify_all()
            body, headers = site.pages.get(address.path, ("", {}))
            self.send_response(200)
            for name, value in {"Content-Type": "text/html", "Cache-Control": "no-store", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site = Site(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


class Tab:
    def __init__(self, client: Client, url: str) -> None:
        self._client = client
        self.id = client.call("camofox_create_tab", url=url).data["tabId"]

    def call(self, tool: str, **arguments: object) -> Result:
        return self._client.call(f"camofox_{tool}", tabId=self.id, **arguments)

    def do(self, action: str, selector: str | None = None, **more: object) -> str:
        return self.call("act", steps=[{"action": action, "selector": selector, **more}]).text

    def js(self, expression: str, **arguments: object) -> Any:
        return self.call("evaluate", expression=expression, **arguments).data["result"]


class Context:
    def __init__(self, client: Client, site: Site, home: Path, folder: Path) -> None:
        self.client, self.site = client, site
        self.home = home
        self.folder = folder  # from which files may be uploaded
        self._tab: Tab | None = None

    def show(self, body: str, headers: Mapping[str, str] | None = None) -> Tab:
        """The one tab that most checks use, on a new page."""
        url = self.site.page(body, headers)
        if self._tab:
            self._tab.call("navigate", url=url)
        else:
            self._tab = Tab(self.client, url)
        return self._tab

    @contextmanager
    def other_tab(self, body: str, host: str = "localhost") -> Iterator[Tab]:
        tab = Tab(self.client, self.site.page(body, host=host))
        try:
            yield tab
        finally:
            tab.call("close_tab")

    def forget_tab(self) -> None:
        """After a failure, which may have left the tab in any state."""
        if self._tab:
            self._tab.call("close_tab")
        self._tab = None


Check = Callable[[Context], None]
