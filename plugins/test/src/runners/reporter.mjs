// A reporter for `node --test`: a line of JSON for each test that ends.
export default async function* (events) {
  const printed = new Map();
  const names = new Map();
  for await (const { type, data } of events) {
    if (type === "test:stderr") printed.set(data.file, ((printed.get(data.file) ?? "") + data.message).slice(-8000));
    if (type === "test:start") names.set(data.file, [...(names.get(data.file) ?? []).slice(0, data.nesting), data.name]);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    const isFile = data.nesting === 0 && /\.[cm]?[jt]s$/.test(data.name) && (data.file ?? data.name).endsWith(data.name);
    if (error?.failureType === "subtestsFailed" || (!error && (isFile || data.details?.type === "suite"))) continue;
    const status = data.skip || data.todo ? "skipped" : !error ? "passed" : isFile ? "error" : "failed";
    const name = [...(names.get(data.file) ?? []).slice(0, data.nesting), data.name].join(" > ");
    const message = (isFile && (printed.get(data.file) ?? printed.get(data.name))) || String(cause?.message ?? cause ?? "");
    yield JSON.stringify({ status, name, file: data.file, line: data.line, message, stack: cause?.stack }) + "\n";
  }
}
