// Usage: node console-answers.mjs BINARY
// Approves, denies and answers in the console, for a client that cannot ask.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";

import type { Page } from "playwright-core";

import { button, fitsAPhone, openCard, question, Visit } from "./console-visit.mjs";

async function approves(visit: Visit, page: Page): Promise<void> {
  await visit.ok("fs_read", { path: ".mcp.json" });
  const call = visit.ok("fs_edit", { path: ".mcp.json", old_string: "old", new_string: "new" });
  const asked = question(page, ".mcp.json");
  assert.equal(await asked.locator("del").innerText(), '-{"server": "old"}');
  assert.equal(await asked.locator("ins").innerText(), '+{"server": "new"}');
  assert.match(await page.title(), /^\(1\) /);
  const card = await openCard(page, "fs.edit");
  await card.locator("> summary").getByRole("img", { name: "Unfinished" }).waitFor();
  await card.getByText("waiting for you", { exact: true }).waitFor();
  await fitsAPhone(page);
  assert.match(readFileSync(".mcp.json", "utf8"), /old/);

  await button(asked, "Allow once").click();
  assert.match(await call, /\.mcp\.json/);
  assert.match(readFileSync(".mcp.json", "utf8"), /new/);
  await card.locator("> summary").getByRole("img", { name: "Done" }).waitFor();
  await card.getByText("The answer was once").waitFor();
  await asked.waitFor({ state: "detached" });
  assert.equal(await page.title(), "Toolcrib");
}

async function answers(visit: Visit, page: Page): Promise<void> {
  const chosen = visit.ok("agent_ask", { question: "Which database?", options: ["Postgres", "SQLite"] });
  await button(question(page, "Which database?"), "SQLite").click();
  assert.match(await chosen, /SQLite/);

  // What is being typed outlasts other news, and the keyboard alone can send it.
  const typed = visit.ok("agent_ask", { question: "Its name?" });
  const asked = question(page, "Its name?");
  await asked.getByRole("textbox").fill("账本");
  await visit.ok("fs_list", {});
  await page.locator(".card", { hasText: "fs.list" }).waitFor();
  await button(asked, "Send").click({ trial: true });
  await asked.getByRole("textbox").press("Enter");
  assert.match(await typed, /账本/);
  await asked.waitFor({ state: "detached" });
}

/** The second click of two lands on the question that has just taken the place of the first. */
async function ignoresAStrayClick(visit: Visit, page: Page): Promise<void> {
  const paths = [".vscode/tasks.json", ".cursor/hooks.json"];
  const calls = new Map(paths.map((path) => [path, visit.call("fs_write", { path, content: "{}\n" })]));
  await page.getByText("2 calls are waiting").waitFor();
  const top = page.locator(".question").first();
  if (!(await top.innerText()).includes(".vscode")) paths.reverse();
  const [first = "", second = ""] = paths;
  const sent: string[] = [];
  page.on("request", (request) => request.url().endsWith("/api/answer") && sent.push(request.postData() ?? ""));

  await button(top, "Allow once").click({ trial: true });
  // The page's clock stands still, so no delay in this test can make the click a late one.
  await page.clock.pauseAt(Date.now() + 3_600_000);
  await button(top, "Allow once").click({ force: true });
  await page.getByText("1 call is waiting").waitFor();
  await button(question(page, second), "Allow once").click({ force: true });
  await page.clock.resume();
  assert.equal(await question(page, second).and(page.locator(":not([aria-busy])")).count(), 1, "the click was taken");

  await button(question(page, second), "Deny").click();
  assert.equal((await calls.get(first))?.failed, false);
  assert.match((await calls.get(second))?.text ?? "", /declined/);
  assert.deepEqual([existsSync(first), existsSync(second), sent.length], [true, false, 2]);
}

await Visit.run(async (visit) => {
  const page = await visit.open({}, (tab) => tab.clock.install());
  await page.getByRole("heading", { name: "No sessions yet" }).waitFor();
  await approves(visit, page);
  await answers(visit, page);
  await ignoresAStrayClick(visit, page);
});
