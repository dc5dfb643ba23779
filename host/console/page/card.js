// One call: a line that opens into all that the log knows of it.

/** @import { Call, Row } from "./types.js" */
import { api, sessionPath } from "./api.js";
import { changeBlock } from "./change.js";
import { codeBlock } from "./code.js";
import { button, failure, fill, h, tag } from "./dom.js";
import { eventList } from "./events.js";
import { clock, count, counted, duration } from "./format.js";

/** @typedef {{ session: string, rows: Map<number, Row>, waiting: Set<number>, jump: (n: number) => void }} Context */
/** @typedef {{ element: HTMLDetailsElement, update: () => void, reveal: () => void }} Card */

const MOST_NESTED = 30;
/** Each is fetched with its card. */
const MOST_DIFFS = 5;
const STATUS = { ok: "Done", failed: "Failed", denied: "Denied", running: "Unfinished" };

/** @param {Row} row */
export const hasFailed = ({ status }) => status === "failed" || status === "denied";

/**
 * @param {Row} row
 * @param {boolean} isWaiting
 */
function headline(row, isWaiting) {
  return [
    h("span", {
      class: `status ${row.status}`,
      role: "img",
      "aria-label": STATUS[row.status],
      title: STATUS[row.status],
    }),
    h("span", { class: "number" }, `#${row.n}`),
    h("span", { class: "what" }, h("b", {}, row.tool), " ", h("span", {}, row.title)),
    h(
      "span",
      { class: "tags" },
      row.caller !== null && tag(`in #${row.caller}`, "caller"),
      row.repeated > 0 && tag(`${row.repeated} in a row`, "warn"),
      isWaiting ? tag("waiting for you", "warn") : row.asked && tag("asked"),
      row.changes > 0 && tag("changed", "info"),
      row.error && tag(row.error, "bad"),
    ),
    h("span", { class: "took" }, row.duration_us === null ? (hasFailed(row) ? "–" : "…") : duration(row.duration_us)),
    h("span", { class: "when" }, clock(row.start_ms)),
  ];
}

/**
 * @param {string} label
 * @param {...(Node | false)} content
 */
const field = (label, ...content) => h("div", { class: "field" }, h("dt", {}, label), h("dd", {}, ...content));

/**
 * Each by its name, with a string as it is and not in JSON's escapes.
 * @param {unknown} values
 */
function argumentList(values) {
  if (typeof values !== "object" || values === null || Array.isArray(values))
    return codeBlock(JSON.stringify(values ?? null), "Arguments");
  const pairs = Object.entries(values).flatMap(([name, value]) => {
    const short = JSON.stringify(value);
    const text =
      typeof value === "string" && value ? value : short.length > 80 ? JSON.stringify(value, null, 2) : short;
    return [h("span", { class: "faint" }, name), h("span", {}, text)];
  });
  if (pairs.length === 0) return h("span", { class: "faint" }, "None");
  return h("div", { class: "code pairs", tabindex: 0, role: "group", "aria-label": "Arguments" }, ...pairs);
}

/** @param {Call} call */
function timing({ start_ms, duration_us, mode, attempts, tokens }) {
  const facts = [
    `Started at ${clock(start_ms)}${mode ? ` in ${mode} mode` : ""}`,
    duration_us !== null && `took ${duration(duration_us)}`,
    attempts !== null && attempts > 1 && counted(attempts, "attempt"),
    tokens && `${count(tokens.input)} tokens in and ${count(tokens.output)} out`,
  ];
  return h("span", {}, facts.filter(Boolean).join(", "));
}

/**
 * @param {Context} context
 * @param {number} n
 * @returns {Card}
 */
export function callCard(context, n) {
  const [summary, body] = [h("summary"), h("div", { class: "inside" })];
  const element = h("details", { class: "card", "data-call": n, toggle: load }, summary, body);
  /** @type {Row | undefined} */
  let drawn;
  /** @type {Row | undefined} */
  let loaded;
  let shown = "";
  let wasWaiting = false;
  // These two outlast a new drawing, as they have states of their own.
  /** @type {Map<number, Card>} */
  const nested = new Map();
  /** @type {Map<number, HTMLElement>} */
  const changes = new Map();

  function load() {
    if (!element.open || loaded === drawn) return;
    const row = (loaded = drawn);
    if (!body.hasChildNodes()) fill(body, h("p", { class: "hint" }, "Loading…"));
    api(`${sessionPath(context.session)}/calls/${n}`).then(
      (call) => {
        // Drawing the same again would only lose the reader's place.
        if (loaded !== row || JSON.stringify(call) === shown) return;
        shown = JSON.stringify(call);
        fill(body, particulars(/** @type {Call} */ (call)));
      },
      (/** @type {unknown} */ error) => {
        [loaded, shown] = [undefined, ""];
        fill(body, failure(error, load));
      },
    );
  }

  /** @param {Call} call */
  function particulars(call) {
    const commits = call.events.filter((event) => event.event === "committed");
    commits.forEach((commit, at) => {
      if (!changes.has(commit.id)) changes.set(commit.id, changeBlock(context.session, commit, at < MOST_DIFFS));
    });
    for (const inner of call.nested.slice(0, MOST_NESTED))
      if (!nested.has(inner)) nested.set(inner, callCard(context, inner));
    for (const card of nested.values()) card.update();
    const next = call.nested[MOST_NESTED];
    const rest = () => {
      context.jump(next ?? n);
    };
    const events = eventList(call);
    const absent = hasFailed(call)
      ? "Its host stopped before the call ended."
      : "None yet. The call is running, or waiting for a person.";
    return h(
      "dl",
      {},
      field("Arguments", argumentList(call.arguments)),
      field(
        hasFailed(call) ? "Error" : "Result",
        call.result
          ? codeBlock(call.result, "Result")
          : h("span", { class: "faint" }, call.result === null ? absent : "Empty"),
      ),
      changes.size > 0 && field("Changes", ...changes.values()),
      nested.size > 0 &&
        field(
          "Nested calls",
          h("div", { class: "cards panel" }, ...Array.from(nested.values(), (card) => card.element)),
          next !== undefined &&
            button(`List the other ${count(call.nested.length - MOST_NESTED)}`, rest, { class: "small" }),
        ),
      events && field("Decisions", events),
      field("Time", timing(call)),
    );
  }

  return {
    element,
    update() {
      const row = context.rows.get(n);
      const isWaiting = row?.status === "running" && context.waiting.has(n);
      if (row && (row !== drawn || isWaiting !== wasWaiting)) fill(summary, ...headline(row, isWaiting));
      [drawn, wasWaiting] = [row, isWaiting];
      // An unfinished call may have made nested calls, which leave its own row as it was.
      if (row?.status === "running" && element.open) loaded = undefined;
      load();
      for (const card of nested.values()) card.update();
    },
    reveal() {
      element.open = true;
      summary.focus({ preventScroll: true });
      const { top } = element.getBoundingClientRect();
      if (top < 60 || top > innerHeight * 0.6) scrollBy(0, top - innerHeight * 0.3);
    },
  };
}
