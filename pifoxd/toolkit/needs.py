"""What the parts need of the machine."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

_PACKAGES = {"Xvfb": "xvfb", "dbus-daemon": "dbus-daemon"}


def of_desktop(environment: Mapping[str, str], *, is_private: bool) -> str:
    """Why it cannot work, or nothing."""
    if sys.platform != "linux":
        return "it needs Linux, with X11 and AT-SPI"
    if not is_private:
        return ""
    path = environment.get("PATH", os.defpath)
    missing = [package for program, package in _PACKAGES.items() if not shutil.which(program, path=path)]
    if not accessibility_service(environment):
        missing.append("at-spi2-core")
    return f"install {', '.join(missing)}" if missing else ""


def accessibility_service(environment: Mapping[str, str]) -> Path | None:
    folders = [*environment.get("XDG_DATA_DIRS", "").split(":"), "/usr/local/share", "/usr/share"]
    paths = (Path(folder, "dbus-1/services/org.a11y.Bus.service") for folder in folders if folder)
    return next((path for path in paths if path.exists()), None)
