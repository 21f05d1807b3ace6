"""Who may use the browser: locked profiles, and what a person has granted or revoked.

A grant lives in memory and a revocation on disk, so a restart can only take rights away. A grant holds its
own end, and there are no timers.
"""

import hashlib
import math
import shlex
import time
from pathlib import Path
from typing import NamedTuple

import trio

from pifoxd.common import files
from pifoxd.common.config import Settings
from pifoxd.common.errors import ToolError
from pifoxd.profiles import folders


class Grant(NamedTuple):
    profile: str
    # The first clock stands still while the machine sleeps, and the second can be set back.
    ends: float
    ends_by_calendar: float

    @classmethod
    def starting_now(cls, profile: str, seconds: float) -> Grant:
        return cls(profile, trio.current_time() + seconds, time.time() + seconds)

    @property
    def left(self) -> float:
        return min(self.ends - trio.current_time(), self.ends_by_calendar - time.time())


class Grants:
    def __init__(self, home: Path) -> None:
        self._folder = home / "revoked"
        self._revoked = {path.name for path in self._folder.glob("*")}
        self._grants: dict[str, Grant] = {}
        self._apps: dict[str, dict[str, Grant]] = {}  # by session, the user's own applications

    @property
    def held(self) -> bool:
        """Whether the daemon's exit would end a grant."""
        return any(grant.left > 0 for grant in self._grants.values()) or any(map(self.apps_of, self._apps))

    def is_revoked(self, session: str) -> bool:
        if not self._revoked or _key(session) not in self._revoked:
            return False
        grant = self._grants.get(session)
        return not (grant and grant.left > 0)

    def require_not_revoked(self, session: str) -> None:
        if self.is_revoked(session):
            raise ToolError("locked", f"This session was locked out; {how_to_ask(session)}.")

    def apps_of(self, session: str) -> set[str]:
        return {app for app, grant in self._apps.get(session, {}).items() if grant.left > 0}

    def authorize_app(self, session: str, app: str, seconds: float) -> None:
        self._apps.setdefault(session, {})[app.removeprefix("@").casefold()] = Grant.starting_now("", seconds)

    def any_for(self, profile: str) -> bool:
        return any(grant.profile == profile and grant.left > 0 for grant in self._grants.values())

    def refusal(self, settings: Settings, session: str, profile: str) -> ToolError | None:
        if not (settings.locked_profiles or self._revoked or profile == folders.CHROME) or not self.needed(
            settings, session, profile
        ):
            return None
        grant = self._grants.get(session)
        if grant and grant.profile == profile and grant.left > 0:
            return None
        why = (
            "This session was locked out"
            if _key(session) in self._revoked
            else f"Profile {profile!r} is locked"
        )
        own = f" --profile {profile}" if profile == folders.CHROME else ""
        return ToolError("locked", f"{why}; {how_to_ask(session, for_cli=own)}.")

    def needed(self, settings: Settings, session: str, profile: str) -> bool:
        return _key(session) in self._revoked or is_locked(settings, profile)

    def authorize(self, settings: Settings, session: str, profile: str, seconds: float | None) -> bool:
        """Whether the session needs the grant. One with an end leaves a revocation in force after it."""
        if seconds is None:
            self._lift_revocation(session)
        if needed := self.needed(settings, session, profile):
            self._grants[session] = Grant.starting_now(profile, seconds or math.inf)
        return needed

    def revoke(self, session: str) -> None:
        """In force even if this fails, though then not after a restart."""
        self.forget(session)
        self._revoked.add(_key(session))
        files.write(self._folder / _key(session), f"{session}\n".encode())

    def inherit(self, session: str, previous: str) -> None:
        """An unnamed session gets a new name with each connection, and must not lose a revocation by that."""
        if previous.startswith("~") and session != previous and _key(previous) in self._revoked:
            self.revoke(session)
            self._lift_revocation(previous)

    def forget(self, session: str) -> None:
        self._grants.pop(session, None)
        self._apps.pop(session, None)

    def _lift_revocation(self, session: str) -> None:
        self._grants.pop(session, None)
        if _key(session) in self._revoked:
            (self._folder / _key(session)).unlink(missing_ok=True)
            self._revoked.discard(_key(session))


def how_to_ask(session: str, *, for_pi: str = "", for_cli: str = "") -> str:
    cli = f"pifoxctl authorize --session {shlex.quote(session)}{for_cli}"
    return f"ask the user to run `/pifox authorize{for_pi}` in pi, or `{cli}`"


def is_locked(settings: Settings, profile: str) -> bool:
    locked = settings.locked_profiles
    return profile in (*locked, folders.CHROME) or ("*" in locked and not folders.is_throwaway(profile))


def _key(session: str) -> str:
    return hashlib.sha256(session.encode()).hexdigest()[:24]
