/** The component's export: from a tool's name and JSON to a function, and back. */

import type * as types from "toolcrib:pack/types@1.0.0";

import { fromHost, ToolError } from "../src/errors.ts";
import { Output } from "../src/output.ts";
import { installFetch } from "./fetch.ts";
import { framesOf, type Places } from "./stacks.ts";

type Exports = Record<string, unknown>;
type Tool = (args: unknown) => unknown;

/** The build puts this at the end of the bundle, once it knows where each line came from. */
declare function toolcribPlaces(): string;

/** Runs during the build, which looks for the marks: loads the pack, and checks it against its manifest. */
export async function prepare(load: () => Promise<Exports>, names: string[]): Promise<object> {
  installFetch();
  const fail = (message: string): never => {
    throw new Error(`<toolcrib>${JSON.stringify(message.toWellFormed())}</toolcrib>`);
  };
  const pack = await load().catch((error: unknown) => fail(`The pack failed as it was imported.\n${render(error)}`));
  const tools = new Map<string, Tool>();
  for (const name of names) {
    const camel = name.replace(/[-_]+(.)/g, (_, letter: string) => letter.toUpperCase());
    const tool = pack[name] ?? pack[camel];
    if (typeof tool === "function") tools.set(name, tool as Tool);
    else fail(`pack.toml lists the tool \`${name}\`, and the pack exports no function \`${camel}\`. Export one.`);
  }
  return {
    async call(name: string, args: string): Promise<types.Output> {
      try {
        return outputOf(await (tools.get(name) as Tool)(JSON.parse(args)));
      } catch (thrown) {
        throw Object.assign(new Error(), { payload: errorOf(name, thrown) });
      }
    },
  };
}

function outputOf(result: unknown): types.Output {
  if (result === undefined || typeof result === "string") return outputOf(new Output(result ?? ""));
  if (result instanceof Output)
    return { text: result.text.toWellFormed(), data: json(result.data), images: result.images };
  const data = json(result);
  if (data === undefined) throw new TypeError(`a tool's result must fit JSON, and a ${typeof result} does not`);
  return { text: data, data, images: [] };
}

function errorOf(tool: string, thrown: unknown): types.Error {
  // `fetch` wraps the host's error in its own.
  const known = fromHost(thrown instanceof TypeError && thrown.cause instanceof ToolError ? thrown.cause : thrown);
  try {
    if (known instanceof ToolError)
      return { kind: known.kind, message: known.message.toWellFormed(), data: json(known.data) };
  } catch (unfit) {
    thrown = unfit;
  }
  return { kind: "failed", message: `\`${tool}\` crashed:\n${render(thrown)}`.toWellFormed() };
}

function json(value: unknown): string | undefined {
  return JSON.stringify(value);
}

function render(thrown: unknown, causes = 5): string {
  if (!(thrown instanceof Error)) return `It threw ${String(thrown)}, which is not an Error and has no stack.`;
  const frames = framesOf(thrown.stack ?? "", JSON.parse(toolcribPlaces()) as Places);
  const cause = thrown.cause instanceof Error && causes > 0 ? [`Caused by ${render(thrown.cause, causes - 1)}`] : [];
  return [String(thrown), ...frames, ...cause].join("\n");
}
