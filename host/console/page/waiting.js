// The approvals and questions that wait for a person. They stand above every view.

/** @import { Answer, Waiting } from "./types.js" */
import { api, ApiError, sessionPath } from "./api.js";
import { codeBlock, diffBlock } from "./code.js";
import { arrange, button, failure, fill, h, part, prose, tag, toast } from "./dom.js";
import { counted, moment } from "./format.js";
import { guard } from "./steady.js";

/** @typedef {(answer: { answer: Answer } | { reply: string }) => Promise<void>} Send */

/** @type {Record<Answer, string>} */
const LABELS = { once: "Allow once", session: "Allow for this session", always: "Always allow here", no: "Deny" };
const REPEAT = "If the agent has stopped waiting, tell it to repeat the call.";

const unsettle = guard(part("questions"));
/** @type {Map<string, HTMLElement>} */
let cards = new Map();

part("bell").addEventListener("click", () => {
  scrollTo(0, 0);
  part("waiting-title").focus({ preventScroll: true });
});

/** @param {Waiting[]} waiting */
export function showWaiting(waiting) {
  const before = cards;
  const fresh = waiting.filter(({ id }) => !before.has(id));
  if (fresh.length === 0 && waiting.length === before.size) return;

  const hadFocus = part("waiting").contains(document.activeElement);
  const total = waiting.length;
  // New ones go last, whatever their times, so that those being read keep their order.
  cards = new Map([...before].filter(([id]) => waiting.some((item) => item.id === id)));
  for (const item of fresh) cards.set(item.id, card(item));
  arrange(part("questions"), [...cards.values()]);
  part("waiting").hidden = part("bell").hidden = total === 0;
  fill(part("waiting-title"), `${counted(total, "call")} ${total === 1 ? "is" : "are"} waiting for you`);
  fill(part("bell"), `${total} waiting`);
  fill(part("herald"), fresh[0] && `Waiting for you: ${fresh[0].question}`);
  document.title = total ? `(${total}) Waiting for you · Toolcrib` : "Toolcrib";
  part("icon").setAttribute("href", total ? "icon-waiting.svg" : "icon.svg");
  // Never to the next question's buttons, where a second press would answer it unread.
  if (hadFocus && !part("waiting").contains(document.activeElement)) {
    part(total ? "waiting-title" : "view").focus({ preventScroll: true });
  }
  unsettle();
}

/** @param {Waiting} item */
function card(item) {
  const isApproval = item.kind === "approval";
  const problem = h("div");
  let isSending = false;

  /** @type {Send} */
  async function send(answer) {
    if (isSending) return;
    isSending = true;
    element.ariaBusy = "true";
    fill(problem);
    try {
      await api("answer", { id: item.id, ...answer });
      if ("reply" in answer) toast(`Answered. ${REPEAT}`);
      else if (answer.answer !== "no") toast(`Allowed. ${REPEAT}`);
      else toast(isApproval ? "Denied." : "Declined.");
    } catch (error) {
      // A question that is gone takes its card with it.
      if (error instanceof ApiError && error.status === 404) toast(`Your answer was not taken. ${error.message}`);
      else fill(problem, failure(error));
      isSending = false;
      element.ariaBusy = null;
    }
  }

  const element = h(
    "article",
    { class: "question", "aria-labelledby": `question-${item.id}` },
    h(
      "p",
      { class: "facts" },
      tag(isApproval ? "Approval" : "Question", "warn"),
      item.tenant !== null && tag(`tenant ${item.tenant}`),
      h("span", { class: "mono" }, item.workspace),
      item.tenant === null && h("a", { href: `#/${sessionPath(item.session)}` }, `session ${item.session}`),
      h("span", {}, `since ${moment(item.time_ms)}`),
    ),
    h("h3", { id: `question-${item.id}`, class: isApproval ? "" : "quiet" }, ...prose(item.question)),
    ...(isApproval ? approval(item, send) : question(item, send)),
    problem,
  );
  return element;
}

/**
 * @param {Waiting} item
 * @param {Send} send
 */
function approval({ detail, detail_kind, answers, standing }, send) {
  const block =
    detail && (detail_kind === "diff" ? diffBlock(detail, "The change") : codeBlock(detail, "What it wants"));
  const more = h(
    "p",
    { class: "more", hidden: true },
    "There is more than fits here. Scroll the box to read all of it.",
  );
  if (block) {
    // Blank lines could push the end of a command out of sight, and some systems draw no scroll bar.
    new ResizeObserver(() => {
      requestAnimationFrame(() => (more.hidden = block.scrollHeight <= block.clientHeight + 1));
    }).observe(block);
  }
  const tones = { once: "primary", session: "", always: "", no: "danger" };
  const buttons = answers.map((answer) => button(LABELS[answer], () => send({ answer }), { class: tones[answer] }));
  return [
    block,
    more,
    h("div", { class: "actions" }, ...buttons),
    standing && h("p", { class: "hint" }, ...prose(standing)),
  ];
}

/**
 * @param {Waiting} item
 * @param {Send} send
 */
function question({ detail, options }, send) {
  const own = options.length ? "Or answer in your own words" : "Your answer";
  const field = h("input", {
    "aria-label": own,
    placeholder: own,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "off",
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    void send({ reply: field.value });
  };
  return [
    h("blockquote", { tabindex: 0, "aria-label": "The pack's words" }, detail),
    options.length > 0 &&
      h("div", { class: "actions" }, ...options.map((reply) => button(reply, () => send({ reply })))),
    h(
      "form",
      { class: "actions", submit },
      field,
      h("button", { class: "primary" }, "Send"),
      button("Decline", () => send({ answer: "no" }), { class: "danger" }),
    ),
  ];
}
