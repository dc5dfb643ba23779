/**
 * Usage: node bundle.mjs ENTRY TOOL...
 * In a pack's folder, joins its sources, its dependencies and the SDK into .build/bundle.js.
 */

import { writeFileSync } from "node:fs";
import { createRequire, isBuiltin, SourceMap } from "node:module";
import { relative, resolve } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";

/** @import { Plugin, PluginContext } from "rolldown" */
/** @import { Places } from "./runtime/stacks.ts" */

const [entry = "", ...tools] = process.argv.slice(2);
const start = resolve(".build/start.js");
const bundled = resolve(".build/bundle.js");

/**
 * Fails the build on each import that cannot work, with the imports that lead to it.
 * @param {string[]} faults
 * @returns {Plugin}
 */
function portable(faults) {
  /** @type {[importer: string, id: string, fault: string][]} */
  const found = [];
  return {
    name: "portable",
    async resolveId(id, importer, { kind }) {
      if (id === "toolcrib") return resolve("toolcrib-sdk/src/index.ts");
      if (id.startsWith("toolcrib:pack/")) return { id, external: true };
      if (importer === undefined) return null;
      // A package may have a built-in's name, or say what replaces one in a browser.
      const resolved = await this.resolve(id, importer, { kind });
      if (resolved && !resolved.external && !resolved.id.endsWith(".node")) return resolved;
      found.push([importer, id, faultOf(id, resolved?.id)]);
      return { id, external: true };
    },
    buildEnd() {
      for (const [importer, id, fault] of found) {
        faults.push(`\`${id}\` ${fault}\n  These imports lead to it: ${[...chain(this, importer), id].join(" -> ")}`);
      }
    },
  };
}

/**
 * @param {string} id
 * @param {string} [file]
 */
function faultOf(id, file = id) {
  if (isBuiltin(id))
    return "is built into Node.js, which a pack does not run in. Use the SDK, or a package made for browsers.";
  if (file.endsWith(".node"))
    return "is a native extension, which cannot run in a pack. Use a package that is pure JavaScript.";
  return id.startsWith(".") ? "is not there." : "is not installed. Add it to `dependencies` in package.json.";
}

/**
 * The shortest chain of files from the pack's entry to this one.
 * @param {PluginContext} context
 * @param {string} file
 */
function chain(context, file) {
  const chains = new Map([[file, [file]]]);
  for (const [id, rest] of chains) {
    const module = context.getModuleInfo(id);
    for (const importer of [...(module?.importers ?? []), ...(module?.dynamicImporters ?? [])]) {
      if (!chains.has(importer)) chains.set(importer, [importer, ...rest]);
    }
  }
  return (chains.get(resolve(entry)) ?? [file]).map((id) => relative(".", id));
}

/**
 * The part of a source map that a stack trace needs.
 * @param {string} code
 * @param {SourceMap} map
 * @returns {Places}
 */
function placesOf(code, map) {
  /** @type {Map<string, number>} */
  const sources = new Map();
  const lines = code.split("\n").map((text, line) => {
    /** @type {Places["lines"][number]} */
    const starts = [];
    for (const { index } of text.matchAll(/[\w$]+/g)) {
      const found = map.findEntry(line, index);
      if (!("originalSource" in found) || found.generatedLine !== line) continue;
      const source = sources.get(found.originalSource) ?? sources.size;
      sources.set(found.originalSource, source);
      if (starts.at(-1)?.[2] !== found.originalLine + 1) starts.push([index, source, found.originalLine + 1]);
    }
    return starts;
  });
  return { sources: [...sources.keys()].map((source) => relative(".", resolve(".build", source))), lines };
}

async function bundle() {
  // The tools are installed apart from the pack's own dependencies.
  const installed = pathToFileURL(createRequire(resolve(".build/tools/package.json")).resolve("rolldown"));
  /** @type {unknown} */
  const loaded = await import(installed.href);
  const { rolldown } = /** @type {typeof import("rolldown")} */ (loaded);
  writeFileSync(
    start,
    `import { prepare } from "../toolcrib-sdk/runtime/dispatch.ts";
export const tool = await prepare(() => import(${JSON.stringify(`../${entry}`)}), ${JSON.stringify(tools)});\n`,
  );
  /** @type {string[]} */
  const faults = [];
  const build = await rolldown({ input: start, platform: "browser", logLevel: "silent", plugins: [portable(faults)] });
  const [chunk] = (await build.generate({ file: bundled, codeSplitting: false, sourcemap: "hidden" })).output;
  if (faults.length > 0) throw new Error(faults.sort().join("\n"));
  /** @type {unknown} */
  const payload = JSON.parse(String(chunk.map?.toString()));
  const places = placesOf(chunk.code, new SourceMap(/** @type {import("node:module").SourceMapPayload} */ (payload)));
  writeFileSync(
    bundled,
    `${chunk.code}\nfunction toolcribPlaces() { return ${JSON.stringify(JSON.stringify(places))}; }\n`,
  );
}

try {
  await bundle();
} catch (error) {
  process.stderr.write(error instanceof Error ? error.message : String(error));
  process.exitCode = 1;
}
