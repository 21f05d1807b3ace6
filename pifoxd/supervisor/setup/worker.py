"""The set-up process: reads a `Job` from standard input, and writes its progress as JSON lines."""

import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

import msgspec

from pifoxd.supervisor.setup import engine, mends, node
from pifoxd.supervisor.setup.layout import Failure, Job
from pifoxd.supervisor.setup.steps import SetupError, install, tell


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        _install_all(job)
    except SetupError as error:
        tell(Failure(str(error)))
    except OSError as error:
        advice = "Free some space there or set PIFOX_CACHE, then run `pifoxctl setup`."
        tell(Failure(f"Set-up cannot write to {job.cache} ({error.strerror or error}). {advice}"))


def _install_all(job: Job) -> None:
    Path(job.cache).mkdir(parents=True, exist_ok=True, mode=0o700)
    executable = node.choose(job)
    if job.camofox:
        install("camofox", job.camofox, partial(node.install_camofox, job, executable), force=job.force)
    if job.camoufox and job.archive:
        install("Camoufox", job.camoufox, partial(engine.install_pinned, job.archive), force=job.force)
    elif job.camoufox and job.browser:
        install("Camoufox", job.camoufox, partial(engine.link_own, Path(job.browser)), force=job.force)
    if job.camoufox and not job.mended:
        mends.apply(Path(job.camoufox.folder))


def _die_with_parent() -> None:
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
