"""Runs test files with unittest, finding and importing them as pytest would, and reports on descriptor 3.

Its arguments are a part of the tests' names, one test's id, and the files. It runs nothing if pytest would run more.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType


class NeedsPytestError(Exception):
    pass


class Result(unittest.TestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += 1


def load(file: Path) -> ModuleType:
    folder, names = file.parent, [file.stem]
    while (folder / "__init__.py").exists():
        folder, names = folder.parent, [folder.name, *names]
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(".".join(names))
    except ModuleNotFoundError as error:
        if error.name == "pytest":
            raise NeedsPytestError from error
        raise
    if Path(module.__file__ or "").resolve() != file:
        raise ImportError(f"{file.name} has the name of {module.__file__}. Rename one of them.")
    return module


def is_pytests(name: str, value: object) -> bool:
    if not inspect.isclass(value):
        return name.startswith("test") and inspect.isfunction(value)
    if not issubclass(value, unittest.TestCase):
        return name.startswith("Test") and any(member.startswith(("test", "Test")) for member in dir(value))
    return any(inspect.isclass(member) and is_pytests(inner, member) for inner, member in vars(value).items())


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def name_of(test: unittest.TestCase) -> str | None:
    """None for what failed around the tests, such as `setUpClass`."""
    case = getattr(test, "test_case", test)
    return f"{type(case).__name__}::{case.id().rpartition('.')[2]}" if isinstance(case, unittest.TestCase) else None


def run(part: str, wanted: str, files: list[str]) -> dict[str, object]:
    suite, result, skipped = unittest.TestSuite(), Result(), 0
    problems: list[tuple[str | None, str]] = []
    for file in [Path(file).resolve() for file in files]:
        try:
            module = load(file)
        except unittest.SkipTest:
            skipped += 1
            continue
        except NeedsPytestError:
            raise
        except Exception:
            problems.append((None, traceback.format_exc()))
            continue
        if any(is_pytests(name, value) for name, value in vars(module).items()):
            raise NeedsPytestError
        for case in cases(unittest.TestLoader().loadTestsFromModule(module)):
            if part in case.id() and (not wanted or f"{name_of(case)}::".startswith(f"{wanted}::")):
                suite.addTest(case)
    result.buffer = True
    suite.run(result)
    surprises = [(test, "It passed, though it is expected to fail.") for test in result.unexpectedSuccesses]
    failures = result.failures + result.errors + surprises
    return {
        "passed": result.passed,
        # A test's subtests each have a failure of their own.
        "failed": len({getattr(test, "test_case", test).id() for test, _ in failures if name_of(test)}),
        "skipped": skipped + len(result.skipped) + len(result.expectedFailures),
        "problems": problems + [(name_of(test), trace) for test, trace in failures],
    }


def main() -> None:
    # A test may close descriptor 3, and may read the arguments.
    report, (part, wanted, *files) = os.fdopen(os.dup(3), "w"), sys.argv[1:]
    del sys.argv[1:]
    try:
        outcome = run(part, wanted, files)
    except NeedsPytestError:
        outcome = {"needs_pytest": True}
    with report:
        json.dump(outcome, report)
    sys.exit(1 if outcome.get("problems") else 0)


main()
