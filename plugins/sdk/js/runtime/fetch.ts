/** `fetch` through the host, which connects, speaks TLS, adds secrets and decompresses. */

import * as host from "toolcrib:pack/http@1.0.0";

import { checked, Failed, Timeout, Transient } from "../src/errors.ts";
import { release } from "../src/values.ts";
import { deadlineOf, installRequests, optionsOf } from "./requests.ts";

/** These describe a connection or an encoding, which are the host's business. */
const HOSTS_OWN =
  /^(accept-encoding|connection|content-length|expect|host|keep-alive|te|trailer|transfer-encoding|upgrade)$/;
const NO_BODY = [204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

/** Replaces the engine's own, whose errors would not say which rule refused. */
export function installFetch(): void {
  globalThis.fetch = fetchThroughHost;
  installRequests();
}

async function fetchThroughHost(input: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  const asked = new Request(input, init);
  const { redirect, signal } = optionsOf(asked);
  const body = new Uint8Array(await asked.arrayBuffer());
  // The engine's `throwIfAborted` traps.
  if (signal?.aborted) throw signal.reason;

  const request = new host.Request(asked.method, asked.url);
  for (const [name, value] of asked.headers) if (!HOSTS_OWN.test(name)) request.header(name, value);
  if (body.length > 0) request.body(body);
  if (redirect !== "follow") request.maxRedirects(0);
  const deadline = deadlineOf(signal);
  if (deadline < Infinity) request.timeout(BigInt(Math.max(0, Math.ceil(deadline - Date.now()))));

  const reply = asNetwork(() => host.send(request));
  const [status, url, headers] = [reply.status(), reply.url(), reply.headers()];
  const refused = redirect === "error" && REDIRECTS.includes(status);
  const empty = refused || asked.method === "HEAD" || NO_BODY.includes(status);
  if (empty) release(reply);
  if (refused) throw new TypeError(`fetch failed: ${url} redirects`);
  const redirected = url.split("#")[0] !== asked.url.split("#")[0];
  return responseOf(empty ? null : stream(reply), { status, headers, url, redirected });
}

/** The engine's `Response` takes no `url`, and has no `clone`. */
function responseOf(body: ReadableStream | null, head: ResponseInit & Pick<Response, "url" | "redirected">): Response {
  const response = new Response(body, head);
  const clone = (): Response => {
    if (response.bodyUsed) throw new TypeError("a response cannot be cloned once its body has been read");
    const [kept = null, given = null] = response.body?.tee() ?? [];
    // Its own body is now locked, so it reads its half through another response.
    const half = new Response(kept, head);
    for (const name of ["arrayBuffer", "blob", "body", "bodyUsed", "formData", "json", "text"] as const) {
      const get = (): unknown => {
        const member: unknown = Reflect.get(half, name);
        return typeof member === "function" ? member.bind(half) : member;
      };
      Object.defineProperty(response, name, { get, configurable: true });
    }
    return responseOf(given, head);
  };
  const { url, redirected } = head;
  return Object.defineProperties(response, {
    url: { value: url },
    redirected: { value: redirected },
    clone: { value: clone },
  });
}

function stream(reply: host.Response): ReadableStream<Uint8Array> {
  return new ReadableStream({
    pull(controller) {
      const piece = asNetwork(() => reply.read(1 << 16));
      if (piece.length > 0) {
        controller.enqueue(piece);
        return;
      }
      release(reply);
      controller.close();
    },
    cancel() {
      release(reply);
    },
  });
}

/** Callers of `fetch` expect a `TypeError` for a failed connection, or a `TimeoutError`. A refusal stays a `Denied`. */
function asNetwork<T>(step: () => T): T {
  try {
    return checked(step);
  } catch (error) {
    if (error instanceof Transient || error instanceof Failed) throw new TypeError(error.message, { cause: error });
    if (error instanceof Timeout) error.name = "TimeoutError";
    throw error;
  }
}
