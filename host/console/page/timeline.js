// A session's calls from first to last, as bars whose height is their time.
//
// Calls are spaced evenly, and the clock is on the axis: they take milliseconds and come minutes apart, so on a true
// scale they would be a few hairlines. Where they outnumber the bars, a bar stands for several.

/** @import { Row } from "./types.js" */
import { hasFailed } from "./card.js";
import { fill, h } from "./dom.js";
import { clock, count, duration } from "./format.js";

const [NARROWEST_BAR, WIDEST_BAR, MOST_BARS] = [6, 40, 200];
const TICK_WIDTH = 150;

/** @param {Row} row */
const time = (row) => row.duration_us ?? 0;

/** @param {Row[]} rows */
const slowest = (rows) => rows.reduce((a, b) => (time(b) > time(a) ? b : a));

/** @param {Row} row */
const tone = (row) =>
  hasFailed(row) ? "failed" : row.status === "running" ? "running" : row.changes ? "changed" : "ok";

/** @param {(n: number) => void} jump */
export function timeline(jump) {
  const bars = h("div", { class: "bars", role: "slider", tabindex: 0, "aria-label": "Timeline", "aria-valuemin": 1 });
  const [axis, caption] = [h("div", { class: "axis", "aria-hidden": "true" }), h("p", { class: "caption" })];
  const key = Object.entries({ changed: "changed files", failed: "failed", running: "unfinished" }).map(
    ([name, words]) => h("span", { class: name }, words),
  );
  const legend = h("p", { class: "legend", "aria-hidden": "true" }, ...key);
  const element = h("div", { class: "timeline panel" }, h("div", { class: "above" }, caption, legend), bars, axis);
  /** @type {{ all: Row[], matching: (row: Row) => boolean, shown: Row[] }} */
  let data = { all: [], matching: () => true, shown: [] };
  /** @type {{ rows: Row[], lead: Row }[]} */
  let buckets = [];
  let [width, at] = [0, -1];

  function draw() {
    const { all, matching, shown } = data;
    const size = Math.ceil(all.length / Math.max(1, Math.min(MOST_BARS, Math.floor(width / NARROWEST_BAR))));
    buckets = [];
    for (let from = 0; from < all.length; from += size) {
      const rows = all.slice(from, from + size);
      const found = rows.filter(matching);
      // A click leads to the call that a person is likeliest to be after.
      const lead =
        found.find(hasFailed) ?? found.find((row) => row.status === "running") ?? slowest(found.length ? found : rows);
      buckets.push({ rows, lead });
    }
    const scale = (/** @type {Row} */ row) => Math.log1p(time(row) / 200);
    const top = Math.max(1, ...buckets.map(({ rows }) => scale(slowest(rows))));
    const listed = new Set(shown);
    // The same elements, since a click is lost if its target is replaced between the press and the release.
    while (bars.children.length > buckets.length) bars.lastChild?.remove();
    buckets.forEach(({ rows, lead }, place) => {
      const bar = /** @type {HTMLElement} */ (bars.children[place] ?? bars.appendChild(h("i")));
      bar.className = matching(lead) ? tone(lead) : "other";
      bar.classList.toggle("listed", shown.length < all.length / 2 && rows.some((row) => listed.has(row)));
      bar.style.setProperty("--height", `${lead.status === "running" ? 100 : 6 + (94 * scale(slowest(rows))) / top}%`);
    });

    const used = Math.min(width, buckets.length * WIDEST_BAR);
    bars.style.maxWidth = axis.style.maxWidth = `${buckets.length * WIDEST_BAR}px`;
    const steps = Math.min(all.length - 1, Math.floor(used / TICK_WIDTH));
    const ticks = Array.from(
      { length: steps + 1 },
      (_, step) => all[Math.round((step * (all.length - 1)) / (steps || 1))],
    );
    fill(axis, ...ticks.map((row) => row && h("span", {}, clock(row.start_ms))));
    bars.ariaValueMax = String(buckets.length);
    point(Math.min(at, buckets.length - 1));
  }

  /** @param {number} place A bar, or -1 for none. */
  function point(place) {
    bars.querySelector(".pointed")?.classList.remove("pointed");
    bars.children[(at = place)]?.classList.add("pointed");
    const bucket = buckets[place];
    const several = (buckets[0]?.rows.length ?? 1) > 1;
    let words = several
      ? `Each bar is the slowest of ${count(buckets[0]?.rows.length ?? 1)} calls`
      : "Calls in order. Taller is slower";
    if (bucket) {
      const { lead } = bucket;
      const outcome =
        lead.duration_us === null ? (lead.error ?? "unfinished") : `${lead.status} in ${duration(lead.duration_us)}`;
      words = `#${lead.n} ${lead.tool}, ${outcome}, at ${clock(lead.start_ms)}${lead.title && `: ${lead.title}`}`;
    }
    fill(caption, words);
    bars.ariaValueNow = String(Math.max(place, 0) + 1);
    bars.ariaValueText = `${words}. Enter opens the call.`;
  }

  function open() {
    const bucket = buckets[at];
    if (bucket) jump(bucket.lead.n);
  }

  /** @param {MouseEvent} event */
  function pointAt(event) {
    point([...bars.children].findIndex((bar) => bar === event.target));
  }

  bars.addEventListener("pointermove", pointAt);
  bars.addEventListener("click", (event) => {
    pointAt(event);
    open();
  });
  for (const name of ["pointerleave", "blur"]) {
    bars.addEventListener(name, () => {
      point(-1);
    });
  }
  bars.addEventListener("keydown", (event) => {
    const last = buckets.length - 1;
    const moves = {
      ArrowLeft: at < 0 ? last : at - 1,
      ArrowRight: at + 1,
      PageDown: at - 10,
      PageUp: at + 10,
      Home: 0,
      End: last,
    };
    const place = new Map(Object.entries(moves)).get(event.key);
    if (place !== undefined) point(Math.max(0, Math.min(last, place)));
    else if (event.key === "Enter" || event.key === " ") open();
    else return;
    event.preventDefault();
  });
  new ResizeObserver(([entry]) => {
    if (!entry || entry.contentRect.width === width) return;
    width = entry.contentRect.width;
    requestAnimationFrame(draw);
  }).observe(element);

  return {
    element,
    /**
     * @param {Row[]} all In order.
     * @param {(row: Row) => boolean} matching
     * @param {Row[]} shown Those whose cards are on the page.
     */
    show(all, matching, shown) {
      data = { all, matching, shown };
      draw();
    },
  };
}
