"""What a tool returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wit_world.imports.types import Image

__all__ = ["Image", "Output"]


@dataclass(frozen=True)
class Output:
    """Text for the model, with data for programs and pictures."""

    text: str
    data: Any = None
    images: Sequence[Image] = ()
