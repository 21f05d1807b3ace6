"""A browser that is not ours: the user's own Chrome, or a Chromium at `cdp_url`. PiFox only connects to it."""

import os
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import trio

from pifoxd.backends.chrome import finding
from pifoxd.backends.chrome.browser import MAIN, Attached
from pifoxd.backends.driver.profile import Storing
from pifoxd.browser.errors import BrowserError
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import METADATA_NETWORKS
from pifoxd.policy import rules
from pifoxd.supervisor import setup
from pifoxd.supervisor.child import Server
from pifoxd.supervisor.setup import Progress

CONSENT_SECONDS = 120
CONNECT_SECONDS = 30
CLOSE_SECONDS = 5


@asynccontextmanager
async def connect(
    settings: Settings, nursery: trio.Nursery, report: Callable[[Progress], None], *, is_users_chrome: bool
) -> AsyncIterator[Server]:
    called = "the user's own Chrome" if is_users_chrome else "a browser at `cdp_url`"
    if settings.allow_hosts or settings.deny_hosts or {*settings.blocked_networks} - {*METADATA_NETWORKS}:
        raise ToolError("blocked", f"The host rules cannot be enforced in {called}, so it is not used.")
    url = finding.address(settings.chrome_data) if is_users_chrome else settings.cdp_url or ""
    install = await setup.ensure(settings, report, with_engine=False)
    kind = "chrome" if is_users_chrome else "remote"
    ours, theirs = socket.socketpair()
    stream = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
    with tempfile.TemporaryDirectory(prefix="pifox-") as temp, theirs, trio.CancelScope() as starting:
        passed = {name: os.environ[name] for name in ("NODE_EXTRA_CA_CERTS",) if name in os.environ}
        env = (
            install.env
            | passed
            | {
                "PIFOX_ENGINE": "chromium",
                "PIFOX_ATTACHED": kind,
                "PIFOX_ENTRY": str(install.entry),
                "TMPDIR": temp,
            }
        )
        starting.shield = True
        process = await trio.lowlevel.open_process(
            [install.node, MAIN],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=env,
            start_new_session=True,
        )
        starting.shield = False
        theirs.close()
        browser = Attached(stream, nursery, Storing(settings.home, kind), rules.of(settings), {})
        try:
            if is_users_chrome:
                report(Progress("Waiting for you to allow remote debugging, in Chrome's own prompt"))
            await _connect(browser, url, is_users_chrome=is_users_chrome)
            parts = urlsplit(url)
            yield Server(
                browser, f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", process.pid, adopted=False
            )
        finally:
            with trio.CancelScope(shield=True):
                with trio.move_on_after(CLOSE_SECONDS):
                    await browser.close_all()
                browser.end("PiFox disconnected")
                await stream.aclose()
                with trio.move_on_after(CLOSE_SECONDS):
                    await process.wait()
                process.kill()
                await process.wait()


async def _connect(browser: Attached, url: str, *, is_users_chrome: bool) -> None:
    try:
        with trio.fail_after(CONSENT_SECONDS if is_users_chrome else CONNECT_SECONDS):
            return await browser.connect(url)
    except trio.TooSlowError:
        cause = (
            "Nobody answered Chrome's prompt"
            if is_users_chrome
            else "The browser at `cdp_url` did not answer"
        )
    except BrowserError:
        cause = (
            "Chrome did not allow the connection"
            if is_users_chrome
            else "The browser at `cdp_url` cannot be reached"
        )
    raise ToolError("unavailable", f"{cause}; ask the user before you try again.")
