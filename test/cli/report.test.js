import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasNoBrowser, launchChromium } from "../support/chromium.js";
import { cubeMesh } from "../support/meshes.js";
import { repeat } from "../support/vectors.js";
import { objOf, workspace } from "./command.js";
import { reportTab } from "./report-page.js";

const { folder, read, write, runAll } = workspace();
const MARKUP = '</script><!--<img src="x.png"><b>$&';
const PAIRS = 250;
const CHOSEN_ROW = "#rows > [aria-selected=true]";

/** Pairs of cubes, each deeper than the last, where f32 could not tell the two of a pair apart. */
function farCubes() {
  const cubeAt = (x, z) => {
    const { positions, indices } = cubeMesh(0, 1);
    return { positions: Array.from(positions, (value, i) => value + [x, 0, z][i % 3]), indices };
  };
  const parts = repeat(PAIRS, (i) => {
    const [x, z] = [3e8 + 9 * (i % 16), -2e8 + 9 * (i >> 4)];
    return [
      [i === 0 ? MARKUP : `left ${i}`, cubeAt(x, z)],
      [`right ${i}`, cubeAt(x + 0.9 - i / 1000, z)],
    ];
  });
  return objOf(Object.fromEntries(parts.flat()));
}

describe.skipIf(hasNoBrowser)("the HTML report in Chromium", () => {
  let browser;
  let tab;

  beforeAll(async () => {
    runAll(["clash", write("far.obj", farCubes()), "--tolerance", "0.001", "--html", "far.html"]);
    browser = await launchChromium();
    tab = await reportTab(browser);
  }, 120_000);
  afterAll(() => browser?.close());

  describe("of one long file", () => {
    beforeAll(() => tab.open(join(folder, "far.html")));

    test("Down steps through the list after loading and from the filter, and the page says so", async () => {
      expect(await tab.page.innerText("#help")).toContain("↓ ↑ step through the list");
      await tab.press("ArrowDown", "ArrowDown");
      expect(await tab.chosen()).toEqual(["left 248", "right 248"]);
      await tab.press("Escape", "/", "7", "7", "ArrowDown", "ArrowDown");
      expect(await tab.chosen()).toEqual(["left 77", "right 77"]);
    });

    test("the chosen row stays in sight when the filter is cleared or the list is sorted", async () => {
      for (const act of [() => tab.page.fill("#filter", ""), () => tab.sortBy("Part B"), () => tab.sortBy("Part B")]) {
        await act();
        expect(await tab.texts(`${CHOSEN_ROW} .name`)).toEqual(["left 77", "right 77"]);
        expect(await tab.isInSight(CHOSEN_ROW)).toBe(true);
      }
      await tab.press("ArrowDown");
      expect(await tab.chosen()).toEqual(["left 76", "right 76"]);
    });

    test("a choice that is filtered away clears, and the count and the dots follow the filter", async () => {
      await tab.page.fill("#filter", "24");
      expect(await tab.count()).toBe("13 of 250");
      expect(await tab.chosen()).toEqual([]);
      const some = await tab.colours();
      expect(some.orange.share + some.blue.share).toBe(0);
      await tab.page.fill("#filter", "249");
      const { dots } = await tab.colours();
      expect(dots.share).toBeGreaterThan(0);
      expect(dots.share).toBeLessThan(some.dots.share / 5);
    });

    test("at 800 by 600 nothing covers the clash, far from the origin, and its names are text", async () => {
      await tab.page.fill("#filter", "SCRIPT crossing");
      expect(await tab.rows()).toEqual([`${MARKUP} + right 0`]);
      await tab.click("#rows > *");
      expect(await tab.chosen()).toEqual([MARKUP, "right 0"]);
      const { orange, blue } = await tab.colours();
      for (const { share } of [orange, blue]) expect(share).toBeGreaterThan(0.03);
      expect(blue.x - orange.x).toBeGreaterThan(0.1);
      const [canvas, details] = await Promise.all(
        ["canvas", "aside"].map((name) => tab.page.locator(name).boundingBox()),
      );
      expect(Math.min(canvas.width, canvas.height)).toBeGreaterThan(280);
      expect(details.y).toBeGreaterThanOrEqual(canvas.y + canvas.height);
      expect(await tab.isInSight("canvas")).toBe(true);
      expect(await tab.page.locator("img").count()).toBe(0);
    });

    test("only the rows near the window are laid out, and scrolling reaches the last", async () => {
      await tab.page.fill("#filter", "");
      await tab.sortBy("Depth");
      await tab.press("Home");
      const depths = (await tab.texts("#rows .depth")).map(Number);
      expect(depths.length).toBeLessThan(40);
      expect(depths).toEqual(depths.toSorted((a, b) => b - a));
      await tab.page.$eval("#list", (list) => list.scrollTo(0, list.scrollHeight));
      await expect.poll(async () => (await tab.rows()).at(-1), { timeout: 60_000 }).toBe(`${MARKUP} + right 0`);
      expect(await tab.isInSight("#rows > :last-child")).toBe(true);
    });

    test("it has no control that does not apply", async () => {
      expect(await tab.texts("#grouping option")).toEqual(["No groups", "Group by part"]);
      expect(await tab.texts("#facets label, #heads small, #heads .gap, .status")).toEqual([]);
    });
  });

  test("the pages have asked for nothing but themselves, and raised no error", () => {
    expect(tab.requests.filter((url) => !/^file:.*\.html$/.test(url))).toEqual([]);
    expect(tab.complaints).toEqual([]);
  });
});

test("no folder is in the page, even where only folders tell the files apart", () => {
  const files = ["secret-a", "secret-b"].map((name, i) => {
    mkdirSync(join(folder, name));
    return join(folder, write(`${name}/model.obj`, `${objOf({ cube: cubeMesh(i, i + 2) })}f 1 2\n`));
  });
  runAll(["clash", ...files, "--html", "folders.html"]);
  expect(read("folders.html")).not.toMatch(/secret-|carom-cli-/);
  expect(read("folders.html")).toContain("model.obj (file 2): ");
});
