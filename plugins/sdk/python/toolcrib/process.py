"""Programs, confined to what the call itself holds. WebAssembly has no `subprocess`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wit_world.imports import process as host

from .errors import Timeout, checked


@dataclass(frozen=True)
class Finished:
    """A program that has ended."""

    returncode: int
    """Negative if a signal ended it."""
    stdout: str
    stderr: str
    notes: Sequence[str]
    """What the sandbox blocked, worded for a model."""


@checked
def run(
    program: str,
    *arguments: str,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str | bytes | None = None,
    timeout: float | None = None,
) -> Finished:
    """Runs a program to its end, with no shell between. `timeout` is in seconds."""
    command = host.Command(program, list(arguments))
    if cwd is not None:
        command.folder(cwd)
    for name, value in (env or {}).items():
        command.env(name, value)
    if stdin is not None:
        command.stdin(stdin.encode() if isinstance(stdin, str) else stdin)
    if timeout is not None:
        command.timeout(round(timeout * 1000))
    ended = host.run(command)
    match ended.exit:
        case host.Exit_Code(value=code):
            pass
        case host.Exit_Signal(value=signal):
            code = -signal
        case host.Exit_Killed():
            code = -9
        case _:
            raise Timeout(f"`{program}` ran out of time, and was stopped.")
    return Finished(code, ended.stdout.decode(errors="replace"), ended.stderr.decode(errors="replace"), ended.notes)


@checked
def which(program: str) -> str | None:
    """Where a program is, on the PATH that it would be run with."""
    return host.which(program)
