import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { IfcWriter } from "../ifc/ifc-writer.js";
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

/** Each element is a box: its type, name and storey, and two corners. */
function ifcOf(elements) {
  const ifc = new IfcWriter();
  for (const [type, name, storey, min, max] of elements) {
    const size = max.map((end, axis) => end - min[axis]);
    ifc.contain(ifc.place("IFCBUILDINGSTOREY", storey), ifc.element(type, name, [ifc.box(size, min)]));
  }
  // An element's GUID goes by its name, so that it keeps it from week to week.
  return ifc.text.replace(/'\d{22}'(?=,\$,'([A-Z]\d)')/g, (_, name) => `'0guid${name.padStart(17, "0")}'`);
}

const FRAME = [
  ["IFCCOLUMN", "C1", "Ground", [0, 0, 0], [1, 1, 3]],
  ["IFCBEAM", "B1", "Ground", [0.5, 0.25, 2], [9, 0.75, 2.5]],
  ["IFCWALL", "W1", "Attic", [0, 0, 15], [4, 1, 18]],
];
const PIPES = [
  ["IFCPIPESEGMENT", "P1", "Ground", [0.25, -2, 0.25], [0.5, 3, 0.5]],
  // It overlaps the wall least deeply of all, and with the largest volume.
  ["IFCDUCTSEGMENT", "D1", "Ground", [1, -1, 15.5], [3.5, 0.04, 17.5]],
];
const NEW_PIPE = ["IFCPIPESEGMENT", "P2", "Ground", [8, -1, 2.125], [8.125, 7, 2.25]];
const OLD_PIPE = ["IFCPIPESEGMENT", "P3", "Ground", [0.25, -2, 1], [0.5, 3, 1.25]];

/** The building has two weeks' files, in folders of their own. Gives this week's clashes. */
function writeReports() {
  const filesOf = (week, pipes) => {
    const inside = `secret-client/${"long-folder/".repeat(5)}${week}`;
    mkdirSync(join(folder, inside), { recursive: true });
    return Object.entries({ frame: FRAME, pipes }).map(([name, elements]) =>
      join(folder, write(`${inside}/${name}.ifc`, ifcOf(elements))),
    );
  };
  const earlier = filesOf("secret-week-1", [...PIPES, OLD_PIPE]);
  const far = ["clash", write("far.obj", farCubes()), "--tolerance", "0.001", "--html", "far.html"];
  write("secret-client/last.json", runAll(["clash", ...earlier, "--json"], far)[0].stdout);
  const files = filesOf("secret-week-2", [...PIPES, NEW_PIPE]);
  const [{ stdout }] = runAll([
    "clash",
    ...files,
    "--baseline",
    "secret-client/last.json",
    "--html",
    "building.html",
    "--json",
  ]);
  return JSON.parse(stdout).clashes;
}

