/** Programs, confined to what the call itself holds, and the environment. */

import * as host from "toolcrib:pack/process@1.0.0";

import { checked, Timeout } from "./errors.ts";
import { bytesOf, textOf } from "./values.ts";

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string | Uint8Array;
  /** In milliseconds. */
  timeout?: number;
}

/** A program that has ended. */
export interface Finished {
  /** Negative if a signal ended it. */
  status: number;
  stdout: string;
  stderr: string;
  /** What the sandbox blocked, worded for a model. */
  notes: string[];
}

/** Runs a program to its end, with no shell between. */
export function run(
  program: string,
  args: string[] = [],
  { cwd, env = {}, stdin, timeout }: RunOptions = {},
): Finished {
  const command = new host.Command(program, args);
  if (cwd !== undefined) command.folder(cwd);
  for (const [name, value] of Object.entries(env)) command.env(name, value);
  if (stdin !== undefined) command.stdin(bytesOf(stdin));
  if (timeout !== undefined) command.timeout(BigInt(Math.round(timeout)));
  const { exit, stdout, stderr, notes } = checked(() => host.run(command));
  if (exit.tag === "timed-out") throw new Timeout(`\`${program}\` ran out of time, and was stopped.`);
  const status = exit.tag === "code" ? exit.val : exit.tag === "signal" ? -exit.val : -9;
  return { status, stdout: textOf(stdout), stderr: textOf(stderr), notes };
}

/** Where a program is, on the PATH that it would be run with. */
export function which(program: string): string | undefined {
  return checked(() => host.which(program));
}

/** The value of an environment variable that the pack was granted. */
export function variable(name: string): string | undefined {
  return checked(() => host.variable(name));
}
