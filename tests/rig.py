"""What tests and benchmarks share: a home with a real daemon, and a site on loopback."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil

from pifoxctl import Client
from pifoxd.common import config
from pifoxd.supervisor.setup import layout, pins

ROOT = Path(__file__).parent.parent
CACHE = Path(os.environ.get("PIFOX_CACHE") or ROOT / ".cache" / "pifox")
OFFLINE_CHROMIUM = ROOT / "tests" / "loopback-chromium"
PAGE_PROCESS = "--type=renderer", " tab"  # in the command of Chromium's, and of Firefox's
PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def find_camoufox():
    """The executable that PIFOX_TEST_CAMOUFOX names, else a managed Camoufox's, else None."""
    if named := os.environ.get("PIFOX_TEST_CAMOUFOX"):
        assert os.access(named, os.X_OK), f"PIFOX_TEST_CAMOUFOX is {named}, which is not an executable"
        return Path(named).absolute()
    users_own = {name: value for name, value in os.environ.items() if name != "PIFOX_CACHE"}
    for cache in CACHE, config.load(users_own).settings.cache:
        part = layout.Part(str(cache / f"camoufox-{pins.CAMOUFOX}"), layout.CAMOUFOX_EXECUTABLE)
        if part.present():
            return Path(part.folder, part.main)
    return None


CAMOUFOX = find_camoufox()
# What the soak and the benchmarks run on. Tests name their engines.
IS_PYTEST = "PYTEST_VERSION" in os.environ
ENGINE = "camoufox" if os.environ.get("PIFOX_TEST_CAMOUFOX") and not IS_PYTEST else "chromium"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


def alive(process):
    with suppress(psutil.Error):
        # It shows as a zombie once its first thread has ended, while the others still hold its sockets.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    return False


def ref(text, line):
    """The ref on the one line of a result that contains `line`."""
    found = {match[1] for row in text.split("\n") if line in row and (match := re.search(r"\[(e\d+)\]", row))}
    assert len(found) == 1, f"{len(found)} refs for {line!r} in:\n{text}"
    return found.pop()


