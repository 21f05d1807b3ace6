"""Which system libraries a Linux executable lacks, and the command that installs them."""

import re
import shutil
import subprocess
from pathlib import Path

# For each library: its package on Debian and Ubuntu, on Fedora, and on Arch.
_GTK = ("libgtk-3-0", "gtk3", "gtk3")
PACKAGES = {
    "libasound": ("libasound2", "alsa-lib", "alsa-lib"),
    "libX11-xcb": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libXt": ("libxt6", "libXt", "libxt"),
    "libXtst": ("libxtst6", "libXtst", "libxtst"),
    "libdbus-glib-1": ("libdbus-glib-1-2", "dbus-glib", "dbus-glib"),
    "libstdc++": ("libstdc++6", "libstdc++", "gcc-libs"),
    "libgbm": ("libgbm1", "mesa-libgbm", "mesa"),
    "libnss3": ("libnss3", "nss", "nss"),
}
# GTK 3 depends on the rest of what a browser links to.
_WITH_GTK = re.compile(
    r"lib(gtk|gdk|atk|pango|cairo|glib|gobject|gio|fontconfig|freetype|dbus-1|X|xcb|xkb|cups)"
)
INSTALLERS = {"apt-get": "apt-get install", "dnf": "dnf install", "pacman": "pacman -S"}


def missing(executable: Path) -> list[str]:
    if not shutil.which("ldd"):
        return []
    home = executable.resolve().parent
    # Firefox's launcher links to almost nothing, and loads these at run time.
    files = [file for file in (executable, home / "libxul.so", home / "libmozgtk.so") if file.exists()]
    listing = subprocess.run(["ldd", *files], capture_output=True, errors="replace").stdout
    names = set(re.findall(r"^\s*([\w.+-]+) => not found", listing, re.MULTILINE))
    return sorted(name for name in names if not (home / name).exists())


def remedy(libraries: list[str]) -> str:
    stems = [name.partition(".so")[0] for name in libraries]
    rows = [PACKAGES.get(stem) or (_GTK if _WITH_GTK.match(stem) else None) for stem in stems]
    unknown = [name for name, row in zip(libraries, rows, strict=True) if not row]
    for column, (program, command) in enumerate(INSTALLERS.items()):
        if shutil.which(program) and len(unknown) < len(rows):
            names = sorted({row[column] for row in rows if row})
            packages = map(_apt_name, names) if program == "apt-get" else names
            rest = f", and install what provides {', '.join(unknown)}" if unknown else ""
            return f"Run `sudo {command} {' '.join(packages)}`{rest}."
    return f"Install the packages that provide {', '.join(libraries)}."


def _apt_name(package: str) -> str:
    """Ubuntu 24.04 and Debian 13 renamed some libraries."""
    known = subprocess.run(["apt-cache", "show", f"{package}t64"], capture_output=True).stdout
    return f"{package}t64" if known else package
