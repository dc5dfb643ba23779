"""What `open()` and `pathlib` cannot do with the user's files: fast walks and searches, and atomic changes."""

from collections.abc import Mapping

from wit_world.imports import workspace as host
from wit_world.imports.workspace import Committed, Listing, Matches

from .errors import checked


@checked
def read_bytes(path: str) -> bytes:
    """A whole file."""
    return host.read(path).bytes


def read_text(path: str, encoding: str = "utf-8-sig") -> str:
    """A whole file, as text."""
    return read_bytes(path).decode(encoding)


@checked
def write(files: Mapping[str, str | bytes | None]) -> Committed:
    """Writes all of the files or none, as one change that can be undone. `None` removes a file."""
    changes = host.Changeset()
    for path, content in files.items():
        if content is None:
            changes.remove(path, host.Expect_Anything())
        else:
            changes.write(path, content.encode() if isinstance(content, str) else content, host.Expect_Anything())
    return host.commit(changes)


@checked
def walk(path: str = ".", *, glob: str | None = None, limit: int = 1000) -> Listing:
    """The files under `path` that no ignore file leaves out."""
    options = host.WalkOptions()
    options.limit(limit)
    return host.walk(_select(path, glob), options)


@checked
def search(pattern: str, path: str = ".", *, glob: str | None = None, limit: int = 100) -> Matches:
    """The lines of those files that match a regular expression, in ripgrep's syntax."""
    options = host.SearchOptions(pattern)
    options.limit(limit)
    return host.search(_select(path, glob), options)


def _select(path: str, glob: str | None) -> host.Selection:
    files = host.Selection(path)
    if glob is not None:
        files.glob(glob)
    return files
