// Usage: node console-markup.mjs BINARY
// Puts markup and unseen characters wherever a tool's words reach the console.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import type { Locator } from "playwright-core";

import { button, figure, openCard, question, Visit } from "./console-visit.mjs";

const MARKUP = `"'><img src=x onerror="document.title='owned'"><script>document.title='owned'</script>&amp;`;
const NAME = "<img src=x onerror=alert(1)>.txt";

async function has(place: Locator, text: string): Promise<void> {
  const shown = await place.innerText();
  assert.ok(shown.includes(text), shown);
}

await Visit.run(async (visit) => {
  // Without the page's own policy, so that the way it is built has to stand by itself.
  const page = await visit.open({ bypassCSP: true });
  const holdsOnlyText = async (): Promise<void> => {
    assert.equal(await page.locator("main img, body script").count(), 0);
    assert.notEqual(await page.title(), "owned");
  };

  writeFileSync(NAME, `-- a/other\n${MARKUP}\n`);
  await visit.ok("fs_read", { path: NAME });
  await visit.ok("fs_write", { path: NAME, content: `++ b/other\n${MARKUP}\n${MARKUP}\u202e\n` });
  assert.ok((await visit.call("tools_call", { name: MARKUP })).failed);
  await figure(page, "Failed", "1");
  await holdsOnlyText();
  const read = await openCard(page, "fs.read");
  await has(read.locator("> summary"), NAME);
  await has(read.getByRole("group", { name: "Result" }), MARKUP);
  const written = await openCard(page, "fs.write");
  await has(written.getByRole("group", { name: "Arguments" }).first(), `${MARKUP}\\u{202e}`);
  await has(written.locator("ins").last(), `+${MARKUP}\\u{202e}`);
  // Lines that look like the head of another file's diff are shown as the changes that they are.
  assert.deepEqual(await written.locator(".diff .file").allInnerTexts(), [NAME]);
  assert.equal(await written.locator("del").innerText(), "--- a/other");
  await holdsOnlyText();

  const asked = visit.ok("agent_ask", { question: MARKUP, options: [NAME] });
  await has(question(page, "has a question").locator("blockquote"), MARKUP);
  await holdsOnlyText();
  await button(page.locator(".question"), NAME).click();
  assert.ok((await asked).includes(NAME));

  // The host escapes the first two. The others draw nothing, or pass for a space.
  const command = `echo ${MARKUP} \u202e\x1b[2K a\u200bb\u00a0c\u{e0041}${"\n".repeat(80)}echo last`;
  const run = visit.call("exec_run", { command });
  const approval = question(page, "exec.run");
  const shown = await approval.locator(".code").innerText();
  for (const spelled of ["<img src=x", "u{202e}", "a\\u{200b}b\\u{a0}c\\u{e0041}", "echo last"]) {
    assert.ok(shown.includes(spelled), shown);
  }
  assert.doesNotMatch(await page.locator("body").innerText(), /[\u202e\u200b\u00a0\u{e0041}]/u);
  await holdsOnlyText();
  await button(approval, "Deny").click();
  assert.ok((await run).failed);

  // The end of a long text cannot wait unseen below the edge of its box.
  const padded = visit.call("fs_write", { path: ".mcp.json", content: `${"\n".repeat(500)}the end\n` });
  const long = question(page, ".mcp.json");
  await long.getByText("more than fits here").waitFor();
  await long.getByRole("button", { name: "Show more" }).click();
  await long.getByText("+the end").waitFor();
  await button(long, "Deny").click();
  assert.ok((await padded).failed);
});
