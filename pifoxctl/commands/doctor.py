"""Check each layer, and name the command that mends what fails.

It installs nothing. It ends with a live open, click and screenshot of a local page, in a session
of its own on your daemon.

--full goes on to check each thing that PiFox assumes of the engine, on local pages and in a daemon
of its own. It takes under a minute, and prints a report to paste into a bug report.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pifoxctl import __version__, terminal
from pifoxctl.arguments import parse
from pifoxctl.client import Client
from pifoxctl.commands import demo_site, doctor_libraries
from pifoxctl.conformance import report
from pifoxctl.errors import PifoxError
from pifoxd.backends.chrome import finding
from pifoxd.common import config, network
from pifoxd.common.errors import ToolError
from pifoxd.profiles import folders
from pifoxd.supervisor import adopt, setup
from pifoxd.supervisor.setup import layout


class Unwell(Exception):
    """The message gives the cause and what mends it."""


def run(argv: list[str]) -> int:
    given = parse(argv, "doctor [--full]", __doc__)
    try:
        with _layer("config"):
            settings = config.load().settings
            file = settings.home / "config.toml"
            _say("ok", "config", str(file) if file.exists() else "defaults and the environment")
        _check_chrome(settings)
        if settings.user_id == folders.CHROME:
            return 0
        if not (settings.url or settings.cdp_url or _adoptable(settings)):
            _check_install(settings)
        _check_live(settings)
        if "full" in given:
            _check_engine(settings)
    except _Stop:
        return 1
    terminal.say("All is well.")
    return 0


class _Stop(Exception):
    pass


@contextmanager
def _layer(name: str) -> Iterator[None]:
    """A failure ends the checks, as each layer rests on those before it."""
    try:
        yield
    except (Unwell, config.ConfigError, ToolError, PifoxError) as error:
        # Advice to run this command is of no use here.
        text = getattr(error, "text", str(error)).replace(
            "run `pifoxctl doctor`", "see `pifoxctl logs --server`"
        )
        _say("FAIL", name, text)
        raise _Stop from None


def _say(verdict: str, layer: str, text: str) -> None:
    terminal.say(f"{verdict:5}{layer:11}{text}")
    sys.stdout.flush()


def _check_chrome(settings: config.Settings) -> None:
    """It does not connect, as that would ask the user. It fails only for someone who means to use their Chrome."""
    is_meant = settings.chrome_data or settings.user_id == folders.CHROME
    with _layer("chrome"):
        try:
            finding.address(settings.chrome_data)
        except ToolError as error:
            if is_meant:
                raise Unwell(error.message.replace("The user must start", "Start")) from None
            if finding.folders(None):
                _say(
                    "note",
                    "chrome",
                    f"To lend agents your own Chrome, open {finding.SWITCH} in it and switch that on.",
                )
        else:
            _say(
                "ok",
                "chrome",
                "Remote debugging is on. Grant it with `pifoxctl authorize 30m --profile @chrome`.",
            )


def _adoptable(settings: config.Settings) -> bool:
    """With nothing installed, a camofox of the user's on the port is all that PiFox needs."""
    try:
        installed = setup.find(settings)
    except ToolError:
        installed = None
    return not installed and bool(adopt.own_listener(settings.port or config.DEFAULT_PORT))


def _check_install(settings: config.Settings) -> None:
    with _layer("programs"):
        job = layout.plan(settings)
    with _layer("node"):
        if not (node := job.known_node()):
            raise Unwell("Node is not set up yet. Run `pifoxctl setup`.")
        _say("ok", "node", f"{_output([node, '--version'], 'pifoxctl setup --force')} at {node}")
    with _layer("camofox"):
        if job.camofox and not job.camofox.present():
            raise Unwell("camofox is not installed. Run `pifoxctl setup`.")
        # Its native parts are what a wrong Node, or a half-deleted cache, breaks.
        load = (
            "require('module').createRequire(fs.realpathSync(process.argv[1]))('better-sqlite3')(':memory:')"
        )
        _output([node, "-e", load, job.entry], "pifoxctl setup --force")
        _say("ok", "camofox", job.entry)
    with _layer("engine"):
        if job.camoufox and not job.camoufox.present():
            raise Unwell("Camoufox is not installed. Run `pifoxctl setup`, or set PIFOX_ENGINE=chromium.")
        engine = Path(job.camoufox.folder, job.camoufox.main) if job.camoufox else Path(job.browser or "")
        _say("ok", "engine", f"{settings.engine} at {engine}")
    if sys.platform == "linux":
        with _layer("libraries"):
            if lacking := doctor_libraries.missing(engine):
                raise Unwell(f"The engine lacks {', '.join(lacking)}. {doctor_libraries.remedy(lacking)}")
            _say("ok", "libraries", "none is missing")
        if job.camoufox and not layout.which("Xvfb"):
            _say("note", "display", "Without Xvfb, Camoufox runs headless and has no WebGL. Install xvfb.")


