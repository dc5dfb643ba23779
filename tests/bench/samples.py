"""This machine's own programs, as files to analyse."""

import shutil
import sys
from pathlib import Path

from .measure import InvalidRunError
from .rpc import Server
from .sides import Sides

# A few megabytes each. `node` is about a hundred.
SMALL = ("bash", "git", "perl", "python")


class Samples:
    """A workspace with a copy of each under `bin`."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self.root = sides.scratch / "analysis"
        self.folder = self.root / "bin"
        self.folder.mkdir(parents=True, exist_ok=True)
        known = {"python": sys.executable, "node": sides.node}
        for name in (*SMALL, "node"):
            if not (program := known.get(name) or shutil.which(name)):
                raise InvalidRunError(f"{name} is not installed")
            shutil.copyfile(program, self.folder / name)

    def toolcrib(self) -> Server:
        return Server([str(self._sides.binary), "serve"], self.root, self._sides.environment)

    def paths(self, *names: str) -> list[Path]:
        return [self.folder / name for name in names]

    def describe(self, *names: str) -> str:
        return f"{', '.join(names)} ({sum(path.stat().st_size for path in self.paths(*names)) / 1e6:.0f} MB)"
