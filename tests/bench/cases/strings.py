"""sec.strings against GNU strings. Each side lists every string, with its position."""

import re
from collections.abc import Iterator

from ..measure import Comparison, Timed, race
from ..rpc import Server
from ..samples import SMALL, Samples
from ..sides import Sides

TARGET = 3
ROUNDS = 11
LONGEST_PAGE = 100_000
# sec.strings shows no more of one string.
SHOWN = 2000


def run(sides: Sides) -> Iterator[Comparison]:
    samples = Samples(sides)
    command = ["strings", "-a", "-tx", *map(str, samples.paths(*SMALL))]
    with samples.toolcrib() as server:
        ours, theirs, count = race(lambda: _ours(server), lambda: _theirs(sides.program(command)), ROUNDS)
    version = sides.program(["strings", "--version"]).value.splitlines()[0]
    notes = [f"the same {count:,} strings and positions in {samples.describe(*SMALL)} as -a -tx of {version}"]
    yield Comparison("strings", "GNU strings", ours, theirs, TARGET, notes=notes)


def _ours(server: Server) -> Timed[list[str]]:
    lines: list[str] = []
    milliseconds = 0.0
    for name in SMALL:
        offset = 1
        while offset:
            page = server.call("sec_strings", path=f"bin/{name}", encoding="ascii", offset=offset, limit=LONGEST_PAGE)
            milliseconds += page.milliseconds
            lines += (line for line in page.value.split("\n") if line.startswith("0x"))
            more = re.search(r"\n\[[^\n]* Go on with offset=(\d+)\.\]$", page.value)
            offset = int(more[1]) if more else 0
    return Timed([line.rstrip() for line in lines], milliseconds)


def _theirs(output: Timed[str]) -> Timed[list[str]]:
    """In the form that sec.strings has."""
    lines = []
    for line in output.value.split("\n"):
        position, text = line.lstrip().split(" ", 1)
        shown = text if len(text) <= SHOWN else f"{text[:SHOWN]}… [{len(text)} characters]"
        lines.append(f"0x{position} {shown}".replace("\t", "\\t").rstrip())
    return Timed(lines, output.milliseconds)
