"""The component's export: from a tool's name and JSON to a function, and back."""

import dataclasses
import datetime
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import PurePath

from componentize_py_types import Err
from wit_world.imports import types

from ..errors import Denied, Failed, InvalidArguments, NotFound, ToolError, from_host
from ..results import Output
from . import files, tracebacks

PROGRAM = "pack"
_FILE_ERRORS = {
    FileNotFoundError: NotFound,
    NotADirectoryError: NotFound,
    IsADirectoryError: InvalidArguments,
    PermissionError: Denied,
}


@dataclasses.dataclass(frozen=True)
class Function:
    """A tool's function."""

    run: Callable[..., object]
    names: Mapping[str, str]
    """Each parameter's name in Python."""
    absent: Mapping[str, None]
    """What to pass for parameters that the caller leaves out, where the function has no default."""

    def __call__(self, arguments: Mapping[str, object]) -> object:
        given = {self.names.get(name, name): value for name, value in arguments.items()}
        result = self.run(**{**self.absent, **given})
        if inspect.iscoroutine(result):
            import asyncio

            return asyncio.run(result)
        return result


def exported(functions: Mapping[str, Function]) -> type:
    """The class that implements `toolcrib:pack/tool`."""

    class Tool:
        def call(self, name: str, arguments: str) -> types.Output:
            # componentize-py empties it, and argparse needs a program's name.
            sys.argv = [PROGRAM]
            try:
                output = _output(functions[name](json.loads(arguments)))
                files.flush()
                return output
            except BaseException as error:
                raise Err(_error(name, error)) from None
            finally:
                sys.stdout.flush()

    return Tool


def _output(result: object) -> types.Output:
    if result is None or isinstance(result, str):
        result = Output(result or "")
    if isinstance(result, Output):
        return types.Output(_text(result.text), _data(result.data), list(result.images))
    data = _data(result)
    return types.Output(data or "", data, [])


def _error(tool: str, error: BaseException) -> types.Error:
    known = _known(error)
    if known is not None:
        try:
            return types.Error(known.kind, _text(str(known)), _data(known.data))
        except (TypeError, ValueError) as unfit:
            error = unfit
    return types.Error(Failed.kind, _text(f"`{tool}` crashed:\n{tracebacks.render(error)}"), None)


def _known(error: BaseException) -> ToolError | None:
    """The error to report, unless this one is a bug."""
    if isinstance(error, ToolError):
        return error
    if isinstance(error, Err):
        return from_host(error.value)
    if isinstance(error, BaseExceptionGroup):
        return _known(error.exceptions[0])
    if isinstance(error, OSError) and error.filename is not None and type(error) in _FILE_ERRORS:
        return _FILE_ERRORS[type(error)](f"`{error.filename}`: {error.strerror}.")
    # An HTTP client wraps the host's error in its own.
    if isinstance(error, OSError) or type(error).__module__.partition(".")[0] in {"httpx", "urllib3"}:
        return next((cause for cause in tracebacks.causes(error) if isinstance(cause, ToolError)), None)
    return None


def _data(value: object) -> str | None:
    return None if value is None else _text(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain))


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"a tool's result must fit JSON, and a `{type(value).__name__}` does not")


def _text(text: str) -> str:
    """A lone surrogate, as from a file name, would trap on its way to the host."""
    return text.encode(errors="replace").decode()
