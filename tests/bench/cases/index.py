"""The code pack's first index against native tree-sitter, and a warm search after an edit against ripgrep."""

import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from .. import corpus
from ..measure import Comparison, Figures, InvalidRunError, Limit, interleave
from ..rpc import Server
from ..sides import Sides

FILES = 10_000
FIRST_TARGET = 2.5
WARM_TARGET = 1.0
GRANTED_MIB = 1024
PROGRAM = "toolcrib-bench-parser"
QUERY = "read the header of a certificate"


def run(sides: Sides) -> Iterator[Comparison | Figures | Limit]:
    root = sides.scratch / "indexed"
    files = corpus.mixed(sides.tree, root, FILES)
    if len(files) < FILES:
        raise InvalidRunError(f"there are only {len(files)} source files")
    listed = sides.scratch / "indexed.txt"
    listed.write_text("\n".join(map(str, files)))
    with sides.toolcrib("--root", str(root)) as server:
        server.call("code_syntax", path="a.rs", content="")
    resident: list[float] = []

    def first() -> float:
        for store in Path(sides.environment["TOOLCRIB_HOME"]).glob("data/workspaces/*/caches"):
            shutil.rmtree(store)
        with sides.toolcrib("--root", str(root)) as server:
            milliseconds = _whole_search(server)
            if server.reports < FILES / 1000:
                raise InvalidRunError(f"the index reported its progress {server.reports} times")
            resident.append(server.resident_mib())
        return milliseconds

    def native() -> float:
        parsed = sides.program([str(sides.build / PROGRAM), str(listed)])
        if int(parsed.value) != FILES:
            raise InvalidRunError(f"tree-sitter parsed {parsed.value} files")
        return parsed.milliseconds

    megabytes = sum(file.stat().st_size for file in files) / 1e6
    notes = [f"{FILES:,} files, {megabytes:.0f} MB; the peer only reads and parses them, on one thread"]
    yield Comparison("first index", "tree-sitter", *interleave(first, native, 3, warm_up=0), FIRST_TARGET, notes=notes)
    yield Limit("the whole server's memory after it", max(resident), GRANTED_MIB, "MiB")

    def kept() -> float:
        with sides.toolcrib("--root", str(root)) as server:
            return _whole_search(server)

    yield Figures("a new session's first search", {"from the store": [kept() for _ in range(5)]})
    with sides.toolcrib("--root", str(root)) as server:
        _whole_search(server)
        yield _warm(sides, server, root, [file for file in files if file.suffix == ".rs"])


def _whole_search(server: Server) -> float:
    """Over MCP a call gives up before its client would, and the next goes on."""
    milliseconds = 0.0
    while True:
        found = server.call_with_progress("code_search", query=QUERY)
        milliseconds += found.milliseconds
        if "left out" in found.value or "No definition" in found.value:
            raise InvalidRunError(f"the index is not whole: {found.value}")
        if "not indexed yet" not in found.value:
            return milliseconds


def _warm(sides: Sides, server: Server, root: Path, files: list[Path]) -> Comparison:
    numbers = count()

    def ours() -> float:
        name = f"mark{(number := next(numbers))}x"
        with files[number].open("a") as file:
            file.write(f"\nfn {name}_certificate_header() {{ read() }}\n")
        found = server.call("code_search", query=f"{QUERY} {name}")
        if f"fn {name}" not in found.value:
            raise InvalidRunError(f"the edit was not found: {found.value}")
        return found.milliseconds

    flags = ["--count", "certificate", str(root)]
    notes = ["each search follows an edit, and must find it", f"the peer is rg {' '.join(flags[:-1])}"]
    times = interleave(ours, lambda: sides.ripgrep(flags).milliseconds, 21)
    return Comparison("a warm search after one edit", "ripgrep", *times, WARM_TARGET, notes=notes)
