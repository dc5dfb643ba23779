"""sec.hash against sha256sum."""

import re
from collections.abc import Iterator

from ..measure import Comparison, Figures, Timed, race
from ..samples import Samples
from ..sides import Sides

TARGET = 3
ROUNDS = 7


def run(sides: Sides) -> Iterator[Comparison | Figures]:
    samples = Samples(sides)
    path = str(samples.folder / "node")
    with samples.toolcrib() as server:

        def beside(*command: str) -> tuple[list[float], list[float], int]:
            return race(
                lambda: _digest(server.call("sec_hash", path="bin/node", algorithms=["sha256"])),
                lambda: _digest(sides.program([*command, path])),
                ROUNDS,
            )

        ours, theirs, _ = beside("sha256sum")
        version = sides.program(["sha256sum", "--version"]).value.splitlines()[0]
        notes = [f"the same digest of {samples.describe('node')} as {version}"]
        yield Comparison("SHA-256", "sha256sum", ours, theirs, TARGET, notes=notes)

        # Some builds of sha256sum are plain C. WebAssembly has no SHA instructions, so this shows what that costs.
        ours, theirs, _ = beside("openssl", "dgst", "-sha256")
        title = "SHA-256 beside OpenSSL, which uses the processor's SHA instructions if it has them"
        yield Figures(title, {"toolcrib": ours, "openssl dgst": theirs})


def _digest(output: Timed[str]) -> Timed[list[str]]:
    return Timed(re.findall(r"\b[0-9a-f]{64}\b", output.value), output.milliseconds)
