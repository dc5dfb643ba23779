// Usage: node console-access.mjs BINARY
// Comes to the console with no token, with an old one, and from another origin.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { button, question, Visit } from "./console-visit.mjs";

async function withNoToken(visit: Visit, origin: string, body: string): Promise<void> {
  const page = await visit.tab();
  await page.goto(origin);
  await page.getByRole("heading", { name: "This page needs its token" }).waitFor();
  const statuses = await page.evaluate(async (body) => {
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    return [(await fetch("/api/state")).status, (await fetch("/api/answer", post)).status];
  }, body);
  assert.deepEqual(statuses, [401, 401]);
  assert.equal(await page.locator(".question").count(), 0);
  await page.close();
}

/** The other page has even been given the token. */
async function fromElsewhere(visit: Visit, origin: string, token: string, body: string): Promise<void> {
  const site = createServer((_, response) => {
    response
      .setHeader("Content-Type", "text/html")
      .end(`<title>Elsewhere</title><iframe src="${visit.address}"></iframe>`);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await visit.tab();
  try {
    const unframed = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await page.goto(`http://127.0.0.1:${String((site.address() as AddressInfo).port)}/`);
    await unframed;
    const outcomes = await page.evaluate(
      async ({ origin, token, body }) => {
        const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
        const read = fetch(`${origin}/api/state`, { headers });
        const written = fetch(`${origin}/api/answer`, { method: "POST", headers, body });
        return (await Promise.allSettled([read, written])).map(({ status }) => status);
      },
      { origin, token, body },
    );
    assert.deepEqual(outcomes, ["rejected", "rejected"]);

    // A form needs no leave from the browser, so this one is for the console to refuse.
    const posted = page.waitForResponse(`${origin}/api/answer`);
    await page.setContent(`<form method="post" action="${origin}/api/answer"><button>Go</button></form>`);
    await button(page, "Go").click();
    assert.equal((await posted).status(), 403);
  } finally {
    await page.close();
    site.close();
  }
}

await Visit.run(async (visit) => {
  const { origin, port, hash } = new URL(visit.address);
  const token = hash.replace("#token=", "");
  const page = await visit.tab();
  await page.goto(visit.address);
  await page.getByRole("heading", { name: "No sessions yet" }).waitFor();
  assert.ok(!page.url().includes(token), page.url());
  const call = visit.call("fs_write", { path: ".mcp.json", content: "{}" });
  const asked = question(page, ".mcp.json");
  const id = (await asked.getAttribute("aria-labelledby"))?.replace("question-", "");

  const yes = JSON.stringify({ id, answer: "once" });
  await withNoToken(visit, origin, yes);
  await fromElsewhere(visit, origin, token, yes);

  await visit.stop();
  await page.getByText("Disconnected", { exact: true }).waitFor();
  await button(asked, "Allow once").click();
  await asked.getByText("does not answer").waitFor();
  await visit.start(Number(port));
  await page.getByRole("heading", { name: "This token is not accepted" }).waitFor();
  await page.goto(visit.address);

  // After all that, the question still waits.
  await button(asked, "Deny").click();
  assert.match((await call).text, /declined/);
  assert.ok(!existsSync(".mcp.json"));
});
