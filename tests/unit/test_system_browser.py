"""Where the everyday browser's cookies are, in databases of the browsers' own shapes."""

import sqlite3
from contextlib import closing

import pytest

from pifoxd.common.errors import ToolError
from pifoxd.profiles import system_browser


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS":
        monkeypatch.delenv(name, raising=False)

    def write(path, table, /, **row):
        (tmp_path / path).parent.mkdir(parents=True)
        with closing(sqlite3.connect(tmp_path / path)) as database, database:
            database.execute("CREATE TABLE meta (key, value)")
            database.execute("INSERT INTO meta VALUES ('version', 24)")
            database.execute(f"CREATE TABLE {table} ({', '.join(row)})")
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))

    return write


def chromium_row(value, sealed):
    usual = {"host_key": "a.test", "path": "/", "is_secure": 0, "expires_utc": 0, "is_httponly": 1}
    return usual | {"name": "sid", "value": value, "encrypted_value": sealed}


def values(browser):
    return [cookie["value"] for cookie in system_browser.cookies(browser, "a.test", None)]


def test_chromium_as_a_snap(write):
    write("snap/chromium/common/chromium/Default/Cookies", "cookies", **chromium_row("one", b""))
    assert values("chromium") == ["one"]


def test_a_cookie_that_cannot_be_unsealed_is_not_imported_empty(write):
    path = ".var/app/org.chromium.Chromium/config/chromium/Default/Cookies"
    write(path, "cookies", **chromium_row("", b"v12" + bytes(40)))
    with pytest.raises(ToolError, match=r"Flatpak.*cookies\.txt"):
        values("chromium")


@pytest.mark.parametrize("inner", ["config/mozilla", ".mozilla"])
def test_firefox_as_a_flatpak(write, tmp_path, inner):
    data = f".var/app/org.mozilla.firefox/{inner}/firefox"
    row = {
        "host": "a.test",
        "path": "/",
        "isSecure": 0,
        "expiry": 2**32,
        "isHttpOnly": 0,
        "originAttributes": "",
    }
    write(f"{data}/usual/cookies.sqlite", "moz_cookies", name="sid", value="two", **row)
    (tmp_path / data / "profiles.ini").write_text(
        "[Profile0]\nName=usual\nIsRelative=1\nPath=usual\nDefault=1\n"
    )
    assert values("firefox") == ["two"]
