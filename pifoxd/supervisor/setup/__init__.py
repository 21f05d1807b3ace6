"""Finds or installs what the server needs: Node, camofox and the engine.

Each part has a folder in the cache, named after what it holds, and counts as present once a
marker is written there. So `find` only has to look at a few files, and all slow work is left
to a worker process, which may be killed at any moment.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import trio

from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.supervisor.setup import layout
from pifoxd.supervisor.setup.layout import Failure, Job, Progress

__all__ = ["Install", "Progress", "ensure", "find"]


class Install(msgspec.Struct):
    node: Path
    entry: Path
    browser: Path | None
    env: dict[str, str]


def find(settings: Settings) -> Install | None:
    """What to run, or None if something has yet to be installed."""
    return _installed(layout.plan(settings))


async def ensure(
    settings: Settings, report: Callable[[Progress], None], *, force: bool = False, with_engine: bool = True
) -> Install:
    """Installs what is missing, or with `force` all that PiFox manages."""
    job = layout.plan(settings, force=force, with_engine=with_engine)
    if not force and (install := _installed(job)):
        return install
    await _run_worker(job, report)
    if install := _installed(job):
        return install
    raise ToolError("unavailable", f"The install in {job.cache} is damaged. Run `pifoxctl setup --force`.")


def _installed(job: Job) -> Install | None:
    node = job.known_node()
    if not node or not job.mended or not all(part.present() for part in (job.camofox, job.camoufox) if part):
        return None
    env = {"PATH": layout.path_with(node), "NODE_COMPILE_CACHE": str(Path(job.cache, "compiled"))}
    if job.camoufox:
        env["CAMOUFOX_INSTALL_DIR"] = job.camoufox.folder
        # Otherwise the first launch downloads whichever uBlock Origin is newest.
        env["CAMOFOX_DISABLE_DEFAULT_ADDONS"] = "1"
    return Install(node, Path(job.entry), Path(job.browser) if job.browser else None, env)


async def _run_worker(job: Job, report: Callable[[Progress], None]) -> None:
    worker = await trio.lowlevel.open_process(
        [sys.executable, "-P", "-m", f"{__name__}.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert worker.stdin and worker.stdout
    try:
        # Sent on a pipe because a mirror's address may hold a password. The pipe stays open:
        # its end tells the worker that we have died.
        with suppress(trio.BrokenResourceError):
            await worker.stdin.send_all(msgspec.json.encode(job) + b"\n")
        pending = b""
        async for chunk in worker.stdout:
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                event: Progress | Failure = msgspec.json.decode(line, type=Progress | Failure)
                if isinstance(event, Failure):
                    raise ToolError("unavailable", event.message)
                report(event)
        if code := await worker.wait():
            raise ToolError("unavailable", f"Set-up ended with status {code}. Run `pifoxctl setup`.")
    finally:
        if worker.returncode != 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)
        with trio.CancelScope(shield=True):
            await worker.wait()
            await worker.stdin.aclose()
            await worker.stdout.aclose()
