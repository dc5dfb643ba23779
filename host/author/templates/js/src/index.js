// The tools that pack.toml lists: an exported function for each, which takes an object of arguments.

import { Output, workspace } from "toolcrib";

/** @param {{ path: string }} args */
export function count({ path }) {
  const text = workspace.readText(path);
  const lines = text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0;
  const words = text.match(/\S+/g)?.length ?? 0;
  return new Output(`${lines} lines, ${words} words`, { data: { lines, words } });
}
