"""`install pi` adds PiFox's tools to pi. `install skill` teaches agents that only have a shell these commands.
`install systemd` lets systemd start the daemon on demand.
"""

import os
from pathlib import Path

from pifoxctl import hosts, terminal
from pifoxctl.arguments import choice, parse
from pifoxctl.errors import PifoxError
from pifoxctl.halt import halt


def run(argv: list[str]) -> int:
    given = parse(argv, "install pi|skill|systemd", __doc__)
    what = choice(given["pi|skill|systemd"], "pi", "skill", "systemd")
    if what == "skill":
        _write(hosts.skill_files())
    elif what == "pi":
        _write(hosts.pi_files())
        terminal.say("Start pi, or run /reload in it.")
    else:
        _install_units()
    return 0


def _install_units() -> None:
    from pifoxd.common import config
    from pifoxd.supervisor.setup import layout

    try:
        loaded = config.load()
    except config.ConfigError as error:
        raise PifoxError("unavailable", str(error)) from None
    # A unit gets none of this shell's variables, so it is told where things are.
    environment = {
        "PATH": os.pathsep.join(folder for folder in os.get_exec_path() if os.path.isabs(folder)),
        "PIFOX_HOME": str(Path(os.environ.get("PIFOX_HOME") or "~/.pifox").expanduser().absolute()),
    }
    in_shell = {key for key, source in loaded.sources.items() if source == "environment"}
    for key in sorted(in_shell & {"cache", "socket"}):
        environment[config.variable(key)] = str(getattr(loaded.settings, key))
    if caches := os.environ.get("XDG_CACHE_HOME"):
        environment["XDG_CACHE_HOME"] = caches
    _write(hosts.unit_files(environment, for_snap=layout.uses_snap(loaded.settings)))
    if left := sorted(in_shell - {"home", "cache", "socket", "session"}):
        terminal.say(f"The unit does not get this shell's variables. Set in config.toml: {', '.join(left)}.")
    if not hosts.has_user_manager():
        terminal.say(
            "No systemd user manager runs here, so clients go on starting the daemon themselves.\n"
            f"Where one runs: systemctl --user enable --now {hosts.SOCKET_UNIT}"
        )
        return
    _systemctl("daemon-reload")
    _systemctl("stop", *hosts.UNITS)
    halt(str(loaded.settings.socket))  # A daemon that a client started would keep the lock.
    _systemctl("enable", "--now", hosts.SOCKET_UNIT)
    terminal.say(f"{hosts.SOCKET_UNIT} is listening. The daemon starts when a client connects.")


def _systemctl(*words: str) -> None:
    if (done := hosts.systemctl(*words)).returncode:
        raise PifoxError("unavailable", f"`systemctl --user {' '.join(words)}` failed: {done.stderr.strip()}")


def _write(files: dict[Path, str]) -> None:
    for path in files:
        if os.path.lexists(path) and not hosts.is_ours(path):
            raise PifoxError("storage", f"{path} was not written by pifoxctl. Move it away, then try again.")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.write_text(text, "utf-8")
        draft.replace(path)
        terminal.say(f"Wrote {path}")
