"""What the toolkit holds for a session: its commands, its desktop, and the calls that are using them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, cast, runtime_checkable

import trio


class Held(Protocol):
    @property
    def is_in_use(self) -> bool:
        """Whether something would be lost if it ended now."""

    def describe(self) -> list[dict[str, Any]]:
        """For the status: each thing that runs."""

    def end(self) -> None: ...


@runtime_checkable
class Pictured(Protocol):
    async def picture(self) -> bytes: ...


class Holdings:
    def __init__(self) -> None:
        self._held: dict[str, Held] = {}  # by part
        self._calls: set[trio.CancelScope] = set()

    @property
    def are_in_use(self) -> bool:
        return bool(self._calls) or any(held.is_in_use for held in self._held.values())

    @property
    def desktop(self) -> Pictured | None:
        held = self._held.get("desktop")
        return held if isinstance(held, Pictured) and held.describe() else None

    def of[H: Held](self, part: str, make: Callable[[], H]) -> H:
        if part not in self._held:
            self._held[part] = make()
        return cast(H, self._held[part])

    @contextmanager
    def calling(self, scope: trio.CancelScope) -> Iterator[None]:
        self._calls.add(scope)
        try:
            yield
        finally:
            self._calls.discard(scope)

    def describe(self) -> list[dict[str, Any]]:
        return [{"part": part, **one} for part, held in self._held.items() for one in held.describe()]

    def end(self) -> None:
        for scope in self._calls:
            scope.cancel()
        self.end_parts(set(self._held))

    def end_parts(self, parts: set[str]) -> None:
        for part in self._held.keys() & parts:
            self._held.pop(part).end()
