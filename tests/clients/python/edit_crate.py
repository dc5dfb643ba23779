"""Usage: edit_crate.py REVISION SERVER...

Works on a copy of the semver crate, in the current folder, through the official Python client.
What each call should return is worked out from the files themselves.
"""

import asyncio
import difflib
import os
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

LAST_WITH_HANDSHAKE = "2025-11-25"

Tree = dict[str, bytes]
"""Every file's bytes, by path."""


def on_disk() -> Tree:
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def changed(old: Tree, new: Tree) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def unified_diff(old: Tree, new: Tree) -> str:
    diff: list[str] = []
    for path in changed(old, new):
        before, after = (tree.get(path, b"").decode().splitlines(keepends=True) for tree in (old, new))
        names = (f"a/{path}" if path in old else "/dev/null", f"b/{path}" if path in new else "/dev/null")
        diff += difflib.unified_diff(before, after, *names)
    return "".join(diff)


def numbered(content: bytes) -> list[tuple[int, str]]:
    return list(enumerate(content.decode().splitlines(), start=1))


async def call(client: Client, tool: str, arguments: dict[str, object], expected: Tree) -> str:
    """The text of a call, which must succeed and leave exactly `expected` on disk."""
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert not result.is_error and isinstance(block, TextContent), result
    wrong = changed(on_disk(), expected)
    assert not wrong, f"wrong bytes after {tool}: {wrong}"
    return block.text


async def list_tools(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    read_only = {name: tool.annotations.read_only_hint for name, tool in tools.items() if tool.annotations}
    assert all(read_only[name] is True for name in ("fs_glob", "fs_grep", "fs_read")), read_only
    assert all(read_only[name] is False for name in ("fs_edit", "fs_patch", "fs_undo")), read_only
    assert tools["fs_edit"].input_schema["required"] == ["path", "old_string", "new_string"], tools["fs_edit"]


async def search(client: Client, tree: Tree) -> None:
    sources = sorted(path for path in tree if path.endswith(".rs"))
    globbed = await call(client, "fs_glob", {"pattern": "**/*.rs"}, tree)
    assert sorted(globbed.splitlines()) == sources, globbed

    pattern = r"^pub struct \w+"
    hits = [f"{path}:{n}:{line}" for path in sources for n, line in numbered(tree[path]) if re.search(pattern, line)]
    found = await call(client, "fs_grep", {"pattern": pattern, "glob": "*.rs"}, tree)
    assert len(hits) > 1 and found.splitlines() == hits, found


async def change_and_undo(client: Client, original: Tree) -> None:
    lib, error = "src/lib.rs", "src/error.rs"
    for path in (lib, error):
        read = await call(client, "fs_read", {"path": path}, original)
        assert read.splitlines() == [f"{n}\t{line}" for n, line in numbered(original[path])], read

    old, new = "pub struct Version {", "pub struct Versión {"
    edited = original | {lib: original[lib].replace(old.encode(), new.encode())}
    edit = await call(client, "fs_edit", {"path": lib, "old_string": old, "new_string": new}, edited)
    [number] = (n for n, line in numbered(edited[lib]) if line == new)
    assert f"{number}\t{new}" in edit, edit

    patched = edited | {
        lib: edited[lib].replace(b"pub struct VersionReq", b"#[must_use]\npub struct VersionReq"),
        error: edited[error].replace(b"ErrorKind::", b"Fault::"),
        "notes/rename.md": "Version → Versión\n".encode(),
    }
    paths = changed(edited, patched)
    applied = await call(client, "fs_patch", {"patch": unified_diff(edited, patched)}, patched)
    assert len(paths) == 3 and all(path in applied for path in paths), applied

    undone = await call(client, "fs_undo", {}, edited)
    assert all(path in undone for path in paths), undone
    [change] = re.findall(r"\(change (\w+)\)", edit)
    undone = await call(client, "fs_undo", {"id": change}, original)
    assert f"restored {lib}" in undone, undone


async def main(revision: str, command: str, *args: str) -> None:
    # The SDK passes on only a few variables unless it is told to.
    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    # Naming the revision as the mode would adopt it without asking the server, which proves less.
    mode = "auto" if revision > LAST_WITH_HANDSHAKE else "legacy"
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        assert client.protocol_version == revision, client.protocol_version
        original = on_disk()
        await list_tools(client)
        await search(client, original)
        await change_and_undo(client, original)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
