"""fs.grep against ripgrep."""

import re
import shlex
from collections.abc import Iterator

from ..measure import Comparison, Timed, race
from ..rpc import Server
from ..sides import UNLIMITED, Sides

TARGET = 1.15
ROUNDS = 21
# fs.grep cuts long lines, so ripgrep is spared printing them too.
SAME_OUTPUT = ("--line-number", "--max-columns=400", "--max-columns-preview")


def run(sides: Sides) -> Iterator[Comparison]:
    with sides.toolcrib() as server:
        yield _compare(sides, server, r"fn\s+poll_\w+", literal=False)
        yield _compare(sides, server, "unsafe impl", literal=True)


def _compare(sides: Sides, server: Server, pattern: str, *, literal: bool) -> Comparison:
    flags = [*SAME_OUTPUT, *(["--fixed-strings"] if literal else []), "--regexp", pattern]
    ours, theirs, count = race(
        lambda: _hits(server.call("fs_grep", pattern=pattern, literal=literal, limit=UNLIMITED)),
        lambda: _hits(sides.ripgrep(flags)),
        ROUNDS,
    )
    notes = [f"the same {count:,} hits as rg {shlex.join(flags)}"]
    return Comparison(f"grep {pattern}", "ripgrep", ours, theirs, TARGET, notes=notes)


def _hits(output: Timed[str]) -> Timed[list[str]]:
    """Each `file:line`. Any other line, such as a note that the result was cut, stays and makes the sides differ."""
    hits = [re.sub(r"^(.*?:\d+):.*", r"\1", line) for line in output.value.split("\n")]
    return Timed(hits, output.milliseconds)
