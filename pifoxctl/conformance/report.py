"""Runs the checks in a daemon of their own, and prints what a bug report needs."""

import platform
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pifoxctl import __version__, private_daemon, terminal
from pifoxctl.client import Client
from pifoxctl.conformance import context
from pifoxctl.conformance.checks import ADVISORY, CHECKS
from pifoxctl.conformance.context import Check, Context, Unmet
from pifoxctl.errors import PifoxError
from pifoxd.common.config import Settings
from pifoxd.supervisor.setup import layout


def run(settings: Settings) -> bool:
    """Whether the engine does all that PiFox needs of it."""
    began, verdicts = time.monotonic(), Counter[str]()
    _say(f"\nPiFox {__version__} on {platform.platform()}, Python {platform.python_version()}")
    _say(f"Engine: {_engine(settings)}, humanize {settings.humanize:g}")
    with (
        private_daemon.running(settings, "doctor") as (_, env),
        tempfile.TemporaryDirectory() as folder,
        Client(cwd=folder, client="doctor", env=env) as client,
        context.serve() as site,
    ):
        shared = Context(client, site, Path(env["PIFOX_HOME"]), Path(folder))
        _say(f"User agent: {shared.show('<p>Here').js('navigator.userAgent')}")
        for check in CHECKS:
            verdicts[_report(check, shared)] += 1
    took = time.monotonic() - began
    _say(f"{verdicts['ok']} of {len(CHECKS)} checks passed and {verdicts['FAIL']} failed, in {took:.0f} s.")
    return not verdicts["FAIL"]


def _report(check: Check, shared: Context) -> str:
    verdict, detail = "ok", ""
    try:
        check(shared)
    except (Unmet, PifoxError, LookupError, ValueError, OSError) as error:
        verdict = "note" if check in ADVISORY else "FAIL"
        detail = f"\n     {' '.join(str(error).split())[:400]}"
        with suppress(PifoxError):
            shared.forget_tab()
    _say(f"{verdict:5}{check.__doc__}{detail}")
    return verdict


def _engine(settings: Settings) -> str:
    job = layout.plan(settings)
    if not job.camoufox:
        return settings.engine
    version = Path(job.camoufox.folder, "version.json").read_text()
    display = "Xvfb" if layout.which("Xvfb") else "headless"
    return f"camoufox {version}, {'own copy' if job.browser else 'managed'}, {display}"


def _say(text: str) -> None:
    terminal.say(text.replace(str(Path.home()), "~"))
    sys.stdout.flush()
