// Usage: node console-long.mjs BINARY
// Finds its way about a session of 10,000 calls, which is the only one in the log.

import assert from "node:assert/strict";

import { button, cards, figure, fitsAPhone, Visit } from "./console-visit.mjs";

const MOST_ELEMENTS = 2000;

await Visit.run(async (visit) => {
  const page = await visit.open();
  const card = (n: number) => page.locator(`[data-call="${String(n)}"]`);
  const isOpen = async (n: number): Promise<void> => {
    await card(n).getByRole("group", { name: "Arguments" }).waitFor();
    const { y = -1 } = (await card(n).boundingBox()) ?? {};
    assert.ok(y >= 0 && y < 900, `#${String(n)} is out of sight`);
    assert.ok((await page.locator("*").count()) < MOST_ELEMENTS);
  };
  await figure(page, "Calls", "10,000");

  await card(10_000).locator("summary").click();
  await isOpen(10_000);
  await button(page, "Older").first().click();
  assert.equal(await cards(page).first().getAttribute("data-call"), "9950");
  await button(page, "Oldest").last().click();
  await card(1).locator("summary").click();
  await isOpen(1);
  await page.getByRole("textbox", { name: "Go to call" }).fill("5000");
  await page.keyboard.press("Enter");
  await isOpen(5000);

  const opened = async (): Promise<number> => {
    const n = Number(await page.locator(".card:has(> summary:focus)").getAttribute("data-call"));
    await isOpen(n);
    return n;
  };
  const timeline = page.getByRole("slider", { name: "Timeline" });
  const { width = 0 } = (await timeline.boundingBox()) ?? {};
  await timeline.click({ position: { x: width / 4, y: 10 } });
  assert.ok(Math.abs((await opened()) - 2500) < 200);
  await timeline.press("End");
  await timeline.press("Enter");
  assert.ok((await opened()) > 9800);

  // A filter looks through all of them, and a jump sets it aside.
  await page.getByRole("searchbox", { name: "Filter calls" }).fill("no such words");
  await page.getByText("No call matches").waitFor();
  await page.goto(`${page.url()}/7777`);
  await isOpen(7777);
  const title = await card(7777).locator(".what span").innerText();
  await button(page, "Newest").first().click();
  await page.getByRole("searchbox", { name: "Filter calls" }).fill(title);
  await card(7777).waitFor();
  await fitsAPhone(page);
});
