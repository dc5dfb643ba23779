"""What goes into a call and comes out of it."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ._errors import InvalidArguments, read_data

Tier: TypeAlias = Literal["safe", "sensitive", "dangerous"]
Arguments: TypeAlias = Mapping[str, object] | str
"""An object, or the JSON of one as a model wrote it."""

StrPath: TypeAlias = str | os.PathLike[str]
# Text, JSON, and each picture's type and bytes.
RawOutput: TypeAlias = tuple[str, str | None, list[tuple[str, bytes]]]


@dataclass(frozen=True, slots=True)
class Image:
    """A PNG, JPEG, GIF or WebP file."""

    media_type: str
    bytes: bytes


@dataclass(frozen=True, slots=True)
class Output:
    """A tool's result: text and pictures for the model, and JSON values for programs."""

    text: str
    data: Any = None
    images: Sequence[Image] = ()


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a tool has got, in its own words."""

    message: str
    done: int
    total: int | None


def output_of(raw: RawOutput) -> Output:
    text, data, images = raw
    return Output(text, read_data(data), tuple(Image(*image) for image in images))


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} is not a JSON type")


to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


def json_of(what: str, value: object) -> str:
    """The JSON of something that the user gave."""
    try:
        text = to_json(value)
        text.encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidArguments(f"Cannot write {what} as JSON: {error}.") from error
    return text


def json_of_arguments(arguments: Arguments | None) -> str:
    """For a call with no arguments, a model's API may stream nothing at all."""
    return json_of("the arguments", {} if arguments is None or arguments == "" else arguments)


def strings(what: str, given: Iterable[str]) -> list[str]:
    """A type checker takes one string for an iterable of them, and each letter would become a name."""
    if isinstance(given, str):
        raise TypeError(f"`{what}` is a list of strings: write [{given!r}].")
    return list(given)
