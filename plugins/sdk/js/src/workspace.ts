/** The user's files. Paths are relative to the workspace's root. */

import * as host from "toolcrib:pack/workspace@1.0.0";

import { checked } from "./errors.ts";
import { bytesOf, holding, textOf } from "./values.ts";

/** Which files to visit, and how many results to give. Ignore files are honoured. */
export interface Selection {
  path?: string;
  glob?: string;
  limit?: number;
}

/** A file that a walk or a listing found. */
export interface Entry {
  path: string;
  kind: host.Kind;
  size: number;
  modified: Date;
}

/** A line that a search found. */
export interface Hit {
  path: string;
  line: number;
  text: string;
}

export function readBytes(path: string): Uint8Array {
  return checked(() => host.read(path).bytes);
}

export function readText(path: string): string {
  return textOf(readBytes(path));
}

export function stat(path: string): Entry {
  return entry(checked(() => host.stat(path)));
}

/** A folder's own entries. */
export function list(path = "."): Entry[] {
  return checked(() => host.list(path)).map(entry);
}

/** Writes all of the files or none, as one change that can be undone. `null` removes a file. */
export function write(files: Record<string, string | Uint8Array | null>): host.Committed {
  const changes = new host.Changeset();
  for (const [path, content] of Object.entries(files)) {
    if (content === null) changes.remove(path, { tag: "anything" });
    else changes.write(path, bytesOf(content), { tag: "anything" });
  }
  return checked(() => host.commit(changes));
}

/** The files under a folder, and how many there are in all. */
export function walk({ limit = 1000, ...selection }: Selection = {}): { entries: Entry[]; total: number } {
  const { entries, total } = holding(new host.WalkOptions(), (options) => {
    options.limit(limit);
    return select(selection, (files) => host.walk(files, options));
  });
  return { entries: entries.map(entry), total: Number(total) };
}

/** The lines that match a regular expression in ripgrep's syntax, and how many there are in all. */
export function search(pattern: string, { limit = 100, ...selection }: Selection = {}): { hits: Hit[]; total: number } {
  const { files, totalLines } = holding(new host.SearchOptions(pattern), (options) => {
    options.limit(limit);
    return select(selection, (files) => host.search(files, options));
  });
  const hits = files.flatMap(({ path, lines }) =>
    lines.map(({ number, text }) => ({ path, line: Number(number), text })),
  );
  return { hits, total: Number(totalLines) };
}

function select<T>({ path = ".", glob }: Selection, step: (files: host.Selection) => T): T {
  return holding(new host.Selection(path), (files) => {
    if (glob !== undefined) files.glob(glob);
    return checked(() => step(files));
  });
}

/** The host's numbers are `bigint`, which JSON cannot hold. */
function entry({ path, kind, size, modified }: host.Metadata): Entry {
  return { path, kind, size: Number(size), modified: new Date(Number(modified / 1_000_000n)) };
}
