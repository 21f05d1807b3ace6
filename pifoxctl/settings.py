"""The few settings that a client needs before it can ask the daemon.

They resolve as in `pifoxd.config`, which takes too long to import.
"""

import os

from pifoxctl.errors import PifoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def home(env: Mapping[str, str]) -> str:
    return _path("home", env) or _config_folder(env)


def socket_path(env: Mapping[str, str]) -> str:
    return _path("socket", env) or os.path.join(home(env), "pifoxd.sock")


def session(env: Mapping[str, str]) -> str:
    return env.get("PIFOX_SESSION", "").strip() or _from_file("session", env) or "cli"


def _config_folder(env: Mapping[str, str]) -> str:
    return _absolute(env.get("PIFOX_HOME", "").strip() or "~/.pifox", "", env)


def _path(key: str, env: Mapping[str, str]) -> str | None:
    if value := env.get(f"PIFOX_{key.upper()}", "").strip():
        return _absolute(value, "", env)
    if value := _from_file(key, env):
        return _absolute(value, _config_folder(env), env)
    return None


def _absolute(path: str, base: str, env: Mapping[str, str]) -> str:
    if path.partition("/")[0] == "~" and env.get("HOME"):
        path = env["HOME"] + path[1:]
    path = os.path.join(base, os.path.expanduser(path))
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _from_file(key: str, env: Mapping[str, str]) -> str:
    file = os.path.join(_config_folder(env), "config.toml")
    try:
        with open(file, "rb") as stream:
            raw = stream.read(1 << 20).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return ""  # If that matters, the daemon says so when it starts.
    # The parser costs as much as the rest of a command, so look for the key first.
    if not any(line.lstrip(b" \t\"'").startswith(key.encode()) for line in raw.splitlines()):
        return ""
    import tomllib

    try:
        value = tomllib.loads(raw.decode()).get(key, "")
    except (ValueError, RecursionError) as error:
        raise PifoxError("unavailable", f"{file}: {error}") from None
    if not isinstance(value, str):
        raise PifoxError("unavailable", f"{file}: {key} must be text in quotes.")
    return value
