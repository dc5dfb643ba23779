"""What a trivial call costs in each language. There is no peer and no target."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import hello
from ..measure import Figures
from ..sides import Sides
from .call import TOOL

LANGUAGES = {"rust": "Rust", "python": "Python", "js": "JavaScript"}
ROUNDS = 500
WARM_UP = 50
FIRST_ROUNDS = 3


def run(sides: Sides) -> Iterator[Figures]:
    for language, title in LANGUAGES.items():
        yield _measure(sides, hello.for_toolcrib(sides, language), title)


def _measure(sides: Sides, pack: Path, title: str) -> Figures:
    compiling, loading, calls = [], [], []
    for _ in range(FIRST_ROUNDS):
        with tempfile.TemporaryDirectory(dir=sides.scratch) as cache:
            with sides.toolcrib("--pack", str(pack), TOOLCRIB_CACHE=cache) as server:
                compiling.append(hello.greet(server, TOOL))
            with sides.toolcrib("--pack", str(pack), TOOLCRIB_CACHE=cache) as server:
                loading.append(hello.greet(server, TOOL))
                calls += [hello.greet(server, TOOL) for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
    rows = {"call": calls, "first, empty cache": compiling, "first, from cache": loading}
    return Figures(f"a trivial call in {title}, from a pack of {pack.stat().st_size / 1e6:.1f} MB", rows)
