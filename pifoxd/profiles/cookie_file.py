"""Cookie files as they are really exported: cookies.txt, and the JSON of extensions and Playwright.

Nothing here puts a file's content into a message, as the file may be anything that the user can read.
"""

import ipaddress
import json
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import host_name, within

MAX_BYTES = 64 << 20
MAX_ENTRIES = 200_000
MAX_COOKIE = 4096  # bytes of name and value, as in browsers
LAST_SECOND = 253_402_300_799  # of the year 9999
_WEBKIT_EPOCH = 11_644_473_600  # seconds from 1601 to 1970
_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
_SWITCH = {"true": True, "1": True, "false": False, "0": False}
_UNFIT = re.compile(r"[\x00-\x08\x0a-\x1f\x7f;\ud800-\udfff\ufffd]")
_HTTP_ONLY = "#httponly_"
_QUICK_MANAGER = {  # the keys of Firefox's Cookie Quick Manager
    "Host raw": "domain",
    "Name raw": "name",
    "Path raw": "path",
    "Content raw": "value",
    "Expires raw": "expires",
    "Send for raw": "secure",
    "HTTP only raw": "httpOnly",
    "SameSite raw": "sameSite",
    "This domain only raw": "hostOnly",
}

Cookie = dict[str, Any]  # as Playwright takes it


class Item(msgspec.Struct):
    name: str
    value: str | None  # None removes it


class Origin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[Item] = []


@dataclass
class Found:
    unit: str  # what the numbers count: `line` or `entry`
    cookies: dict[int, Cookie] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)
    expired: list[int] = field(default_factory=list)
    refused: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by reason
    elsewhere: int = 0


class _Bad(Exception):
    pass


def read(path: Path, suffix: str | None) -> Found:
    if path.stat().st_size > MAX_BYTES:
        raise ToolError("limit", f"{path} is over {MAX_BYTES >> 20} MB; export fewer sites.")
    data = path.read_bytes()
    return parse(data.decode(json.detect_encoding(data), "replace"), suffix)


def parse(text: str, suffix: str | None = None) -> Found:
    if text.startswith("SQLite format 3"):
        advice = "a person can import from it with `pifoxctl cookies import --from`"
        raise ToolError("invalid_arguments", f"The file is a browser's own database; {advice}.")
    bare = re.sub(r"(?m)^(```|//|#).*", "", text)  # JSON that was pasted with a fence or a remark
    if not re.match(r"\s*(\{|\[\s*[{\]])", bare):
        return _collect(Found("line"), _lines(text), suffix)
    try:
        return from_json(json.loads(bare), suffix)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise ToolError("invalid_arguments", f"The file is not valid JSON{where}; export it again.") from None


def from_json(value: object, suffix: str | None = None) -> Found:
    state: dict[str, Any] = value if isinstance(value, dict) else {"cookies": value}
    if not isinstance(state.get("cookies"), list):
        raise ToolError("invalid_arguments", "The JSON is neither a list of cookies nor has `cookies`.")
    found = _collect(Found("entry"), enumerate(state["cookies"], 1), suffix)
    try:
        for one in msgspec.convert(state.get("origins") or [], list[Origin]):
            url = urlsplit(one.origin)
            if url.scheme not in ("http", "https") or not (host := host_name(url.hostname or "")):
                raise ValueError
            msgspec.json.encode(one)  # fails on half a character
            if not suffix or within(host, domain_of(suffix)):
                found.origins.append(Origin(f"{url.scheme}://{url.netloc.lower()}", one.local_storage))
    except ValueError:
        raise ToolError(
            "invalid_arguments", "The JSON's `origins` are not as Playwright writes them."
        ) from None
    return found


def _lines(text: str) -> Iterator[tuple[int, object]]:
    for number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r*\n|\r|$)", text), 1):
        line = match[1].strip()
        http_only = line.lower().startswith(_HTTP_ONLY)
        if not line or (line.startswith("#") and not http_only):
            continue
        line = line[len(_HTTP_ONLY) * http_only :]
        # Tabs turn into spaces when a file is pasted.
        parts = [part.strip(" ") for part in line.split("\t" if "\t" in line else None, 6)]
        switches = [_SWITCH.get(part.lower()) for part in parts[1:4:2]]
        if len(parts) < 6 or None in switches:
            yield number, None
            continue
        domain, _, path, _, expires, name, *value = parts
        entry = {"domain": domain, "path": path, "expires": expires, "name": name, "value": "".join(value)}
        host_only = not switches[0] and not domain.startswith(".")
        yield number, entry | {"hostOnly": host_only, "secure": switches[1], "httpOnly": http_only}


