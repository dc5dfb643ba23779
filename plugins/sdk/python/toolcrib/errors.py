"""An exception for each kind of error. A tool raises one to fail with that kind and message."""

import functools
import json
from collections.abc import Callable
from typing import ClassVar, ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world.imports import types

P = ParamSpec("P")
R = TypeVar("R")


class ToolError(Exception):
    """A failure, worded for a model: the cause, and what to try next. `data` is for programs."""

    kind: ClassVar[types.ErrorKind] = types.ErrorKind.FAILED

    def __init__(self, message: str, data: object = None) -> None:
        super().__init__(message)
        self.data = data


class InvalidArguments(ToolError):
    """The request is wrong, and sending it again will not help."""

    kind = types.ErrorKind.INVALID_ARGUMENTS


class NotFound(ToolError):
    """The thing named does not exist."""

    kind = types.ErrorKind.NOT_FOUND


class Denied(ToolError):
    """A rule, a grant or a person refused. The host's message gives the rule and the remedy."""

    kind = types.ErrorKind.DENIED


class Conflict(ToolError):
    """Something changed in the meantime, or is in use."""

    kind = types.ErrorKind.CONFLICT


class Transient(ToolError):
    """It may work if tried again."""

    kind = types.ErrorKind.TRANSIENT


class Timeout(ToolError):
    """Time ran out."""

    kind = types.ErrorKind.TIMEOUT


class Limit(ToolError):
    """A size or a count is past its limit."""

    kind = types.ErrorKind.LIMIT


class Failed(ToolError):
    """Anything else."""


_BY_KIND = {error.kind: error for error in ToolError.__subclasses__()}


def from_host(error: types.Error) -> ToolError:
    """The exception for an error that an import returned."""
    return _BY_KIND[error.kind](error.message, error.data and json.loads(error.data))


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Makes a function that uses the imports in `wit_world` raise a `ToolError` when they fail."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except Err as error:
            raise from_host(error.value) from None

    return wrapper
