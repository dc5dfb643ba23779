"""The tree that is searched: the sources of this project's dependencies, and of a few large crates."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .measure import InvalidRunError

CHECKOUT = Path(__file__).resolve().parents[2]
FEWEST_FILES = 25_000

# The lock file alone has too few files. These add C, assembly and Perl, as well as more Rust.
MORE_CRATES = {
    "aws-lc-sys": "0.48.0",
    "aws-sdk-ec2": "1.291.0",
    "openssl-src": "400.1.0+4.1.0",
    "web-sys": "0.3.107",
}


def build(cache: Path) -> Path:
    """The tree, which is made only if the cache has none for this lock file and this recipe."""
    recipe = (CHECKOUT / "Cargo.lock").read_bytes() + Path(__file__).read_bytes()
    trees = cache / "bench-trees"
    tree = trees / hashlib.sha256(recipe).hexdigest()[:12]
    if tree.is_dir():
        return tree
    print("bench: fetching the tree", file=sys.stderr)
    # Each takes hundreds of megabytes, so only the latest is kept.
    shutil.rmtree(trees, ignore_errors=True)
    trees.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=trees) as folder:
        work = Path(folder)
        crates = _vendor(CHECKOUT, work / "locked", "--locked")
        more = _vendor(_package_of_more_crates(work / "package"), work / "more")
        # Their own dependencies are not pinned, so those are left out.
        crates |= {name: more[name] for name in MORE_CRATES}
        (work / "tree").mkdir()
        for name, source in crates.items():
            # Cargo's addition, and no part of the crate.
            (source / ".cargo-checksum.json").unlink()
            source.rename(work / "tree" / name)
        if (count := len(_files(work / "tree"))) < FEWEST_FILES:
            raise InvalidRunError(f"the tree has {count} files, not {FEWEST_FILES}; add to MORE_CRATES in {__file__}")
        (work / "tree").rename(tree)
    return tree


def describe(tree: Path) -> str:
    files = _files(tree)
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    return f"{len(files):,} files ({megabytes:.0f} MB) of {len(list(tree.iterdir()))} crates, in {tree}"


def _files(tree: Path) -> list[Path]:
    return [path for path in tree.rglob("*") if path.is_file()]


def _package_of_more_crates(folder: Path) -> Path:
    (folder / "src").mkdir(parents=True)
    (folder / "src/lib.rs").touch()
    lines = ["[workspace]", "[package]", 'name = "more"', 'edition = "2024"', "[dependencies]"]
    for name, version in MORE_CRATES.items():
        lines.append(f'{name} = {{ version = "={version.partition("+")[0]}", default-features = false }}')
    (folder / "Cargo.toml").write_text("\n".join(lines))
    return folder


def _vendor(package: Path, into: Path, *flags: str) -> dict[str, Path]:
    """Each dependency's source, by name. Two releases of a crate are mostly copies, so only the newer counts."""
    command = ["cargo", "vendor", "--versioned-dirs", "--respect-source-config", *flags, str(into)]
    ran = subprocess.run(command, cwd=package, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if ran.returncode != 0:
        raise InvalidRunError(f"cargo vendor failed: {ran.stderr}")
    releases = []
    for source in into.iterdir():
        [(name, *version)] = re.findall(r"^(.+?)-(\d+)\.(\d+)\.(\d+)", source.name)
        releases.append(([int(number) for number in version], name, source))
    return {name: source for _, name, source in sorted(releases)}
