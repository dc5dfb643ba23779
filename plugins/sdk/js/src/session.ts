/** The running call and the session around it. */

import * as host from "toolcrib:pack/session@1.0.0";

import { checked } from "./errors.ts";
import { Output } from "./output.ts";

/** Calls another tool, such as `fs.grep`, which holds nothing that this call does not. */
export function call(tool: string, args: Record<string, unknown> = {}): Output {
  const { text, data, images } = checked(() => host.call(tool, JSON.stringify(args)));
  return new Output(text, { data: data === undefined ? undefined : JSON.parse(data), images });
}

/** Asks the user, and returns one of `options` or their own words. It throws `Denied` if no answer comes. */
export function ask(question: string, options: readonly string[] = []): string {
  return checked(() => host.ask(question, [...options]));
}

/** Tells the caller how far the work is. */
export function progress(message: string, done = 0, total?: number): void {
  host.progress(message, BigInt(Math.round(done)), total === undefined ? undefined : BigInt(Math.round(total)));
}

/** Writes to the host's log, never to the result. */
export function log(message: string, level: host.Level = "info"): void {
  host.log(level, message);
}

/** The session's mode, such as `plan`. */
export function mode(): string {
  return host.mode();
}

/** The main name of the mode that has this name or alias. It throws `InvalidArguments` if none has. */
export function modeNamed(name: string): string {
  return checked(() => host.modeNamed(name));
}
