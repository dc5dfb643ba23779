"""Imports from memory.

The library and the pack's sources are files only during the build. Afterwards `/` is the user's
workspace, which must never supply code. So they are carried in an archive, and imported from there.
"""

import codecs
import io
import linecache
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.resources import as_file
from importlib.resources.abc import Traversable, TraversableResources
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from .tracebacks import CARRIED, DEPENDENCIES, LIBRARY

if TYPE_CHECKING:
    from importlib.metadata import Distribution, DistributionFinder

Adapters = Mapping[str, Callable[[ModuleType], None]]

_NATIVE = (".so", ".pyd", ".dylib", ".dll")
_WASI_EXTENSION = "-wasm32-wasi.so"
_UNUSED = {LIBRARY: {"ensurepip", "idlelib", "pydoc_data", "tkinter", "turtledemo", "venv"}, DEPENDENCIES: {"bin"}}


def mounted(path: str) -> str:
    """Where a carried file is during the build."""
    return path.removeprefix(CARRIED)


class NativeExtensionError(ModuleNotFoundError):
    """A module exists only as machine code. A package that has a fallback in Python catches this."""


class Archive(MetaPathFinder):
    """Every file under some folders, by its path under `CARRIED`."""

    def __init__(self, roots: Sequence[str], adapters: Adapters) -> None:
        self.roots = roots
        self.adapters = adapters
        self._native: set[str] = set()
        self.is_sealed = False
        self.folders: dict[str, list[str]] = {CARRIED: [Path(root).name for root in roots]}
        self.zip = zipfile.ZipFile(io.BytesIO(), "w", zipfile.ZIP_DEFLATED)
        for root in self.roots:
            self._add(root)

    def _add(self, root: str) -> None:
        for source, folders, files in os.walk(mounted(root)):
            folder = CARRIED + source
            unused = {"__pycache__", *_UNUSED.get(folder, ())}
            # A dot file among the sources, such as `.env`, must not be published with the pack.
            folders[:] = sorted(name for name in folders if name[0] != "." and name not in unused)
            self.folders[folder] = list(folders)
            for name in sorted(name for name in files if name[0] != "." and not name.endswith(".a")):
                if not name.endswith(_NATIVE):
                    self.zip.writestr(f"{folder}/{name}"[1:], Path(source, name).read_bytes())
                    self.folders[folder].append(name)
                elif not name.endswith(_WASI_EXTENSION):
                    self._native.add(f"{folder}/{name.partition('.')[0]}")

    def install(self) -> None:
        """Takes over imports, and the source lines that tracebacks show."""
        # Reading the archive needs this codec.
        codecs.lookup("cp437")
        sys.meta_path[sys.meta_path.index(PathFinder)] = self
        vars(linecache).update(getlines=self._lines, checkcache=lambda filename=None: None)
        for name, adapt in self.adapters.items():
            if name in sys.modules:
                adapt(sys.modules[name])

    def seal(self) -> None:
        """Stops imports from looking at files."""
        sys.path.clear()
        self.is_sealed = True

    def has(self, path: str) -> bool:
        return path[1:] in self.zip.NameToInfo

    def read(self, path: str) -> bytes:
        if not self.has(path):
            raise FileNotFoundError(f"The pack does not carry {path}")
        return self.zip.read(path[1:])

    def find_spec(
        self, fullname: str, path: Iterable[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stems = [f"{folder}/{fullname.rpartition('.')[2]}" for folder in (self.roots if path is None else path)]
        for stem in stems:
            for file, folders in ((f"{stem}/__init__.py", [stem]), (f"{stem}.py", None)):
                if self.has(file):
                    spec = ModuleSpec(fullname, _Loader(self, file), origin=file)
                    spec.submodule_search_locations, spec.has_location = folders, True
                    return spec
        if not self.is_sealed:
            # An extension that was built for WebAssembly is linked from its file.
            found = PathFinder.find_spec(fullname, [mounted(stem.rpartition("/")[0]) for stem in stems])
            if found is not None and str(found.origin).endswith(_WASI_EXTENSION):
                return found
        if self._native.intersection(stems):
            raise NativeExtensionError(f"`{fullname}` is a native extension, which cannot run in a pack", name=fullname)
        if portions := [stem for stem in stems if stem in self.folders]:
            spec = ModuleSpec(fullname, None)
            spec.submodule_search_locations = portions
            return spec
        return None

    def find_distributions(self, context: "DistributionFinder.Context") -> Iterator["Distribution"]:
        """For `importlib.metadata`, which many packages ask for their own version."""
        from importlib.metadata import PathDistribution

        wanted = context.name and re.sub(r"[-_.]+", "_", context.name).lower()
        for folder in sorted(folder for folder in self.folders if folder.endswith(".dist-info")):
            if not wanted or Path(folder).name.partition("-")[0].replace(".", "_").lower() == wanted:
                yield PathDistribution(cast("Any", _Carried(self.zip, f"{folder[1:]}/")))

    def _lines(self, filename: str, module_globals: object = None) -> list[str]:
        return decode_source(self.read(filename)).splitlines(keepends=True) if self.has(filename) else []


class _Loader(SourceLoader):
    def __init__(self, archive: Archive, file: str) -> None:
        self._archive, self._file = archive, file

    def get_filename(self, fullname: str | None = None) -> str:
        return self._file

    def get_data(self, path: str) -> bytes:
        return self._archive.read(path)

    def get_resource_reader(self, fullname: str) -> TraversableResources:
        folder, _, _ = self._file[1:].rpartition("/")
        return _Resources(_Carried(self._archive.zip, f"{folder}/"))

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if adapt := self._archive.adapters.get(module.__name__):
            adapt(module)


class _Carried(zipfile.Path):
    """A package's data."""


def _original(carried: _Carried) -> AbstractContextManager[Path]:
    """There is no need to unpack a file, since `open` reads it where it is."""
    return nullcontext(Path("/", carried.at))


cast("Any", as_file).register(_Carried, _original)


class _Resources(TraversableResources):
    def __init__(self, folder: Traversable) -> None:
        self._folder = folder

    def files(self) -> Traversable:
        return self._folder
