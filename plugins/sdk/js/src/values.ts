/** Between JavaScript's values and the host's. */

export function bytesOf(content: string | Uint8Array): Uint8Array {
  return typeof content === "string" ? new TextEncoder().encode(content) : content;
}

export function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** Gives a handle back to the host now. It counts them, and the collector may never run. */
export function release(handle: object): void {
  const key = (Symbol as { dispose?: symbol }).dispose ?? Symbol.for("dispose");
  (handle as Partial<Record<symbol, () => void>>)[key]?.();
}

/** Runs `step` with a handle, and then releases it. */
export function holding<H extends object, T>(handle: H, step: (handle: H) => T): T {
  try {
    return step(handle);
  } finally {
    release(handle);
  }
}
