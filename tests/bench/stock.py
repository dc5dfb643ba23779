"""Markets of made-up packs, signed and published by the binary itself."""

import random
import shutil
from collections.abc import Sequence
from pathlib import Path

from .sides import Sides

SECTION = b"toolcrib-manifest"
EXPORT = b"toolcrib:pack/tool@1.0.0"
# An empty instance, exported under the name that makes it a pack. It can be listed, though not called.
HOLLOW = b"\0asm\x0d\0\x01\0" + b"\x05\x03\x01\x01\x00"
HOLLOW += bytes([11, len(EXPORT) + 6, 1, 0, len(EXPORT)]) + EXPORT + b"\x05\x00\x00"

TOPICS = ("csv", "jira", "docker", "postgres", "markdown", "image", "calendar", "terraform", "redis", "protobuf")
VERBS = ("Read", "Search", "Convert", "Check", "Summarise", "Compare", "Format", "Export")
NOUNS = ("files", "records", "schemas", "logs", "reports", "changes", "settings", "tables")


def manifest(number: int) -> tuple[str, str]:
    """A name, and a manifest of five tools, of which the first is `hello`. The same number gives the same one."""
    rng = random.Random(number)
    topic = rng.choice(TOPICS)

    def sentence() -> str:
        return f"{rng.choice(VERBS)} the {topic} {rng.choice(NOUNS)} of a project, and list its {rng.choice(NOUNS)}"

    name = f"{topic}-{rng.choice(NOUNS)}-{number}"
    text = f'format = 1\nname = "{name}"\nversion = "1.{number % 20}.0"\ndescription = "{sentence()}"\n'
    text += f'keywords = ["{topic}", "{rng.choice(NOUNS)}"]\n[capabilities]\nread = ["."]\nwrite = ["out"]\n'
    for tool in ("hello", "list", "show", "check", "write"):
        tier = "sensitive" if tool == "write" else "safe"
        text += f'[tools.{tool}]\ndescription = "{sentence()}"\ntier = "{tier}"\n'
        text += 'params.name = { type = "string", description = "What to work on", default = "world" }\n'
    return name, text


def market(sides: Sides, label: str, component: bytes, count: int, skill_every: int = 0) -> tuple[Path, list[str]]:
    """A home whose one market has this many packs of the component, and their names. Some may carry a skill."""
    folder = sides.scratch / label
    packs, key, home = folder / "packs", str(folder / "key"), folder / "toolcrib"
    packs.mkdir(parents=True)
    shutil.copytree(sides.environment["TOOLCRIB_HOME"], home)
    names = []
    for number in range(count):
        name, text = manifest(number)
        skill = _skill(name) if skill_every and number % skill_every == 0 else b""
        (packs / f"{name}.wasm").write_bytes(with_manifest(component, text) + skill)
        names.append(name)
    files = [str(packs / f"{name}.wasm") for name in names]
    run(sides, home, "key", "new", key, "--name", "Benchmark")
    run(sides, home, "market", "init", str(folder / "market"), "--key", key)
    for some in _batches(files):
        run(sides, home, "pack", "sign", *some, "--key", key)
        run(sides, home, "market", "publish", str(folder / "market"), *some, "--key", key)
    run(sides, home, "market", "add", label, str(folder / "market"), "--key", f"{key}.pub")
    return home, names


def with_manifest(component: bytes, text: str) -> bytes:
    """A manifest that it has already is put out of the way by misspelling its section."""
    return component.replace(SECTION, SECTION.upper()) + _section(SECTION, text.encode())


def run(sides: Sides, home: Path, *arguments: str) -> str:
    return sides.program([str(sides.binary), *arguments], TOOLCRIB_HOME=str(home)).value


def _batches(files: Sequence[str]) -> list[Sequence[str]]:
    """Each fits on a command line."""
    return [files[start : start + 2500] for start in range(0, len(files), 2500)]


def _skill(name: str) -> bytes:
    text = f"---\nname: {name}\ndescription: Use this pack\n---\nCall its tools.\n"
    return _section(f"toolcrib-asset:skills/{name}/SKILL.md".encode(), text.encode())


def _section(name: bytes, data: bytes) -> bytes:
    size = 1 + len(name) + len(data)
    return bytes([0, size & 0x7F | 0x80, size >> 7 & 0x7F | 0x80, size >> 14, len(name)]) + name + data
