"""PiFox and its peers behind one small interface, each driven in its fastest documented way."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.bench.form_site import COUNTRY, LOGIN, TEXTS, do_form_task
from tests.bench.stdio import Stdio
from tests.rig import OFFLINE_CHROMIUM, ROOT, Home, wait_for
from tests.stock_server import StockServer

PEERS = ROOT / ".cache" / "peers"
CTL = str(Path(sys.executable).with_name("pifoxctl"))
CERTIFICATES = "NODE_EXTRA_CA_CERTS"  # It slows each start of Node, and stock camofox is run without it.
QUIET = dict.fromkeys(
    ("NO_UPDATE_NOTIFIER", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS"),
    "1",
)


def npm_install(source, folder):
    lock = (source / "package-lock.json").read_text()
    if not (folder / "installed").exists() or (folder / "installed").read_text() != lock:
        shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
        subprocess.run(["npm", "ci", "--ignore-scripts", "--silent"], cwd=folder, check=True)
        (folder / "installed").write_text(lock)


def memory_mb(roots):
    total = 0
    for process in {one for root in roots for one in (root, *root.children(recursive=True))}:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def handle(text, name, pattern):
    """A peer's own kind of ref for the control called `name`."""
    control = re.compile(f'(button|textbox|combobox|checkbox|switch) "\\s*{re.escape(name)}\\s*"')
    refs = [
        found[1] for row in text.split("\n") if control.search(row) and (found := re.search(pattern, row))
    ]
    assert refs, f"no {name!r} in:\n{text[:3000]}"
    return refs[0]