describe.skipIf(hasNoBrowser)("the HTML report in Chromium", () => {
  let browser;
  let tab;
  let clashes;

  beforeAll(async () => {
    clashes = writeReports();
    browser = await launchChromium();
    tab = await reportTab(browser);
  }, 120_000);
  afterAll(() => browser?.close());

  describe("of one long file", () => {
    beforeAll(() => tab.open(join(folder, "far.html")), 120_000);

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
      expect(await tab.page.isVisible("#fold")).toBe(false);
      expect(await tab.texts("#facets label, #heads small, #heads .gap, .status")).toEqual([]);
    });
  });

  describe("of a building, with a baseline", () => {
    const sortedRows = async () => (await tab.rows()).sort();
    const groupBy = (label) => tab.page.selectOption("#grouping", { label });

    beforeAll(() => tab.open(join(folder, "building.html")), 120_000);

    test("files have short names, and no folder of theirs or the baseline's is in the page", async () => {
      expect(await tab.texts("#files bdi")).toEqual(["frame.ifc", "pipes.ifc"]);
      expect(read("building.html")).not.toMatch(/secret-|long-folder|carom-cli-/);
    });

    test("z is up, as the files tell", async () => {
      const heights = [];
      for (const name of ["P1", "D1"]) {
        await tab.page.fill("#filter", `${name} segment`);
        heights.push((await tab.colours()).dots.y);
      }
      expect(heights[0] - heights[1]).toBeGreaterThan(0.4);
      expect(await tab.page.isVisible("#up")).toBe(false);
    });

    test("the filter finds ids, types and paths", async () => {
      const { id } = clashes.find(({ b }) => b.name === "P2").b;
      for (const [text, row] of [
        [id, "B1 + P2"],
        ["ifcduct", "W1 + D1"],
        ["attic", "W1 + D1"],
      ]) {
        await tab.page.fill("#filter", text);
        expect(await tab.rows()).toEqual([row]);
      }
      await tab.page.fill("#filter", "");
    });

    test("it sorts by volume, and shows units", async () => {
      await tab.sortBy("Volume");
      expect(await tab.rows()).toEqual(["W1 + D1", "C1 + B1", "C1 + P1", "B1 + P2"]);
      expect(await tab.texts("#rows .volume")).toEqual(["200,000", "125,000", "62,500", "7,810"]);
      expect(await tab.texts("#heads small")).toEqual(["mm", "cm³"]);
    });

    test("a clash shows both parts' id, type and path, and the view is on its bounds", async () => {
      await tab.click("#rows > :last-child");
      const { a, b } = clashes.find(({ b }) => b.name === "P2");
      expect(await tab.texts("#parts .a dd")).toEqual([a.id, "IfcBeam", "Ground", "frame.ifc"]);
      expect(await tab.texts("#parts .b dd")).toEqual([b.id, "IfcPipeSegment", "Ground", "pipes.ifc"]);
      expect((await tab.texts("#measure > *")).join("; ")).toMatch(/; volume 7,810 cm³; at \(8.*\) m$/);
      // Both parts are 8 long and meet near their ends, so in a view of either the box would be a speck off the middle.
      const { white, orange } = await tab.colours();
      expect(Math.hypot(white.x - 0.5, white.y - 0.5)).toBeLessThan(0.06);
      expect(orange.share).toBeGreaterThan(0.08);
    });

    test("new, still there and resolved, and between and within files, are marked, counted and filtered", async () => {
      const boxes = () => tab.texts("#facets label");
      expect(await boxes()).toEqual(["New 1", "Still there 3", "Resolved 1", "Between files 3", "Within a file 1"]);
      await tab.toggle("Resolved");
      expect(await tab.texts("#rows .status")).toEqual([...repeat(3, () => "Still there"), "New", "Resolved"]);
      await tab.toggle("Between files");
      expect(await tab.rows()).toEqual(["C1 + B1"]);
      expect(await boxes()).toEqual(["New 0", "Still there 1", "Resolved 0", "Between files 4", "Within a file 1"]);
      for (const kind of ["Between files", "Still there"]) await tab.toggle(kind);
      expect(await tab.rows()).toEqual(["B1 + P2", "C1 + P3"]);
      expect(await tab.count()).toBe("1 of 4, and 1 resolved");
      await tab.page.press("#list", "End");
      expect(await tab.chosen()).toEqual(["C1", "P3"]);
      const { orange, blue, dots } = await tab.colours();
      expect(orange.share + blue.share + dots.share).toBe(0);
      await tab.toggle("Still there");
      await tab.press("Escape");
    });

    test("it groups by type, by storey from the lowest, and under both parts", async () => {
      await groupBy("Group by type");
      expect(await sortedRows()).toEqual([
        "IfcBeam × IfcColumn: 1 pair",
        "IfcBeam × IfcPipeSegment: 1 pair",
        "IfcColumn × IfcPipeSegment: 2 pairs",
        "IfcDuctSegment × IfcWall: 1 pair",
      ]);
      await groupBy("Group by storey");
      expect(await tab.rows()).toEqual(["Ground: 5 pairs", "Attic: 1 pair"]);
      await groupBy("Group by part");
      expect((await tab.rows()).slice(0, 3)).toEqual(["C1: 3 pairs", "B1: 2 pairs", "W1: 1 pair"]);
      expect(await tab.count()).toBe("4 of 4, and 1 resolved");
    });

    test("the keys open and fold groups, and a chosen pair stays chosen in other groups", async () => {
      await tab.page.focus("#list");
      await tab.press("ArrowDown", "ArrowRight");
      expect((await tab.rows()).slice(0, 5)).toEqual(["C1: 3 pairs", "C1 + B1", "C1 + P1", "C1 + P3", "B1: 2 pairs"]);
      await tab.press("ArrowDown", "ArrowLeft", "ArrowDown", "Enter", "ArrowDown", "ArrowDown");
      expect((await tab.rows()).slice(0, 4)).toEqual(["C1: 3 pairs", "B1: 2 pairs", "C1 + B1", "B1 + P2"]);
      await groupBy("Group by storey");
      expect(await tab.texts(`${CHOSEN_ROW} .name`)).toEqual(["B1", "P2"]);
      expect(await tab.isInSight(CHOSEN_ROW)).toBe(true);
      await tab.click("#fold");
      expect(await tab.rows()).toHaveLength(8);
      await tab.click("#fold");
      expect(await tab.texts("#rows > [aria-expanded=false][aria-selected=true] .title")).toEqual(["Ground"]);
    });

    test("on a phone nothing is wider than the screen, and a tap brings the view into sight", async () => {
      await tab.page.setViewportSize({ width: 360, height: 640 });
      await groupBy("No groups");
      await tab.click("#rows > *");
      expect(await tab.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
      for (const selector of ["canvas", "#measure", CHOSEN_ROW]) expect(await tab.isInSight(selector)).toBe(true);
    });
  });

  test("the pages have asked for nothing but themselves, and raised no error", () => {
    expect(tab.requests.filter((url) => !/^file:.*\.html$/.test(url))).toEqual([]);
    expect(tab.complaints).toEqual([]);
  });
});

test("where only folders tell the files apart, the table has the last of them and the page has none", () => {
  const files = ["secret-a", "secret-b"].map((name, i) => {
    mkdirSync(join(folder, name));
    return join(folder, write(`${name}/model.obj`, `${objOf({ cube: cubeMesh(i, i + 2) })}f 1 2\n`));
  });
  const [{ stdout }] = runAll(["clash", ...files, "--html", "folders.html"]);
  expect(stdout).toMatch(/ secret-a\/model.obj: cube +secret-b\/model.obj: cube /);
  expect(read("folders.html")).not.toMatch(/secret-|carom-cli-/);
  expect(read("folders.html")).toContain("model.obj (file 2): ");
});
