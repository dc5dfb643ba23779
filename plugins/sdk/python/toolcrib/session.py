"""The running call and the session around it."""

import json
from collections.abc import Sequence
from typing import Literal

from wit_world.imports import session as host

from .errors import checked
from .results import Output


@checked
def call(tool: str, /, **arguments: object) -> Output:
    """Calls another tool, such as `fs.grep`, which holds nothing that this call does not."""
    output = host.call(tool, json.dumps(arguments))
    return Output(output.text, output.data and json.loads(output.data), output.images)


@checked
def ask(question: str, options: Sequence[str] = ()) -> str:
    """Asks the user, and returns one of `options` or their own words. It raises `Denied` if no answer comes."""
    if isinstance(options, str):
        raise TypeError(f"`options` is a list of strings: write [{options!r}].")
    return host.ask(question, list(options))


def progress(message: str, done: float = 0, total: float | None = None) -> None:
    """Tells the caller how far the work is."""
    host.progress(message, max(0, round(done)), None if total is None else max(0, round(total)))


def log(message: str, level: Literal["debug", "info", "warn", "error"] = "info") -> None:
    """Writes to the host's log, never to the result."""
    host.log(host.Level[level.upper()], message)


def mode() -> str:
    """The session's mode, such as `plan`."""
    return host.mode()


@checked
def mode_named(name: str) -> str:
    """The main name of the mode that has this name or alias. It raises `InvalidArguments` if none has."""
    return host.mode_named(name)
