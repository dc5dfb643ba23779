"""The crates that a build links, and the licence files that each was published with."""

import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LICENCE_FILE = re.compile(r"((un)?licen[cs]e|copying|copyright|notice)([-_.].*)?", re.IGNORECASE)
SOURCE_ENDINGS = {".c", ".h", ".py", ".rs"}
NOT_LINKED = {".github", "benches", "examples", "test_data", "tests"}


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    licence: str
    authors: tuple[str, ...]
    repository: str
    folder: Path

    def licence_files(self) -> list[Path]:
        """Those in its folders too, which cover the code and tables that it took from elsewhere."""
        found = (path for path in self.folder.rglob("*") if LICENCE_FILE.fullmatch(path.name))
        return sorted(
            path
            for path in found
            if path.is_file()
            and path.suffix not in SOURCE_ENDINGS
            and NOT_LINKED.isdisjoint(path.relative_to(self.folder).parts)
            # That crate's data: the texts of all licences, which no pack links.
            and not path.is_relative_to(self.folder / "src/text")
        )


def linked(target: str, is_root: Callable[[str], bool]) -> set[Crate]:
    """Other people's crates under the workspace's that `is_root` picks by name, with the whole workspace's features."""
    command = ["cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", target]
    metadata = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    packages = {package["id"]: package for package in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    waiting = [member for member in metadata["workspace_members"] if is_root(packages[member]["name"])]
    if not waiting:
        raise SystemExit("notices: the workspace has no such package. Name toolcrib-cli or toolcrib-python.")
    reached = set()
    while waiting:
        key = waiting.pop()
        is_macro = any("proc-macro" in built["kind"] for built in packages[key]["targets"])
        if key not in reached and not is_macro:
            reached.add(key)
            waiting += [edge["pkg"] for edge in edges[key] if any(use["kind"] is None for use in edge["dep_kinds"])]
    return {
        Crate(
            package["name"],
            package["version"],
            package["license"] or "",
            tuple(package["authors"]),
            package["repository"] or "",
            Path(package["manifest_path"]).parent,
        )
        for package in map(packages.__getitem__, reached)
        if package["source"]
    }
