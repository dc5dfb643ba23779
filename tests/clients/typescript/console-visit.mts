// What the console's tests share: the real console, a real MCP client that cannot ask, and Chromium.

import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";

/** It only keeps a broken test from hanging. */
const PATIENCE = 120_000;

export interface Result {
  failed: boolean;
  text: string;
}

export class Visit {
  /** What the console printed, with its token. */
  address = "";
  private server: ChildProcess | undefined;
  private readonly client = new Client({ name: "console", version: "1" });
  private readonly problems: string[] = [];

  private constructor(
    private readonly binary: string,
    readonly browser: Browser,
  ) {}

  /** Runs a test, which fails too if a page from `open` logged anything, a breach of its policy included. */
  static async run(test: (visit: Visit) => Promise<void>): Promise<void> {
    const [binary = ""] = process.argv.slice(2);
    const executablePath = (process.env.PATH ?? "")
      .split(delimiter)
      .map((place) => join(place, "chromium"))
      .find((path) => existsSync(path));
    assert.ok(executablePath, "chromium is not on PATH; scripts/test installs it");
    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    const visit = new Visit(binary, browser);
    try {
      await visit.start(0);
      const env = process.env as Record<string, string>;
      await visit.client.connect(new StdioClientTransport({ command: binary, args: ["serve", "--all-tools"], env }));
      await test(visit);
      assert.deepEqual(visit.problems, []);
    } finally {
      await Promise.all([browser.close(), visit.client.close(), visit.stop()]);
    }
  }

  async start(port: number): Promise<void> {
    const server = spawn(this.binary, ["console", "--port", String(port)], { stdio: ["ignore", "pipe", "inherit"] });
    this.server = server;
    // A call that fails while nothing awaits it ends this script at once.
    process.once("exit", () => server.kill());
    for await (const line of createInterface(server.stdout)) {
      this.address = line;
      return;
    }
    assert.fail("the console printed no address");
  }

  async stop(): Promise<void> {
    if (this.server?.kill()) await once(this.server, "exit");
  }

  /** A tab whose errors are expected. */
  async tab(options: BrowserContextOptions = {}): Promise<Page> {
    const page = await this.browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.problems.push(error.stack ?? error.message));
    return page;
  }

  async open(options: BrowserContextOptions = {}, prepare?: (page: Page) => Promise<unknown>): Promise<Page> {
    const page = await this.tab(options);
    await prepare?.(page);
    page.on("console", (message) => this.problems.push(message.text()));
    await page.goto(this.address);
    await page.getByText("Live", { exact: true }).waitFor({ state: "attached" });
    return page;
  }

  /** Calls a tool as an agent does: if it is told that a person has yet to answer, it tries again. */
  async call(name: string, args: Record<string, unknown>): Promise<Result> {
    for (;;) {
      const { isError = false, content } = await this.client.callTool({ name, arguments: args }, { timeout: PATIENCE });
      const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
      if (!isError || !/toolcrib approve [0-9a-f]+/.test(text)) return { failed: isError, text };
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }

  async ok(name: string, args: Record<string, unknown>): Promise<string> {
    const { failed, text } = await this.call(name, args);
    assert.ok(!failed, text);
    return text;
  }
}

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

/** The one waiting question that has these words. */
export const question = (page: Page, words: string): Locator => page.locator(".question", { hasText: words });

/** The listed calls. */
export const cards = (page: Page): Locator => page.locator(".calls > .cards > .card");

/** Opens the newest call that has these words in its line. */
export async function openCard(page: Page, words: string): Promise<Locator> {
  const line = cards(page).locator("> summary", { hasText: words }).first();
  const number = await line.locator("..").getAttribute("data-call");
  const card = cards(page).and(page.locator(`[data-call="${number ?? ""}"]`));
  await card.locator("> summary").click();
  await card.getByText("Started at").waitFor();
  return card;
}

/** A figure in the session's summary, once it has this value. */
export const figure = (page: Page, label: string, value: string): Promise<void> =>
  page.locator(".figures > div", { hasText: new RegExp(`^${label}${value}$`) }).waitFor();

export async function fitsAPhone(page: Page): Promise<void> {
  const before = page.viewportSize();
  await page.setViewportSize({ width: 380, height: 700 });
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 380"), "it is wider than a phone");
  if (before) await page.setViewportSize(before);
}
