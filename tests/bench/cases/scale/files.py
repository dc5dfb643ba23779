"""A repository with ten times the files."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from ...measure import Growth, InvalidRunError, Work
from ...rpc import Server
from ...sides import Sides
from ..command import true
from .pair import Pair, Place, require

FILES = 2000
IN_A_FOLDER = 20
# So many files have one hidden file among them.
IN_A_PACKAGE = 100
NOTES = "notes.txt"

_numbers = count()


def run(sides: Sides, folder: Path) -> Iterator[Growth]:
    pair = Pair(sides, "files", *(_repository(sides, folder / str(n), n) for n in (FILES, 10 * FILES)))
    # These visit every file, and keep only what they return.
    for title, action in (("grep", _grep), ("glob", _glob), ("list, recursive", _list_all)):
        yield pair.warm(title, action, 21, time=Work.TENFOLD, memory=Work.CONSTANT)
    for title, action in (("list one folder", _list), ("read", _read), ("edit", _edit)):
        yield pair.warm(title, action, 101, time=Work.CONSTANT, memory=Work.CONSTANT)
    yield pair.first("a first command", _true, 7)
    # The survey holds a watch for each folder.
    yield pair.warm("a warm command", _true, 41, time=Work.CONSTANT, memory=Work.TENFOLD)
    yield pair.warm("git status", _status, 11, time=Work.TENFOLD, memory=Work.TENFOLD)
    yield pair.first("the first code index", _index, 3)
    # It looks for changes among all the files, and ranks them all.
    yield pair.warm("a code search", _search, 11, time=Work.TENFOLD, memory=Work.TENFOLD)

    for place in (pair.small, pair.large):
        for package in place.root.glob("package*"):
            (package / ".env").write_text(f"NAME={package.name}\n")
        _commit(sides, place.root)
    title = f"a warm command, with a tracked .env for each {IN_A_PACKAGE} files"
    yield pair.warm(title, _show_tracked, 11, time=Work.TENFOLD, memory=Work.TENFOLD)


def _path(number: int) -> str:
    return f"package{number // IN_A_PACKAGE}/module{number // IN_A_FOLDER}/file{number}.rs"


def _source(number: int) -> str:
    steps = (
        f"/// Step {n} of the sum.\nfn step_{number}_{n}(sum: u64) -> u64 {{\n    sum + {n}\n}}\n" for n in range(5)
    )
    return f"pub fn marker{number}x() {{}}\n" + "".join(steps)


def _repository(sides: Sides, folder: Path, files: int) -> Place:
    root = folder / "root"
    for number in range(files):
        file = root / _path(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_source(number))
        # Git would otherwise compare the content of those that are as new as its index.
        os.utime(file, (1e9, 1e9))
    sides.program(["git", "init", "--quiet", str(root)])
    _commit(sides, root)
    (root / NOTES).write_text("edit 0\n")
    return Place(root, folder / "home", files)


def _commit(sides: Sides, root: Path) -> None:
    settings = ("user.name=Bench", "user.email=bench@example.com", "gc.auto=0", "maintenance.auto=false")
    git = ["git", "-C", str(root), *(word for setting in settings for word in ("-c", setting))]
    sides.program([*git, "add", "--all"])
    sides.program([*git, "commit", "--quiet", "--message", "Add files"])


def _grep(server: Server, place: Place) -> float:
    found = server.call("fs_grep", pattern=r"fn marker\d+x")
    require(f"{_path(0)}:1:pub fn marker0x", found.value)
    require(f"of {place.count} matching lines in {place.count} files", found.value)
    return found.milliseconds


def _glob(server: Server, place: Place) -> float:
    found = server.call("fs_glob", pattern="*.rs")
    require(f"of {place.count} files", found.value)
    return found.milliseconds


def _list_all(server: Server, place: Place) -> float:
    listed = server.call("fs_list", recursive=True)
    entries = place.count + place.count // IN_A_FOLDER + place.count // IN_A_PACKAGE + 1
    require(f"of {entries} entries", listed.value)
    return listed.milliseconds


def _list(server: Server, place: Place) -> float:
    listed = server.call("fs_list", path=str(Path(_path(0)).parent))
    if set(listed.value.splitlines()) != set(map(_path, range(IN_A_FOLDER))):
        raise InvalidRunError(f"fs_list gave other files: {listed.value}")
    return listed.milliseconds


def _read(server: Server, place: Place) -> float:
    number = next(_numbers) % place.count
    read = server.call("fs_read", path=_path(number))
    require("\n".join(f"{n}\t{line}" for n, line in enumerate(_source(number).splitlines(), start=1)), read.value)
    return read.milliseconds


def _edit(server: Server, place: Place) -> float:
    old, new = (place.root / NOTES).read_text(), f"edit {next(_numbers) + 1}\n"
    server.call("fs_read", path=NOTES)
    edited = server.call("fs_edit", path=NOTES, old_string=old, new_string=new)
    require(new, (place.root / NOTES).read_text())
    return edited.milliseconds


def _true(server: Server, place: Place) -> float:
    return true(server)


def _show_tracked(server: Server, place: Place) -> float:
    ran = server.call("exec_run", command="cat package0/.env")
    require("NAME=package0", ran.value)
    return ran.milliseconds


def _status(server: Server, place: Place) -> float:
    status = server.call("git_status")
    require(NOTES, status.value)
    if ".rs" in status.value:
        raise InvalidRunError(f"git_status has files that did not change: {status.value[:1000]}")
    return status.milliseconds


def _index(server: Server, place: Place) -> float:
    for store in place.home.glob("data/workspaces/*/caches"):
        shutil.rmtree(store)
    return _search(server, place)


def _search(server: Server, place: Place) -> float:
    number = place.count - 1 - next(_numbers) % place.count
    search = partial(server.call, "code_search", query=f"marker{number}x sum")
    milliseconds = 0.0
    # Over MCP a call gives up before its client would, and the next goes on.
    while "not indexed yet" in (found := search()).value:
        milliseconds += found.milliseconds
    require(_path(number), found.value)
    return milliseconds + found.milliseconds
