"""A trivial call in the caller's own process, from Rust and from Python, against the same call over stdio MCP."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path

from .. import hello
from ..measure import Comparison, InvalidRunError, interleave
from ..sides import Sides

TARGET = 1.0
ROUNDS = 2000
WARM_UP = 200
PROGRAM = "toolcrib-bench-embedded"
MODULE = "libtoolcrib_python.so"
CALLER = Path(__file__).parents[1] / "embedded/caller.py"
PACKAGE = Path(__file__).parents[3] / "host/python/python/toolcrib"

_names = count()


def is_built_in(folder: Path) -> bool:
    return (folder / PROGRAM).is_file() and (folder / MODULE).is_file()


def run(sides: Sides) -> Iterator[Comparison]:
    pack, site = str(hello.for_toolcrib(sides, "rust")), sides.scratch / "site"
    shutil.copytree(PACKAGE, site / "toolcrib", dirs_exist_ok=True)
    shutil.copy(sides.build / MODULE, site / "toolcrib/_native.abi3.so")
    callers = {
        "Rust": [str(sides.build / PROGRAM), pack],
        "Python": [sys.executable, str(CALLER), "sync", pack],
        "Python's asyncio": [sys.executable, str(CALLER), "asyncio", pack],
    }
    notes = ["the same Rust tool on both sides, each with a fresh instance for each call and the audit log"]
    for name, command in callers.items():
        before = sides.audited_calls("greet.hello")
        environment = sides.environment | {"PYTHONPATH": str(site)}
        with _start(command, sides.tree, environment) as caller, sides.toolcrib("--pack", pack) as server:
            ours, theirs = interleave(
                partial(_greet, caller), partial(hello.greet, server, "greet_hello"), ROUNDS, WARM_UP
            )
        if (logged := sides.audited_calls("greet.hello") - before) < 2 * ROUNDS:
            raise InvalidRunError(f"the audit log has only {logged} of both sides' calls")
        yield Comparison(f"a trivial call, embedded in {name}", "over stdio MCP", ours, theirs, TARGET, notes=notes)


def _start(command: list[str], folder: Path, environment: Mapping[str, str]) -> subprocess.Popen[str]:
    """It ends with its stdin."""
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True)


def _greet(caller: subprocess.Popen[str]) -> float:
    """The milliseconds of one call, by the caller's own clock."""
    assert caller.stdin and caller.stdout
    name = f"caller {next(_names)}"
    print(name, file=caller.stdin, flush=True)
    line = caller.stdout.readline()
    milliseconds, _, said = line.partition(" ")
    if said != f"Hello, {name}!\n":
        raise InvalidRunError(f"{caller.args!r} answered: {line!r}")
    return float(milliseconds)
