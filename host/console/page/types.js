// What the API answers. This file is for the type checker, and the page never loads it.

/**
 * @typedef {object} State
 * @property {string} version
 * @property {string | null} problem
 * @property {Waiting[]} waiting
 * @property {Listed[]} sessions
 * @property {number} more_sessions
 */

/** @typedef {"once" | "session" | "always" | "no"} Answer */

/**
 * @typedef {object} Waiting
 * @property {string} id
 * @property {string | null} tenant
 * @property {string} workspace
 * @property {string} session
 * @property {number} time_ms
 * @property {"approval" | "question"} kind
 * @property {string} question The host's words.
 * @property {string} detail The tool's words.
 * @property {"diff" | "json" | "text"} detail_kind
 * @property {string | null} standing
 * @property {Answer[]} answers
 * @property {string[]} options
 */

/**
 * @typedef {object} Listed
 * @property {string} id
 * @property {string | null} workspace
 * @property {number} first_ms
 * @property {number} last_ms
 * @property {number} calls
 * @property {number} failures
 * @property {boolean} repeating
 */

/** @typedef {{ input: number, output: number }} Tokens */

/**
 * @typedef {object} Totals
 * @property {string | null} mode
 * @property {number} running
 * @property {number} refusals
 * @property {number} questions
 * @property {number} changes
 * @property {number} busy_us
 * @property {Tokens | null} tokens
 */

/** @typedef {Listed & Totals} Summary */
/** @typedef {{ tool: string, count: number, failures: number, p50_us: number, p95_us: number, max_us: number }} ToolRow */

/**
 * @typedef {object} Row
 * @property {number} n
 * @property {number | null} caller
 * @property {string} tool
 * @property {string} title
 * @property {number} start_ms
 * @property {number | null} duration_us
 * @property {"running" | "ok" | "failed" | "denied"} status
 * @property {string | null} error
 * @property {number} changes
 * @property {boolean} asked
 * @property {number} repeated
 */

/** @typedef {{ cursor: string, more: boolean, reset: boolean, summary: Summary, tools: ToolRow[], calls: Row[] }} Batch */

/**
 * @typedef {object} Particulars
 * @property {string | null} mode
 * @property {unknown} arguments
 * @property {string | null} result
 * @property {number | null} attempts
 * @property {Tokens | null} tokens
 * @property {number[]} nested
 * @property {Logged[]} events
 * @property {number} more_events
 */

/** @typedef {Row & Particulars} Call */
/** @typedef {{ event: "committed", id: number, changes: { path: string, effect: string }[], more_changes?: number }} Commit */

/**
 * @typedef {Commit
 *   | { event: "allowed" | "refused", rule: string, message: string }
 *   | { event: "asked", question: string, answer: string }
 *   | { event: "inquired", question: string }
 *   | { event: "replied", reply: string | null }
 *   | { event: "hook", hook: string, when: string, outcome: string, reason: string | null, note: string | null,
 *       arguments: unknown, duration_us: number }
 *   | { event: "completed", tokens: [number, number] | null, duration_us: number }
 *   | { event: "repeated", count: number }
 *   | { event: "moved-on" }} Logged
 */

/** @typedef {{ diff: string, undone_by: number | null }} Change */

/**
 * @typedef {object} Pack
 * @property {string} name
 * @property {string} version
 * @property {string} description
 * @property {string} origin
 * @property {string | null} source
 * @property {string | null} tier
 * @property {string[]} allow
 * @property {string[]} tools
 * @property {string[]} notes
 */

/** @typedef {"allow" | "ask" | "deny"} Decision */
/** @typedef {{ decision: Decision, source: string, why: string, set: Decision | null }} Cell */
/** @typedef {{ tool: string, pack: string, tier: string, description: string, everywhere: Decision | null, cells: Cell[] }} Ruled */

/**
 * @typedef {object} Rules
 * @property {string} file
 * @property {string} version
 * @property {string} default_mode
 * @property {boolean} ask_every_call
 * @property {string[]} modes
 * @property {string | null} workspace
 * @property {string[]} notes
 * @property {Ruled[]} tools
 */

/**
 * @typedef {object} View What fills the page below the questions.
 * @property {HTMLElement} element
 * @property {(state: State, path: string[]) => void} update Called when the state or the address changes.
 */

export {};
