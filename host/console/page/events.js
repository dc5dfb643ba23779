// What was decided in a call, and by whom: rules, hooks, people and the model.

/** @import { Call, Logged } from "./types.js" */
import { h, prose, tag } from "./dom.js";
import { count, counted, duration } from "./format.js";

/**
 * @param {Logged} event
 * @returns {[label: string, tone: string, words: string] | undefined}
 */
function describe(event) {
  switch (event.event) {
    case "allowed":
    case "refused":
      return [event.event, event.event === "allowed" ? "good" : "bad", `Rule \`${event.rule}\`: ${event.message}`];
    case "asked":
      return ["asked", "warn", `${event.question.replace(/\.$/, "")}. The answer was \`${event.answer}\`.`];
    case "inquired":
      return ["question", "warn", event.question];
    case "replied":
      return ["answer", "", event.reply ?? "None was given."];
    case "hook": {
      const changed = event.arguments ? `The new arguments: ${JSON.stringify(event.arguments)}` : null;
      const ran = `\`${event.hook}\` ran ${event.when} the call: ${event.outcome} in ${duration(event.duration_us)}.`;
      const tone = ["denied", "withheld", "failed"].includes(event.outcome) ? "bad" : "info";
      return ["hook", tone, [ran, event.reason, event.note, changed].filter(Boolean).join(" ")];
    }
    case "completed": {
      const tokens = event.tokens ? `, with ${count(event.tokens[0])} tokens in and ${count(event.tokens[1])} out` : "";
      return ["model", "info", `It answered in ${duration(event.duration_us)}${tokens}.`];
    }
    case "repeated":
      return ["repeated", "warn", `The same call, ${event.count} times in a row.`];
    case "moved-on":
      return ["moved on", "", "The session stopped repeating itself."];
    case "committed":
      return undefined;
    default:
      // From a newer host.
      return [/** @type {{ event: string }} */ (event).event, "", ""];
  }
}

/** @param {Call} call */
export function eventList({ events, more_events }) {
  const items = events
    .map(describe)
    .filter((described) => described !== undefined)
    .map(([label, tone, words]) => h("li", {}, tag(label, tone), h("span", {}, ...prose(words))));
  const more = more_events > 0 && h("li", { class: "faint" }, h("span"), `And ${counted(more_events, "more event")}.`);
  return items.length > 0 && h("ul", { class: "events" }, ...items, more);
}
