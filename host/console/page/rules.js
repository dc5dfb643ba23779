// Whether each tool is allowed, asks or is denied in each mode.

/** @import { Decision, Ruled, Rules, View } from "./types.js" */
import { api, ApiError } from "./api.js";
import { blank, button, failure, fill, h, notice, toast } from "./dom.js";
import { tierTag } from "./packs.js";
import { editRule, isFixed } from "./rule-editor.js";

const EVERY_CALL = "`ask_every_call` is on, so whatever is not denied asks.";

/**
 * The table is one stop for the Tab key, and the arrows move within it.
 * @param {HTMLTableElement} table
 */
function steer(table) {
  const lines = [...table.rows].map((row) => [...row.querySelectorAll("button")]).filter((line) => line.length);
  let current = lines[0]?.[0];
  if (current) current.tabIndex = 0;
  table.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    if (current) current.tabIndex = -1;
    (current = target).tabIndex = 0;
  });
  table.addEventListener("keydown", (event) => {
    const down = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    const right = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (!current || (!down && !right)) return;
    const from = current;
    const row = lines.findIndex((line) => line.includes(from));
    lines[row + down]?.[(lines[row]?.indexOf(from) ?? 0) + right]?.focus();
    event.preventDefault();
  });
  return table;
}

/**
 * A name that wraps after a dot or an underscore.
 * @param {string} name
 */
const breakable = (name) => name.split(/(?<=[._])/).flatMap((piece) => [piece, h("wbr")]);

/** @returns {View} */
export function rulesView() {
  const search = h("input", { type: "search", placeholder: "Filter tools", "aria-label": "Filter tools", input: draw });
  const own = h("input", { type: "checkbox", change: draw });
  const workspace = h(
    "select",
    { "aria-label": "Workspace", change: () => void load() },
    h("option", { value: "" }, "Any workspace"),
  );
  const [intro, notes, body] = [h("p", { class: "intro" }, "Loading…"), h("div", { role: "status" }), h("div")];
  const key = h(
    "p",
    { class: "legend" },
    h("span", {}, h("span", { class: "cell ask set" }, "ask"), "your rule"),
    h("span", {}, h("span", { class: "cell ask" }, "ask"), "inherited"),
    h("span", {}, h("span", { class: "cell fixed" }, "off"), "beyond the mode or the grant"),
  );
  const filters = h("div", { class: "filters" }, search, workspace, h("label", {}, own, "Only my rules"), key);
  const element = h("div", { class: "page" }, h("h1", {}, "Rules"), intro, filters, notes, body);
  /** @type {Rules | undefined} */
  let rules;

  async function load() {
    const chosen = workspace.value;
    try {
      const loaded = /** @type {Rules} */ (
        await api(chosen ? `rules?workspace=${encodeURIComponent(chosen)}` : "rules")
      );
      if (chosen === workspace.value) show(loaded);
    } catch (error) {
      if (chosen !== workspace.value) return;
      rules = undefined;
      fill(intro);
      fill(notes);
      fill(body, failure(error, load));
    }
  }

  /** @param {Rules} next */
  function show(next) {
    rules = next;
    fill(intro, "Choose a cell to change it. It is saved in ", h("code", {}, next.file), " and holds at once.");
    fill(notes, next.ask_every_call && notice(EVERY_CALL), ...next.notes.map((note) => notice(note, "warn")));
    draw();
  }

  /**
   * @param {Ruled} tool
   * @param {string | null} mode
   * @param {Decision | null} decision
   */
  async function save({ tool }, mode, decision) {
    try {
      const edit = { version: rules?.version, tool, mode, decision, workspace: workspace.value || null };
      const saved = /** @type {Rules} */ (await api("rules", edit));
      show(saved);
      const where = mode ? `${mode} mode` : "every mode";
      const done = decision
        ? `Saved: ${decision} \`${tool}\` in ${where}.`
        : `Removed the rule for \`${tool}\` in ${where}.`;
      toast([done, ...saved.notes].join(" "));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      await load();
      toast("Nothing was saved, since the config had changed. The table is now up to date: choose again.");
    }
  }

  /**
   * @param {Ruled} tool
   * @param {string | null} mode
   * @param {number} [at] The mode's place.
   */
  function cell(tool, mode, at = -1) {
    const ruling = tool.cells[at];
    const set = ruling ? ruling.set : tool.everywhere;
    const decision = ruling && isFixed(ruling) ? "off" : (ruling?.decision ?? set);
    const place = `${tool.tool} in ${mode ?? "every mode"}`;
    const edit = async () => {
      await editRule(element, tool, mode, ruling, (chosen) => save(tool, mode, chosen));
      [...body.querySelectorAll("button")].find((button) => button.dataset.place === place)?.focus();
    };
    const attributes = {
      class: `cell ${decision === "off" ? "fixed" : (decision ?? "unset")} ${set ? "set" : ""}`,
      "aria-label": `${place}: ${decision ?? "no rule"}${set ? ", your rule" : ""}`,
      "aria-haspopup": "dialog",
      "data-place": place,
      tabindex: -1,
      title: ruling?.why,
    };
    return h("td", {}, button(decision ?? "–", edit, attributes));
  }

  function draw() {
    if (!rules) return;
    const { modes, default_mode } = rules;
    const words = search.value.trim().toLowerCase();
    const isRuled = (/** @type {Ruled} */ tool) =>
      tool.everywhere ?? tool.cells.some((one) => one.set ?? one.source === "rule");
    const found = rules.tools.filter(
      (tool) => `${tool.tool} ${tool.tier}`.includes(words) && (!own.checked || isRuled(tool)),
    );
    if (found.length === 0) {
      fill(body, blank("No tool matches", "Try the name of a pack, a tool or a tier."));
      return;
    }
    const heads = modes.map((mode) =>
      h("th", { scope: "col" }, mode, mode === default_mode && h("small", {}, "default")),
    );
    const line = (/** @type {Ruled} */ tool) =>
      h(
        "tr",
        {},
        h("th", { scope: "row", title: tool.description }, h("span", { class: "mono" }, ...breakable(tool.tool))),
        h("td", { class: "tier" }, tierTag(tool.tier)),
        ...modes.map((mode, at) => cell(tool, mode, at)),
        cell(tool, null),
      );
    const head = h(
      "tr",
      {},
      h("th", { scope: "col" }, "Tool"),
      h("th", { scope: "col", class: "tier" }, "Tier"),
      ...heads,
      h("th", { scope: "col" }, "every mode"),
    );
    const packs = [...Map.groupBy(found, ({ pack }) => pack).values()].map((tools) =>
      h("tbody", {}, ...tools.map(line)),
    );
    const table = steer(h("table", { "aria-label": "Rules" }, h("thead", {}, head), ...packs));
    const panel = body.querySelector(".rules") ?? h("div", { class: "rules panel" });
    // The panel stays, to keep its place when it scrolls sideways.
    fill(panel, table);
    if (!panel.isConnected) fill(body, panel);
  }

  void load();
  return {
    element,
    update({ sessions }) {
      const known = new Set(Array.from(workspace.options, ({ value }) => value));
      for (const value of new Set(sessions.map((session) => session.workspace))) {
        if (value && !known.has(value)) workspace.append(Object.assign(h("option", {}, value), { value }));
      }
    },
  };
}
