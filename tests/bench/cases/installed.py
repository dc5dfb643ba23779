"""From starting the process to having its tool list with 200 packs installed, against the same with none."""

from collections.abc import Iterator
from functools import partial

from .. import hello, stock
from ..measure import Comparison, interleave
from ..sides import Sides
from .start import until_listed

TARGET = 2.0
ROUNDS = 101
PACKS = 200


def run(sides: Sides) -> Iterator[Comparison]:
    home, names = stock.market(sides, "installed", hello.for_toolcrib(sides, "rust").read_bytes(), PACKS)
    stock.run(sides, home, "--yes", "install", "--no-compile", *names)
    stocked = partial(sides.toolcrib, TOOLCRIB_HOME=str(home))
    with stocked() as server:
        hello.greet(server, f"{names[-1]}_hello")
    ours, theirs = interleave(
        partial(until_listed, stocked, "fs_read"), partial(until_listed, sides.toolcrib, "fs_read"), ROUNDS
    )
    yield Comparison(f"start to tool list with {PACKS} packs installed", "with none", ours, theirs, TARGET)
