// Usage: node edit-crate.mjs REVISION SERVER...
//
// Works on a copy of the semver crate, in the current folder, through the official TypeScript client.
// What each call should return is worked out from the files themselves.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const LAST_WITH_HANDSHAKE = "2025-11-25";

/** Every file's bytes, by path. */
type Tree = ReadonlyMap<string, Buffer>;

function onDisk(): Tree {
  const files = readdirSync(".", { recursive: true, encoding: "utf8" }).filter((path) => statSync(path).isFile());
  return new Map(files.map((path) => [path, readFileSync(path)]));
}

function linesOf(tree: Tree, path: string): string[] {
  const bytes = tree.get(path);
  assert.ok(bytes, `the crate has no ${path}`);
  return bytes.toString().split("\n");
}

function withLines(tree: Tree, path: string, lines: string[]): Tree {
  return new Map(tree).set(path, Buffer.from(lines.join("\n")));
}

/** The text of a call, which must succeed and leave exactly `expected` on disk. */
async function call(client: Client, name: string, args: Record<string, unknown>, expected: Tree): Promise<string> {
  const result = await client.callTool({ name, arguments: args });
  const [block, ...more] = result.content;
  assert.ok(!result.isError && block?.type === "text" && more.length === 0, JSON.stringify(result));
  const found = onDisk();
  const wrong = [...found.keys(), ...expected.keys()].filter((path) => {
    const [actual, wanted] = [found.get(path), expected.get(path)];
    return !(actual && wanted?.equals(actual));
  });
  assert.deepEqual(wrong, [], `wrong bytes after ${name}`);
  return block.text;
}

async function listTools(client: Client): Promise<void> {
  const tools = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  for (const name of ["fs_glob", "fs_grep", "fs_read"]) {
    assert.equal(tools.get(name)?.annotations?.readOnlyHint, true, name);
  }
  for (const name of ["fs_edit", "fs_patch", "fs_undo"]) {
    assert.equal(tools.get(name)?.annotations?.readOnlyHint, false, name);
  }
  assert.deepEqual(tools.get("fs_edit")?.inputSchema.required, ["path", "old_string", "new_string"]);
}

async function search(client: Client, tree: Tree): Promise<void> {
  const sources = [...tree.keys()].filter((path) => path.endsWith(".rs")).sort();
  const globbed = await call(client, "fs_glob", { pattern: "**/*.rs" }, tree);
  assert.deepEqual(globbed.split("\n").sort(), sources);

  const pattern = /^pub struct \w+/;
  const hits = sources.flatMap((path) =>
    linesOf(tree, path).flatMap((line, index) => (pattern.test(line) ? [[path, index + 1, line].join(":")] : [])),
  );
  assert.ok(hits.length > 1);
  const found = await call(client, "fs_grep", { pattern: pattern.source, glob: "*.rs" }, tree);
  assert.deepEqual(found.split("\n"), hits);
}

async function changeAndUndo(client: Client, original: Tree): Promise<void> {
  const path = "src/lib.rs";
  const lines = linesOf(original, path);
  const read = await call(client, "fs_read", { path }, original);
  assert.deepEqual(
    read.split("\n"),
    lines.slice(0, -1).map((line, index) => [index + 1, line].join("\t")),
  );

  const [before, after] = ["pub struct Version {", "pub struct Versión {"];
  const at = lines.indexOf(before);
  const edited = withLines(original, path, lines.with(at, after));
  const edit = await call(client, "fs_edit", { path, old_string: before, new_string: after }, edited);
  assert.ok(edit.includes([at + 1, after].join("\t")), edit);

  const [above, below] = [lines.slice(at - 1, at), lines.slice(at + 1, at + 2)];
  const patch = [
    `--- a/${path}`,
    `+++ b/${path}`,
    `@@ -${String(at)},3 +${String(at)},4 @@`,
    ...above.map((line) => ` ${line}`),
    "+#[must_use]",
    ...[after, ...below].map((line) => ` ${line}`),
    "--- /dev/null",
    "+++ b/notes/rename.md",
    "@@ -0,0 +1 @@",
    "+Version → Versión",
    "",
  ].join("\n");
  const marked = withLines(edited, path, lines.toSpliced(at, 1, "#[must_use]", after));
  const patched = withLines(marked, "notes/rename.md", ["Version → Versión", ""]);
  const applied = await call(client, "fs_patch", { patch }, patched);
  assert.ok(applied.includes(path) && applied.includes("notes/rename.md"), applied);

  const undone = await call(client, "fs_undo", {}, edited);
  assert.ok(undone.includes(path) && undone.includes("notes/rename.md"), undone);
  const id = /\(change (\w+)\)/.exec(edit)?.[1];
  assert.ok(id, edit);
  assert.ok((await call(client, "fs_undo", { id }, original)).includes(`restored ${path}`));
}

const [revision, command, ...args] = process.argv.slice(2);
assert.ok(revision && command, "usage: edit-crate.mjs REVISION SERVER...");

const mode = revision > LAST_WITH_HANDSHAKE ? { pin: revision } : "legacy";
const client = new Client({ name: "edit-crate", version: "1" }, { versionNegotiation: { mode } });
// The SDK passes on only a few variables unless it is told to.
await client.connect(new StdioClientTransport({ command, args, env: process.env as Record<string, string> }));
try {
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  const original = onDisk();
  await listTools(client);
  await search(client, original);
  await changeAndUndo(client, original);
} finally {
  await client.close();
}
