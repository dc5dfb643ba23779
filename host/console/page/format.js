// Numbers, times and names in words.

const NUMBER = new Intl.NumberFormat("en");
const CLOCK = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

/** @param {number} number */
export const count = (number) => NUMBER.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} microseconds */
export function duration(microseconds) {
  const ms = microseconds / 1000;
  if (ms < 0.1) return `${Math.round(microseconds)} µs`;
  if (ms < 999.5) return `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** @param {number} ms Since 1970. */
export const clock = (ms) => CLOCK.format(ms);

/**
 * The time of day, with the day if that is not today.
 * @param {number} ms
 */
export function moment(ms) {
  const isToday = new Date(ms).toDateString() === new Date().toDateString();
  return isToday ? clock(ms) : `${DAY.format(ms)}, ${clock(ms).slice(0, 5)}`;
}

/**
 * A workspace's last folder, after its machine if it is remote.
 * @param {string | null} workspace
 */
export function folder(workspace) {
  if (!workspace) return "Unknown workspace";
  const machine = /^[^/:]+:/.exec(workspace)?.[0] ?? "";
  return machine + (workspace.slice(machine.length).split("/").findLast(Boolean) ?? "/");
}
