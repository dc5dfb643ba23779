"""sec.yara against YARA's own program. Each side compiles the rules, scans a folder and lists every match's place."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from ..measure import Comparison, Figures, Timed, race
from ..rules import RULES, Author
from ..samples import SMALL, Samples
from ..sides import Sides

TARGET = 3
ROUNDS = 5
MOST_PLACES = 1000


def run(sides: Sides) -> Iterator[Comparison | Figures]:
    samples = Samples(sides)
    rules = samples.root / "rules.yar"
    rules.write_text(Author([path.read_bytes() for path in samples.paths(*SMALL)]).rules())
    with samples.toolcrib() as server:

        def beside(*flags: str) -> tuple[list[float], list[float], int]:
            command = ["yara", "--no-warnings", "--print-strings", *flags, str(rules), str(samples.folder)]
            arguments = {"path": "bin", "rules_path": rules.name, "matches": MOST_PLACES, "limit": 100_000}
            return race(
                lambda: _ours(server.call("sec_yara", **arguments)), lambda: _theirs(sides.program(command)), ROUNDS
            )

        ours, theirs, count = beside()
        version = sides.program(["yara", "--version"]).value
        notes = [f"the same {count:,} rules and places in {samples.describe(*SMALL, 'node')} as yara {version}"]
        yield Comparison(f"{RULES} YARA rules", "yara", ours, theirs, TARGET, notes=notes)

        ours, theirs, _ = beside("--threads=1")
        yield Figures("The same with yara on one thread, as a pack is", {"toolcrib": ours, "yara": theirs})


def _ours(output: Timed[str]) -> Timed[list[str]]:
    """Each `file rule`, and each `file rule $string position`. A note of a gap stays, and makes the sides differ."""
    found: list[str] = []
    file = rule = ""
    for line in output.value.split("\n"):
        if line.startswith("    "):
            name, _count, *places = re.sub(r'"(\\.|[^"\\])*"', "", line).split()
            found += (f"{file} {rule} {name} {place}" for place in places if place.startswith("0x"))
        elif line.startswith("  "):
            rule = line.split()[0]
            found.append(f"{file} {rule}")
        elif line.startswith("["):
            found.append(line)
        else:
            file = PurePath(line).name
    return Timed(found, output.milliseconds)


def _theirs(output: Timed[str]) -> Timed[list[str]]:
    found, heading = [], ""
    for line in output.value.split("\n"):
        if line.startswith("0x"):
            place, name, _ = line.split(":", 2)
            found.append(f"{heading} {name} {place}")
        else:
            rule, path = line.split(" ", 1)
            heading = f"{PurePath(path).name} {rule}"
            found.append(heading)
    return Timed(found, output.milliseconds)
