"""One file of ten times the size."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...measure import Growth, InvalidRunError, Work
from ...rpc import Server
from ...sides import Sides
from .pair import Pair, Place, require

FILE = "large.txt"
# Of 50 bytes each. Ten times these still fit in the arguments of one write.
EDITABLE_LINES = 30_000
# These are already more than may be edited, so a read needs no version of the file.
HUGE_LINES = 700_000
PAGE = 200
LINES_TO_A_HUNK = 1000
ROUNDS = 9


def run(sides: Sides, folder: Path) -> Iterator[Growth]:
    head, middle, tail = (partial(_read, part) for part in (0.0, 0.5, 1.0))
    pair = _pair(sides, folder, EDITABLE_LINES)
    # Even a read of the head hashes the whole file, so that a later edit can tell whether it changed.
    for title, action in (
        ("read the head", head),
        ("read the middle", middle),
        ("read the tail", tail),
        ("edit one line", _edit),
        (f"patch one line in {LINES_TO_A_HUNK:,}", _patch),
        ("write", _write),
        ("undo", _undo),
    ):
        yield pair.warm(title, action, ROUNDS, time=Work.TENFOLD, memory=Work.TENFOLD)

    pair = _pair(sides, folder, HUGE_LINES)
    yield pair.warm("read the head", head, 21, time=Work.CONSTANT, memory=Work.CONSTANT)
    # A line is found by counting those before it.
    for title, action in (("read the middle", middle), ("read the tail", tail), ("grep", _grep)):
        yield pair.warm(title, action, ROUNDS, time=Work.TENFOLD, memory=Work.CONSTANT)


def _line(number: int, mark: str = "old") -> str:
    return f"{number:09} {mark} is a line of exactly fifty bytes...\n"


def _pair(sides: Sides, folder: Path, lines: int) -> Pair:
    def place(count: int) -> Place:
        root = folder / f"root-{count}"
        root.mkdir()
        with (root / FILE).open("w") as file:
            file.writelines(map(_line, range(1, count + 1)))
        return Place(root, folder / f"home-{count}", count)

    return Pair(sides, f"lines of {len(_line(1))} bytes", place(lines), place(10 * lines))


def _read(part: float, server: Server, place: Place) -> float:
    first = 1 + int((place.count - PAGE) * part)
    read = server.call("fs_read", path=FILE, offset=first, limit=PAGE)
    require("".join(f"{number}\t{_line(number)}" for number in range(first, first + PAGE)).rstrip(), read.value)
    return read.milliseconds


def _grep(server: Server, place: Place) -> float:
    found = server.call("fs_grep", path=FILE, pattern=f"{place.count:09} [a-z]+")
    if found.value != f"{FILE}:{place.count}:{_line(place.count)}".rstrip():
        raise InvalidRunError(f"fs_grep answered: {found.value}")
    return found.milliseconds


def _change(server: Server, place: Place, expected: str, tool: str, **arguments: object) -> float:
    """Makes a change, checks the whole file, and puts it back."""
    file = place.root / FILE
    before = file.read_bytes()
    server.call("fs_read", path=FILE, limit=1)
    milliseconds = server.call(tool, **arguments).milliseconds
    _check(file, expected)
    file.write_bytes(before)
    return milliseconds


def _check(file: Path, expected: str) -> None:
    if file.read_text() != expected:
        raise InvalidRunError(f"{file} does not have the text that it should")


def _text(place: Place, changed: range) -> str:
    return "".join(_line(number, "new" if number in changed else "old") for number in range(1, place.count + 1))


def _edit(server: Server, place: Place) -> float:
    at = place.count // 2
    expected = _text(place, range(at, at + 1))
    return _change(server, place, expected, "fs_edit", path=FILE, old_string=_line(at), new_string=_line(at, "new"))


def _patch(server: Server, place: Place) -> float:
    changed = range(2, place.count, LINES_TO_A_HUNK)
    hunks = (
        f"@@ -{n - 1},3 +{n - 1},3 @@\n {_line(n - 1)}-{_line(n)}+{_line(n, 'new')} {_line(n + 1)}" for n in changed
    )
    patch = f"--- a/{FILE}\n+++ b/{FILE}\n{''.join(hunks)}"
    return _change(server, place, _text(place, changed), "fs_patch", patch=patch)


def _write(server: Server, place: Place) -> float:
    content = _text(place, range(1, place.count + 1))
    return _change(server, place, content, "fs_write", path=FILE, content=content)


def _undo(server: Server, place: Place) -> float:
    before = (place.root / FILE).read_text()
    server.call("fs_write", path=FILE, content="more\n", mode="append")
    milliseconds = server.call("fs_undo").milliseconds
    _check(place.root / FILE, before)
    return milliseconds
