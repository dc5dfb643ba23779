"""The command line."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from . import tree
from .cases import CASES, WITHOUT_TREE, embedded, index
from .measure import Figures, InvalidRunError
from .sides import Sides


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures Toolcrib against its peers.",
        epilog="Exit status: 0 if every target is met, 1 if one is missed, 2 if a measurement could not be made.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--binary", type=Path, metavar="PATH", help="measure this instead of building toolcrib")
    # These are for scripts/bench to pass.
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--built", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    parser.allow_abbrev = False
    args = parser.parse_args()
    for name in args.names:
        if name not in CASES:
            parser.error(f"there is no benchmark {name!r}; there are {', '.join(CASES)}")
    if args.binary and not (args.binary.is_file() and os.access(args.binary, os.X_OK)):
        parser.error(f"{args.binary} is not a program")
    return args


def run(binary: Path, build: Path, cache: Path, names: list[str]) -> bool:
    """Prints each comparison, and returns whether all met their targets."""
    met = []
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as empty:
        root = Path(empty) if WITHOUT_TREE.issuperset(names) else tree.build(cache)
        sides = Sides(binary, build, root, Path(scratch), cache)
        print(f"Machine: {platform.machine()}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.2f}")
        print(f"Tree: {tree.describe(root)}", sides.describe(), sep="\n", flush=True)
        for name in names:
            for result in CASES[name](sides):
                print(f"\n{result}", flush=True)
                if not isinstance(result, Figures):
                    met.append(result.is_met)
    print(f"\n{sum(met)} of {len(met)} targets met.")
    return all(met)


def main() -> int:
    args = arguments()
    names = args.names or list(CASES)
    if args.check_arguments:
        beside = args.binary and args.binary.resolve().parent
        lacks_callers = "embedded" in names and beside and not embedded.is_built_in(beside)
        if not beside or lacks_callers or ("index" in names and not (beside / index.PROGRAM).is_file()):
            print("build")
        return 0
    binary, build = (args.binary or args.built).resolve(), (args.built or args.binary).resolve().parent
    try:
        return 0 if run(binary, build, args.cache.resolve(), names) else 1
    except InvalidRunError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
