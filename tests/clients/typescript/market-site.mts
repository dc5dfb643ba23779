// Usage: market-site.mjs ADDRESS FOLDER_URL
// Uses a market's site as a visitor would, and prints the commands that it gives for installing csv.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium, type Page } from "playwright-core";

const [address = "", folder = ""] = process.argv.slice(2);
const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((place) => join(place, "chromium"))
  .find((path) => existsSync(path));
assert.ok(executablePath, "chromium is not on PATH; scripts/test installs it");

const listed = (page: Page): Promise<string[]> => page.locator("#packs a").allTextContents();

async function holdsOnlyText(page: Page): Promise<void> {
  assert.equal(await page.locator("img, main script:not([src='site.js'])").count(), 0);
  assert.notEqual(await page.title(), "owned");
  const text = await page.locator("main").innerText();
  assert.ok(text.includes("</bdi><script>document.title='owned'</script> &amp; \\u{1b}[31m\\u{202e}"), text);
}

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  // Without the page's own policy, so that the escaping has to stand by itself.
  const page = await browser.newPage({ bypassCSP: true });
  await page.goto(address);
  assert.deepEqual(await listed(page), ["a-sheet", "csv", "hostile"]);
  await holdsOnlyText(page);
  await page.getByRole("link", { name: "hostile" }).click();
  await page.getByText("It can read <img src=x>").waitFor();
  await holdsOnlyText(page);

  for (const site of [folder, address]) {
    const visitor = await browser.newPage({ viewport: { width: 360, height: 640 } });
    const problems: string[] = [];
    visitor.on("console", (message) => problems.push(message.text()));
    visitor.on("pageerror", (error) => problems.push(error.message));
    await visitor.goto(`${site}index.html?q=${encodeURIComponent("表格")}`);
    assert.deepEqual(await listed(visitor), ["a-sheet"]);
    for (const [words, found] of [["wipes", ["csv"]], ["<zebra>", []], ["CSV", ["csv", "a-sheet"]]] as const) {
      await visitor.getByRole("searchbox").fill(words);
      assert.deepEqual(await listed(visitor), found);
    }
    assert.equal(await visitor.getByRole("status").innerText(), "2 of 3 packs");
    const add = await visitor.locator("pre").innerText();

    await visitor.getByRole("link", { name: "csv" }).click();
    await visitor.getByRole("heading", { name: "csv 1.2.0" }).waitFor();
    const text = await visitor.locator("main").innerText();
    for (const words of ["csv.wipe", "sensitive", "It can reach a.test", "could upload", "2.0.0-rc.1", "Revoked:"]) {
      assert.ok(text.includes(words), `${words}: ${text}`);
    }
    await holdsOnlyText(visitor);
    assert.ok(await visitor.evaluate("document.documentElement.scrollWidth <= 360"), "it is wider than a phone");
    assert.deepEqual(problems, []);
    if (site === address) console.log(`${add}\n${await visitor.locator("pre").innerText()}`);
  }
} finally {
  await browser.close();
}
