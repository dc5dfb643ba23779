// A session in figures.

/** @import { Summary, ToolRow } from "./types.js" */
import { arrange, button, fill, h, notice, tag } from "./dom.js";
import { count, duration, folder, moment } from "./format.js";

const SPINNING =
  "This session seems to be spinning: it keeps making the same call. The mark goes when it does something else.";

/**
 * @param {string} label
 * @param {string} value
 * @param {string} [tone]
 */
const figure = (label, value, tone) => h("div", {}, h("dt", {}, label), h("dd", { class: tone }, value));

/**
 * @param {Summary} session
 * @param {number} waiting How many of its calls wait for a person.
 */
export function summary(session, waiting) {
  const { failures, running, tokens } = session;
  return [
    h(
      "div",
      { class: "title" },
      h("h1", {}, folder(session.workspace)),
      h(
        "p",
        { class: "facts" },
        session.mode && tag(`${session.mode} mode`),
        h("span", { class: "mono" }, session.workspace),
        h("span", {}, `session ${session.id}`),
        h("span", {}, `${moment(session.first_ms)} to ${moment(session.last_ms)}`),
      ),
    ),
    session.repeating && notice(SPINNING, "warn"),
    h(
      "dl",
      { class: "figures" },
      figure("Calls", count(session.calls)),
      waiting > 0 && figure("Waiting", count(waiting), "warn"),
      running > waiting && figure("Unfinished", count(running - waiting), "warn"),
      figure("Failed", count(failures), failures ? "bad" : ""),
      figure("Refusals", count(session.refusals)),
      // The log has an approval only once it is answered, so until then this would be too low.
      !waiting && figure("Questions", count(session.questions)),
      figure("Changes", count(session.changes)),
      figure("Time in tools", duration(session.busy_us)),
      tokens && figure("Tokens in", count(tokens.input)),
      tokens && figure("Tokens out", count(tokens.output)),
    ),
  ];
}

/**
 * The count, failures and times of each tool, the busiest first.
 * @param {(tool: string) => void} choose
 */
export function toolTable(choose) {
  const heads = ["Tool", "Calls", "Failed", "p50", "p95", "Max"].map((name) => h("th", { scope: "col" }, name));
  const body = h("tbody");
  /** @type {Map<string, HTMLTableRowElement>} */
  const lines = new Map();

  /** @param {ToolRow} row */
  function line({ tool, count: calls, failures, p50_us, p95_us, max_us }) {
    const pick = () => {
      choose(tool);
    };
    const name = () =>
      h("th", { scope: "row" }, button(tool, pick, { class: "bare mono", title: `Show only ${tool}` }));
    const element = lines.get(tool) ?? h("tr", {}, name(), ...heads.slice(1).map(() => h("td")));
    lines.set(tool, element);
    const values = [count(calls), count(failures), ...[p50_us, p95_us, max_us].map(duration)];
    element.querySelectorAll("td").forEach((cell, at) => {
      fill(cell, values[at]);
      if (at === 1) cell.className = failures ? "bad" : "faint";
    });
    return element;
  }

  return {
    element: h(
      "div",
      { class: "panel" },
      h("table", { "aria-label": "By tool" }, h("thead", {}, h("tr", {}, ...heads)), body),
    ),
    /** @param {ToolRow[]} tools */
    show(tools) {
      // An agent can make up any number of names.
      arrange(
        body,
        tools
          .toSorted((a, b) => b.count - a.count)
          .slice(0, 200)
          .map(line),
      );
    },
  };
}
