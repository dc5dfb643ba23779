// Keeps a click that was meant for something else from answering a question.
//
// Questions come and go by themselves, and push each other about. So their buttons take no click until they have stood
// still, in sight, for a moment. The person's own scrolling is no such movement.

const STILL_MS = 700;

/**
 * Guards every button in `region`.
 * @param {HTMLElement} region
 * @returns What to call when its content has changed.
 */
export function guard(region) {
  let isSteady = false;
  let wasPressedEarly = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const buttons = () => [...region.querySelectorAll("button")];
  const measure = () => buttons().map((button) => button.getBoundingClientRect());
  let places = measure();

  /** @param {boolean} steady */
  function mark(steady) {
    isSteady = steady;
    // Not `disabled`, which would drop the focus.
    for (const button of buttons()) button.ariaDisabled = steady ? null : "true";
  }

  function unsettle() {
    places = measure();
    mark(false);
    clearTimeout(timer);
    timer = setTimeout(mark, STILL_MS, true);
  }

  function check() {
    const isElsewhere = (/** @type {DOMRect} */ now, /** @type {number} */ at) => {
      const before = places[at];
      return !before || Math.hypot(now.x - before.x, now.y - before.y) > 2;
    };
    if (measure().some(isElsewhere)) unsettle();
  }

  const sizes = new ResizeObserver(check);
  for (const element of [document.body, region]) sizes.observe(element);
  addEventListener("scroll", () => (places = measure()), { passive: true });
  // The click that brings the window forward is no answer either.
  addEventListener("focus", unsettle);
  document.addEventListener("visibilitychange", unsettle);

  region.addEventListener("pointerdown", () => (wasPressedEarly = !isSteady), { capture: true });
  region.addEventListener(
    "click",
    (event) => {
      // A click made by a key has a `detail` of 0, and no press before it.
      const isEarly = !isSteady || (wasPressedEarly && event.detail > 0);
      if (!isEarly || !(event.target instanceof Element) || !event.target.closest("button")) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  return unsettle;
}
