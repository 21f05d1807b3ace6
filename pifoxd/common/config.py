"""Settings: the environment, then `config.toml`, then defaults.

A field of `Settings` is the whole declaration. Its name is the key in the file, and
`PIFOX_` + its upper-case name is the variable, unless `FOREIGN` names another.
"""

import difflib
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from pifoxd.common import hosts

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Millis = Annotated[int, Meta(ge=0)]
HttpUrl = Annotated[str, Meta(pattern=r"^https?://([^\s/]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/\S*)?$")]
ProxyUrl = Annotated[
    str, Meta(pattern=r"^((https?|socks5h?)://)?([^\s/]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?/?$")
]
Key = Annotated[str, Meta(pattern=r"^[ -~]+$")]
OPENAI_URL = "https://api.openai.com/v1"
CHATGPT_URL = "https://chatgpt.com/backend-api/codex"
Part = Literal["shell", "patch", "image", "compaction", "desktop"]
PARTS: tuple[Part, ...] = get_args(Part)


class Secret(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    site: str
    value: Annotated[str, Meta(min_length=4, max_length=1000)]
    any_field: bool = False
    user: str | None = None  # With this, it answers the site's HTTP authentication.

    def __post_init__(self) -> None:
        hosts.site(self.site)


class ExecutionRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For the models that match: True replaces pi's own tools, False keeps only those, and None offers both."""

    model: Name
    shell: bool | None = None
    patch: bool | None = None


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    home: Path
    cache: Path
    socket: Path
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    url: HttpUrl | None = None
    cdp_url: Annotated[str, Meta(pattern=r"^(https?|wss?)://\S+$")] | None = None
    chrome_data: Path | None = None
    idle_shutdown_ms: Millis = 600_000
    linger_ms: Millis = 30_000
    keep_alive: bool = False
    user_id: Name = "pi"
    session: Name = "cli"
    access_key: Key | None = None
    api_key: Key | None = None
    adopted_tabs: Annotated[int, Meta(ge=1)] = 10
    camofox_entry: Path | None = None
    node: Path | None = None
    engine: Literal["camoufox", "chromium", "firefox"] = "camoufox"
    browser: Path | None = None
    mirror: HttpUrl = "https://github.com/daijro/camoufox/releases/download"
    humanize: Annotated[float, Meta(ge=0, le=10)] = 0
    memory_budget_mb: Annotated[int, Meta(ge=1)] = 4096
    allow_hosts: tuple[str, ...] = ()
    deny_hosts: tuple[str, ...] = ()
    blocked_networks: tuple[str, ...] = hosts.METADATA_NETWORKS
    insecure_hosts: tuple[str, ...] = ()
    https_proxy: ProxyUrl | None = None
    http_proxy: ProxyUrl | None = None
    no_proxy: tuple[str, ...] = ()
    locked_profiles: tuple[Name, ...] = ()
    secrets: dict[str, Secret] = {}
    upload_folders: tuple[Path, ...] = ()
    search_provider: tuple[str, ...] = ()
    kagi_token: str | None = None
    kagi_api_key: Key | None = None
    searxng_url: str | None = None
    openai_key: Key | None = None
    openai_model: Name = "gpt-6.1-terra"
    openai_url: HttpUrl = OPENAI_URL
    chatgpt_url: HttpUrl = CHATGPT_URL
    pi: Path = Path("pi")
    kagi_url: HttpUrl = "https://kagi.com"
    duckduckgo_url: HttpUrl = "https://html.duckduckgo.com/html/"
    toolkit: tuple[Part, ...] = ()
    execution_rules: tuple[ExecutionRule, ...] = ()
    log_level: Literal["debug", "info", "warning", "error"] = "info"


DEFAULT_PORT = 9377
FOREIGN = {
    "https_proxy": "HTTPS_PROXY",
    "http_proxy": "HTTP_PROXY",
    "no_proxy": "NO_PROXY",
    "search_provider": "PI_SEARCH_PROVIDER",
    "kagi_token": "KAGI_TOKEN",
    "kagi_api_key": "KAGI_API_KEY",
    "searxng_url": "PI_SEARCH_SEARXNG_URL",
    "openai_key": "OPENAI_API_KEY",
}
SECRET = {"secrets", "cdp_url", "access_key", "api_key", "kagi_token", "kagi_api_key", "openai_key"}
PROXY_SETTINGS = ("https_proxy", "http_proxy", "no_proxy")
MAX_FILE = 1 << 20
_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
_PATTERNS = {
    HttpUrl: "Expected an address that starts with http:// or https://, such as http://host:9377",
    ProxyUrl: "Expected a proxy's address, such as http://host:3128 or socks5://host:1080",
    Key: "Expected plain ASCII text, as it goes into an HTTP header",
}
HOST_LISTS = ("allow_hosts", "deny_hosts", "blocked_networks")
_SWITCH = {"yes": True, "on": True, "no": False, "off": False}


class ConfigError(Exception):
    """A setting that cannot be used. The message names the key and where it was set."""


class Config(msgspec.Struct, frozen=True):
    settings: Settings
    sources: dict[str, str]

    def describe(self) -> list[dict[str, Any]]:
        """Each effective value and its source, with secrets masked."""
        values = msgspec.to_builtins(self.settings, enc_hook=str)
        values["port"] = values["port"] or DEFAULT_PORT
        return [
            {
                "key": key,
                "variable": variable(key),
                "value": "********" if value and key in SECRET else _without_password(value),
                "source": self.sources.get(key, "default"),
            }
            for key, value in values.items()
        ]


class LiveConfig:
    """The config in force, which a reload replaces."""

    def __init__(self, current: Config) -> None:
        self.current = current

    @property
    def settings(self) -> Settings:
        return self.current.settings


def variable(key: str) -> str:
    return FOREIGN.get(key, f"PIFOX_{key.upper()}")


def load(environ: Mapping[str, str] = os.environ) -> Config:
    home = _convert("home", environ.get("PIFOX_HOME", "").strip() or "~/.pifox", "PIFOX_HOME", Path())
    file = home / "config.toml"
    values: dict[str, Any] = {"home": home, "cache": _user_cache(environ) / "pifox"}
    sources = {}
    for key, raw in _read(file).items():
        if key not in _TYPES:
            hint = " The file has no sections." if isinstance(raw, dict) else suggest(key, _TYPES)
            raise ConfigError(f"{file}: unknown key {key!r}.{hint}")
        raw = raw.strip() if isinstance(raw, str) else raw
        if raw != "":
            values[key] = _convert(key, raw, f"{file}: {key}", home)
            sources[key] = "config.toml"
    for key, value in from_environment(environ, Path()).items():
        values[key], sources[key] = value, "environment"
    values.setdefault("socket", values["home"] / "pifoxd.sock")
    return Config(Settings(**values), sources)


def from_environment(environ: Mapping[str, str], cwd: Path) -> dict[str, Any]:
    given = {key: environ.get(variable(key), "").strip() for key in _TYPES}
    given |= {key: environ[key].strip() for key in PROXY_SETTINGS if environ.get(key)}  # as curl prefers
    return {key: _convert(key, raw, variable(key), cwd) for key, raw in given.items() if raw}


def has_upstream_proxy(environ: Mapping[str, str] = os.environ) -> bool:
    """Whether camofox is told to use a proxy of the user's."""
    return bool(environ.get("PROXY_HOST") or environ.get("PROXY_BACKCONNECT_HOST"))


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known word, or nothing."""
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower().removeprefix("pifox_"), by_lower, 1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MAX_FILE:
            raise ConfigError(f"{file} is over the limit of {MAX_FILE >> 20} MB.")
        return tomllib.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f'{file}: {error}. A line looks like engine = "chromium".') from None
    except (OSError, RecursionError) as error:
        raise ConfigError(f"{file}: {error}") from None


def _convert(key: str, raw: object, where: str, base: Path) -> Any:
    kind = _TYPES[key]
    if isinstance(raw, str):
        if getattr(kind, "__origin__", None) is tuple and key != "execution_rules":
            raw = [part.strip() for part in raw.split(",") if part.strip()]
        elif kind is bool:
            raw = _SWITCH.get(raw.lower(), raw)
        elif getattr(kind, "__origin__", None) is Literal:
            raw = raw.lower()

    def to_path(_: type, text: Any) -> Path:
        if not isinstance(text, str) or "\0" in text or os.path.expanduser(text).startswith("~"):
            raise ValueError(f"Expected a path, got {text!r}")
        # A bare name, such as `chromium`, is left for a look-up on PATH.
        if key in ("node", "browser", "pi") and os.sep not in text:
            return Path(text)
        return (base / Path(text).expanduser()).absolute()

    try:
        if key in ("secrets", "execution_rules") and isinstance(raw, str):
            raw = msgspec.json.decode(raw)
        if key == "toolkit" and isinstance(raw, list):
            raw = [part.strip().lower() if isinstance(part, str) else part for part in raw]
        if key == "secrets":
            whole = where
            for name, secret in msgspec.convert(raw, dict[str, Any]).items():
                where = f"{whole}.{name}"  # which msgspec would leave out
                msgspec.convert(secret, Secret, strict=False)
        value = msgspec.convert(raw, kind, strict=False, dec_hook=to_path)
        for text in value if key in (*HOST_LISTS, "insecure_hosts") else ():
            hosts.pattern(text)
        return value
    except (msgspec.DecodeError, ValueError) as error:
        choices = kind.__args__ if getattr(kind, "__origin__", None) is Literal else ()
        choices = PARTS if key == "toolkit" else choices
        hint = f" Use one of: {', '.join(choices)}." if choices else ""
        plain = (text for shape, text in _PATTERNS.items() if kind in (shape, shape | None))
        raise ConfigError(f"{where}: {next(plain, error)}.{hint}") from None


def _user_cache(environ: Mapping[str, str]) -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(environ.get("XDG_CACHE_HOME") or usual).expanduser()


def _without_password(value: object) -> object:
    if isinstance(value, str) and "://" not in value and re.fullmatch(r"[^/]*:.*@[^/]*/?", value):
        return f"********@{value.rpartition('@')[2]}"
    if isinstance(value, str) and "://" in value and "@" in value:
        return f"{value.partition('://')[0]}://********@{value.rpartition('@')[2]}"
    return value
