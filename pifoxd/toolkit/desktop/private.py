"""A display that is one session's alone, with its own message bus, and the applications on it. Blocking."""

import html
import os
import secrets
import shlex
import struct
import subprocess
from pathlib import Path

from pifoxd.common.errors import ToolError
from pifoxd.toolkit import needs
from pifoxd.toolkit.desktop import launchers

SIZE = "1280x800x24"
ANY_HOST, THIS_HOST = 0xFFFF, 256
_SERVERS: list[subprocess.Popen[bytes]] = []  # Their pipes must stay open.
ACCESSIBLE = {
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
    "XDG_SESSION_TYPE": "x11",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "ACCESSIBILITY_ENABLED": "1",
    "GNOME_ACCESSIBILITY": "1",
    "GTK_USE_PORTAL": "0",
    "GSK_RENDERER": "cairo",  # There is no graphics card.
}
_OF_THE_USERS = (
    "WAYLAND_DISPLAY",
    "AT_SPI_BUS_ADDRESS",
    "NO_AT_BRIDGE",
    "GTK_A11Y",
    "SESSION_MANAGER",
    "XMODIFIERS",
    "GTK_IM_MODULE",
)
# It starts no service but the one for accessibility. A portal would mount the user's documents in a folder that is deleted.
_BUS = """<busconfig>
  <type>session</type>
  <listen>unix:dir={folder}</listen>
  <servicedir>{folder}/services</servicedir>
  <policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
</busconfig>"""


def open_display(folder: Path) -> None:
    """Makes it the display of this process, and of all that it starts."""
    authority = folder / "Xauthority"
    fields = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)
    authority.write_bytes(_entry(fields))
    for name in _OF_THE_USERS:
        os.environ.pop(name, None)
    os.environ.update(ACCESSIBLE, XAUTHORITY=str(authority), XDG_RUNTIME_DIR=str(folder))
    number = _first_line(
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        SIZE,
        "-nolisten",
        "tcp",
        "-noreset",
        "-auth",
        str(authority),
    )
    authority.write_bytes(
        _entry(fields) + _entry((os.uname().nodename.encode(), number.encode(), *fields[2:]), THIS_HOST)
    )
    os.environ["DISPLAY"] = f":{number}"
    (folder / "services").mkdir()
    if service := needs.accessibility_service(os.environ):
        (folder / "services" / service.name).symlink_to(service)
    (folder / "bus.conf").write_text(_BUS.format(folder=html.escape(str(folder))))
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = _first_line(
        "dbus-daemon", f"--config-file={folder}/bus.conf", "--nofork", "--print-address"
    )


def start(command: str, errors: Path) -> subprocess.Popen[bytes]:
    by_name = {name.casefold(): words for name, words in launchers.installed(os.environ).items()}
    try:
        with errors.open("wb") as stderr:
            words = by_name.get(command.casefold()) or shlex.split(command)
            return subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr)
    except (OSError, ValueError, IndexError) as error:
        message = f"No such application runs, and it cannot be started ({error}); computer_use_list_apps names some."
        raise ToolError("not_found", message) from None


def _entry(fields: tuple[bytes, ...], family: int = ANY_HOST) -> bytes:
    return struct.pack("!H", family) + b"".join(struct.pack("!H", len(field)) + field for field in fields)


def _first_line(*command: str) -> str:
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert process.stdout
    _SERVERS.append(process)
    if line := process.stdout.readline().decode().strip():
        return line
    raise OSError(f"{command[0]} ended at once")
