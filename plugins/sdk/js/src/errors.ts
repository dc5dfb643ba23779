/** A class for each kind of error. A tool throws one to fail with that kind and message. */

import type { Error as HostError, ErrorKind } from "toolcrib:pack/types@1.0.0";

/** A failure, worded for a model: the cause, and what to try next. `data` is for programs. */
export class ToolError extends Error {
  readonly kind: ErrorKind = "failed";
  readonly data: unknown;

  constructor(message: string, data?: unknown) {
    super(message);
    this.name = new.target.name;
    this.data = data;
  }
}

/** The request is wrong, and sending it again will not help. */
export class InvalidArguments extends ToolError {
  override readonly kind = "invalid-arguments";
}

/** The thing named does not exist. */
export class NotFound extends ToolError {
  override readonly kind = "not-found";
}

/** A rule, a grant or a person refused. The host's message gives the rule and the remedy. */
export class Denied extends ToolError {
  override readonly kind = "denied";
}

/** Something changed in the meantime, or is in use. */
export class Conflict extends ToolError {
  override readonly kind = "conflict";
}

/** It may work if tried again. */
export class Transient extends ToolError {
  override readonly kind = "transient";
}

/** Time ran out. */
export class Timeout extends ToolError {
  override readonly kind = "timeout";
}

/** A size or a count is past its limit. */
export class Limit extends ToolError {
  override readonly kind = "limit";
}

/** Anything else. */
export class Failed extends ToolError {}

const BY_KIND: Record<ErrorKind, typeof ToolError> = {
  "invalid-arguments": InvalidArguments,
  "not-found": NotFound,
  denied: Denied,
  conflict: Conflict,
  transient: Transient,
  timeout: Timeout,
  limit: Limit,
  failed: Failed,
};

/** The `ToolError` for what an import of `toolcrib:pack` threw. Anything else comes back as it is. */
export function fromHost(thrown: unknown): unknown {
  const { kind, message, data } = (thrown as { payload?: Partial<HostError> } | undefined)?.payload ?? {};
  if (kind === undefined || message === undefined || !Object.hasOwn(BY_KIND, kind)) return thrown;
  return new BY_KIND[kind](message, data === undefined ? undefined : JSON.parse(data));
}

/** Runs a step that uses those imports, so that it throws a `ToolError` when they fail. */
export function checked<T>(step: () => T): T {
  try {
    return step();
  } catch (thrown) {
    throw fromHost(thrown);
  }
}
