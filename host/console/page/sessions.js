// The list of sessions, beside the one that is open.

/** @import { Listed, State, View } from "./types.js" */
import { sessionPath } from "./api.js";
import { arrange, blank, fill, h, tag } from "./dom.js";
import { count, counted, folder, moment } from "./format.js";
import { sessionPane } from "./session.js";

const NONE =
  "Calls show here as an agent makes them, and so does whatever needs your approval. " +
  "Set up a client with `toolcrib connect`, or try `toolcrib call fs.list` in a project.";

/** The session to come back to from another view. */
let lastOpened = "";

/**
 * @param {Listed} session
 * @param {boolean} isWaiting
 */
function describe(session, isWaiting) {
  return [
    h("strong", { title: session.workspace }, folder(session.workspace)),
    h("span", { class: "when" }, moment(session.last_ms)),
    h(
      "span",
      { class: "facts" },
      h("span", { class: "mono" }, session.id.slice(0, 6)),
      h("span", {}, counted(session.calls, "call")),
      session.failures > 0 && h("span", { class: "bad" }, `${count(session.failures)} failed`),
      session.repeating && tag("spinning", "warn"),
      isWaiting && tag("waiting", "warn"),
    ),
  ];
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @returns {View} */
export function sessionsView() {
  const search = h("input", {
    type: "search",
    placeholder: "Find a session",
    "aria-label": "Find a session",
    input: list,
  });
  const [links, rest, main] = [h("div", { class: "links" }), h("p", { class: "hint" }), h("div", { class: "pane" })];
  const side = h("nav", { class: "side", "aria-label": "Sessions" }, search, links, rest);
  /** @type {Map<string, { link: HTMLElement, drawn: string }>} */
  let entries = new Map();
  /** @type {State | undefined} */
  let state;
  /** @type {ReturnType<typeof sessionPane> | undefined} */
  let pane;
  let place = "";

  function list() {
    if (!state) return;
    const [before, words] = [entries, search.value.trim().toLowerCase()];
    entries = new Map();
    for (const session of state.sessions) {
      if (!`${session.id} ${session.workspace ?? ""}`.toLowerCase().includes(words)) continue;
      const isWaiting = state.waiting.some((item) => item.session === session.id);
      const drawn = JSON.stringify([session, isWaiting]);
      const link = before.get(session.id)?.link ?? h("a", { href: `#/${sessionPath(session.id)}` });
      if (before.get(session.id)?.drawn !== drawn) fill(link, ...describe(session, isWaiting));
      link.ariaCurrent = session.id === pane?.id ? "true" : null;
      entries.set(session.id, { link, drawn });
    }
    arrange(
      links,
      Array.from(entries.values(), ({ link }) => link),
    );
    const older = state.more_sessions > 0 && `And ${counted(state.more_sessions, "older session")}.`;
    fill(rest, entries.size === 0 && "No session matches. ", older);
  }

  return {
    element: h("div", { class: "sessions" }, side, main),
    update(next, [named = "", call = ""]) {
      state = next;
      // Without a name it stays where it is, rather than go to whichever session was active last.
      const id = decoded(named) || lastOpened || next.sessions[0]?.id;
      side.hidden = next.sessions.length === 0;
      if (!id) {
        fill(main, blank("No sessions yet", NONE));
        return;
      }
      if (!named) history.replaceState(null, "", `#/${sessionPath(id)}`);
      if (pane?.id !== id) {
        pane = sessionPane((lastOpened = id));
        fill(main, pane.element);
      }
      pane.update(next);
      if (place !== `${id}/${call}` && /^\d+$/.test(call)) pane.jump(Number(call));
      place = `${id}/${call}`;
      list();
    },
  };
}
