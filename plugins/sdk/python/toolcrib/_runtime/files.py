"""Python flushes open files as it exits. A pack never exits, so each call does it as it ends."""

import builtins
import io
import weakref
from typing import IO, Any

_opened: weakref.WeakSet[IO[Any]] = weakref.WeakSet()


def track() -> None:
    """Has `open` remember its files."""
    original = io.open

    # A class can hold the real one as an attribute without making it a method.
    @staticmethod  # type: ignore[misc]
    def remembering(*args: Any, **kwargs: Any) -> IO[Any]:  # noqa: ANN401
        file: IO[Any] = original(*args, **kwargs)
        _opened.add(file)
        return file

    vars(builtins)["open"] = vars(io)["open"] = remembering


def flush() -> None:
    """Hands the host what is still buffered, for it to commit."""
    for file in list(_opened):
        try:
            is_open = not file.closed
        except ValueError:
            # Its buffer was detached.
            continue
        if is_open:
            file.flush()
