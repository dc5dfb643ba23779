// One session: its summary, timeline, tools and calls, kept current.

/** @import { Batch, Row, State, Waiting } from "./types.js" */
import { api, sessionPath } from "./api.js";
import { callList } from "./calls.js";
import { failure, fill, h } from "./dom.js";
import { summary, toolTable } from "./summary.js";
import { timeline } from "./timeline.js";

/** Where the table of tools has a column of its own. */
const WIDE = matchMedia("(width >= 80rem)");

/**
 * The calls that are sure to be waiting. A question has no call's number, but a call asks one at a time, and an
 * approval starts with its tool's name.
 * @param {Row[]} rows
 * @param {Waiting[]} questions
 */
function askers(rows, questions) {
  const unfinished = rows.filter((row) => row.status === "running");
  const top = unfinished.filter((row) => row.caller === null);
  if (top.length <= questions.length) return top;
  return [...Map.groupBy(unfinished, ({ tool }) => tool)].flatMap(([tool, same]) =>
    same.length <= questions.filter(({ question }) => question.startsWith(`${tool} `)).length ? same : [],
  );
}

/** @param {string} id */
export function sessionPane(id) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  /** @type {Waiting[]} */
  let questions = [];
  /** @type {Set<number>} */
  const waiting = new Set();
  const calls = callList(id, rows, waiting, (all, matching, shown) => {
    chart.show(all, matching, shown);
  });
  const chart = timeline(calls.jump);
  const table = toolTable(calls.onlyTool);
  const tools = h("details", { class: "tools", open: WIDE.matches }, h("summary", {}, "By tool"), table.element);
  // Assigned, so that the pane before this one is let go.
  WIDE.onchange = () => (tools.open = WIDE.matches);
  const [head, problem] = [h("div", {}, h("p", { class: "hint" }, "Loading…")), h("div")];
  const body = h("div", { class: "session", hidden: true }, chart.element, tools, calls.element);
  const element = h("div", {}, problem, head, body);
  let [cursor, version] = ["", ""];
  let isLoading = false;
  /** @type {number | undefined} */
  let wanted;

  /** Fetches what is new, and again if the state moved on meanwhile. */
  async function load() {
    if (isLoading) return;
    isLoading = true;
    try {
      for (let isCurrent = false; !isCurrent && element.isConnected;) {
        const asked = version;
        const query = cursor && `?cursor=${encodeURIComponent(cursor)}`;
        const batch = /** @type {Batch} */ (await api(sessionPath(id) + query));
        cursor = batch.cursor;
        if (batch.reset) rows.clear();
        for (const row of batch.calls) rows.set(row.n, row);
        if (batch.more) continue;
        isCurrent = asked === version;
        show(batch);
      }
    } catch (error) {
      version = "";
      if (body.hidden) fill(head);
      fill(problem, failure(error, load));
    } finally {
      isLoading = false;
    }
  }

  /** @param {Batch} batch */
  function show(batch) {
    body.hidden = false;
    fill(problem);
    fill(head, ...summary(batch.summary, questions.length));
    waiting.clear();
    for (const { n } of askers([...rows.values()], questions)) waiting.add(n);
    table.show(batch.tools);
    calls.refresh(batch.tools.map(({ tool }) => tool));
    if (wanted !== undefined) calls.jump(wanted);
    wanted = undefined;
  }

  return {
    id,
    element,
    /** @param {State} state */
    update(state) {
      questions = state.waiting.filter((item) => item.session === id);
      const listed = JSON.stringify([
        state.sessions.find((session) => session.id === id) ?? state.version,
        questions.map((item) => item.id),
      ]);
      if (listed === version) return;
      version = listed;
      void load();
    },
    /** @param {number} n */
    jump(n) {
      if (body.hidden) wanted = n;
      else calls.jump(n);
    },
  };
}
