"""Which of a profile's cookies the browser has, and which wait for it. No I/O.

The saved cookies are the truth when a browser starts, as its own are older or lack the session cookies. From then
on the browser is the truth, but only for what it was able to hold.
"""

import math
import time
from collections.abc import Iterable
from typing import Any

from pifoxd.common.hosts import site_of

Cookie = dict[str, Any]
Key = tuple[str, str, str, str]
LONGEST_SECONDS = (
    400 * 86400 - 60
)  # Camoufox drops a cookie that would last longer, where others shorten its life.
# A browser whose network process has died goes on with older cookies. The loss of this one tells that from a sign-out.
CANARY: Cookie = {"name": "canary", "value": "1", "domain": "pifox.invalid", "path": "/"}


def key_of(cookie: Cookie) -> Key:
    return cookie["domain"], cookie.get("path", "/"), cookie["name"], cookie.get("partitionKey") or ""


def is_live(cookie: Cookie) -> bool:
    return not 0 < cookie.get("expires", -1) < time.time()


def acceptable(cookie: Cookie) -> Cookie:
    """As every engine takes it."""
    cookie = cookie | {"expires": min(cookie.get("expires", -1), int(time.time()) + LONGEST_SECONDS)}
    if cookie.get("sameSite") == "None" and not cookie.get("secure"):  # Firefox's word for no attribute
        del cookie["sameSite"]
    return cookie


class Jar:
    def __init__(self, saved: Iterable[Cookie] | None, room: float = math.inf) -> None:
        """With no `saved`, the browser's own are taken. Past `room` cookies, a browser drops some."""
        self._room = room
        self._is_known = saved is not None
        self._held: dict[Key, Cookie] = {}  # at the last reading
        self._given: dict[Key, Cookie] = {}  # since then
        self._refused: dict[Key, Cookie] = {}
        self._waiting: dict[str, dict[Key, Cookie]] = {}  # for room, by site
        self._hosts: set[str] = set()  # that pages have asked
        self._first = [one for one in saved or () if is_live(one)]

    @property
    def is_overfull(self) -> bool:
        return bool(self._waiting)

    @property
    def size(self) -> int:
        return len(self._held)

    def all(self) -> list[Cookie]:
        """Those in use come first, and so get the room at the next start."""
        present = list((self._held | self._given).values())
        if self._waiting:
            asked = set(map(site_of, self._hosts))
            present.sort(key=lambda one: site_of(one["domain"]) not in asked)
        waiting = [one for site in self._waiting.values() for one in site.values()]
        return [one for one in (*self._first, *present, *waiting, *self._refused.values()) if is_live(one)]

    def restore(self, found: list[Cookie]) -> list[Cookie]:
        """What to give a browser that has `found`, so that it has what is saved. An expired cookie removes its like."""
        own = _by_key(found)
        saved = self.all() if self._is_known else list(own.values())
        self._is_known, self._first, self._held, self._given, self._refused, self._waiting = (
            True,
            [],
            {},
            {},
            {},
            {},
        )
        wanted = _by_key(self.admit(saved))
        stale = [one | {"expires": 1} for key, one in own.items() if key not in wanted]
        return [*stale, *(one for key, one in wanted.items() if not _is_same(one, own.get(key))), CANARY]

    def admit(self, cookies: list[Cookie]) -> list[Cookie]:
        """Those to give the browser now. Whole sites wait once it is full."""
        present = self._held | self._given
        if not self._waiting and len(present) + len(cookies) <= self._room:
            return self._give(cookies)
        sites = {site_of(key[0]) for key in present} | (set(map(site_of, self._hosts)) - self._waiting.keys())
        now: list[Cookie] = []
        for site, group in _by_site(cookies).items():
            if site not in self._waiting and (
                site in sites or len(present) + len(now) + len(group) <= self._room
            ):
                now += group.values()
            else:
                self._waiting.setdefault(site, {}).update(group)
        return self._give(now)

    def note_host(self, host: str) -> None:
        self._hosts.add(host)

    def need(self, host: str) -> list[Cookie]:
        """What the browser must be given before a request goes to that host."""
        self.note_host(host)
        return self._give(list(self._waiting.pop(site_of(host), {}).values())) if self._waiting else []

    def has_forgotten(self, found: list[Cookie]) -> bool:
        return not any(one["domain"] == CANARY["domain"] for one in found)

    def read(self, found: list[Cookie]) -> bool:
        """Takes in what the browser has, after all that it was given. Gives whether anything has changed."""
        now = _by_key(found)
        if now == self._held and not self._given:
            return False
        plain = {_plain(key) for key in now} if self._given else set()
        lost = {
            key: one for key, one in (self._held | self._given).items() if key not in now and is_live(one)
        }
        is_crowded = max(len(now), len(self._held)) > self._room * 0.9
        asked = set(map(site_of, self._hosts)) if lost and is_crowded else set()
        for key, one in lost.items():
            if is_crowded and site_of(key[0]) not in asked:  # No page can have signed out there.
                self._waiting.setdefault(site_of(key[0]), {})[key] = one
            elif key in self._given and key not in self._held and _plain(key) not in plain:
                self._refused[key] = one
        self._held, self._given = now, {}
        self._refused = {key: one for key, one in self._refused.items() if key not in now}
        return True

    def drop_refused(self, cookies: list[Cookie]) -> list[int]:
        """Of cookies that were just imported, the places of those that the browser will not hold."""
        named = {_plain(key_of(one)) for one in cookies}
        self._refused = {key: one for key, one in self._refused.items() if _plain(key) not in named}
        kept = {_plain(key_of(one)) for one in self.all()}
        return [at for at, one in enumerate(cookies) if _plain(key_of(one)) not in kept]

    def _give(self, cookies: list[Cookie]) -> list[Cookie]:
        for one in cookies:
            self._refused.pop(key_of(one), None)
            self._given[key_of(one)] = one
        return cookies


def _by_key(cookies: Iterable[Cookie]) -> dict[Key, Cookie]:
    return {key_of(one): one for one in cookies if one["domain"] != CANARY["domain"]}


def _by_site(cookies: list[Cookie]) -> dict[str, dict[Key, Cookie]]:
    found: dict[str, dict[Key, Cookie]] = {}
    for one in cookies:
        found.setdefault(site_of(one["domain"]), {})[key_of(one)] = one
    return found


def _plain(key: Key) -> tuple[str, str, str]:
    """Engines differ in whether they report a partition, and a dot before an address."""
    return key[0].removeprefix("."), key[1], key[2]


def _is_same(one: Cookie, other: Cookie | None) -> bool:
    return bool(
        other
        and one["value"] == other["value"]
        and abs(one.get("expires", -1) - other.get("expires", -1)) < 2
    )
