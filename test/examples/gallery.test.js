import { existsSync, readdirSync, statSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { hasNoBrowser, newPage, openDemo } from "../support/gallery.js";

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

test.skipIf(hasNoBrowser)("a demo says why it cannot start, without WebGL or without its script", async () => {
  const { page, address } = await newPage({ width: 360, height: 640 });
  onTestFinished(() => page.close());
  await page.addInitScript(() => {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
      return kind.startsWith("webgl") ? null : getContext.call(this, kind, ...rest);
    };
  });
  for (const name of names.filter((name) => name !== "platformer")) {
    await page.goto(`${address}${name}.html`);
    expect(await page.getByRole("alert").textContent(), name).toMatch(/cannot start.*WebGL/);
  }
  await page.route("**/main.js", (route) => route.abort());
  await page.goto(`${address}platformer.html`);
  expect(await page.getByRole("alert").textContent()).toMatch(/cannot start.*did not load/);
});

test("the cards' pictures are small", () => {
  const sizes = readdirSync("examples/gallery/pictures").map(
    (file) => statSync(`examples/gallery/pictures/${file}`).size,
  );
  expect(sizes.length).toBeGreaterThan(0);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(20_000);
});
