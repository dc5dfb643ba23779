// A session's calls, newest first: filtered, and a page at a time, so that the page stays small however many there are.

/** @import { Row } from "./types.js" */
import { callCard, hasFailed } from "./card.js";
import { arrange, button, fill, h, toast } from "./dom.js";
import { count } from "./format.js";

const PAGE = 50;
/** How many newer calls are listed above one that is jumped to. */
const CONTEXT = 3;

/**
 * @param {string} session
 * @param {Map<number, Row>} rows All its calls by number. Call `refresh` when they change.
 * @param {Set<number>} waiting Those that wait for a person.
 * @param {(all: Row[], matching: (row: Row) => boolean, shown: Row[]) => void} onDrawn
 */
export function callList(session, rows, waiting, onDrawn) {
  const search = h("input", {
    type: "search",
    placeholder: "Filter calls",
    "aria-label": "Filter calls",
    input: refilter,
  });
  const tool = h("select", { "aria-label": "Tool", change: refilter });
  const [failed, nested] = [
    h("input", { type: "checkbox", change: refilter }),
    h("input", { type: "checkbox", change: refilter }),
  ];
  const number = h("input", {
    placeholder: "Go to #",
    "aria-label": "Go to call",
    inputmode: "numeric",
    pattern: "#?\\d+",
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (number.value) jump(Number(number.value.replace("#", "")));
  };
  const filters = [
    search,
    tool,
    h("label", {}, failed, "Failed"),
    h("label", {}, nested, "Nested"),
    h("form", { submit }, number),
  ];
  const list = h("div", { class: "cards panel" });
  const none = h("p", { class: "none" }, "No call matches.");
  const pagers = [pager(), pager()];
  const element = h(
    "section",
    { class: "calls", "aria-label": "Calls" },
    h("div", { class: "filters" }, ...filters),
    pagers[0]?.element,
    list,
    pagers[1]?.element,
  );
  /** @type {Row[]} In order. */
  let all = [];
  /** @type {Row[]} Newest first. */
  let found = [];
  /** @type {Map<number, ReturnType<typeof callCard>>} */
  let cards = new Map();
  /** The newest call to list. While it is infinite, the list follows the session. */
  let newest = Infinity;
  let [start, toolNames] = [0, ""];

  function pager() {
    const [range, turns] = [h("span"), { Newest: -Infinity, Newer: -PAGE, Older: PAGE, Oldest: Infinity }];
    const buttons = Object.entries(turns).map(([label, by]) => {
      const click = () => {
        turn(start + by);
      };
      return { by, element: button(label, click, { class: "small" }) };
    });
    const element = h("div", { class: "pager" }, range, ...buttons.map(({ element }) => element));
    const draw = () => {
      const end = start + cards.size;
      element.hidden = cards.size === found.length;
      fill(range, `${count(start + 1)}–${count(end)} of ${count(found.length)}`);
      for (const { by, element } of buttons)
        element.ariaDisabled = (by < 0 ? start === 0 : end === found.length) ? "true" : null;
    };
    return { element, draw };
  }

  /** @param {number} place Among those found. */
  function turn(place) {
    const first = place >= found.length ? found.length - PAGE : place;
    newest = first > 0 ? (found[first]?.n ?? Infinity) : Infinity;
    draw();
    if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
  }

  function refilter() {
    newest = Infinity;
    draw();
  }

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const [onlyTool, onlyFailed] = [tool.value, failed.checked];
    const matching = (/** @type {Row} */ row) =>
      (!onlyTool || row.tool === onlyTool) &&
      (!onlyFailed || hasFailed(row)) &&
      words.every((word) => `${row.tool} ${row.title} ${row.error ?? ""}`.toLowerCase().includes(word));
    // A nested call is in its caller's card. It is listed by itself as well where a filter would hide that card.
    const isFlat = nested.checked || onlyFailed || onlyTool !== "" || words.length > 0;
    found = all.filter((row) => matching(row) && (isFlat || isTop(row))).reverse();
    start = Math.max(
      0,
      found.findIndex((row) => row.n <= newest),
    );
    const shown = found.slice(start, start + PAGE);
    cards = new Map(shown.map(({ n }) => [n, cards.get(n) ?? callCard({ session, rows, waiting, jump }, n)]));
    for (const card of cards.values()) card.update();
    arrange(list, shown.length ? Array.from(cards.values(), (card) => card.element) : [none]);
    for (const { draw } of pagers) draw();
    onDrawn(all, matching, shown);
  }

  /** @param {Row} row */
  function isTop({ caller }) {
    return caller === null || !rows.has(caller);
  }

  /** @param {number} n A call to show and open, whatever the filters were. */
  function jump(n) {
    const row = rows.get(n);
    if (!row) {
      toast(`This session has no call #${n}.`);
      return;
    }
    if (!found.includes(row)) {
      [search.value, tool.value, failed.checked, nested.checked] = ["", "", false, !isTop(row)];
      refilter();
    }
    if (!cards.has(n)) turn(found.indexOf(row) - CONTEXT);
    cards.get(n)?.reveal();
  }

  return {
    element,
    jump,
    /** @param {string} name */
    onlyTool: (name) => {
      tool.value = tool.value === name ? "" : name;
      refilter();
    },
    /** @param {string[]} tools */
    refresh(tools) {
      const names = tools.toSorted().slice(0, 500);
      if (names.join() !== toolNames || tool.length === 0) {
        const chosen = tool.value;
        tool.replaceChildren(h("option", { value: "" }, "All tools"));
        for (const value of names)
          tool.append(Object.assign(h("option", {}, value), { value, selected: value === chosen }));
        toolNames = names.join();
      }
      all = [...rows.values()].sort((a, b) => a.n - b.n);
      // New calls must not push a card that is being read off the page.
      const open = [...cards.entries()].findLast(([, card]) => card.element.open)?.[0];
      const pushed = open === undefined ? 0 : all.filter((row) => row.n > open).length;
      if (newest === Infinity && pushed >= PAGE) newest = found[0]?.n ?? Infinity;
      draw();
    },
  };
}
