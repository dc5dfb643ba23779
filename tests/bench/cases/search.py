"""`toolcrib search` in an index of 10,000 packs, against doing nothing but parsing that index."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import stock
from ..measure import Comparison, InvalidRunError, interleave
from ..sides import Sides

TARGET = 2.0
ROUNDS = 31
PACKS = 10_000
SHOWN = 20

# It times itself, so that Node.js's own start is not counted. Toolcrib's is.
PARSE = """
const start = performance.now();
const { packs } = JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"));
console.log(performance.now() - start, packs.length);
"""


def run(sides: Sides) -> Iterator[Comparison]:
    home, _ = stock.market(sides, "large", stock.HOLLOW, PACKS)
    index = home.parent / "market/index.json"
    packs = json.loads(index.read_bytes())["packs"]
    for words in (["postgres", "schemas"], ["project"]):
        expected = sum(all(word in _searched(pack) for word in words) for pack in packs)
        ours, theirs = interleave(partial(_search, sides, home, words, expected), partial(_parse, sides, index), ROUNDS)
        notes = [f"{expected} matches in {index.stat().st_size / 1e6:.1f} MB"]
        yield Comparison(f"search {' '.join(words)}", "JSON.parse", ours, theirs, TARGET, notes=notes)


def _searched(pack: dict[str, object]) -> str:
    return str([pack[key] for key in ("name", "keywords", "description", "tools")]).lower()


def _search(sides: Sides, home: Path, words: list[str], expected: int) -> float:
    said = sides.program([str(sides.binary), "search", *words], TOOLCRIB_HOME=str(home))
    if f"[{expected - SHOWN} more match" not in said.value:
        raise InvalidRunError(f"the search should have had {expected} matches: {said.value}")
    return said.milliseconds


def _parse(sides: Sides, index: Path) -> float:
    milliseconds, count = sides.program([sides.node, "--eval", PARSE, str(index)]).value.split()
    if int(count) != PACKS:
        raise InvalidRunError(f"the index has {count} packs")
    return float(milliseconds)
