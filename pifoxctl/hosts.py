"""The files that put PiFox into pi, other agents and systemd: where they go, and what they say."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from pifoxctl import pi, settings, skill
from pifoxctl.errors import PifoxError

MARK = "Written by `pifoxctl install`, which replaces it; `pifoxctl uninstall` removes it."
SOCKET_UNIT, SERVICE_UNIT = UNITS = ("pifoxd.socket", "pifoxd.service")

# It points into the package, so that an upgrade needs no second step. If the package is gone,
# it must not throw: that would keep pi from starting.
_LOADER = """\
// {mark}
import {{ existsSync }} from "node:fs";

const extension = {extension};

export default async function (pi) {{
  if (existsSync(new URL(extension))) return (await import(extension)).default(pi, {command});
  const advice = "PiFox has moved or was removed. Run `pifoxctl install pi`, or delete " + {folder};
  pi.on("session_start", (_event, ctx) => ctx.ui.notify(advice, "warning"));
}}
"""


def pi_files() -> dict[Path, str]:
    folder = (
        Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser() / "extensions" / "pifox"
    )
    loader = _LOADER.format(
        mark=MARK,
        extension=json.dumps(pi.EXTENSION.as_uri()),
        command=json.dumps([sys.executable, "-P", "-m", "pifoxctl"]),
        folder=json.dumps(str(folder)),
    )
    # Declared as a module, it loads as it is; otherwise pi would start a compiler for it.
    manifest = json.dumps({"description": MARK, "type": "module"})
    return {folder / "index.js": loader, folder / "package.json": manifest + "\n"}


def skill_files() -> dict[Path, str]:
    """Codex, pi and others read the first folder, and Claude Code the second."""
    folders = Path("~/.agents"), Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
    command = "pifoxctl" if shutil.which("pifoxctl") else f"{shlex.quote(sys.executable)} -P -m pifoxctl"
    return {folder.expanduser() / "skills/pifox/SKILL.md": skill.text(command, MARK) for folder in folders}


def unit_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "systemd" / "user"


def unit_files(environment: dict[str, str], *, for_snap: bool = False) -> dict[Path, str]:
    """The shipped units, with this installation's paths."""
    here = Path(__file__).parent
    shipped = here / "systemd" if (here / "systemd").is_dir() else here.parent / "systemd"
    # systemd refuses quotes in a program's own path, but not in an argument; `:` keeps `$` as it is.
    start = f"ExecStart=:/usr/bin/env {_quoted(sys.executable)} -P -m pifoxd --on-demand"
    lines = {
        "ListenStream": f"ListenStream={_literal(settings.socket_path(os.environ))}",
        "ExecStart": "\n".join(
            [*(f"Environment={_quoted(f'{k}={v}')}" for k, v in environment.items()), start]
        ),
    }
    if for_snap:
        lines["NoNewPrivileges"] = "# The browser is a Snap, which cannot start with NoNewPrivileges."
    files = {}
    for name in UNITS:
        body = [lines.get(line.partition("=")[0], line) for line in (shipped / name).read_text().splitlines()]
        files[unit_folder() / name] = "\n".join([f"# {MARK}", *body, ""])
    return files


def is_ours(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()


def systemctl(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["systemctl", "--user", *words], capture_output=True, text=True, timeout=90)


def has_user_manager() -> bool:
    return bool(shutil.which("systemctl")) and systemctl("show-environment").returncode == 0


def _literal(text: str) -> str:
    if not text.isprintable() or text.endswith("\\"):
        raise PifoxError("invalid_arguments", f"A systemd unit cannot hold {text!r}.")
    return text.replace("%", "%%")


def _quoted(text: str) -> str:
    return _literal(json.dumps(text, ensure_ascii=False))
