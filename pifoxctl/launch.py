"""Start the daemon, detached from whoever needed it."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping

from pifoxctl import settings
from pifoxctl.connection import PATIENCE
from pifoxctl.errors import Disconnected, NotRunning, PifoxError

LOCK_HELD = 3


def launch[T](
    path: str,
    env: Mapping[str, str],
    greet: Callable[[], T],
    *,
    on_demand: bool = True,
    for_browser: bool = False,
) -> T:
    """Try `greet` until it reaches a daemon, and start one whenever nothing listens."""
    command = [sys.executable, "-P", "-m", "pifoxd", *(["--on-demand"] if on_demand else [])]
    if for_browser:
        command.append("--for-browser")
    if path != settings.socket_path(env):
        env = {**env, "PIFOX_SOCKET": path}
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            return greet()
        except Disconnected:
            time.sleep(0.02)  # One is leaving. If the socket is systemd's, systemd starts the next.
            continue
        except NotRunning:
            pass
        # A file, since a pipe would break under the daemon when this process ends.
        with tempfile.TemporaryFile() as stderr:
            daemon = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
            threading.Thread(target=daemon.wait, daemon=True).start()
            while time.monotonic() < deadline:
                code = daemon.returncode
                try:
                    return greet()
                except NotRunning, Disconnected:
                    pass
                if code in (0, LOCK_HELD):
                    time.sleep(0.1)  # The lock's holder is on its way in or out.
                    break
                if code is not None:
                    said = os.pread(stderr.fileno(), 1 << 16, 0).decode(errors="replace").strip()
                    reason = (
                        said.rpartition("\n")[2].removeprefix("pifoxd: ") or f"it ended with code {code}."
                    )
                    raise PifoxError("unavailable", f"The PiFox daemon cannot start: {reason}")
                time.sleep(0.005)
    raise PifoxError(
        "unavailable",
        f"No PiFox daemon listened on {path} within {PATIENCE:.0f} s. "
        f"If an old one still holds {path}.lock, end that process.",
    )
