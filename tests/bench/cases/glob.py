"""fs.glob against `rg --files`."""

import shlex
from collections.abc import Iterator

from ..measure import Comparison, Timed, race
from ..rpc import Server
from ..sides import UNLIMITED, Sides

TARGET = 1.15
ROUNDS = 41


def run(sides: Sides) -> Iterator[Comparison]:
    with sides.toolcrib() as server:
        for pattern in ("*.rs", "build.rs"):
            yield _compare(sides, server, pattern)


def _compare(sides: Sides, server: Server, pattern: str) -> Comparison:
    flags = ["--files", "--glob", pattern]
    # The order stays at its default, newest first, since that is the call an agent makes.
    ours, theirs, count = race(
        lambda: _paths(server.call("fs_glob", pattern=pattern, limit=UNLIMITED)),
        lambda: _paths(sides.ripgrep(flags)),
        ROUNDS,
    )
    notes = [f"the same {count:,} files as rg {shlex.join(flags)}; only Toolcrib sorts them by time"]
    return Comparison(f"glob {pattern}", "ripgrep", ours, theirs, TARGET, notes=notes)


def _paths(output: Timed[str]) -> Timed[list[str]]:
    return Timed(output.value.split("\n"), output.milliseconds)
