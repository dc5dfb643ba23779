// Says why a cell of the table is as it is, and changes it.

/** @import { Cell, Decision, Ruled } from "./types.js" */
import { button, failure, fill, h, notice, prose } from "./dom.js";
import { tierTag } from "./packs.js";

/** @type {[Decision | null, string, string][]} */
const CHOICES = [
  [null, "No rule", "The mode, or a wider rule, decides."],
  ["allow", "Allow", "It starts without asking. The guard and protected paths still ask."],
  ["ask", "Ask", "It waits for your approval before it starts."],
  ["deny", "Deny", "It is not listed, and never runs."],
];

/**
 * Whether no rule could let the tool run.
 * @param {Cell} cell
 */
export const isFixed = ({ source }) => source === "ceiling" || source === "grant";

/**
 * Nothing is saved before Save, so a stray click or key grants nothing.
 * @param {HTMLElement} parent
 * @param {Ruled} tool
 * @param {string | null} mode
 * @param {Cell | undefined} cell None for every mode.
 * @param {(decision: Decision | null) => Promise<void>} save
 * @returns {Promise<unknown>} Settled once the dialog has closed.
 */
export function editRule(parent, tool, mode, cell, save) {
  const set = cell ? cell.set : tool.everywhere;
  // An entry that has no effect can still be taken out.
  const isEditable = !cell || !isFixed(cell) || set !== null;
  const problem = h("div");
  let [chosen, isSaving] = [set, false];
  const choices = CHOICES.map(([decision, label, words]) => {
    const checked = decision === set;
    const input = h("input", {
      type: "radio",
      name: "decision",
      checked,
      autofocus: checked,
      change: () => (chosen = decision),
    });
    return h("label", {}, input, h("b", {}, label), h("span", { class: "faint" }, words));
  });
  const close = () => {
    dialog.close();
  };

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    (chosen === set ? Promise.resolve() : save(chosen)).then(close, (/** @type {unknown} */ error) => {
      isSaving = false;
      fill(problem, failure(error));
    });
  }

  const form = h(
    "form",
    { submit },
    h(
      "header",
      {},
      h("h2", { id: "editing" }, h("code", {}, tool.tool), ` in ${mode ?? "every"} mode`),
      tierTag(tool.tier),
    ),
    h("p", { class: "about" }, ...prose(tool.description)),
    cell && notice(cell.why),
    isEditable
      ? h("fieldset", { "aria-label": "Rule" }, ...choices)
      : h("p", { class: "hint" }, "No rule can change that."),
    problem,
    h(
      "div",
      { class: "actions" },
      button(isEditable ? "Cancel" : "Close", close),
      isEditable && h("button", { class: "primary" }, "Save"),
    ),
  );
  const dialog = parent.appendChild(h("dialog", { "aria-labelledby": "editing" }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", resolve);
  }).finally(() => {
    dialog.remove();
  });
}
