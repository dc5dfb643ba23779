"""Prints the notices for a package, its target and the packs' target. Run it through scripts/notices."""

import html
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from crates import Crate, linked

INTRODUCTION = """Third-party notices

Toolcrib is under the MIT licence or the Apache License 2.0, at your choice. It holds the work of others, under the
terms below. A text that several share is given once, after their names.
"""

# The packs link it from Rust's own target, whose notices leave it out.
WASI_LIBC = [
    ("wasi-libc", "MIT", "Copyright the wasi-libc contributors"),
    ("musl, in wasi-libc", "MIT", "Copyright (c) 2005-2020 Rich Felker, et al."),
    ("cloudlibc, in wasi-libc", "BSD-2-Clause", "Copyright (c) 2015-2017 Nuxi (https://nuxi.nl/) and contributors"),
]

# Whose it is, and the text.
Notice = tuple[str, str]


def standard_text(texts: Path, name: str) -> str:
    """A licence or an exception as SPDX words it, less the line that is left for a holder's name."""
    for file in (texts / "licenses" / name, texts / "exceptions" / name):
        if file.is_file():
            text = file.read_text(encoding="utf-8").strip().removeprefix('r#"').removesuffix('"#')
            return re.sub(r"(?im)^Copyright (\(c\) )?<?year.*\n", "", text)
    raise SystemExit(f"notices: a crate has no licence file, and there is no standard text for `{name}`.")


def of_crate(crate: Crate, texts: Path) -> Iterator[Notice]:
    title = f"{crate.name} {crate.version} ({crate.licence})"
    files = crate.licence_files()
    for file in files:
        yield f"{title}, {file.relative_to(crate.folder)}", file.read_text(encoding="utf-8", errors="replace")
    if not any(file.parent == crate.folder for file in files):
        holders = ", ".join(crate.authors) or f"the authors of {crate.name}"
        for name in re.split(r"\s+(?:OR|AND|WITH)\s+|/", re.sub("[()]", "", crate.licence)):
            yield f"{title}, copyright {holders} {crate.repository}".strip(), standard_text(texts, name.strip())


def of_standard_library() -> Notice:
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], check=True, stdout=subprocess.PIPE, text=True).stdout
    file = Path(sysroot.strip()) / "share/doc/rust/COPYRIGHT-library.html"
    if not file.is_file():
        raise SystemExit(f"notices: {file} is missing. Use a toolchain that rustup installed.")
    text = html.unescape(re.sub(r"<[^>]*>", "", file.read_text(encoding="utf-8")))
    return "The Rust standard library", re.sub(r"\n\s*\n", "\n\n", text)


def main(package: str, target: str, guest_target: str) -> None:
    crates = linked(target, package.__eq__) | linked(guest_target, lambda name: name.startswith("toolcrib-pack-"))
    texts = next(crate.folder for crate in crates if crate.name == "spdx") / "src/text"
    notices = [notice for crate in sorted(crates) for notice in of_crate(crate, texts)]
    notices += [(f"{name} ({licence}). {holder}", standard_text(texts, licence)) for name, licence, holder in WASI_LIBC]
    notices.append(of_standard_library())

    # Copies of one licence differ in their white space.
    sharers: defaultdict[str, list[Notice]] = defaultdict(list)
    for notice in notices:
        sharers[" ".join(notice[1].split())].append(notice)
    parts = [INTRODUCTION]
    for shared in sharers.values():
        parts += ["=" * 80, *(title for title, _ in shared), "-" * 80, shared[0][1].strip("\n") + "\n"]
    sys.stdout.buffer.write("\n".join(parts).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
