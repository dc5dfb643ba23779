"""Things that end with what they came from."""

import asyncio
import threading
import weakref
from collections.abc import Callable
from typing import Protocol, Self, TypeVar


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)


class Owner:
    """A host or a session: a context manager, plain or async, that closes its offspring too."""

    def __init__(self, close: Callable[[], None]) -> None:
        self._close = close
        self._offspring: weakref.WeakSet[Closable] = weakref.WeakSet()
        self._lock = threading.Lock()
        # A parent has weak references only, and must still reach this one's offspring.
        self._parent: Owner | None = None

    def close(self) -> None:
        """Cancels its calls and ends its commands, and closes the sessions, tenants and streams that came from it."""
        self._close()
        with self._lock:
            offspring = list(self._offspring)
        # Streams go last, to hear of the others' ends.
        for child in sorted(offspring, key=lambda child: not isinstance(child, Owner)):
            child.close()

    async def aclose(self) -> None:
        """The same, without blocking the event loop while commands end."""
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _adopt(self, child: C) -> C:
        if isinstance(child, Owner):
            child._parent = self
        with self._lock:
            self._offspring.add(child)
        return child
