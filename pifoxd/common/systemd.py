"""What systemd hands a service, and what it wants to hear back. Light, as it runs before the heavy imports."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

FIRST_DESCRIPTOR = 3
_VARIABLES = ("LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES", "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")


class Manager:
    """Does nothing where systemd did not start this process."""

    def __init__(self, *, on_demand: bool) -> None:
        # Taken out of the environment, so that the browser server does not inherit them.
        given = {name: os.environ.pop(name, "") for name in _VARIABLES}
        self.listener = None
        if given["LISTEN_PID"] == str(os.getpid()):
            if given["LISTEN_FDS"] != "1":
                raise OSError(f"systemd passed {given['LISTEN_FDS']} sockets; pifoxd.socket must have one.")
            self.listener = socket.socket(fileno=FIRST_DESCRIPTOR)
            self.listener.set_inheritable(False)
            if (self.listener.family, self.listener.type) != (socket.AF_UNIX, socket.SOCK_STREAM):
                raise OSError("pifoxd.socket must have a ListenStream= with a path, not a network port.")
        # A client that is itself a service passes on its own unit's address.
        self._address = given["NOTIFY_SOCKET"] if self.listener or not on_demand else ""
        self._beat = min(2.0, int(given["WATCHDOG_USEC"] or 4e6) / 2e6) if self._address else 0

    def notify(self, *lines: str) -> None:
        if self._address:
            address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, address)

    async def report(self, status: Callable[[], str]) -> None:
        """Says that the daemon is ready, then that its event loop still turns."""
        import trio

        self.notify("READY=1", f"STATUS={status()}")
        while self._address:
            await trio.sleep(self._beat)
            self.notify("WATCHDOG=1", f"STATUS={status()}")
