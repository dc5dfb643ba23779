"""Waiting for a job of the native module's, on a thread or on an event loop."""

import asyncio
import atexit
import contextvars
import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any, TypeAlias

from . import _native
from ._errors import ToolcribError, from_host
from ._values import RawOutput

Start: TypeAlias = Callable[[tuple[_native.Mailbox, int]], _native.Job]
"""Starts a job that posts to this address."""
Hear: TypeAlias = Callable[[str, Any], None]
"""Takes the kind and the content of each message but the result."""

# Python runs signal handlers only between its own instructions, so this is how long Ctrl-C can go unseen.
_SIGNAL_MILLISECONDS = 50

_keys = itertools.count(1)
_exiting = threading.Event()


def _ignore(_kind: str, _content: object) -> None:
    pass


def wait(start: Start, hear: Hear = _ignore, mailbox: _native.Mailbox | None = None) -> RawOutput:
    """Blocks without the GIL. An exception, such as KeyboardInterrupt, ends the job."""
    mailbox, key, job = mailbox or _native.Mailbox(), next(_keys), None
    try:
        job = start((mailbox, key))
        while True:
            match mailbox.take(key, _SIGNAL_MILLISECONDS):
                case (_, "done", result):
                    output: RawOutput = result
                    return output
                case (_, "failed", error):
                    raise from_host(*error)
                case (_, kind, content):
                    hear(kind, content)
    except ToolcribError:
        _leave_if_exiting()
        raise
    finally:
        if job:
            job.abort()


async def wait_async(start: Start, hear: Hear = _ignore) -> RawOutput:
    """Cancelling the task ends the job."""
    loop, key, job = asyncio.get_running_loop(), next(_keys), None
    reader = _readers.get(loop) or _readers.setdefault(loop, _Reader(loop))
    result: asyncio.Future[RawOutput] = loop.create_future()
    reader.waiting[key] = (result, hear)
    try:
        job = start((reader.mailbox, key))
        return await result
    except ToolcribError:
        if _is_left_behind():
            # SystemExit would stop the loop noisily, with its other tasks pending.
            await loop.create_future()
        raise
    finally:
        del reader.waiting[key]
        if job:
            job.abort()


class _Reader:
    """Hands out the messages of all of one loop's jobs, so that a job costs no descriptor."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.mailbox, descriptor = _native.Mailbox.with_bell()
        self.waiting: dict[int, tuple[asyncio.Future[RawOutput], Hear]] = {}
        self._unread: deque[tuple[int, str, Any]] = deque()
        # In no context, or the first caller's would live as long as the loop.
        contextvars.Context().run(loop.add_reader, descriptor, self._read)

    def _read(self) -> None:
        self._unread += self.mailbox.drain()
        try:
            self._hand_out()
        finally:
            # Ctrl-C, or one call's callback, must not cost the others their results.
            if self._unread:
                asyncio.get_running_loop().call_soon(self._read)

    def _hand_out(self) -> None:
        while self._unread:
            key, kind, content = self._unread.popleft()
            result, hear = self.waiting.get(key, (None, _ignore))
            if result is None or result.done():
                continue
            if kind == "done":
                result.set_result(content)
            elif kind == "failed":
                result.set_exception(from_host(*content))
            else:
                hear(kind, content)


_readers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Reader] = weakref.WeakKeyDictionary()


def _is_left_behind() -> bool:
    return _exiting.is_set() and threading.current_thread().daemon


def _leave_if_exiting() -> None:
    """A daemon thread that prints a traceback as the interpreter ends can abort the process."""
    if _is_left_behind():
        raise SystemExit from None


@atexit.register
def _shut_down() -> None:
    _exiting.set()
    _native.shut_down()
