"""Event loops for async callbacks."""

import asyncio
import contextlib
import threading

_lock = threading.Lock()
_own: list[asyncio.AbstractEventLoop] = []


def running() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def own() -> asyncio.AbstractEventLoop:
    """The loop for the async callbacks of sync calls. There is one, so that they can share connections."""
    with _lock:
        if not _own:
            _own.append(asyncio.new_event_loop())
            threading.Thread(target=_run, args=_own, name="toolcrib-loop", daemon=True).start()
        return _own[0]


def is_own_running() -> bool:
    """Whether this thread is that loop's."""
    return bool(_own) and running() is _own[0]


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A task that raises one of these stops its loop. It is raised again in the task's caller.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
