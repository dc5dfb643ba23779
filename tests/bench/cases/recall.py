"""How often code.search finds the file that a doc comment was taken from, beside grep."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .. import corpus
from ..measure import InvalidRunError, Share
from ..sides import Sides

QUERIES = 200
# The ranking was tuned on other seeds.
SEED = 7
DEPTH = 10
SHORTEST_WORD = 3


def run(sides: Sides) -> Iterator[Share]:
    corpora = {
        "tokio": (corpus.crate_source(sides.tree / "tokio"), corpus.rust_comments),
        "Python's standard library": (corpus.standard_library(), corpus.python_comments),
    }
    for number, (name, (sources, find)) in enumerate(corpora.items()):
        for strips_all in (False, True):
            root = sides.scratch / f"recall-{number}-{strips_all}"
            sample = corpus.with_queries(sources, find, root, seed=SEED, count=QUERIES, strips_all=strips_all)
            with sides.toolcrib("--root", str(root)) as server:
                hits = [server.call("code_search", query=one.query, limit=DEPTH).value for one in sample]
            ours = sum(one.file in re.findall(r"(?m)^([^:]+):", found) for one, found in zip(sample, hits, strict=True))
            files: dict[str, list[str]] = {}
            theirs = sum(_chance(sides, root, one, files) for one in sample)
            title = f"recall at {DEPTH}, {name}, without {'any doc comment' if strips_all else 'the sampled comments'}"
            yield Share(title, "grep", ours / QUERIES, theirs / QUERIES, [f"{QUERIES} queries, {len(sources)} files"])


def _chance(sides: Sides, root: Path, comment: corpus.Comment, files: dict[str, list[str]]) -> float:
    """That the file is among grep's first, by the number of distinct words that it has. Ties fall at random."""
    words = {word for word in re.findall(r"\w+", comment.query.lower()) if len(word) >= SHORTEST_WORD}
    for word in words - files.keys():
        try:
            found = sides.ripgrep(["--files-with-matches", "--ignore-case", "--fixed-strings", word, str(root)])
            files[word] = found.value.split("\n")
        except InvalidRunError as error:
            if "exited with 1:" not in str(error):
                raise
            files[word] = []
    counts = Counter(file for word in words for file in files[word])
    own = counts[str(root / comment.file)]
    above, level = (sum(count > own for count in counts.values()), sum(count == own for count in counts.values()))
    return min(1, max(0, DEPTH - above) / level) if own else 0
