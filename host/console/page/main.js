// Follows the console's state, and shows the view that the address names.

/** @import { State, View } from "./types.js" */
import { api, ApiError, hasToken, takeToken } from "./api.js";
import { blank, fill, h, notice, part } from "./dom.js";
import { packsView } from "./packs.js";
import { rulesView } from "./rules.js";
import { sessionsView } from "./sessions.js";
import { showWaiting } from "./waiting.js";

const RETRY_MS = 1500;
const VIEWS = new Map([
  ["sessions", sessionsView],
  ["packs", packsView],
  ["rules", rulesView],
]);
const LINK = { live: "Live", lost: "Disconnected", locked: "No access" };
const LOST =
  "The console does not answer, so what is below may be out of date. This page keeps trying. " +
  "If `toolcrib console` has stopped, start it and open the new address.";

/** @type {State | undefined} */
let state;
/** @type {{ name: string, view: View } | undefined} */
let shown;
let troubleSaid = "";

function route() {
  if (!state) return;
  const [first = "", ...path] = location.hash.slice(2).split("/");
  const name = VIEWS.has(first) ? first : "sessions";
  if (shown?.name !== name) {
    shown = { name, view: (VIEWS.get(name) ?? sessionsView)() };
    fill(part("view"), shown.view.element);
    for (const link of part("views").querySelectorAll("a"))
      link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  shown.view.update(state, path);
}

/**
 * @param {keyof LINK} link
 * @param {string} trouble
 */
function report(link, trouble) {
  part("link").dataset.state = link;
  fill(part("link"), h("span", {}, LINK[link]));
  // A screen reader would read it again.
  if (trouble !== troubleSaid) fill(part("trouble"), trouble && notice(trouble, "bad"));
  troubleSaid = trouble;
}

/**
 * @param {string} title
 * @param {string} text
 */
function lockOut(title, text) {
  state = undefined;
  report("locked", "");
  showWaiting([]);
  part("views").hidden = true;
  fill(part("view"), blank(title, text));
}

/** It goes on in a hidden tab, since the title has to change, and a host holds a call only while a page is watching. */
async function follow() {
  let since = "";
  for (;;) {
    try {
      state = /** @type {State} */ (await api(since ? `state?since=${encodeURIComponent(since)}` : "state"));
      since = state.version;
      report("live", state.problem ?? "");
      showWaiting(state.waiting);
      route();
    } catch (error) {
      if (!(error instanceof ApiError)) reportError(error);
      else if (error.status === 401) break;
      else report("lost", error.status ? error.message : LOST);
      since = "";
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  lockOut(
    "This token is not accepted",
    "Each run of `toolcrib console` makes a new one. Open the address that it printed last.",
  );
}

addEventListener("hashchange", () => {
  // A new address pasted into this tab differs only after the `#`, and so loads nothing by itself.
  if (takeToken()) start();
  else route();
});

let isFollowing = false;

function start() {
  if (isFollowing) return;
  isFollowing = true;
  shown = undefined;
  part("views").hidden = false;
  void follow().finally(() => (isFollowing = false));
}

takeToken();
if (hasToken()) start();
else
  lockOut(
    "This page needs its token",
    "Open the whole address that `toolcrib console` printed. It ends in `#token=…`.",
  );
