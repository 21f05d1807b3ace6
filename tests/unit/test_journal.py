"""What is kept of a profile, with a model in place of the browser."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pifoxd.common import files
from pifoxd.policy import urls
from pifoxd.policy.passwords import Passwords
from pifoxd.profiles import browser_folder, folders, jar
from pifoxd.profiles.jar import Jar
from pifoxd.profiles.journal import Journal
from pifoxd.sessions import store
from pifoxd.sessions.session import Session

ROOM = 20


class Browser:
    """It refuses some cookies, and drops unused ones when it is overfull."""

    def __init__(self, own):
        self.own, self.used = dict(own), set()

    def give(self, cookies):
        for one in cookies:
            if not jar.is_live(one):
                self.own.pop(jar.key_of(one), None)
            elif one["name"] != "refused":
                self.own[jar.key_of(one)] = one
        unused = [key for key in self.own if key[0] not in self.used and key[2] != "canary"]
        for key in unused[: max(len(self.own) - ROOM - 2, 0)]:
            del self.own[key]

    def cookies(self):
        return list(self.own.values())


def cookie(site, name, value):
    return {"domain": f"s{site}.test", "path": "/", "name": name, "value": value, "expires": -1}


sites = st.integers(0, 14)
moves = st.lists(
    st.tuples(st.sampled_from(["in", "out", "visit", "flush", "kill", "forget"]), sites), max_size=40
)


@given(st.sets(st.tuples(sites, st.sampled_from(["a", "b", "c", "refused"]))), moves)
def test_the_jar_has_all_that_no_site_removed(first, moves):
    truth = {jar.key_of(one): one for one in (cookie(*pair, "old") for pair in sorted(first))}
    disk = {}

    def start(saved):
        kept, browser = Jar(saved, ROOM), Browser(disk)
        browser.give(kept.restore(browser.cookies()))
        kept.read(browser.cookies())
        return kept, browser

    kept, browser = start(list(truth.values()))
    for number, (move, site) in enumerate(moves):
        new = cookie(site, "a", str(number))
        if move in ("in", "out", "visit"):
            browser.used.add(new["domain"])
            browser.give(kept.need(new["domain"]))
            kept.read(browser.cookies())
            sent = {key: one for key, one in browser.own.items() if key[0] == new["domain"]}
            assert sent == {
                key: one for key, one in truth.items() if key[0] == new["domain"] and key[2] != "refused"
            }
        if move == "in":
            browser.give([new])
            truth[jar.key_of(new)] = new
        elif move == "out":
            browser.give([new | {"expires": 1}])
            truth.pop(jar.key_of(new), None)
        elif move == "flush":
            disk = {key: one for key, one in browser.own.items() if key[2] != "canary"}
        elif move == "kill":
            kept, browser = start(kept.all())
        elif move == "forget":
            browser.own = dict(disk)
            assert kept.has_forgotten(browser.cookies())
            browser.give(kept.restore(browser.cookies()))
        kept.read(browser.cookies())
        assert sorted(kept.all(), key=jar.key_of) == sorted(truth.values(), key=jar.key_of)


def test_storage_is_put_back_until_a_browser_has_written_it(tmp_path):
    def opened(engine="chromium", browser_is_new=False):
        journal = Journal(tmp_path, "pi", engine, pytest.fail)
        journal.open(browser_is_new=browser_is_new)
        return journal

    origin, items = "https://a.test", {"token": "é"}
    opened().note_items(origin, items)
    killed = opened()
    killed.note_items(origin, {})  # from a page that came too early
    killed.settle()
    given = opened()
    assert (given.pending, given.items_of(origin)) == ([origin], items)
    given.pending.clear()
    given.settle()
    assert opened().pending == []
    assert opened("firefox").pending == [origin]
    assert folders.read(tmp_path).origins == [
        {"origin": origin, "localStorage": [{"name": "token", "value": "é"}]}
    ]


def test_caches_go_before_logins_when_a_folder_is_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr(browser_folder, "MOST_BYTES", 150)
    for name in "Default/Cache/a", "Default/IndexedDB/a", "Default/History":
        files.write(tmp_path / name, bytes(100))
    assert browser_folder.tidy(tmp_path)
    assert [path.parent.name for path in tmp_path.rglob("*") if path.is_file()] == ["IndexedDB"]


@pytest.mark.parametrize(
    ("rest", "is_token"),
    [
        ("/confirm?token=a", True),
        ("/cb?code=1&state=2", True),
        ("/#access_token=abc", True),
        ("/reset/MQ/c9x2ab-5f1e0c7d", True),
        ("/invite/550e8400-e29b-41d4-a716-446655440000", True),
        ("/l/x7Kq92LmPa0Zt4Rw8", True),
        ("/orders/550e8400-e29b-41d4-a716-446655440000", False),
        ("/repo/commit/4291e65841b409b3c60e93a94ec5fc4291e65841", False),
        ("/search?q=python3&page=2", False),
        ("/login?next=/admin/2024", False),
        ("/2024/05/top-10-authentication-tips-for-2025", False),
    ],
)
def test_an_address_with_a_token_is_known(rest, is_token):
    assert urls.carries_token(f"https://a.test{rest}") is is_token


@given(st.text(st.characters(categories=["L", "N", "P"], exclude_characters="•…"), min_size=6, max_size=20))
def test_a_password_is_known_again_from_its_trace_on_its_own_site(password):
    before = Passwords()
    before.add(password, "https://id.shop.co.uk/")
    after, text = Passwords(before.traces), f"> {password} <"
    assert after.hide(text, "https://other.co.uk/") == text
    assert after.hide(text, "https://www.shop.co.uk/") == "> •••• <"


async def test_tabs_are_saved_again_once_the_disk_allows(tmp_path):
    session = Session(tmp_path, store.Saved(store.VERSION, "work", "pi", []), named=True)
    session.tabs.add()
    (tmp_path / "sessions").touch()
    assert "could not be saved" in session.save()
    (tmp_path / "sessions").unlink()
    assert session.save() is None
    assert len(store.read(tmp_path, "work").tabs) == 1


def test_a_large_download_waits_for_the_agent_and_takes_nothing_along(tmp_path):
    for name, size, hours in ("large", 1 << 30, 1), ("small", 9, 30), ("stale", 1 << 30, 25):
        path = files.artifact(tmp_path, name)
        with path.open("wb") as file:
            file.truncate(size)
        os.utime(path, (time.time() - hours * 3600,) * 2)
    files.prune(tmp_path)
    assert sorted(path.name[9:] for path in tmp_path.glob("artifacts/*")) == ["large", "small"]
