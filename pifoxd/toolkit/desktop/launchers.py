"""The installed applications."""

import configparser
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def installed(environment: Mapping[str, str]) -> dict[str, list[str]]:
    """The applications that a desktop's menu would list, with their commands."""
    folders = [environment.get("XDG_DATA_HOME") or "~/.local/share"]
    folders += (environment.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    found: dict[str, list[str]] = {}
    for path in (
        path
        for folder in folders
        for path in sorted(Path(folder).expanduser().glob("applications/*.desktop"))
    ):
        with suppress(OSError, ValueError, KeyError, configparser.Error):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(path.read_text("utf-8"))
            entry = parser["Desktop Entry"]
            if not any(entry.get(key) == "true" for key in ("NoDisplay", "Hidden", "Terminal")):
                words = [word for word in shlex.split(entry["Exec"]) if not re.fullmatch(r"%\w", word)]
                found.setdefault(entry["Name"], words)
    return found
