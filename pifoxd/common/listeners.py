"""Several parties hearing of one thing."""

from collections.abc import Callable


class Listeners[**P]:
    def __init__(self) -> None:
        self._listeners: list[Callable[P, None]] = []

    def __len__(self) -> int:
        return len(self._listeners)

    def add(self, listener: Callable[P, None]) -> None:
        self._listeners.append(listener)

    def remove(self, listener: Callable[P, None]) -> None:
        self._listeners.remove(listener)

    def clear(self) -> None:
        self._listeners.clear()

    def tell(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in list(self._listeners):
            listener(*args, **kwargs)
