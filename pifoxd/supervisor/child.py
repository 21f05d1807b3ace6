"""Our own camofox server: spawned, logged, and stopped with all that it started."""

import secrets
import tempfile
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import trio

from pifoxd.backends.driver import profile as profiles
from pifoxd.backends.driver.browser import Driver
from pifoxd.backends.driver.profile import Place, Storing
from pifoxd.browser.errors import BrowserRefused, PageLost
from pifoxd.browser.interface import Browser
from pifoxd.common import framing, logs
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.policy import rules
from pifoxd.supervisor import node_process, proxy
from pifoxd.supervisor.process_tree import TOKEN, Tree
from pifoxd.supervisor.setup import Install, snap
from pifoxd.supervisor.upstream import Upstream

START_SECONDS = 60
TERM_SECONDS = 10


class Server(NamedTuple):
    browser: Browser
    url: str
    pid: int | None
    adopted: bool


class PortTaken(Exception):
    pass


def record_of(settings: Settings) -> Path:
    return settings.home / "server.json"


def environment(settings: Settings, install: Install, port: int, tree: Tree) -> dict[str, str]:
    return node_process.variables(settings, install) | {
        TOKEN: tree.token,
        "TMPDIR": tree.temp,
        "CAMOFOX_PORT": str(port),
        "CAMOFOX_ACCESS_KEY": settings.access_key or secrets.token_hex(24),
        "CAMOFOX_API_KEY": settings.api_key or secrets.token_hex(24),
        "CAMOFOX_TRACES_DIR": f"{tree.temp}/traces",
    }


@asynccontextmanager
async def spawn(
    settings: Settings,
    install: Install,
    port: int,
    nursery: trio.Nursery,
    profile: str,
    *,
    window_of: Path | None = None,
    waiting: node_process.Waiting | None = None,
) -> AsyncIterator[Server]:
    """`profile` is the first to be needed. With `window_of`, its browser is visible, and it is one of that home."""
    storing = Storing(
        window_of or settings.home, settings.engine, _snap_folder(install), is_window=bool(window_of)
    )
    guard = proxy.Proxy(rules.of(settings), Upstream(settings))
    extra = await guard.start(nursery) | {"CAMOFOX_INTERACTIVE": "desktop" if window_of else "off"}
    first = None
    with suppress(ToolError):  # It is in a login window, and the call will hear of that.
        first = profile, profiles.prepare(storing, profile)
        extra["PIFOX_FIRST"] = msgspec.json.encode(first[1].for_plugin(profile)).decode()
    if waiting and (waiting.settings, waiting.install) != (settings, install):
        await waiting.dismiss()
        waiting = None
    token = waiting.token if waiting else secrets.token_hex(16)
    tree = Tree(token, private_folder(install), profiles=str((storing.home / "profiles").resolve()))
    record, variables = record_of(settings), environment(settings, install, port, tree) | extra
    process = driver = stream = None
    try:
        tree.save(record)  # so that the next daemon finds the folder, whenever this one is killed
        if waiting:
            process, line = waiting.proceed(variables, tree.temp)
        else:
            process, line = await node_process.start(install, variables, cwd=tree.temp)
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(line))
        tail: deque[str] = deque(maxlen=40)
        nursery.start_soon(_keep_log, process, settings.home / "camofox.log", tail)
        await trio.to_thread.run_sync(tree.note, process.pid, record)
        driver = Driver(stream, nursery, storing, rules.of(settings), guard.unreached)
        driver.launches.add(partial(driver.spawn, _note, tree, process.pid, record))
        await _ready(driver, first, process, tail)
        yield Server(driver, f"http://127.0.0.1:{port}", process.pid, adopted=False)
    finally:
        with trio.CancelScope(shield=True):
            if process:
                # A server whose browser is dead or frozen has nothing left to save.
                healthy = bool(driver and driver.alive and driver.link.heard)
                if driver:
                    with trio.move_on_after(TERM_SECONDS if healthy else 0):
                        await driver.close_all()
                    driver.end("the server was stopped")
                await _stop(process, tree, record, TERM_SECONDS if healthy else 0)
            await trio.to_thread.run_sync(tree.clear, record)
            if stream:
                await stream.aclose()


def private_folder(install: Install) -> str:
    """For downloads and throwaway profiles. Not under the home: Chromium puts a socket there, whose path must be short."""
    return tempfile.mkdtemp(prefix="pifox-", dir=_snap_folder(install))


def _snap_folder(install: Install) -> Path | None:
    if not (install.browser and (name := snap.name_of(str(install.browser)))):
        return None
    snap.shared_folder(name).mkdir(0o700, parents=True, exist_ok=True)
    return snap.shared_folder(name)


async def _note(tree: Tree, pid: int, record: Path) -> None:
    with suppress(OSError):
        await trio.to_thread.run_sync(tree.note, pid, record)


async def _ready(
    driver: Driver, first: tuple[str, Place] | None, process: trio.Process, tail: deque[str]
) -> None:
    try:
        with trio.fail_after(START_SECONDS):
            return await driver.start(first)
    except trio.TooSlowError:
        cause = f"it was not ready within {START_SECONDS} s"
    except BrowserRefused as error:
        lines = str(error).splitlines() or [""]
        cause = " ".join([lines[0], *[line for line in lines[1:] if "[err]" in line][:2]])
    except PageLost:
        with trio.move_on_after(1):
            await process.wait()
            await trio.sleep(0.05)  # for the last of its output
        if any('"port in use"' in line for line in tail):
            raise PortTaken from None
        said = [line for line in tail if "error" in line.lower()] or tail
        cause = f"it exited with status {process.returncode}" + (f": {said[-1].strip()}" if said else "")
    driver.end(cause)
    raise ToolError(
        "unavailable",
        f"The browser server did not start ({logs.redact(cause)[:500]}); run `pifoxctl doctor`.",
    )


async def _stop(process: trio.Process, tree: Tree, record: Path, patience: float) -> None:
    await _note(tree, process.pid, record)
    process.terminate()
    with trio.move_on_after(patience):
        await process.wait()
    process.kill()
    await process.wait()


async def _keep_log(process: trio.Process, path: Path, tail: deque[str]) -> None:
    assert process.stdout
    log, lines = logs.to_file(path), framing.Lines(1 << 16)
    async with process.stdout:
        async for data in process.stdout:
            for line in filter(None, lines.feed(data)):
                tail.append(line.decode(errors="replace"))
                log.info("%s", tail[-1])
