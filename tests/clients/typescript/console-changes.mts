// Usage: node console-changes.mjs BINARY
// Reads a session in the console, undoes an edit, and changes a rule.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import type { Page } from "playwright-core";

import { button, cards, figure, fitsAPhone, openCard, question, Visit } from "./console-visit.mjs";

const CONFIG = "../toolcrib/config.toml";

async function undoes(visit: Visit, page: Page): Promise<void> {
  const before = readFileSync("notes.txt", "utf8");
  await visit.ok("fs_read", { path: "notes.txt" });
  await visit.ok("fs_edit", { path: "notes.txt", old_string: "milk", new_string: "cream" });
  assert.notEqual(readFileSync("notes.txt", "utf8"), before);
  await figure(page, "Calls", "2");
  const card = await openCard(page, "fs.edit");
  assert.equal(await card.locator("ins").innerText(), "+cream");
  assert.match(await card.locator(".events").first().innerText(), /Rule mode.*witness ran before the call: passed/s);

  await button(card, "Undo").click();
  await button(card, "Put 1 file back").click();
  await card.getByText("undone", { exact: true }).waitFor();
  assert.equal(readFileSync("notes.txt", "utf8"), before);
  // The token is kept for the tab, and the page stays with this session though the undo made a newer one.
  await page.reload();
  await (await openCard(page, "fs.edit")).getByText("undone by change").waitFor();
}

async function filters(visit: Visit, page: Page): Promise<void> {
  for (let times = 0; times < 3; times++) assert.ok((await visit.call("fs_read", { path: "absent.txt" })).failed);
  await page.getByText("seems to be spinning").waitFor();
  await figure(page, "Failed", "3");
  const row = page.getByRole("table", { name: "By tool" }).getByRole("row", { name: "fs.read" });
  assert.match(await row.innerText(), /^fs\.read\s+4\s+3(\s+[\d.]+ (µs|ms|s)){3}$/);

  await page.getByRole("checkbox", { name: "Failed" }).check();
  assert.equal(await cards(page).count(), 3);
  await page.getByRole("searchbox", { name: "Filter calls" }).fill("notes");
  await page.getByText("No call matches").waitFor();
  await page.getByRole("checkbox", { name: "Failed" }).uncheck();
  await page.getByRole("combobox", { name: "Tool" }).selectOption("fs.edit");
  assert.equal(await cards(page).count(), 1);
  await fitsAPhone(page);

  await visit.ok("fs_list", {});
  await page.getByText("seems to be spinning").waitFor({ state: "detached" });
}

async function setRule(page: Page, cell: string, choice: string): Promise<void> {
  await page.getByRole("button", { name: cell }).click();
  await page.getByRole("radio", { name: new RegExp(`^${choice}`) }).check();
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

async function changesARule(visit: Visit, page: Page): Promise<void> {
  const before = readFileSync(CONFIG, "utf8");
  await page.getByRole("link", { name: "Rules" }).click();
  await page.getByRole("searchbox").fill("fs.");
  await setRule(page, "fs.write in execute: allow", "Deny");
  await page.getByRole("button", { name: "fs.write in execute: deny, your rule" }).waitFor();
  const after = readFileSync(CONFIG, "utf8");
  for (const comment of before.match(/#.*/g) ?? assert.fail("no comments")) assert.ok(after.includes(comment), after);
  // The server was started before the change.
  const denied = await visit.call("fs_write", { path: "new.txt", content: "text" });
  assert.ok(denied.failed && denied.text.includes("deny"), denied.text);

  await setRule(page, "fs.write in execute: deny", "Ask");
  const asked = visit.ok("fs_write", { path: "new.txt", content: "text" });
  await button(question(page, "fs.write"), "Allow once").click();
  await asked;
  await fitsAPhone(page);

  await page.getByRole("button", { name: "fs.write in plan: off" }).click();
  await page.getByText("No rule can change that").waitFor();
  await page.keyboard.press("Escape");
}

/** An edit made elsewhere is not overwritten. The browser logs the refusal, so this has a tab of its own. */
async function meetsAChangedConfig(visit: Visit): Promise<void> {
  const page = await visit.tab();
  await page.goto(visit.address);
  await page.getByRole("link", { name: "Rules" }).click();
  await page.getByRole("searchbox").fill("fs.read");
  await page.getByRole("button", { name: "fs.read in auto" }).waitFor();
  const edited = `${readFileSync(CONFIG, "utf8")}# Meanwhile\n`;
  writeFileSync(CONFIG, edited);
  await setRule(page, "fs.read in auto", "Deny");
  await page.getByText("Nothing was saved").waitFor();
  assert.equal(readFileSync(CONFIG, "utf8"), edited);
}

await Visit.run(async (visit) => {
  const page = await visit.open();
  await undoes(visit, page);
  await filters(visit, page);
  await changesARule(visit, page);
  await meetsAChangedConfig(visit);

  await page.getByRole("link", { name: "Packs" }).click();
  const pack = page.getByRole("article", { name: "fs", exact: true });
  assert.match(await pack.innerText(), /sensitive.*write\s+the whole workspace/s);
  await fitsAPhone(page);
});
