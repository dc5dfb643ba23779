// A tool's own text, set apart from the host's: commands, results and diffs.

import { button, h } from "./dom.js";
import { count, counted } from "./format.js";

/** A diff may have a hundred thousand lines, so it is drawn this many at a time. */
const LINES_AT_ONCE = 400;
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** @typedef {{ kind: "file" | "hunk" | "note" | "same" | "added" | "removed", text: string, old?: number, new?: number }} Line */

/**
 * @param {string} text
 * @param {string} label
 */
export const codeBlock = (text, label) =>
  h("pre", { class: "code", tabindex: 0, role: "group", "aria-label": label }, text);

/**
 * Every line is kept. Hunks are counted off, so that a removed `-- a` cannot pass for the start of another file.
 * @param {string} diff
 */
function parse(diff) {
  /** @type {Line[]} */
  const lines = [];
  let [old, oldLeft, fresh, freshLeft] = [0, 0, 0, 0];
  for (const text of diff.replace(/\n$/, "").split("\n")) {
    const [hunk, last] = [HUNK.exec(text), lines.at(-1)];
    if (hunk) {
      [old, oldLeft, fresh, freshLeft] = [Number(hunk[1]), Number(hunk[2] ?? 1), Number(hunk[3]), Number(hunk[4] ?? 1)];
      lines.push({ kind: "hunk", text });
    } else if (text.startsWith("-") && oldLeft > 0) {
      oldLeft--;
      lines.push({ kind: "removed", text, old: old++ });
    } else if (text.startsWith("+") && freshLeft > 0) {
      freshLeft--;
      lines.push({ kind: "added", text, new: fresh++ });
    } else if (text.startsWith(" ") && oldLeft > 0) {
      [oldLeft, freshLeft] = [oldLeft - 1, freshLeft - 1];
      lines.push({ kind: "same", text, old: old++, new: fresh++ });
    } else if (text.startsWith("+++ ") && last?.kind === "note" && last.text.startsWith("--- ")) {
      lines[lines.length - 1] = { kind: "file", text: heading(last.text.slice(4), text.slice(4)) };
    } else {
      // The host says in brackets that it cut the hunk short.
      if (text.startsWith("[")) oldLeft = freshLeft = 0;
      lines.push({ kind: "note", text });
    }
  }
  return lines;
}

/**
 * @param {string} before A path in backticks, and what it is if it is not a plain file.
 * @param {string} after
 */
function heading(before, after) {
  const bare = (/** @type {string} */ label) => label.replace(/^`(.*)`/, "$1");
  if (before === after) return bare(after);
  if (before === `${after} (absent)`) return `${bare(after)} (new)`;
  if (after === `${before} (absent)`) return `${bare(before)} (removed)`;
  return `${bare(before)} → ${bare(after)}`;
}

/** @param {Line} line */
function draw(line) {
  const { kind, text } = line;
  if (line.old === undefined && line.new === undefined) return h("div", { class: kind }, text);
  const words = h(kind === "added" ? "ins" : kind === "removed" ? "del" : "span", {}, text);
  return h("div", { class: `line ${kind}`, "data-old": line.old, "data-new": line.new }, words);
}

/**
 * @param {string} diff In the unified format.
 * @param {string} label
 */
export function diffBlock(diff, label) {
  const lines = parse(diff);
  const block = h("div", { class: "code diff", tabindex: 0, role: "group", "aria-label": label });
  const total = (/** @type {Line["kind"]} */ kind) => lines.filter((line) => line.kind === kind).length;
  if (total("file") > 1) {
    const sum = `${counted(total("file"), "file")}, +${count(total("added"))} −${count(total("removed"))}`;
    block.append(h("div", { class: "note" }, sum));
  }

  /** @param {number} from */
  function reveal(from) {
    const to = from + LINES_AT_ONCE;
    block.append(...lines.slice(from, to).map(draw));
    if (to >= lines.length) return;
    const more = button(`Show more (${counted(lines.length - to, "line")} left)`, () => {
      block.focus({ preventScroll: true });
      more.remove();
      reveal(to);
    });
    block.append(more);
  }
  reveal(0);
  return block;
}
