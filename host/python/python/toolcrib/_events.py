"""The audit events as a stream."""

import json
from dataclasses import dataclass
from typing import Any, Self

from . import _native
from ._waiting import wait, wait_async


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a call. Its text is bounded, and has lost whatever is or looks like a secret."""

    kind: str
    """Such as `started`, `asked`, `refused`, `committed` or `ended`."""
    session: str
    call: int
    caller: int | None
    """The call that made this one, if it is nested."""
    tool: str
    digest: str | None
    details: dict[str, Any]
    """The fields of its kind, as in the audit log."""


class Events:
    """What happens from its making on, in order, for `for` or `async for`. It ends when it, or its source, is closed.

    Calls never wait for its reader, and one that is 4,096 events behind misses the oldest.
    """

    def __init__(self, stream: _native.Events) -> None:
        self._stream = stream

    @property
    def missed(self) -> int:
        """How many of the host's events it has missed so far."""
        return self._stream.missed()

    def close(self) -> None:
        """Ends it, once what has already happened is read. Any thread may call this."""
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while (text := self._stream.take()) is None:
            if not wait(self._stream.wait)[0]:
                raise StopIteration
        return _read(text)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while (text := self._stream.take()) is None:
            if not (await wait_async(self._stream.wait))[0]:
                raise StopAsyncIteration
        return _read(text)


def _read(text: str) -> Event:
    fields = json.loads(text)
    kind, *common = (fields.pop(key) for key in ("event", "session", "call", "caller", "tool", "digest"))
    session, call, caller, tool, digest = common
    return Event(kind, session, call, caller, tool, digest, fields)
