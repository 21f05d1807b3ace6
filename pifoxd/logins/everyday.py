"""One site's cookies from the user's everyday browser. Only the command line imports this."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import browser_cookie3  # type: ignore[import-untyped]

from pifoxd.errors import ToolError
from pifoxd.policy.hosts import within

BROWSERS = ("firefox", "chrome", "chromium", "brave", "edge")
_DATABASES = ("cookies.sqlite", "Network/Cookies", "Cookies")


def cookies(browser: str, domain: str, folder: Path | None) -> list[dict[str, Any]]:
    """Those of the domain, of its subdomains, and of its parents that a request to it would carry."""
    database = (
        next((folder / name for name in _DATABASES if (folder / name).is_file()), None) if folder else None
    )
    if folder and not database:
        raise ToolError("invalid_arguments", f"{folder} holds no cookie database; name a profile's folder.")
    try:
        jar = _load(browser, ".".join(domain.split(".")[-2:]), database)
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


def _load(browser: str, site: str, database: Path | None) -> Any:
    reader = getattr(browser_cookie3, browser.title())(database and str(database), site)
    if browser != "firefox":
        return reader.load()
    # The library alone would miss a fresh login, which is still in the write-ahead log, and would mix in
    # the accounts of container tabs.
    source = Path(reader.cookie_file)
    with tempfile.TemporaryDirectory() as temp:
        reader.cookie_file = shutil.copy(source, temp)
        if (log := source.with_name(f"{source.name}-wal")).exists():
            shutil.copy(log, temp)
        with closing(sqlite3.connect(reader.cookie_file)) as copy, copy:
            copy.execute("DELETE FROM moz_cookies WHERE originAttributes != ''")
        return reader.load()
