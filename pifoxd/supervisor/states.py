"""The server's life as one table. No I/O and no clock.

Every ending passes through STOPPING, where the process tree is cleared. What follows depends on
how many starts in a row have failed: none gives STOPPED, a few BACKOFF, and MAX_FAILURES gives
FAILED. A server that dies before it has proved itself counts as a failed start.
"""

from enum import Enum, StrEnum, auto

MAX_FAILURES = 5
FAILED_SECONDS = 30


class State(StrEnum):
    STOPPED = auto()
    STARTING = auto()
    RUNNING = auto()
    STOPPING = auto()
    BACKOFF = auto()  # a call waits out the delay, then tries again
    FAILED = auto()  # a call gets the cause at once, until the delay is over


class Event(Enum):
    NEEDED = auto()
    READY = auto()
    PROVED = auto()  # it served a call, or ran for a while
    STOP = auto()
    BROKE = auto()
    CLEARED = auto()


_S = State
# None: the event cannot happen there.
# fmt: off
_TABLE: dict[State, tuple[State | None, ...]] = {
    #             NEEDED       READY       PROVED       STOP         BROKE        CLEARED
    _S.STOPPED:  (_S.STARTING, None,       _S.STOPPED,  _S.STOPPED,  None,        None),
    _S.STARTING: (None,        _S.RUNNING, _S.STARTING, _S.STOPPING, _S.STOPPING, None),
    _S.RUNNING:  (None,        None,       _S.RUNNING,  _S.STOPPING, _S.STOPPING, None),
    _S.STOPPING: (None,        _S.STOPPING, _S.STOPPING, _S.STOPPING, _S.STOPPING, _S.STOPPED),
    _S.BACKOFF:  (_S.STARTING, None,       _S.BACKOFF,  _S.STOPPED,  None,        None),
    _S.FAILED:   (_S.STARTING, None,       _S.FAILED,   _S.STOPPED,  None,        None),
}
# fmt: on


class Machine:
    def __init__(self) -> None:
        self.state = State.STOPPED
        self.failures = 0
        self._proved = False

    @property
    def delay(self) -> float:
        """Seconds between the last ending and the next start."""
        if self.failures >= MAX_FAILURES:
            return FAILED_SECONDS
        return 0.25 * 2.0**self.failures if self.failures else 0

    def allows(self, event: Event) -> bool:
        return _TABLE[self.state][event.value - 1] is not None

    def on(self, event: Event) -> None:
        after = _TABLE[self.state][event.value - 1]
        if after is None:
            raise AssertionError(f"{event.name} cannot happen in {self.state}")
        if event is Event.NEEDED:
            self._proved = False
        elif event is Event.PROVED and self.state is State.RUNNING:
            self._proved, self.failures = True, 0
        elif event is Event.STOP:
            self.failures = 0
        elif event is Event.BROKE and self.state is not State.STOPPING and not self._proved:
            self.failures += 1
        elif event is Event.CLEARED and self.failures:
            after = State.FAILED if self.failures >= MAX_FAILURES else State.BACKOFF
        self.state = after
