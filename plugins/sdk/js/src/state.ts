/** The pack's own data: its stores, settings and assets. */

import * as host from "toolcrib:pack/state@1.0.0";

import { checked } from "./errors.ts";
import { bytesOf, holding, textOf } from "./values.ts";

const PAGE = 256;

/** What the user set for `[settings]`. */
export function settings(): Record<string, unknown> {
  return JSON.parse(checked(host.settings)) as Record<string, unknown>;
}

/** The names of the files that were under `assets/` when the pack was built. */
export function assets(): string[] {
  return checked(host.assets);
}

/** One of those files. */
export function asset(name: string): Uint8Array {
  return checked(() => host.asset(name));
}

/** A map of JSON values that outlives the call. To change a value, set it again. */
export class Store<T = unknown> {
  readonly #lifetime: host.Lifetime;

  constructor(lifetime: host.Lifetime = "session") {
    this.#lifetime = lifetime;
  }

  get(key: string): T | undefined {
    const bytes = this.#open((store) => store.get(key));
    return bytes && (JSON.parse(textOf(bytes)) as T);
  }

  set(key: string, value: T): void {
    this.#open((store) => {
      store.set(key, value === undefined ? undefined : bytesOf(JSON.stringify(value)));
    });
  }

  delete(key: string): void {
    this.#open((store) => {
      store.set(key, undefined);
    });
  }

  /** The entries whose keys start with `prefix`, in key order. */
  *entries(prefix = ""): Generator<[string, T]> {
    let after: string | undefined;
    do {
      const page = this.#open((store) => store.scan(prefix, after, PAGE));
      for (const [key, bytes] of page) yield [key, JSON.parse(textOf(bytes)) as T];
      after = page.at(-1)?.[0];
    } while (after !== undefined);
  }

  /** Opened for each use, so that a store can be made at the top of a module, where there is no host yet. */
  #open<R>(step: (store: host.Store) => R): R {
    return checked(() => holding(host.open(this.#lifetime), step));
  }
}
