"""One site's cookies from the user's everyday browser. Only the command line imports this."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import browser_cookie3  # type: ignore[import-untyped]
import lz4.block  # type: ignore[import-untyped]

from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import within

BROWSERS = ("firefox", "chrome", "chromium", "brave", "edge")
_DATABASES = ("cookies.sqlite", "Network/Cookies", "Cookies")
# Places that the library does not look in.
_SNAPS = {
    "chromium": "snap/chromium/common/chromium/*/Cookies",
    "brave": "snap/brave/current/.config/BraveSoftware/Brave-Browser/*/Cookies",
}
_FLATPAK_FIREFOX = (
    "~/.var/app/org.mozilla.firefox/config/mozilla/firefox",
    "~/.var/app/org.mozilla.firefox/.mozilla/firefox",
)
_SESSION = "sessionstore-backups/recovery.jsonlz4"


def cookies(browser: str, domain: str, folder: Path | None) -> list[dict[str, Any]]:
    """Those of the domain, of its subdomains, and of its parents that a request to it would carry."""
    database = (
        next((folder / name for name in _DATABASES if (folder / name).is_file()), None) if folder else None
    )
    if folder and not database:
        raise ToolError("invalid_arguments", f"{folder} holds no cookie database; name a profile's folder.")
    site = ".".join(domain.split(".")[-2:])
    try:
        jar = _firefox(database, site) if browser == "firefox" else _chromium(browser, database, site)
    except Exception as error:  # The library lets through whatever the keyring or SQLite raises.
        advice = "name the profile's folder with --browser-profile, or export a cookies.txt"
        raise ToolError(
            "invalid_arguments", f"Cannot read {browser}'s cookies ({error}); {advice}."
        ) from None
    return [
        {
            "name": one.name,
            "value": one.value,
            "domain": one.domain,
            "path": one.path,
            "secure": bool(one.secure),
            "httpOnly": one.has_nonstandard_attr("HTTPOnly"),
            "expires": one.expires,
        }
        for one in jar
        if within(one.domain.lstrip("."), domain)
        or (one.domain[:1] == "." and within(domain, one.domain[1:]))
    ]


def _chromium(browser: str, database: Path | None, site: str) -> Any:
    if "DBUS_SESSION_BUS_ADDRESS" not in os.environ:
        # With no desktop there is no keyring. The browser then uses a fixed password, but the library fails.
        browser_cookie3._LinuxPasswordManager.get_password = lambda *_: (
            browser_cookie3.CHROMIUM_DEFAULT_PASSWORD
        )
    kind = getattr(browser_cookie3, browser.title())
    try:
        reader = kind(database and str(database), site)
    except browser_cookie3.BrowserCookieError, TypeError:  # It found none.
        snap = Path.home().glob(_SNAPS[browser]) if browser in _SNAPS and not database else ()
        if not (found := max(snap, key=lambda path: path.stat().st_mtime, default=None)):
            raise
        reader = kind(str(found), site)
    decrypt = reader._decrypt

    def refuse_sealed(value: str, sealed: bytes, *rest: object) -> Any:
        # The library would give such a cookie with an empty value.
        if not value and sealed and sealed[:3] not in (b"v10", b"v11"):
            raise ValueError("they are sealed with a key that only that browser can get, as in a Flatpak")
        return decrypt(value, sealed, *rest)

    reader._decrypt = refuse_sealed
    return reader.load()


def _firefox(database: Path | None, site: str) -> Any:
    """The library alone would miss a fresh login, which is still in the write-ahead log, and would mix in
    the accounts of container tabs. So it reads a copy."""
    source = database or _default_firefox()
    with tempfile.TemporaryDirectory() as temp:
        copy = shutil.copy(source, temp)
        with suppress(FileNotFoundError):
            shutil.copy(f"{source}-wal", temp)
        with closing(sqlite3.connect(copy)) as rows, rows:
            rows.execute("DELETE FROM moz_cookies WHERE originAttributes != ''")
        with suppress(FileNotFoundError):
            packed = (source.parent / _SESSION).read_bytes()
            brief = json.loads(lz4.block.decompress(packed[8:])).get("cookies", [])
            plain = [one for one in brief if not any(one.get("originAttributes", {}).values())]
            (session := Path(temp, _SESSION)).parent.mkdir()
            session.write_bytes(packed[:8] + lz4.block.compress(json.dumps({"cookies": plain}).encode()))
        return browser_cookie3.Firefox(copy, site).load()


def _default_firefox() -> Path:
    try:
        return Path(browser_cookie3.Firefox().cookie_file)
    except browser_cookie3.BrowserCookieError:
        # Where a new installation on Linux keeps its profiles.
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "mozilla/firefox")
        for place in usual, *_FLATPAK_FIREFOX:
            if ((data := Path(place).expanduser()) / "profiles.ini").exists():
                return Path(browser_cookie3.Firefox.get_default_profile(str(data)), "cookies.sqlite")
        raise
