// Follows docs/guide.md: its page and its pieces of main.js, built by Vite with no settings, in Chromium.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, preview } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { hasNoBrowser, launchChromium } from "../support/chromium.js";
import { ROOT } from "../support/node-process.js";

const guide = readFileSync(join(ROOT, "docs/guide.md"), "utf8");
const blocksIn = (language) =>
  [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);

test.skipIf(hasNoBrowser)(
  "in the guide's scene a click picks, and the hero climbs the steps as far as the wall",
  async () => {
    // Inside the package, where its name resolves through its own `exports`.
    const root = mkdtempSync(join(ROOT, "build", "guide-"));
    onTestFinished(() => rmSync(root, { recursive: true }));
    writeFileSync(join(root, "index.html"), blocksIn("html")[0]);
    writeFileSync(join(root, "main.js"), [...blocksIn("javascript"), "globalThis.hero = hero;"].join("\n"));
    const settings = { root, configFile: false, logLevel: "error" };
    const [browser] = await Promise.all([launchChromium(), build(settings)]);
    onTestFinished(() => browser.close());
    const server = await preview({ ...settings, preview: { host: "127.0.0.1", port: 0 } });
    onTestFinished(() => server.close());

    const page = await browser.newPage({ viewport: { width: 240, height: 160 } });
    const errors = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    await page.goto(server.resolvedUrls.local[0]);
    await page.mouse.click(90, 90);
    expect(await page.title()).toBe("floor");

    await page.keyboard.down("ArrowRight");
    await page.waitForFunction(() => hero.position.x > 4.6);
    await page.waitForTimeout(300);
    const { x, y } = await page.evaluate(() => ({ ...hero.position }));
    // The wall's face is at 5 and the top step at 1. The capsule keeps a skin's width from both.
    expect(5 - 0.3 - x).toBeGreaterThan(0);
    expect(5 - 0.3 - x).toBeLessThan(0.03);
    expect(y - 0.9).toBeCloseTo(1, 1);
    expect(errors).toEqual([]);
  },
);