class Contender:
    """`visit`, `snapshot` and `click` give the page's state as text; `form` gives one text for each call."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="pf-bench-"))
        self.env = os.environ | QUIET | {"HOME": str(self.folder)}
        self.env.pop(CERTIFICATES, None)
        self.chromium = self.folder / "chromium"
        self.chromium.write_text(
            f'#!/bin/sh\nexec "{OFFLINE_CHROMIUM}" {"--no-sandbox" * (os.geteuid() == 0)} "$@"\n'
        )
        self.chromium.chmod(0o755)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.close() or ():
            with suppress(psutil.Error):
                process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class PiFox(Contender):
    name = "PiFox"

    engine = "chromium"

    def __init__(self):
        super().__init__()
        self.home = Home(self.engine)
        self.home.env.pop(CERTIFICATES, None)
        self.call = self._connect()
        self._opened = False

    def _connect(self):
        self._bridge = Stdio([CTL, "mcp"], self.home.env)
        return self._bridge.call

    def _call(self, tool, arguments):
        # As the peers do, it keeps one tab and navigates that.
        if tool == "camofox_create_tab":
            tool, self._opened = "camofox_navigate" if self._opened else tool, True
        return self.call(tool, arguments)

    def visit(self, url):
        return self._call("camofox_create_tab", {"url": url})

    def snapshot(self):
        return self.call("camofox_snapshot", {"screenshot": False})

    def click(self, text, name):
        return self.call("camofox_click", {"ref": handle(text, name, r"\[(e\d+)\]")})

    def fetch(self, url):
        return self.call("web_fetch", {"url": url})

    def form(self, url):
        return do_form_task(self._call, url)

    def close(self):
        self._bridge.close()
        self.home.close()


class PiFoxOnCamoufox(PiFox):
    engine = "camoufox"


class PiFoxCli(PiFox):
    name = "PiFox CLI"

    def _connect(self):
        return lambda tool, arguments: subprocess.check_output(
            [CTL, "call", tool, json.dumps(arguments)], env=self.home.env, text=True
        )

    def close(self):
        self.home.close()


class AgentBrowser(Contender):
    name = "agent-browser"

    def __init__(self):
        super().__init__()
        self._binary = next(PEERS.glob("node_modules/@agent-browser/cli-*/bin/agent-browser*"))
        self._binary.chmod(0o755)
        self.env["AGENT_BROWSER_EXECUTABLE_PATH"] = str(self.chromium)
        self.env.pop("XDG_RUNTIME_DIR", None)

    def batch(self, *commands):
        command = [self._binary, "batch", "--bail"]
        return subprocess.check_output(
            command, input=json.dumps(commands), env=self.env, text=True, stderr=subprocess.STDOUT
        )

    def daemon(self):
        return psutil.Process(int(next(self.folder.rglob("*.pid")).read_text()))

    def _ref(self, text, name):
        return "@" + handle(text, name, r"ref=(e\d+)")

    def visit(self, url):
        return self.batch(["open", url], ["snapshot", "--delta"])

    def controls(self, url):
        """Its smallest view, which has no running text."""
        return self.batch(["open", url], ["snapshot", "-i"])

    def snapshot(self):
        return self.batch(["snapshot"])

    def click(self, text, name):
        return self.batch(["click", self._ref(text, name)], ["snapshot", "--delta"])

    def fetch(self, url):
        return self.batch(["read", url])

    def form(self, url):
        def submit(fields, *rest, button):
            fills = [["fill", self._ref(texts[-1], name), value] for name, value in fields.items()]
            press = ["click", self._ref(texts[-1], button)], ["wait", "--load", "load"]
            commands = [*fills, *rest, *press, ["snapshot", "-i"]]
            for _ in range(10):  # Its click waits for nothing, so the look may fail or show the old page.
                try:
                    texts.append(self.batch(*commands))
                    if f'button "{button}"' not in texts[-1]:
                        return
                except subprocess.CalledProcessError as error:
                    texts.append(error.output)
                commands = [["snapshot", "-i"]]

        texts = [self.controls(url)]
        submit(LOGIN, button="Sign in")
        others = (
            ["select", self._ref(texts[-1], "Country"), COUNTRY],
            ["check", self._ref(texts[-1], "Terms")],
        )
        submit(TEXTS, *others, button="Send")
        return texts

    def close(self):
        with suppress(StopIteration):
            tree = [self.daemon(), *self.daemon().children(recursive=True)]
            subprocess.run([self._binary, "close"], env=self.env, capture_output=True)
            return tree


class PlaywrightMcp(Contender):
    name = "Playwright MCP"
    options = ()

    def __init__(self):
        super().__init__()
        command = [PEERS / "node_modules/.bin/playwright-mcp", "--headless", "--isolated", "--no-sandbox"]
        self._server = Stdio(
            [*command, "--executable-path", self.chromium, *self.options], self.env, self.folder
        )
        self.close = self._server.close

    def _call(self, tool, **arguments):
        # An action's result names a file with the snapshot. Reading it is not counted as a call.
        text = self._server.call(f"browser_{tool}", arguments)
        file = re.search(r"\]\((\S+\.yml)\)", text)
        return text + ((self.folder / file[1]).read_text() if file else "")

    def _ref(self, text, name):
        return handle(text, name, r"ref=(\w+)")

    def visit(self, url):
        return self._call("navigate", url=url)

    def snapshot(self):
        return self._call("snapshot")

    def click(self, text, name):
        return self._call("click", target=self._ref(text, name))

    def form(self, url):
        texts = [self.visit(url)]
        kinds = {"Country": "combobox", "Terms": "checkbox"}
        for values, button in (LOGIN, "Sign in"), ({**TEXTS, "Country": COUNTRY, "Terms": "true"}, "Send"):
            page = texts[-1]
            fields = [
                {
                    "target": self._ref(page, name),
                    "name": name,
                    "type": kinds.get(name, "textbox"),
                    "value": value,
                }
                for name, value in values.items()
            ]
            texts += [self._call("fill_form", fields=fields), self.click(page, button)]
        return texts


class PlaywrightMcpUnsettled(PlaywrightMcp):
    name = "Playwright MCP, no settling"
    options = ("--timeout-settle", "0")


class DevToolsMcp(Contender):
    name = "DevTools MCP"

    def __init__(self):
        super().__init__()
        command = [PEERS / "node_modules/.bin/chrome-devtools-mcp", "--headless", "--isolated"]
        options = ["--executablePath", self.chromium, "--no-usage-statistics", "--no-performance-crux"]
        self._server = Stdio([*command, *options], self.env, self.folder)
        self.close = self._server.close

    def _call(self, tool, **arguments):
        return self._server.call(tool, {"pageId": 1, **arguments})

    def _ref(self, text, name):
        return handle(text, name, r"uid=(\w+)")

    def visit(self, url):
        return self._call("navigate_page", url=url) + self.snapshot()

    def snapshot(self):
        return self._call("take_snapshot")

    def click(self, text, name):
        return self._call("click", uid=self._ref(text, name), includeSnapshot=True)

    def form(self, url):
        texts = [self._call("navigate_page", url=url), self.snapshot()]
        for values, button in (LOGIN, "Sign in"), ({**TEXTS, "Country": COUNTRY, "Terms": "true"}, "Send"):
            page = texts[-1]
            elements = [{"uid": self._ref(page, name), "value": value} for name, value in values.items()]
            texts += [self._call("fill_form", elements=elements), self.click(page, button)]
        return texts


class StockCamofox(Contender):
    name = "stock camofox"
    engine = "chromium"

    def __init__(self):
        super().__init__()
        self._server = StockServer(
            engine=self.engine, NODE_DISABLE_COMPILE_CACHE="1"
        )  # The cache is PiFox's doing.
        self.close = self._server.close
        self._tab = None

    def _post(self, route, **body):
        reply = self._server.http.post(f"/tabs/{self._tab}/{route}", json={"userId": "bench", **body})
        return reply.raise_for_status().text

    def _ref(self, text, name):
        return handle(text, name, r"\[(e\d+)\]")

    def _go(self, url):
        if self._tab:
            return self._post("navigate", url=url)
        reply = self._server.http.post("/tabs", json={"userId": "bench", "sessionKey": "bench", "url": url})
        self._tab = reply.raise_for_status().json()["tabId"]
        return reply.text

    def visit(self, url):
        return self._go(url) + self.snapshot()

    def snapshot(self):
        reply = self._server.http.get(f"/tabs/{self._tab}/snapshot", params={"userId": "bench"})
        return reply.raise_for_status().json()["snapshot"]

    def new_tab(self, url):
        self._tab = None
        return self.visit(url)

    def root(self):
        return self._server.process

    def click(self, text, name):
        return self._post("click", ref=self._ref(text, name)) + self.snapshot()

    def form(self, url):
        texts = [self._go(url), self.snapshot()]
        texts += [self._post("type", selector=f"#{name}", text=value) for name, value in LOGIN.items()]
        texts += [self._post("click", selector="#go"), self.snapshot()]
        texts += [self._post("type", selector=f"#{name}", text=value) for name, value in TEXTS.items()]
        texts += [
            self._post("select", selector="#Country", option=COUNTRY),
            self._post("click", selector="#Terms"),
        ]
        return [*texts, self._post("click", selector="#send"), self.snapshot()]


class StockOnCamoufox(StockCamofox):
    engine = "camoufox"


def until_quiet(seconds=3):
    """Waits for the machine to finish what the last contender left running."""
    with suppress(AssertionError):
        wait_for(lambda: psutil.cpu_percent(0.05) < 25, seconds)
