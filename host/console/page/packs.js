// The packs, and what each has been granted.

/** @import { Pack, View } from "./types.js" */
import { api } from "./api.js";
import { blank, failure, fill, h, notice, prose, tag } from "./dom.js";
import { counted } from "./format.js";

const ORIGINS = new Map([
  ["installed", "Installed"],
  ["server", "MCP servers"],
  ["built-in", "Built in"],
]);
/** The values of a grant that read better as words. */
const WORDS = new Map([
  [".", "the whole workspace"],
  ["*", "any"],
  ["", "yes"],
]);
const INTRO =
  "A pack can do only what it was granted. Change that at a terminal, with `toolcrib grant` and `toolcrib revoke`.";

/** @param {string | null} tier */
export function tierTag(tier) {
  return tag(tier ?? "no grant", tier === "safe" ? "good" : tier === "sensitive" ? "warn" : tier ? "bad" : "");
}

/** @param {string[]} allow Each is `KIND=VALUE`, or a kind alone. */
function grants(allow) {
  /** @type {Map<string, string[]>} */
  const kinds = new Map();
  for (const entry of allow) {
    const [kind = "", ...value] = entry.split("=");
    kinds.set(kind, [...(kinds.get(kind) ?? []), value.join("=")]);
  }
  if (kinds.size === 0) return h("p", { class: "faint" }, "No files, programs or hosts");
  const lines = [...kinds].flatMap(([kind, values]) => [
    h("dt", {}, kind),
    h("dd", {}, ...values.map((value) => (WORDS.has(value) ? h("span", {}, WORDS.get(value)) : h("code", {}, value)))),
  ]);
  return h("dl", { class: "grants" }, ...lines);
}

/** @param {Pack} pack */
function line(pack) {
  const tools = h("p", { class: "names" }, ...pack.tools.map((tool) => h("code", {}, tool)));
  return h(
    "article",
    { class: "pack", "aria-label": pack.name },
    h("header", {}, h("h3", {}, pack.name), h("span", { class: "faint" }, pack.version), tierTag(pack.tier)),
    h(
      "div",
      {},
      h("p", { class: "about" }, ...prose(pack.description)),
      pack.source && h("p", { class: "hint" }, ...prose(`From ${pack.source}`)),
      pack.tools.length > 0 && h("details", {}, h("summary", {}, counted(pack.tools.length, "tool")), tools),
      ...pack.notes.map((note) => notice(note, "warn")),
    ),
    grants(pack.allow),
  );
}

/** @returns {View} */
export function packsView() {
  const search = h("input", { type: "search", placeholder: "Filter packs", "aria-label": "Filter packs", input: draw });
  const body = h("div", {}, h("p", { class: "hint" }, "Loading…"));
  /** @type {Pack[] | undefined} */
  let packs;

  function draw() {
    if (!packs) return;
    const words = search.value.trim().toLowerCase();
    const found = packs.filter((pack) =>
      [pack.name, pack.description, pack.tier, ...pack.tools, ...pack.allow].join(" ").toLowerCase().includes(words),
    );
    const groups = [...Map.groupBy(found, ({ origin }) => origin)]
      .sort(([a], [b]) => Number(a === "built-in") - Number(b === "built-in"))
      .flatMap(([origin, some]) => [
        h("h2", {}, ORIGINS.get(origin) ?? origin),
        h("div", { class: "panel" }, ...some.map(line)),
      ]);
    fill(
      body,
      found.length === 0 && blank("No pack matches", "Try a pack's name, a tool, a host or a program."),
      ...groups,
    );
  }

  async function load() {
    try {
      ({ packs } = /** @type {{ packs: Pack[] }} */ (await api("packs")));
      draw();
    } catch (error) {
      fill(body, failure(error, load));
    }
  }

  void load();
  const head = [
    h("h1", {}, "Packs"),
    h("p", { class: "intro" }, ...prose(INTRO)),
    h("div", { class: "filters" }, search),
  ];
  return { element: h("div", { class: "page" }, ...head, body), update: () => undefined };
}
