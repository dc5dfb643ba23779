"""Reading a file on another machine over a warm connection, against a fresh `ssh host cat`."""

import shlex
from collections.abc import Iterator

from ..measure import Comparison, InvalidRunError, Timed, race
from ..sides import Sides
from ..sshd import ALIAS, sshd

TARGET = 0.1
ROUNDS = 50
LINES = 200


def run(sides: Sides) -> Iterator[Comparison]:
    root, binary = sides.scratch / "remote-root", str(sides.binary)
    root.mkdir()
    file = root / "a.rs"
    file.write_text("".join(f"pub fn step_{n}(total: u64) -> u64 {{ total + {n} }}\n" for n in range(LINES)))
    with sshd(sides.scratch / "sshd") as config:
        workspace = ["--root", f"{ALIAS}:{root}"]
        sides.program([binary, "--yes", "machine", "add", ALIAS, ALIAS, "--ssh-config", str(config)])
        # This copies the binary there, and has it compile the pack.
        sides.program([binary, "--yes", *workspace, "call", "fs.list"])

        def cat() -> Timed[list[str]]:
            ran = sides.program(["ssh", "-F", str(config), ALIAS, shlex.join(["cat", str(file)])])
            return Timed([f"{n}\t{line}" for n, line in enumerate(ran.value.split("\n"), start=1)], ran.milliseconds)

        with sides.toolcrib(*workspace) as server:

            def read() -> Timed[list[str]]:
                called = server.call("fs_read", path=file.name)
                return Timed(called.value.split("\n"), called.milliseconds)

            ours, theirs, lines = race(read, cat, ROUNDS)
    if lines != LINES:
        raise InvalidRunError(f"both sides read {lines} lines of {LINES}")
    notes = [f"fs_read with --root ID:PATH, and a new ssh for each cat, through one sshd on loopback: {LINES} lines"]
    yield Comparison("remote read", "ssh host cat", ours, theirs, TARGET, notes=notes)
