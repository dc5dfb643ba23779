// Uses each part of the SDK.

import { THINGS } from "./things.js";

/** @param {{ url: string, body?: string }} args */
export async function send({ url, body }) {
  const reply = await fetch(url, { method: body === undefined ? "GET" : "POST", body, headers: { "X-Sample": "yes" } });
  const copy = await reply.clone().text();
  return [reply.status, reply.headers.get("X-Reply"), copy === (await reply.text()) && copy];
}

/** @param {{ what: keyof typeof THINGS, with: string }} args */
export function tryOut(args) {
  return THINGS[args.what](args.with);
}
