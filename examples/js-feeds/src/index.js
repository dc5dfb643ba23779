import { Failed, InvalidArguments, NotFound, Output, Transient } from "toolcrib";

import { entriesOf } from "./feed.js";

/** @param {{ url: string, limit: number }} args */
export async function latest({ url, limit }) {
  const response = await fetch(addressOf(url), { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) {
    const { status } = response;
    const Kind = status === 404 ? NotFound : status === 429 || status >= 500 ? Transient : Failed;
    throw new Kind(`${url} answered ${status}.`);
  }
  const all = entriesOf(await response.text());
  if (all === undefined) throw new InvalidArguments(`${url} is not an RSS or Atom feed.`);
  const entries = all.sort((one, other) => other.date.localeCompare(one.date)).slice(0, limit);
  const lines = entries.map(({ date, title, link }) => `${date.slice(0, 10)} ${title} ${link}`.trim());
  return new Output(lines.join("\n") || "The feed has no entries.", { data: { entries, total: all.length } });
}

/** @param {string} url */
function addressOf(url) {
  if (/^https?:\/\//i.test(url)) {
    try {
      return new URL(url);
    } catch {
      // The message below says more than the parser's.
    }
  }
  throw new InvalidArguments("`url` must be a whole address, such as https://example.com/feed.xml.");
}
