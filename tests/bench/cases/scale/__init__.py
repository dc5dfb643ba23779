"""Time and memory at ten times the files, the file size, the packs and the sessions."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...measure import Growth
from ...sides import Sides
from . import files, packs, sessions, size


def run(sides: Sides) -> Iterator[Growth]:
    for part in (packs, sessions, files, size):
        with tempfile.TemporaryDirectory(dir=sides.scratch) as folder:
            yield from part.run(sides, Path(folder))
