/** Stack traces as the pack's author knows the files. */

/** For each line of the bundle, the columns at which a line of a source starts: column, source, line. */
export interface Places {
  sources: string[];
  lines: [number, number, number][][];
}

/** The engine writes a frame as `name@file:line:column`. Those of the SDK and the engine are left out. */
export function framesOf(stack: string, { sources, lines }: Places): string[] {
  return [...stack.matchAll(/^\s*(.*)@.*bundle\.js:(\d+):(\d+)$/gm)].flatMap(([, name, line, column]) => {
    const starts = lines[Number(line) - 1] ?? [];
    const place = starts.findLast(([start]) => start < Number(column)) ?? starts[0];
    const source = place && sources[place[1]];
    if (!source || /^(toolcrib-sdk|\.build)\//.test(source)) return [];
    const where = `${source}:${String(place[2])}`;
    return name ? `    at ${name} (${where})` : `    at ${where}`;
  });
}
