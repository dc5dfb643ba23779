"""Real source for the code pack's benchmarks, and queries made of its own doc comments."""

import ast
import random
import re
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

STDLIB = Path(sysconfig.get_path("stdlib"))
ENDINGS = {".rs", ".py", ".c", ".h", ".cc", ".js", ".go"}
FEWEST_WORDS = 5
MOST_WORDS = 30


@dataclass(frozen=True)
class Comment:
    file: str
    # From 0, and without the end.
    lines: range
    # What stands in its first line's place, to keep the file valid.
    filler: str
    text: str

    @property
    def query(self) -> str:
        """Its first sentence."""
        paragraph = " ".join(self.text.strip().split("\n\n")[0].split())
        return " ".join(re.split(r"(?<=[.!?])\s", paragraph)[0].split()[:MOST_WORDS])


Finder = Callable[[str, str], Iterator[Comment]]


def rust_comments(file: str, text: str) -> Iterator[Comment]:
    for block in re.finditer(r"(?:^[ \t]*//[/!].*\n)+", text, re.MULTILINE):
        start = text.count("\n", 0, block.start())
        said = re.sub(r"^[ \t]*//[/!] ?", "", block[0], flags=re.MULTILINE)
        yield Comment(file, range(start, start + block[0].count("\n")), "", said)


def python_comments(file: str, text: str) -> Iterator[Comment]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            said = ast.get_docstring(node)
            if said and (first := node.body[0]).lineno != getattr(node, "lineno", 0):
                lines = range(first.lineno - 1, first.end_lineno or first.lineno)
                yield Comment(file, lines, " " * first.col_offset + "pass", said)


def standard_library() -> dict[str, str]:
    """Python's own, without its tests and what was installed into it."""
    left_out = {"test", "tests", "idle_test", "site-packages", "dist-packages"}
    files = (path for path in sorted(STDLIB.rglob("*.py")) if left_out.isdisjoint(path.relative_to(STDLIB).parts))
    return {str(path.relative_to(STDLIB)): path.read_text("utf-8") for path in files}


def crate_source(crate: Path) -> dict[str, str]:
    return {str(path.relative_to(crate)): path.read_text("utf-8") for path in sorted(crate.glob("src/**/*.rs"))}


def with_queries(
    sources: dict[str, str], find: Finder, into: Path, *, seed: int, count: int, strips_all: bool
) -> list[Comment]:
    """Writes the sources without the comments that it samples, or without any doc comment, and returns the sample."""
    comments = [comment for file, text in sources.items() for comment in find(file, text)]
    sentences = [comment for comment in comments if len(comment.query.split()) >= FEWEST_WORDS]
    sample = random.Random(seed).sample(sentences, count)
    lines = {file: text.split("\n") for file, text in sources.items()}
    for comment in comments if strips_all else sample:
        for number in comment.lines:
            lines[comment.file][number] = comment.filler if number == comment.lines.start else ""
    for file, kept in lines.items():
        (into / file).parent.mkdir(parents=True, exist_ok=True)
        (into / file).write_text("\n".join(kept), "utf-8")
    return sample


def mixed(tree: Path, into: Path, count: int) -> list[Path]:
    """A seeded sample of the tree's and of Python's source files, of those that the index takes. No AWS client, which
    is all generated."""
    crates = [crate for crate in sorted(tree.iterdir()) if not crate.name.startswith("aws-sdk")]
    named = [(path, path.relative_to(tree)) for crate in crates for path in sorted(crate.rglob("*"))]
    named += [(STDLIB / file, "python" / Path(file)) for file in standard_library()]
    random.Random(1).shuffle(named)
    copies: list[Path] = []
    for path, name in named:
        if len(copies) < count and path.suffix in ENDINGS and path.is_file() and _is_written(path):
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            copies.append(Path(shutil.copy(path, into / name)))
    return copies


def _is_written(path: Path) -> bool:
    size = path.stat().st_size
    return 0 < size <= 1 << 20 and size // 200 <= path.read_bytes().count(b"\n")
