"""Which providers the user chose, and their credentials: PiFox's settings, then pi-web's config file."""

import re
from pathlib import Path
from urllib.parse import parse_qs

import msgspec
from msgspec.structs import replace

from pifoxd.common.config import MAX_FILE, Settings, suggest
from pifoxd.common.errors import ToolError

PI_WEB_FILE = "~/.pi/pi-search/config.json"
NAMES = ("duckduckgo", "searxng", "kagi", "openai")
_ALIASES = {"ddg": "duckduckgo", "searx": "searxng"}


class _Kagi(msgspec.Struct):
    token: str | None = None


class _Searxng(msgspec.Struct, rename="camel"):
    base_url: str | None = None


class _PiWeb(msgspec.Struct):
    provider: str | list[str] | None = None
    kagi: _Kagi | None = None
    searxng: _Searxng | None = None


def _pi_web() -> _PiWeb:
    # A file that cannot be read is an error: to go on would send the query to a provider that it rules out.
    try:
        with Path(PI_WEB_FILE).expanduser().open(encoding="utf-8-sig") as file:
            return msgspec.json.decode(file.read(MAX_FILE).strip() or "{}", type=_PiWeb)
    except FileNotFoundError, NotADirectoryError:
        return _PiWeb()
    except UnicodeDecodeError:
        raise ToolError("search_failed", f"{PI_WEB_FILE} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, msgspec.DecodeError, RecursionError) as error:
        raise ToolError("search_failed", f"Mend {PI_WEB_FILE}, which cannot be read: {error}.") from None


def resolve(settings: Settings) -> Settings:
    """The settings with `search_provider`, `kagi_token` and `searxng_url` filled in and tidied."""
    file = _pi_web()
    token = (settings.kagi_token or (file.kagi and file.kagi.token) or "").strip()
    if "token=" in token:  # A session link.
        token = parse_qs(token.partition("?")[2].partition("#")[0] or token).get("token", [token])[0]
    url = (settings.searxng_url or (file.searxng and file.searxng.base_url) or "").strip()
    listed = settings.search_provider or file.provider or ""
    words = re.findall(r"[^\s,]+", (listed if isinstance(listed, str) else ",".join(listed)).lower())
    names = [_ALIASES.get(word, word) for word in words]
    for name in names:
        if name not in NAMES:
            shown = repr(name) if len(name) < 20 else "that was set"  # It may be a token in the wrong place.
            hint = suggest(name, NAMES) or f" Use {', '.join(NAMES)}."
            raise ToolError("search_failed", f"The search provider {shown} is unknown.{hint}")
    # Whoever set up a private provider has chosen it. An OpenAI key is no such choice: it has other uses.
    private = [
        name for name, setting in (("searxng", url), ("kagi", token or settings.kagi_api_key)) if setting
    ]
    names = names or private or ["duckduckgo"]
    return replace(settings, search_provider=tuple(dict.fromkeys(names)), kagi_token=token, searxng_url=url)