def _output(command: list[str | Path], remedy: str) -> str:
    try:
        result = subprocess.run(command, capture_output=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unwell(f"{command[0]} does not run ({error}). Run `{remedy}`.") from None
    if result.returncode:
        said = [line for line in result.stderr.splitlines() if "rror:" in line] or [
            f"status {result.returncode}"
        ]
        raise Unwell(f"It does not run ({said[0].strip()}). Run `{remedy}`.")
    return result.stdout.strip()


def _check_live(settings: config.Settings) -> None:
    with _layer("daemon"):
        client = Client(client="doctor")
    with client, demo_site.serve() as url:
        with _layer("daemon"):
            _check_daemon(client, settings)
        with _layer("server"):
            server = client.request("pifox/start")["server"]
            _say("ok", "server", f"{'adopted' if server['adopted'] else 'managed'}, at {server['url']}")
        with _layer("browsing"):
            try:
                elsewhere = network.is_remote(server["url"]) or os.environ.get("PROXY_HOST")
                tab = _blank(client) if elsewhere else demo_site.sign(client, url, "Doctor", _passed)
            except PifoxError as error:
                if error.code != "blocked":
                    raise
                tab = _blank(client)  # The user's host rules keep out our local page.
        with _layer("screenshot"):
            images = client.call("camofox_screenshot", tabId=tab).images
            if not (images and images[0].startswith(b"\x89PNG")):
                raise Unwell("No picture came. See `pifoxctl logs --server`.")
            _passed("screenshot", f"{len(images[0])} bytes")


def _check_engine(settings: config.Settings) -> None:
    with _layer("full"):
        if settings.url or not setup.find(settings):
            raise Unwell(
                "It checks the engine that PiFox starts itself. Unset PIFOX_URL, and run `pifoxctl setup`."
            )
        if not report.run(settings):
            raise Unwell("The engine does not do all that PiFox assumes. Please report the lines above.")


def _passed(step: str, detail: str) -> None:
    _say("ok", step, detail)


def _check_daemon(client: Client, settings: config.Settings) -> None:
    daemon = client.status()["daemon"]
    _say("ok", "daemon", f"PiFox {daemon['version']}, pid {daemon['pid']}, at {client.socket}")
    ours = {row["key"]: row["value"] for row in config.Config(settings, {}).describe()}
    rows = client.request("pifox/config")["settings"]
    theirs = {
        row["key"]: tuple(row["value"]) if isinstance(row["value"], list) else row["value"] for row in rows
    }
    differing = [key for key in ours if key not in ("session", "user_id") and ours[key] != theirs.get(key)]
    if daemon["version"] != __version__:
        differing.append("version")
    if differing:
        _say(
            "note",
            "daemon",
            f"It runs with another {', '.join(differing)}. `pifoxctl daemon stop` mends that.",
        )


def _blank(client: Client) -> str:
    """The same steps for a browser that cannot reach this machine's loopback."""
    tab: str = client.call("camofox_create_tab", url="about:blank").data["tabId"]
    _passed("open", f"a blank page as tab {tab}")
    draw = "document.body.innerHTML = `<button onclick=\"this.textContent = 'Signed'\">Sign</button>`"
    client.call("camofox_evaluate", tabId=tab, expression=draw)
    if "Signed" not in client.call("camofox_click", tabId=tab, selector="button").text:
        raise Unwell("A click had no effect. See `pifoxctl logs --server`.")
    _passed("click", 'button "Sign"')
    return tab
