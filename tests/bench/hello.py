"""One trivial tool, `hello`, made with each side's own scaffold and build."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from .measure import InvalidRunError
from .rpc import Server
from .sides import PEERS, Sides
from .web import Session

ACT = PEERS / ".venv/bin/act"
ACT_BUILD = PEERS / ".venv/bin/act-build"
ACT_SDK = "0.14.2"

# It says of the tool what ACT's scaffold says of its own.
MANIFEST = """\
format = 1
name = "greet"
version = "0.1.0"
description = "Say hello"

[tools.hello]
description = "Say hello"
tier = "safe"
params.name = { type = "string", description = "Name to greet", default = "world" }
"""

RUST = """\
use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn hello(args: HelloArgs) -> Result<Output> {
        Ok(format!("Hello, {}!", args.name).into())
    }
}
"""

SOURCES = {
    "rust": ("src/lib.rs", RUST),
    "python": ("src/main.py", 'def hello(name: str) -> str:\n    return f"Hello, {name}!"\n'),
    "js": ("src/index.js", "export function hello({ name }) {\n  return `Hello, ${name}!`;\n}\n"),
}

_names = count()


def greet(server: Server | Session, tool: str) -> float:
    """The milliseconds of one call. No two have the same argument, so no answer can be a remembered one."""
    name = f"number {next(_names)}"
    said = server.call(tool, name=name)
    if said.value != f"Hello, {name}!":
        raise InvalidRunError(f"{tool} answered: {said.value}")
    return said.milliseconds


def for_toolcrib(sides: Sides, language: str) -> Path:
    return build(sides, "greet", language, MANIFEST, SOURCES[language][1])


def build(sides: Sides, name: str, language: str, manifest: str, source: str) -> Path:
    """Built anew in each run, since its SDK comes from the binary. The compilers are kept between runs."""
    folder, kept = sides.scratch / f"{name}-{language}", sides.cache / "bench-packs"
    pack = folder / f"{name}.wasm"
    if not pack.exists():
        print(f"bench: building a pack in {language}", file=sys.stderr)
        variables = {
            "TOOLCRIB_HOME": str(kept / "toolcrib"),
            "TOOLCRIB_CACHE": str(kept / "toolcrib/cache"),
            "CARGO_TARGET_DIR": str(kept / "target"),
        }
        _run(sides.scratch, variables, sides.binary, "pack", "new", "--lang", language, "--name", name, folder)
        (folder / SOURCES[language][0]).write_text(source)
        (folder / "pack.toml").write_text(manifest)
        _run(folder, variables, sides.binary, "pack", "build")
    return pack


def for_act(sides: Sides) -> Path:
    """The scaffold's own tool and release profile. It is built only if the cache has none for these versions."""
    version = act_version()
    component = sides.cache / f"bench-act-{version}-{ACT_SDK}.wasm"
    if component.exists():
        return component
    print("bench: building a component for ACT", file=sys.stderr)
    folder, home = sides.scratch / "hello", {"HOME": sides.environment["HOME"]}
    _run(sides.scratch, home, ACT_BUILD, "init", "rust", "hello", "--no-git")
    # It asks for a nightly compiler, which it does not need, and for the WIT of ACT's main branch.
    (folder / "rust-toolchain.toml").unlink()
    shutil.rmtree(folder / "wit/deps", ignore_errors=True)
    for package in _released_wit(sides.scratch, version):
        shutil.copytree(package, folder / "wit/deps" / package.name)
    _run(folder, {}, "cargo", "add", f"act-sdk@={ACT_SDK}")
    _run(folder, {"CARGO_TARGET_DIR": str(folder / "target")}, "cargo", "build", "--release")
    built = folder / "target/wasm32-wasip2/release/hello.wasm"
    _run(folder, home, ACT_BUILD, "pack", built)
    sides.cache.mkdir(parents=True, exist_ok=True)
    # In two steps, so that a copy that was cut short is never taken for the component.
    Path(shutil.copy(built, component.with_suffix(".part"))).rename(component)
    return component


def act_version() -> str:
    return _run(PEERS, {}, ACT, "--version").split()[-1]


def _released_wit(scratch: Path, version: str) -> list[Path]:
    """The packages that this release of ACT was built with, from its runtime's crate."""
    # This unpacks the one crate, where `cargo vendor` would fetch all that it depends on.
    _run(scratch, {}, "cargo", "info", f"act-runtime@{version}")
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    for deps in cargo_home.glob(f"registry/src/*/act-runtime-{version}/wit/deps"):
        return [*deps.glob("act-core-*"), *deps.glob("act-tools-*")]
    raise InvalidRunError(f"cargo did not unpack act-runtime {version} under {cargo_home}")


def _run(folder: Path, variables: Mapping[str, str], *command: str | Path) -> str:
    """Builds get the user's environment, which has their compilers and registries."""
    ran = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if ran.returncode != 0:
        raise InvalidRunError(f"{shlex.join(map(str, command))} exited with {ran.returncode}: {ran.stderr}")
    return ran.stdout
