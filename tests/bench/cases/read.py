"""Reading the start of a file, against server-filesystem."""

from collections.abc import Iterator

from ..measure import Comparison, InvalidRunError, interleave
from ..rpc import Server
from ..sides import Sides

TARGET = 0.4
ROUNDS = 1000
# Enough for Node.js to have compiled its hot code.
WARM_UP = 200
FILE = "serde_json/src/de.rs"
LINES = 200


class Reads:
    """The same read from either server. Each checks the text, and returns the milliseconds it took."""

    def __init__(self, sides: Sides) -> None:
        self._path = sides.tree / FILE
        lines = self._path.read_text().split("\n")[:LINES]
        self._plain = "\n".join(lines)
        self._numbered = "".join(f"{number}\t{line}\n" for number, line in enumerate(lines, start=1))

    def toolcrib(self, server: Server) -> float:
        read = server.call("fs_read", path=FILE, limit=LINES)
        if not read.value.startswith(f"{self._numbered}[Lines 1-{LINES} "):
            raise InvalidRunError(f"fs_read gave other lines: {read.value}")
        return read.milliseconds

    def server_filesystem(self, server: Server) -> float:
        read = server.call("read_text_file", path=str(self._path), head=LINES)
        if read.value != self._plain:
            raise InvalidRunError(f"read_text_file gave other lines: {read.value}")
        return read.milliseconds


def run(sides: Sides) -> Iterator[Comparison]:
    reads = Reads(sides)
    with sides.toolcrib() as toolcrib, sides.server_filesystem() as peer:
        ours, theirs = interleave(
            lambda: reads.toolcrib(toolcrib), lambda: reads.server_filesystem(peer), ROUNDS, WARM_UP
        )
    notes = [f"fs_read limit={LINES} and read_text_file head={LINES}, on {FILE}"]
    yield Comparison(f"read {LINES} lines", "server-filesystem", ours, theirs, TARGET, notes=notes)
