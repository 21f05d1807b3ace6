"""Waiting for a condition on state that other tasks change."""

import math
from collections.abc import Callable

import trio


class Changes:
    def __init__(self) -> None:
        self._lot = trio.lowlevel.ParkingLot()

    def notify(self) -> None:
        self._lot.unpark_all()

    async def until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        """Whether the condition came true in time."""
        if not condition():
            with trio.move_on_after(max(seconds, 0)):
                while not condition():
                    await self._lot.park()
        return bool(condition())
