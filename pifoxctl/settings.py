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


def mentions_toolkit(env: Mapping[str, str]) -> bool:
    return bool(env.get("PIFOX_TOOLKIT", "").strip()) or _has_key("toolkit", _read(env))


def _config_file(env: Mapping[str, str]) -> str:
    return os.path.join(_config_folder(env), "config.toml")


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


def _read(env: Mapping[str, str]) -> bytes:
    try:
        with open(_config_file(env), "rb") as stream:
            return stream.read(1 << 20).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""  # If that matters, the daemon says so when it starts.


def _has_key(key: str, raw: bytes) -> bool:
    """The parser costs as much as the rest of a command, so the key is looked for first."""
    return any(line.lstrip(b" \t\"'").startswith(key.encode()) for line in raw.splitlines())


def _from_file(key: str, env: Mapping[str, str]) -> str:
    file, raw = _config_file(env), _read(env)
    if not _has_key(key, raw):
        return ""
    import tomllib

    try:
        value = tomllib.loads(raw.decode()).get(key, "")
    except (ValueError, RecursionError) as error:
        raise PifoxError("unavailable", f"{file}: {error}") from None
    if not isinstance(value, str):
        raise PifoxError("unavailable", f"{file}: {key} must be text in quotes.")
    return value
