// A change to files: its diff, and the way to undo it.

/** @import { Change, Commit } from "./types.js" */
import { api, sessionPath } from "./api.js";
import { diffBlock } from "./code.js";
import { button, failure, fill, h, notice, tag } from "./dom.js";
import { counted } from "./format.js";

/**
 * @param {string} session
 * @param {Commit} commit
 * @param {boolean} isEager Whether to fetch the diff without being asked.
 */
export function changeBlock(session, { id, changes, more_changes = 0 }, isEager) {
  const path = `${sessionPath(session)}/changes/${id}`;
  const files = counted(changes.length + more_changes, "file");
  const listing = () =>
    h("ul", { class: "files" }, ...changes.map((file) => h("li", {}, `${file.effect} `, h("code", {}, file.path))));
  const [diff, outcome] = [h("div", {}, listing()), h("div", { role: "status" })];
  const actions = h("div", { class: "actions", tabindex: -1 });

  async function load() {
    try {
      const change = /** @type {Change} */ (await api(path));
      fill(diff, diffBlock(change.diff, `Change ${id}`));
      if (change.undone_by !== null) fill(actions, tag(`undone by change ${change.undone_by}`));
    } catch (error) {
      fill(diff, listing(), failure(error, load));
    }
  }

  function offer() {
    fill(
      actions,
      button("Undo", confirm, { class: "small" }),
      h("span", { class: "hint" }, `Change ${id}, to ${files}`),
    );
  }

  /** It takes a second click, somewhere else, since new calls move the cards. */
  function confirm() {
    const keep = () => {
      offer();
      actions.focus();
    };
    fill(
      actions,
      button("Cancel", keep, { class: "small" }),
      button(`Put ${files} back`, undo, { class: "small danger" }),
    );
    actions.focus();
  }

  async function undo() {
    fill(
      actions,
      h("span", { class: "hint" }, "Undoing… If it needs your approval, the question is at the top of the page."),
    );
    fill(outcome);
    actions.focus();
    try {
      const { text } = /** @type {{ text: string }} */ (await api(`${path}/undo`, {}));
      fill(actions, tag("undone"));
      fill(outcome, notice(text, "good"));
    } catch (error) {
      offer();
      fill(outcome, failure(error));
    }
  }

  offer();
  if (isEager) void load();
  else diff.append(button("Show the diff", load, { class: "small" }));
  return h("div", { class: "change" }, diff, actions, outcome);
}
