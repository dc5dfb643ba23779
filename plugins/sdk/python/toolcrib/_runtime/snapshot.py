"""Runs during the build: imports the pack, and checks it against its manifest."""

import ast
import importlib
import inspect
import json
import keyword
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from . import adapters, carried, files, tracebacks
from .dispatch import PROGRAM, Function, exported
from .modules import Archive, NativeExtensionError
from .tracebacks import BINDINGS, BUILD, DEPENDENCIES, LIBRARY, SDK, SOURCE

# The library loads these on first use, which in a fresh instance would be on every call.
_WARM = ("encodings.ascii", "encodings.idna", "encodings.latin_1", "encodings.utf_8_sig", "_strptime")


class BuildError(Exception):
    """A mistake that needs no traceback."""


def prepare() -> type:
    """The class that implements the component's export."""
    by_module = {**adapters.BY_MODULE, "sqlite3": lambda module: carried.guard(archive, module, "connect")}
    archive: Archive = Archive([SOURCE, SDK, *BINDINGS, LIBRARY, DEPENDENCIES], by_module)
    # Anything else on the path belongs to the machine that builds, not to the pack.
    sys.path[:] = archive.roots
    adapters.provide_ssl()
    archive.install()
    carried.relocate(archive)
    carried.serve(archive)
    sys.argv = [PROGRAM]
    # It has kept the old prefix. And on first use it looks around the working folder, which in a call is the workspace.
    importlib.reload(sysconfig).get_config_vars()
    runtime = vars(sys.modules["componentize_py_runtime"])
    call_import, runtime["call_import"] = runtime["call_import"], _no_host
    try:
        main = importlib.import_module("main")
        for name in _WARM:
            importlib.import_module(name)
        _import_ahead(archive)
        tools: dict[str, list[str]] = json.loads(Path(BUILD, "tools.json").read_bytes())
        functions = {tool: _function(main, tool, parameters) for tool, parameters in tools.items()}
    except (Exception, SystemExit) as error:
        Path(BUILD, "error.txt").write_text(_explain(error), encoding="utf-8")
        raise
    runtime["call_import"] = call_import
    archive.seal()
    files.track()
    for name in ("PYTHONHOME", "PYTHONPATH", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    return exported(functions)


def _no_host(*args: object) -> NoReturn:
    """The real one would trap, with no traceback."""
    raise RuntimeError("the top level of a module runs during the build, with no host. Move this into a function")


def _import_ahead(archive: Archive) -> None:
    """Imports what the pack's functions import, so that calls need not, and a missing module fails the build."""
    done: set[str] = set()
    while pending := [name for name, module in sys.modules.items() if name not in done and _is_own(module)]:
        done.update(pending)
        for module in [sys.modules[name] for name in pending]:
            file = str(module.__file__)
            for statement in _certain_imports(ast.parse(archive.read(file))):
                scope = {"__name__": module.__name__, "__package__": module.__package__}
                exec(compile(ast.Module([statement], []), file, "exec"), scope)


def _is_own(module: ModuleType) -> bool:
    file = str(vars(module).get("__file__")) if isinstance(module, ModuleType) else ""
    return file.startswith(f"{SOURCE}/") and file.endswith(".py")


def _certain_imports(node: ast.AST) -> Iterator[ast.stmt]:
    """One under `if`, `try` or `with suppress` may be meant to fail, or never to run."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not isinstance(child, ast.If | ast.Match | ast.Try | ast.With):
            yield from _certain_imports(child)


def _identifier(name: str) -> str:
    name = name.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def _function(main: ModuleType, tool: str, parameters: list[str]) -> Function:
    name = _identifier(tool)
    function = getattr(main, name, None)
    if not callable(function):
        raise BuildError(f"pack.toml lists the tool `{tool}`, and src/main.py has no function `{name}`. Add it.")
    names = {parameter: _identifier(parameter) for parameter in parameters}
    signature = inspect.signature(function)
    try:
        signature.bind(**dict.fromkeys(names.values()))
    except TypeError as error:
        raise BuildError(
            f"`{name}` in src/main.py does not fit [tools.{tool}] in pack.toml: {error}. "
            f"It is called with ({', '.join(names.values())})."
        ) from None
    defaulted = {name for name, parameter in signature.parameters.items() if parameter.default is not parameter.empty}
    return Function(function, names, {name: None for name in names.values() if name not in defaulted})


def _explain(error: BaseException) -> str:
    if isinstance(error, BuildError):
        return str(error)
    # Packages catch a failed import of their extension, and raise advice on installing it instead.
    causes = list(tracebacks.causes(error))
    native = [cause for cause in causes if isinstance(cause, NativeExtensionError)]
    missing = native[0] if native else error
    if not isinstance(missing, ModuleNotFoundError) or missing.name is None:
        return f"The pack failed as it was imported.\n{tracebacks.render(error)}"
    frames = [
        frame for cause in causes[: causes.index(missing) + 1] for frame in traceback.extract_tb(cause.__traceback__)
    ]
    places = [f"  {tracebacks.place(frame)}: {frame.line}" for frame in frames if tracebacks.is_shown(frame)]
    if native:
        cause, remedy = missing.msg, "Use a package that is pure Python."
    elif missing.name.partition(".")[0] in sys.stdlib_module_names:
        cause, remedy = f"`{missing.name}` is a part of Python that WebAssembly lacks", "Do without it."
    else:
        cause, remedy = f"There is no module `{missing.name}`", "Add its package to requirements.txt or pyproject.toml."
    return "\n".join([f"{cause}. These imports lead to it:", *places, remedy])
