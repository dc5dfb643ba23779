"""Serves the paths under `CARRIED` from the archive, so that a module's `__file__` never leads into the workspace."""

import _imp
import _io
import builtins
import errno
import gc
import io
import os
import posix
import stat
import sys
import tokenize
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from types import FunctionType, ModuleType
from typing import IO, Any, NoReturn

from .modules import Archive, mounted
from .tracebacks import CARRIED, LIBRARY

_ONLY_READ = "the pack's own files can only be read, with `open()` or `pathlib`"


def relocate(archive: Archive) -> None:
    """Moves what was imported before there was an archive."""
    mounts = tuple(f"{mounted(root)}/" for root in archive.roots)

    def moved(path: str) -> str:
        return CARRIED + path if path.startswith(mounts) else path

    for module in list(sys.modules.values()):
        names = vars(module)
        if isinstance(file := names.get("__file__"), str) and file != moved(file):
            names["__file__"] = moved(file)
            if isinstance(folders := names.get("__path__"), list):
                folders[:] = map(moved, folders)
            spec = names.get("__spec__")
            if spec and spec.has_location and (found := archive.find_spec(spec.name, _search_path(moved(file)))):
                names.update(__spec__=found, __loader__=found.loader)
    for function in gc.get_objects():
        if isinstance(function, FunctionType):
            vars(_imp)["_fix_co_filename"](function.__code__, moved(function.__code__.co_filename))
    vars(sys).update(
        dict.fromkeys(("prefix", "base_prefix", "exec_prefix", "base_exec_prefix", "_stdlib_dir"), LIBRARY)
    )


def _search_path(file: str) -> list[str]:
    return [file.removesuffix("/__init__.py").rpartition("/")[0]]


def serve(archive: Archive) -> None:
    """Changes the functions that take a path, before the pack's modules can keep the real ones."""
    files = _Files(archive)
    opener = _routed(io.open, files.open)
    vars(builtins)["open"] = vars(io)["open"] = vars(tokenize)["_builtin_open"] = opener
    # importlib's loaders use `_io` and `posix`.
    vars(io)["open_code"] = vars(_io)["open_code"] = _routed(io.open_code, lambda path: files.open(path, "rb"))
    for name in ("stat", "lstat", "access", "listdir", "scandir"):
        vars(os)[name] = vars(posix)[name] = _routed(vars(os)[name], getattr(files, name))
    for name in ("open", "mkdir", "remove", "rmdir", "unlink"):
        guard(archive, os, name)


def guard(archive: Archive, module: ModuleType, name: str) -> None:
    """For a function that needs a real file, which there is only during the build."""
    real = vars(module)[name]

    def instead(path: str, *args: object, **kwargs: object) -> object:
        if archive.is_sealed:
            raise PermissionError(errno.EACCES, _ONLY_READ, path)
        return real(mounted(path), *args, **kwargs)

    vars(module)[name] = _routed(real, instead)


def _routed(real: Callable[..., object], instead: Callable[..., object]) -> Callable[..., object]:
    def route(*args: object, **kwargs: object) -> object:
        key = None if args else next((key for key in ("file", "path", "database") if key in kwargs), None)
        given = args[0] if args else kwargs.get(key or "")
        if isinstance(given, str | bytes | os.PathLike) and CARRIED[1:] in (text := os.fsdecode(given)):
            path = "/" + os.path.abspath(text).lstrip("/")  # noqa: PTH100
            if f"{path}/".startswith(f"{CARRIED}/"):
                return instead(path, *args[1:], **{name: value for name, value in kwargs.items() if name != key})
        return real(*args, **kwargs)

    # A class can hold the real one as an attribute without making it a method.
    return staticmethod(route)


class _Files:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def open(
        self,
        path: str,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        **_: object,
    ) -> IO[Any]:
        if set(mode) - set("rbt"):
            raise PermissionError(errno.EACCES, _ONLY_READ, path)
        if not self._archive.has(path):
            self._fail(path, errno.EISDIR)
        raw = io.BytesIO(self._archive.read(path))
        vars(raw).update(name=path, mode="rb")
        file = io.BufferedReader(raw)
        return file if "b" in mode else io.TextIOWrapper(file, encoding, errors, newline)

    def stat(self, path: str, **_: object) -> os.stat_result:
        if not self.access(path, os.F_OK):
            self._fail(path, errno.ENOENT)
        is_file = self._archive.has(path)
        mode = stat.S_IFREG | 0o444 if is_file else stat.S_IFDIR | 0o555
        size = self._archive.zip.getinfo(path[1:]).file_size if is_file else 0
        times = {f"st_{time}time_ns": 0 for time in "amc"}
        return os.stat_result((mode, hash(path), 0, 1, 0, 0, size, 0, 0, 0), times)

    lstat = stat

    def access(self, path: str, mode: int, **_: object) -> bool:
        return not mode & os.W_OK and (self._archive.has(path) or path in self._archive.folders)

    def listdir(self, path: str) -> list[str]:
        if path not in self._archive.folders:
            self._fail(path, errno.ENOTDIR)
        return list(self._archive.folders[path])

    def scandir(self, path: str) -> "_Listing":
        return _Listing(_Entry(self, path, name) for name in self.listdir(path))

    def _fail(self, path: str, if_there: int) -> NoReturn:
        if self.access(path, os.F_OK):
            raise OSError(if_there, os.strerror(if_there), path)
        raise FileNotFoundError(errno.ENOENT, "the pack does not carry it", path)


class _Entry:
    """As `os.DirEntry`, which cannot be made."""

    def __init__(self, files: _Files, folder: str, name: str) -> None:
        self._files, self.name, self.path = files, name, f"{folder}/{name}"

    def __fspath__(self) -> str:
        return self.path

    def stat(self, **_: object) -> os.stat_result:
        return self._files.stat(self.path)

    def is_dir(self, **_: object) -> bool:
        return stat.S_ISDIR(self.stat().st_mode)

    def is_file(self, **_: object) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink


class _Listing(Iterator[_Entry], AbstractContextManager["_Listing"]):
    def __init__(self, entries: Iterator[_Entry]) -> None:
        self._entries = entries

    def __next__(self) -> _Entry:
        return next(self._entries)

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __exit__ = close
