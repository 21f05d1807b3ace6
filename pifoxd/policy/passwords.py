"""The passwords that a session has typed. Each is masked on its own site, as elsewhere it may be a common word."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from urllib.parse import unquote_plus

import msgspec

from pifoxd.common.hosts import site_of_url
from pifoxd.policy.masking import SHORTEST, Masker

MOST = 50
# Enough to know a password again on its page. Too little to tell a strong one from billions of others.
DIGEST_BYTES = 4
_STARTS = re.compile(r"(?<![^\W_])\S")


class Trace(msgspec.Struct, frozen=True):
    """What is saved of a password."""

    site: str
    length: int
    salt: bytes
    digest: bytes

    def matches(self, text: str) -> bool:
        return _digest(text, self.salt) == self.digest


class Passwords:
    def __init__(self, saved: Iterable[Trace] = ()) -> None:
        self._known: dict[Trace, str | None] = dict.fromkeys(saved)  # None until a page shows it again
        self._maskers: dict[str | None, Masker] = {}

    @property
    def traces(self) -> list[Trace]:
        return list(self._known)

    def add(self, password: str, url: str) -> None:
        site = site_of_url(url)
        if len(password.strip()) < SHORTEST:
            return
        salt = secrets.token_bytes(16)
        same = (one for one in self._known if one.site == site and one.matches(password))
        self._known[next(same, Trace(site, len(password), salt, _digest(password, salt)))] = password
        if len(self._known) > MOST:
            del self._known[next(iter(self._known))]
        self._maskers.clear()

    def masker(self, url: str | None, text: str = "") -> Masker:
        """For a page at that address, or with none for all sites. It knows those in `text` from their traces."""
        site = site_of_url(url) if url is not None and self._known else None
        own = [trace for trace in self._known if site in (None, trace.site)]
        for trace in own:
            if text and not self._known[trace] and (found := _find(trace, text)):
                self._known[trace] = found
                self._maskers.clear()
        if site not in self._maskers:
            if not own:
                return Masker()
            self._maskers[site] = Masker()
            for trace in own:
                self._maskers[site].add(self._known[trace] or "")
        return self._maskers[site]

    def hide(self, text: str, url: str | None) -> str:
        return self.masker(url, text).hide(text)


def _find(trace: Trace, text: str) -> str | None:
    for form in {text, unquote_plus(text), re.sub(r"\\(\W)", r"\1", text)}:
        for start in _STARTS.finditer(form):
            if trace.matches(piece := form[start.start() : start.start() + trace.length]):
                return piece
    return None


def _digest(text: str, salt: bytes) -> bytes:
    return hashlib.blake2s(text.encode(errors="replace"), key=salt, digest_size=DIGEST_BYTES).digest()
