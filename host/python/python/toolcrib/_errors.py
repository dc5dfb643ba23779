"""An exception for each kind of error."""

import json
import logging
from typing import Any, ClassVar


class ToolcribError(Exception):
    """Why there is no result, worded for a model. A native tool raises one to fail with that kind and message."""

    kind: ClassVar[str] = "failed"
    data: Any = None
    """JSON values, for programs."""
    rule: str | None = None
    """The rule that refused, if the host did."""
    ran = False
    """False if the call was turned away before any of the tool's code ran."""

    def __init__(self, message: str, data: object = None) -> None:
        super().__init__(message)
        self.message, self.data = message, data

    def for_model(self) -> str:
        """What to give a model in place of a result."""
        return f"{self.kind}: {self.message}"


class InvalidArguments(ToolcribError):
    """The request is wrong, and sending it again will not help."""

    kind = "invalid-arguments"


class NotFound(ToolcribError):
    """The thing named does not exist."""

    kind = "not-found"


class Denied(ToolcribError):
    """A rule, a grant or a person refused."""

    kind = "denied"


class Conflict(ToolcribError):
    """Something changed in the meantime, or is in use."""

    kind = "conflict"


class Transient(ToolcribError):
    """It may work if tried again."""

    kind = "transient"


class Timeout(ToolcribError):
    """Time ran out."""

    kind = "timeout"


class Limit(ToolcribError):
    """A size or a count is past its limit."""

    kind = "limit"


class Failed(ToolcribError):
    """Anything else."""


# The native module reads this too.
BY_KIND = {error.kind: error for error in ToolcribError.__subclasses__()}


def from_host(kind: str, message: str, rule: str | None, data: str | None, ran: bool) -> ToolcribError:
    """The exception for a job that failed."""
    error = BY_KIND[kind](message, read_data(data))
    error.rule, error.ran = rule, ran
    return error


def read_data(data: str | None) -> object:
    """A pack can send JSON that is too deep for Python, or too long a number. Its text still says what happened."""
    try:
        return None if data is None else json.loads(data)
    except (ValueError, RecursionError) as error:
        logging.getLogger("toolcrib").warning("A result's data was left out, since Python cannot read it: %s", error)
        return None