def _collect(found: Found, entries: Iterable[tuple[int, object]], suffix: str | None) -> Found:
    wanted, now = suffix and domain_of(suffix), time.time()
    latest: dict[tuple[object, ...], int] = {}
    for count, (number, entry) in enumerate(entries, 1):
        if count > MAX_ENTRIES:
            raise ToolError("limit", f"The file has over {MAX_ENTRIES} cookies; export fewer sites.")
        try:
            if not isinstance(entry, dict):
                raise _Bad("unreadable")
            if "Host raw" in entry:
                entry = {ours: entry.get(theirs) for theirs, ours in _QUICK_MANAGER.items()}
            domain = _domain(entry)
            if wanted and not within(domain.lstrip("."), wanted):
                found.elsewhere += 1
                continue
            cookie = _cookie(entry, domain)
        except _Bad as bad:
            found.refused[str(bad)].append(number)
            continue
        if 0 < cookie["expires"] <= now:
            found.expired.append(number)
            continue
        key = domain, cookie["path"], cookie["name"], cookie.get("partitionKey")
        found.cookies.pop(latest.get(key, 0), None)
        found.cookies[number], latest[key] = cookie, number
    return found


def domain_of(text: str) -> str:
    if not (host := _host(text.strip().removeprefix("*"))):
        raise ToolError("invalid_arguments", "The domain must be a host name, such as example.com.")
    return host


def _host(text: str) -> str | None:
    """Some exporters write a port, and some people a whole URL."""
    try:
        return host_name(urlsplit(f"//{text.split('://', 1)[-1].lstrip('.')}").hostname or "")
    except ValueError:
        return None


def _domain(entry: dict[str, Any]) -> str:
    given = entry.get("domain") or entry.get("url")
    if not isinstance(given, str) or not (host := _host(given)):
        raise _Bad("no valid domain")
    try:
        return f"[{host}]" if ipaddress.ip_address(host).version == 6 else host
    except ValueError:
        host_only = _switch(entry, "hostOnly", not given.startswith("."))
        return host if host_only or str(entry.get("name")).startswith("__Host-") else f".{host}"


def _cookie(entry: dict[str, Any], domain: str) -> Cookie:
    name, value, path = entry.get("name"), entry.get("value"), entry.get("path") or "/"
    value = str(value) if type(value) is int else "" if value is None else value
    if not (isinstance(name, str) and isinstance(value, str) and isinstance(path, str) and (name or value)):
        raise _Bad("unreadable")
    if _UNFIT.search(name + value + path) or "=" in name or not path.startswith("/"):
        raise _Bad("a character that cookies cannot hold")
    if len((name + value).encode()) > MAX_COOKIE:
        raise _Bad(f"over {MAX_COOKIE} bytes")
    expires = next((entry[key] for key in ("expirationDate", "expires", "expiry") if entry.get(key)), None)
    secure = _switch(entry, "secure", False) or name.startswith(("__Host-", "__Secure-"))
    cookie = {"name": name, "value": value, "domain": domain, "path": path, "secure": secure}
    cookie |= {"httpOnly": _switch(entry, "httpOnly", False), "expires": _seconds(expires)}
    same_site = _SAME_SITE.get(str(entry.get("sameSite") or "").lower())
    # Browsers take None only from a secure cookie, but export it for any that set nothing.
    if same_site and (secure or same_site != "None"):
        cookie["sameSite"] = same_site
    partition = entry.get("partitionKey")
    partition = partition.get("topLevelSite") if isinstance(partition, dict) else partition
    if partition and isinstance(partition, str) and partition.isascii():
        cookie["partitionKey"] = partition
    return cookie


def _switch(entry: dict[str, Any], key: str, default: bool) -> bool:
    return _SWITCH.get(str(entry.get(key)).lower(), default)


def _seconds(given: Any) -> float:
    """Unix seconds, or -1 for a session cookie. The unit is told by size, as the ranges in use are far apart."""
    try:
        value = float(given or 0)
    except ValueError, TypeError, OverflowError:
        value = math.nan
    if math.isnan(value):
        raise _Bad("an expiry that is not a number")
    if value >= _WEBKIT_EPOCH * 1e6:
        value = value / 1e6 - _WEBKIT_EPOCH
    elif value > LAST_SECOND * 1e3 + 999:
        value /= 1e6
    elif value > LAST_SECOND + 1:
        value /= 1e3
    return min(value, LAST_SECOND) if value > 0 else -1
