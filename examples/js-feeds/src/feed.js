import { XMLParser } from "fast-xml-parser";

/**
 * @typedef {{ title: string, link: string, date: string }} Entry
 * @typedef {{ "#text"?: string, "@_href"?: string, "@_rel"?: string }} Leaf
 * @typedef {Partial<Record<string, Leaf[]>>} Item
 * @typedef {{ item?: Item[], entry?: Item[], channel?: Parent[] }} Parent
 */

// Every element is a list of objects, however many there are and whatever they hold.
const parser = new XMLParser({
  ignoreAttributes: false,
  removeNSPrefix: true,
  parseTagValue: false,
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- its successor needs another package
  htmlEntities: true,
  alwaysCreateTextNode: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/**
 * The entries of an RSS or Atom document, or nothing if it is neither.
 * @param {string} xml
 * @returns {Entry[] | undefined}
 */
export function entriesOf(xml) {
  /** @type {unknown} */
  let parsed;
  try {
    parsed = parser.parse(xml);
  } catch {
    return undefined;
  }
  const { rss, feed, RDF } = /** @type {Partial<Record<string, Parent[]>>} */ (parsed);
  const parent = rss?.[0]?.channel?.[0] ?? feed?.[0] ?? RDF?.[0];
  return parent && (parent.item ?? parent.entry ?? []).map(entryOf);
}

/** @param {Item} item */
function entryOf(item) {
  /** @param {string} name */
  const text = (name) => item[name]?.[0]?.["#text"];
  const link = item.link?.find((link) => (link["@_rel"] ?? "alternate") === "alternate");
  const time = Date.parse(text("pubDate") ?? text("published") ?? text("updated") ?? text("date") ?? "");
  return {
    title: (text("title") ?? "").replace(/\s+/g, " "),
    link: link?.["@_href"] ?? link?.["#text"] ?? "",
    date: Number.isNaN(time) ? "" : new Date(time).toISOString(),
  };
}
