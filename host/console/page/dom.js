// Builds the page. Strings become text nodes here and nowhere become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */

// What draws nothing, passes for a space, or reorders its neighbours. The selector that ends an emoji is harmless.
const UNSEEN = /((?:(?![\n\t ]|(?<=\p{Extended_Pictographic})\u{fe0f})[\p{Cc}\p{Cf}\p{Z}\p{DI}\u{2800}]){1,64})/gu;
/** Past this many runs in one string, they are spelled out without an element each. */
const MOST_MARKS = 32;

/** @param {string} run */
const spell = (run) => Array.from(run, (c) => `\\u{${(c.codePointAt(0) ?? 0).toString(16)}}`).join("");

/**
 * The text with its unseen characters spelled out, for where no element can go.
 * @param {string} text
 */
export const plain = (text) => text.replace(UNSEEN, spell);

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (typeof child !== "string") return child ? [child] : [];
  const parts = child.split(UNSEEN);
  if (parts.length > 2 * MOST_MARKS) return [plain(child)];
  return parts.flatMap((part, at) =>
    at % 2 ? [h("mark", { title: "An unseen character" }, spell(part))] : nonEmpty(part),
  );
}

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
const nonEmpty = (text) => (text ? [text] : []);

/**
 * Makes an element. A function among the attributes listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (typeof value === "number" || typeof value === "string") element.setAttribute(name, plain(String(value)));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap(nodes));
}

/**
 * Gives `parent` these children, and moves as few as it can, since moving one loses its focus and its scrolling.
 * @param {Element} parent
 * @param {Element[]} wanted
 */
export function arrange(parent, wanted) {
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

/**
 * The host's sentences have names in backticks.
 * @param {string} text
 * @returns {Child[]}
 */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {Attributes} [attributes]
 */
export const button = (label, click, attributes = {}) => h("button", { type: "button", click, ...attributes }, label);

/**
 * @param {string} label
 * @param {string} [tone]
 */
export const tag = (label, tone = "") => h("span", { class: `tag ${tone}` }, label);

/**
 * @param {string} text
 * @param {string} [tone]
 */
export const notice = (text, tone = "") => h("p", { class: `notice ${tone}` }, ...prose(text));

/**
 * What stands in for a list with nothing in it, or a view that cannot be shown.
 * @param {string} title
 * @param {string} text
 */
export const blank = (title, text) => h("div", { class: "blank" }, h("h2", {}, title), h("p", {}, ...prose(text)));

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failure(error, retry) {
  const words = h("span", {}, ...prose(error instanceof Error ? error.message : String(error)));
  return h("p", { class: "notice bad", role: "alert" }, words, retry && button("Try again", retry));
}

/** @param {string} id An element of index.html. */
export function part(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * Says what came of something that the person did.
 * @param {string} text
 */
export function toast(text) {
  const words = h("p", {}, ...prose(text));
  fill(part("toast"), words);
  setTimeout(() => {
    words.remove();
  }, 7000);
}
