// One session: its summary, timeline, tools and calls, kept current.

/** @import { Batch, Row, State } from "./types.js" */
import { api, sessionPath } from "./api.js";
import { callList } from "./calls.js";
import { failure, fill, h } from "./dom.js";
import { summary, toolTable } from "./summary.js";
import { timeline } from "./timeline.js";

/** Where the table of tools has a column of its own. */
const WIDE = matchMedia("(width >= 80rem)");

/** @param {string} id */
export function sessionPane(id) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  const calls = callList(id, rows, (all, matching, shown) => {
    chart.show(all, matching, shown);
  });
  const chart = timeline(calls.jump);
  const table = toolTable(calls.onlyTool);
  const tools = h("details", { class: "tools", open: WIDE.matches }, h("summary", {}, "By tool"), table.element);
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
      for (let loaded = ""; loaded !== version && element.isConnected;) {
        /** @type {string} */
        const asked = version;
        const query = cursor && `?cursor=${encodeURIComponent(cursor)}`;
        const batch = /** @type {Batch} */ (await api(sessionPath(id) + query));
        cursor = batch.cursor;
        if (batch.reset) rows.clear();
        for (const row of batch.calls) rows.set(row.n, row);
        if (batch.more) continue;
        loaded = asked;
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
    fill(head, ...summary(batch.summary));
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
      const listed = JSON.stringify(state.sessions.find((session) => session.id === id) ?? state.version);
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
