"""The clock that says when nobody needs the browser any more."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from pifoxd.common.config import LiveConfig
from pifoxd.sessions.session import Session


class IdleClock:
    def __init__(self, config: LiveConfig) -> None:
        self.active_at = trio.current_time()
        self._config = config
        self._left_at = math.inf
        self._present = 0
        self._working = 0

    @property
    def is_busy(self) -> bool:
        return self._working > 0

    def arrive(self, session: Session) -> None:
        if not session.present:
            session.present = True
            self._present += 1

    def leave(self, session: Session) -> None:
        if session.present:
            session.present, self._left_at = False, trio.current_time()
            self._present -= 1

    def restart(self) -> None:
        """Starts the whole idle delay again, as if nobody had left."""
        self.active_at, self._left_at = trio.current_time(), math.inf

    @contextmanager
    def working(self, *, then_leave: bool = False) -> Iterator[None]:
        """No idle stop comes during this. With `then_leave`, its end counts as a session's leaving."""
        self._working += 1
        try:
            yield
        finally:
            self._working -= 1
            self.active_at = trio.current_time()
            if then_leave:
                self._left_at = self.active_at

    def stops_at(self, started_at: float) -> float | None:
        """When a server that started then is due to stop, if nothing happens."""
        settings = self._config.settings
        if settings.keep_alive or self.is_busy:
            return None
        idle = max(self.active_at, started_at) + settings.idle_shutdown_ms / 1000
        return idle if self._present else min(idle, self._left_at + settings.linger_ms / 1000)