def table(head, rows):
    """Prints markdown."""
    lines = ("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows])
    print(*lines, sep="\n", end="\n\n", flush=True)


class Home:
    """A private PIFOX_HOME and port. Keywords are settings: `Home(idle_shutdown_ms=500)`."""

    def __init__(self, engine=ENGINE, **settings):
        self.path = Path(tempfile.mkdtemp(prefix="pf-"))  # short, for the socket
        self.socket = self.path / "pifoxd.sock"
        self.engine = engine
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PIFOX_", "PI_", "KAGI_")) and name.lower() not in config.PROXY_SETTINGS
        }
        usual = {"home": self.path, "cache": CACHE, "port": free_port(), "engine": engine}
        self.stock = None
        if engine == "stock":
            from tests.stock_server import StockServer

            self.stock, usual["engine"] = StockServer(usual["port"]), "chromium"
        if engine == "chromium":
            usual["browser"] = OFFLINE_CHROMIUM
        if engine == "camoufox" and CAMOUFOX and "mirror" not in settings:
            usual["browser"] = CAMOUFOX
        self.env |= {f"PIFOX_{key.upper()}": str(value) for key, value in (usual | settings).items()}
        self._clients = []
        self._seen = set()

    def client(self, session=None, **options):
        self._clients.append(Client(session, env=self.env, **options))
        return self._clients[-1]

    def ctl(self, *args, **options):
        command = [sys.executable, "-m", "pifoxctl", *args]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=500, **options)

    def status(self):
        with Client(env=self.env) as client:
            return client.status()

    def daemon(self):
        return psutil.Process(self.status()["daemon"]["pid"])

    def tree(self):
        """The server and all that it started, the server first."""
        server = psutil.Process(self.status()["server"]["pid"])
        found = [server, *server.children(recursive=True)]
        self._seen.update(found)
        return found

    def browser(self):
        """The browser's main process."""
        return next(child for child in self.tree()[0].children() if child.name() != "Xvfb")

    def processes(self, *words):
        """Those of the server that have one of these in their command."""
        found = []
        for process in self.tree():
            with suppress(psutil.Error):
                if any(word in " ".join(process.cmdline()) for word in words):
                    found.append(process)
        return found

    def pages(self):
        """The processes that hold pages."""
        return self.processes(*PAGE_PROCESS)

    def close(self):
        for client in self._clients:
            client.close()
        with suppress(Exception), Client(env=self.env, start=False) as client:
            daemon = psutil.Process(client.status()["daemon"]["pid"])
            client.request("pifox/exit")
            wait_for(lambda: not alive(daemon))
        if self.stock:
            self.stock.close()
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()
        shutil.rmtree(self.path, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Wire:
    """A bare connection, for what the client would never send and for calls side by side."""

    def __init__(self, home):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(home.socket))
        self._reader = self.socket.makefile("rb")
        self._ids = count(1)

    def write(self, message):
        self.socket.sendall((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")

    def read(self):
        return json.loads(self._reader.readline())

    def send(self, method, **params):
        self.write({"jsonrpc": "2.0", "id": (number := next(self._ids)), "method": method, "params": params})
        return number

    def start(self, tool, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def cancel(self, number):
        self.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}})

    def close(self):
        self._reader.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Site:
    """Serves what tests give it, and any other path from `folder`. `hits` counts by "METHOD /path"."""

    def __init__(self, folder=PYTHON_DOCS, tls=None):
        self.hits = Counter()
        self.closing = threading.Event()
        self._routes = {}
        self._names = count(1)
        site = self

        class Handler(SimpleHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def __init__(self, *args):
                with suppress(ConnectionError, ssl.SSLError):
                    super().__init__(*args, directory=str(folder))

            def do_GET(self):
                parts = urlsplit(self.path)
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.form = dict(parse_qsl(parts.query) + parse_qsl(self.body.decode(errors="replace")))
                site.hits[f"{self.command} {parts.path}"] += 1
                if route := site._routes.get(parts.path):
                    route(self)
                else:
                    super().do_GET()

            do_POST = do_GET

            def reply(self, body="", status=200, mime="text/html; charset=utf-8", headers=()):
                data = body if isinstance(body, bytes) else body.encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": mime,
                    "Content-Length": len(data),
                    **dict(headers),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Server(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def route(self, handler, path=None):
        """`handler(request)` answers with `request.reply(...)`. Gives the URL."""
        path = path or f"/p{next(self._names)}"
        self._routes[path] = handler
        return self.url + path

    def serve(self, body, path=None, delay=0, **options):
        def handler(request):
            self.closing.wait(delay)
            request.reply(body, **options)

        return self.route(handler, path)

    def held(self, body="", **options):
        """A URL that answers only once the event that comes with it is set."""
        release = threading.Event()

        def handler(request):
            while not (release.wait(0.05) or self.closing.is_set()):
                pass
            request.reply(body, **options)

        return self.route(handler), release

    def page(self, body, path=None, title="Test", **options):
        return self.serve(f"<!doctype html><meta charset=utf-8><title>{title}</title>{body}", path, **options)

    def redirect(self, url):
        return self.serve("", status=302, headers={"Location": url})

    def count(self, url, method="GET"):
        return self.hits[f"{method} {urlsplit(url).path}"]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Tab:
    """A tab as an agent has it: `tab.click('button "Save"')` finds the ref in what it has been shown."""

    def __init__(self, client, url):
        self.client = client
        self.first = client.call("camofox_create_tab", url=url)
        self.id = self.first.data["tabId"]
        self.text = self.first.text

    def call(self, tool, **arguments):
        return self.client.call(f"camofox_{tool}", tabId=self.id, **arguments)

    def snapshot(self, **arguments):
        self.text = self.call("snapshot", screenshot=False, **arguments).text
        return self.text

    def ref(self, line):
        return ref(self.text, line)

    def click(self, line):
        return self.call("click", ref=self.ref(line)).text

    def act(self, *steps):
        """Steps may name their element by `on`, a part of its line."""
        for step in steps:
            if "on" in step:
                step["ref"] = self.ref(step.pop("on"))
        return self.call("act", steps=steps).text

    def js(self, expression, **arguments):
        return self.call("evaluate", expression=expression, **arguments).data["result"]
