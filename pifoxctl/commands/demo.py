"""`pifoxctl demo`: three sessions share one real browser, in a home of their own."""

import argparse
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import msgspec

from pifoxctl import private_daemon
from pifoxctl.client import Client
from pifoxctl.commands import demo_site
from pifoxctl.commands.setup import install
from pifoxctl.errors import PifoxError
from pifoxd.common import config
from pifoxd.common.errors import ToolError
from pifoxd.supervisor.setup import layout

GUESTS = ("Red", "Green", "Blue")
LINGER = 1


def run(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="pifoxctl demo",
        description="Three sessions fill in a local form at once through one browser server. The demo "
        "has a daemon and a home of its own, so your sessions and logins are untouched.",
    ).parse_args(argv)
    try:
        settings = _set_up(config.load().settings)
        with private_daemon.running(settings, "demo", linger_ms=LINGER * 1000) as (watcher, env):
            _show(watcher, env)
    except (config.ConfigError, ToolError, PifoxError) as error:
        print(f"pifoxctl: {error}\n`pifoxctl doctor` checks each layer.", file=sys.stderr)
        return 1
    return 0


def _set_up(settings: config.Settings) -> config.Settings:
    try:
        install(settings)
    except ToolError as error:
        engine = next(filter(layout.system_browser, layout.BROWSERS), None)
        if settings.engine != "camoufox" or not engine:
            raise
        settings = msgspec.structs.replace(settings, engine=engine, browser=None)
        install(settings)
        print(f"{error}\nThe demo visits only its own pages, so it uses this machine's {engine} instead.\n")
    return settings


def _show(watcher: Client, env: dict[str, str]) -> None:
    print(f"Three sessions browse at once on {env['PIFOX_ENGINE']}. The first call starts the server.\n")
    with demo_site.serve() as url, ExitStack() as stack:
        clients = [stack.enter_context(Client(client=name.lower(), env=env)) for name in GUESTS]
        _visit(clients, url)
        print("\n$ pifoxctl status", flush=True)
        subprocess.run([sys.executable, "-P", "-m", "pifoxctl", "status"], env=env)
    print(f"\nThe sessions have left. The server lingers for {LINGER} s here, and 30 s by default.")
    _await_stop(watcher)


def _visit(clients: list[Client], url: str) -> None:
    began = time.monotonic()

    def visit(client: Client, name: str) -> None:
        def done(step: str, detail: str) -> None:
            sys.stdout.write(f"{time.monotonic() - began:6.2f} s  {name.lower():6} {step:6} {detail}\n")
            sys.stdout.flush()

        demo_site.sign(client, url, name, done)

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(visit, clients, GUESTS))


def _await_stop(watcher: Client) -> None:
    began = time.monotonic()
    while (state := watcher.status()["server"]["state"]) != "stopped":
        if time.monotonic() - began > 30:
            raise PifoxError("timeout", f"The server is still {state}.")
        time.sleep(0.05)
    print(f"The server stopped after {time.monotonic() - began:.1f} s.")
