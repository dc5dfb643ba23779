// A reporter for `node --test`: a line of JSON for each test that ends.

/**
 * @typedef {{ message?: string, stack?: string }} Cause
 * @typedef {{ type?: string, error?: Cause & { cause?: Cause | string, failureType?: string } }} Details
 * @typedef {{ name: string, nesting: number, file?: string, line?: number, message: string }} Place
 * @typedef {Place & { details?: Details, skip?: string | boolean, todo?: string | boolean }} Data
 */

/** @param {AsyncIterable<{ type: string, data: Data }>} events */
export default async function* (events) {
  /** @type {Map<string | undefined, string>} */
  const printed = new Map();
  /** @type {Map<string | undefined, string[]>} */
  const names = new Map();
  for await (const { type, data } of events) {
    if (type === "test:stderr") printed.set(data.file, ((printed.get(data.file) ?? "") + data.message).slice(-8000));
    if (type === "test:start") names.set(data.file, [...(names.get(data.file) ?? []).slice(0, data.nesting), data.name]);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const thrown = error?.cause ?? error;
    const cause = typeof thrown === "object" ? thrown : { message: error?.message };
    const isFile = data.nesting === 0 && /\.[cm]?[jt]s$/.test(data.name) && (data.file ?? data.name).endsWith(data.name);
    if (error?.failureType === "subtestsFailed" || (!error && (isFile || data.details?.type === "suite"))) continue;
    const status = data.skip || data.todo ? "skipped" : !error ? "passed" : isFile ? "error" : "failed";
    const name = [...(names.get(data.file) ?? []).slice(0, data.nesting), data.name].join(" > ");
    const message = (isFile && (printed.get(data.file) ?? printed.get(data.name))) || (cause.message ?? error?.message ?? "");
    yield JSON.stringify({ status, name, file: data.file, line: data.line, message, stack: cause.stack }) + "\n";
  }
}
