"""Tracebacks as the pack's author knows the files."""

import traceback
from collections.abc import Iterator

# componentize-py mounts folders at paths that a workspace may well have, so modules see them under this one.
CARRIED = "/<pack>"
# The folders that `toolcrib pack build` names, in that order.
SOURCE, SDK, DEPENDENCIES, BUILD = f"{CARRIED}/0", f"{CARRIED}/1", f"{CARRIED}/2", "/3"
# And componentize-py's own.
LIBRARY, BINDINGS = f"{CARRIED}/python", (f"{CARRIED}/world", f"{CARRIED}/bundled")

_NAMES = {f"{SOURCE}/": "src/", f"{SDK}/": "", f"{DEPENDENCIES}/": "", f"{LIBRARY}/": ""}


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then each that led to it."""
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def is_shown(frame: traceback.FrameSummary) -> bool:
    """Whether the frame is outside the SDK and the machinery of imports."""
    return not frame.filename.startswith((f"{SDK}/", *BINDINGS, "<frozen ", f"{LIBRARY}/importlib/"))


def place(frame: traceback.FrameSummary) -> str:
    """Such as `src/main.py:3`."""
    folder = next((folder for folder in _NAMES if frame.filename.startswith(folder)), "")
    return f"{_NAMES.get(folder, '')}{frame.filename.removeprefix(folder)}:{frame.lineno}"


def render(error: BaseException) -> str:
    """The usual traceback, with only the frames that are shown."""
    whole = traceback.TracebackException.from_exception(error)
    part: traceback.TracebackException | None = whole
    while part is not None:
        part.stack[:] = filter(is_shown, part.stack)
        part = part.__cause__ or part.__context__
    text = "".join(whole.format())
    for folder, name in _NAMES.items():
        text = text.replace(f'File "{folder}', f'File "{name}')
    return text.rstrip()
