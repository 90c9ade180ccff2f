import { existsSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

const names = readdirSync("examples").filter((name) => existsSync(`examples/${name}/main.ts`));

test.skipIf(hasNoBrowser)(
  "the index has a card for each demo, fits a phone, and lets threads share memory",
  async () => {
    const { page } = await openDemo("index", { width: 360, height: 640 });
    const links = await page.locator(".card").evaluateAll((cards) => cards.map((card) => card.getAttribute("href")));
    expect(links.sort()).toEqual(names.map((name) => `${name}.html`).sort());
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(true);
    expect(new URL(page.url()).hostname).toBe("127.0.0.1");
    await page.getByText("Platformer").click();
    await page.locator("#stage canvas").waitFor();
  },
);

test("the cards' pictures are small", () => {
  const sizes = readdirSync("examples/gallery/pictures").map(
    (file) => statSync(`examples/gallery/pictures/${file}`).size,
  );
  expect(sizes.length).toBeGreaterThan(0);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(20_000);
});
