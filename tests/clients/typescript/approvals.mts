// Usage: node approvals.mjs REVISION SERVER...
//
// Answers the server's questions through the official TypeScript client. The server must have the probe pack.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

import { type CallToolRequest, Client, type ElicitResult } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const LAST_WITH_HANDSHAKE = "2025-11-25";
const LOG = "log";
const PROTECTED = ".mcp.json";
const ONCE: ElicitResult = { action: "accept", content: { answer: "once" } };

const [revision, command, ...args] = process.argv.slice(2);
assert.ok(revision && command, "usage: approvals.mjs REVISION SERVER...");
const hasState = revision > LAST_WITH_HANDSHAKE;

/** What the person will answer, in order, and what they have been shown. */
const answers: (() => ElicitResult)[] = [];
const shown: string[] = [];

const client = new Client(
  { name: "approvals", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: hasState ? { pin: revision } : "legacy" } },
);
client.setRequestHandler("elicitation/create", ({ params }) => {
  shown.push(params.message);
  const answer = answers.shift();
  assert.ok(answer, `one question too many: ${params.message}`);
  return answer();
});

/** A call that adds a line to the log, and only then has to ask. */
function midway(text: string): CallToolRequest["params"] {
  const mark = { path: LOG, content: `${text}\n`, mode: "append" };
  const steps = [
    { do: "call", tool: "fs.write", arguments: mark },
    { do: "write", path: PROTECTED, text },
  ];
  return { name: "probe_sensitive", arguments: { steps } };
}

/** The error's text, or nothing if the call succeeded. */
async function failure(params: CallToolRequest["params"]): Promise<string> {
  const result = await client.callTool(params);
  return result.isError ? JSON.stringify(result.content) : "";
}

async function approveAndDecline(): Promise<void> {
  answers.push(
    () => ({ action: "decline" }),
    () => ONCE,
  );
  assert.match(await failure(midway("declined")), /the user declined/);
  assert.ok(!existsSync(PROTECTED));

  assert.equal(await failure(midway("approved\x1b")), "");
  assert.equal(readFileSync(PROTECTED, "utf8"), "approved\x1b");
  const message = shown.at(-1) ?? "";
  assert.ok(message.includes("+approved\\u{1b}") && !message.includes("\x1b"), message);
}

async function changeTheFileMeanwhile(): Promise<void> {
  answers.push(() => {
    writeFileSync(PROTECTED, "mine");
    return ONCE;
  });
  assert.match(await failure(midway("stale")), /changed while waiting/);
  assert.equal(readFileSync(PROTECTED, "utf8"), "mine");
}

async function replay(): Promise<void> {
  const call = midway("replayed");
  if (!hasState) {
    // The client holds nothing that it could send again: the same call is a new question.
    answers.push(
      () => ONCE,
      () => ({ action: "cancel" }),
    );
    assert.equal(await failure(call), "");
    writeFileSync(PROTECTED, "mine");
    assert.match(await failure(call), /the user declined/);
    return;
  }

  const { requestState } = await client.callTool(call, { allowInputRequired: true });
  assert.equal(typeof requestState, "string");
  const answered = { ...call, requestState, inputResponses: { approval: ONCE } };
  assert.equal(await failure(answered), "");
  assert.equal(readFileSync(PROTECTED, "utf8"), "replayed");
  writeFileSync(PROTECTED, "mine");
  await assert.rejects(failure(answered), /used up/);
}

await client.connect(new StdioClientTransport({ command, args, env: process.env as Record<string, string> }));
try {
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  await approveAndDecline();
  await changeTheFileMeanwhile();
  await replay();
} finally {
  await client.close();
}

assert.equal(answers.length, 0);
assert.equal(readFileSync(PROTECTED, "utf8"), "mine");
// One line for each call, however many requests it took.
const calls = ["declined", "approved\x1b", "stale", "replayed", ...(hasState ? [] : ["replayed"])];
assert.deepEqual(readFileSync(LOG, "utf8").trimEnd().split("\n"), calls);
