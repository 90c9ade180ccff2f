// Clashes in real models. Each pair of files is one building as two trades drew it.
import { readFileSync } from "node:fs";
import { BoxShape, clash, MeshShape, World } from "carom";
import { readIfc } from "carom/ifc";
import { readModelFile } from "carom/io";
import { describe, expect, test } from "vitest";
import { dataPath, hasData } from "../support/data.js";
import { mapVertices, trianglesOf } from "../support/meshes.js";
import { add, subtract, times } from "../support/vectors.js";
import { boundsMeet, provenOverlap, solidOf } from "./overlap-oracle.js";

const partsOf = async (name) => (await readModelFile(dataPath(`jobs/building/${name}.obj.gz`))).parts;
const tolerance = 0.002;

/** The overlaps between two lists of parts, with `a` and `b` as places in them. */
function overlapsBetween(first, second) {
  const world = new World();
  for (const [side, parts] of [first, second].entries()) {
    for (const part of parts) world.add(new MeshShape(part).at(part.matrix), { group: 1 + side, mask: 2 - side });
  }
  const overlaps = world.clashes({ tolerance }).filter(({ depth }) => depth > 0);
  return overlaps.map((overlap) => ({ ...overlap, b: overlap.b - first.length }));
}

describe.skipIf(!hasData("jobs/building"))("in a building", () => {
  test.each([
    ["floor-design", "floor-precast"],
    ["steel-design", "steel-fabricator"],
  ])("the overlaps of %s and %s are those that brute force proves", async (...names) => {
    const [first, second] = await Promise.all(names.map(partsOf));
    const reported = new Set(overlapsBetween(first, second).map(({ a, b }) => `${a} ${b}`));
    const [solidsA, solidsB] = [first, second].map((parts) =>
      parts.map((part) => solidOf(trianglesOf(part, part.matrix))),
    );
    const faults = [];
    let deepCount = 0;
    for (const [a, solidA] of solidsA.entries()) {
      for (const [b, solidB] of solidsB.entries()) {
        const overlap = boundsMeet(solidA, solidB) ? provenOverlap(solidA, solidB, 2 * tolerance) : 0;
        const isReported = reported.has(`${a} ${b}`);
        if (overlap > 2 * tolerance) deepCount++;
        if (isReported ? overlap <= tolerance / 2 : overlap > 2 * tolerance)
          faults.push(`${first[a].name} and ${second[b].name}: ${isReported ? "reported" : "missed"} at ${overlap}`);
      }
    }
    expect(faults).toEqual([]);
    // The oracle is sharp enough to prove nearly all of them deep, so it would see a miss.
    expect(deepCount).toBeGreaterThan(Math.max(300, 0.9 * reported.size));
  });

  test("slabs that are set flush in each other only touch, as brute force has it", async () => {
    const { parts } = await readIfc(readFileSync(dataPath("jobs/building/floor-design.ifczip")));
    for (const ids of [
      ["1S4kav8FL1RQylSmEgz4YB", "3pG6Qgm9z3BByeQ1OKEmau"],
      ["0QMRbnWY93Av6dpvLwMXTd", "3bTNRD3VP7Z8V5Qra3JwOp"],
      ["2WhALKJ6HDCBIy$zrtx8Xo", "3TpyrZupTCDPuevUhz2MFt"],
    ]) {
      const pair = ids.map((wanted) => parts.find(({ id }) => id === wanted));
      const bodies = pair.map((part) => new MeshShape(part).at(part.matrix));
      const solids = pair.map((part) => solidOf(trianglesOf(part, part.matrix)));
      expect(provenOverlap(...solids, 1e-4)).toBeLessThan(1e-6);
      for (const fine of [undefined, 4.66e-5]) expect(clash(...bodies, { tolerance: fine }).relation).toBe("touching");
    }
  });

  test("a slab with a T-junction has all its overlaps, at their depths", async () => {
    const [[slab], precast] = await Promise.all(["floor-design", "floor-precast"].map(partsOf));
    const overlaps = overlapsBetween([slab], precast);
    expect(overlaps).toHaveLength(241);
    const solid = solidOf(trianglesOf(slab));
    const shallow = overlaps.filter(
      ({ b, depth }) => provenOverlap(solid, solidOf(trianglesOf(precast[b])), 2 * depth) > 2 * depth,
    );
    expect(shallow).toEqual([]);
    expect(Math.max(...overlaps.map(({ depth }) => depth))).toBeGreaterThan(0.1);
  });

  test("a steel beam crosses a turned copy, and is the same as itself", async () => {
    const part = (await partsOf("steel-design")).find(({ name }) => name === "2HlSnEsQL1iQ5gLavb9Pta");
    const beam = new MeshShape(part);
    const middle = times(add(beam.bounds.min, beam.bounds.max), 0.5);
    const turn = ([x, y, z]) => [z, y + 0.05, -x];
    const copy = new MeshShape(mapVertices(part, (point) => add(middle, turn(subtract(point, middle)))));
    expect(clash(beam, copy, { tolerance: 0.025 }).relation).toBe("crossing");
    expect(clash(beam, beam, { tolerance: 0.025 }).relation).toBe("same");
  });
});

test.skipIf(!hasData("jobs/level/dungeon.obj"))("a crate in a level is apart from it", async () => {
  const [level] = (await readModelFile(dataPath("jobs/level/dungeon.obj"))).parts;
  const crate = new BoxShape({ halfExtents: [0.2, 0.2, 0.2] }).at({ position: [-22.88414, 7.14759, -16.65546] });
  expect(clash(crate, new MeshShape(level)).relation).toBe("apart");
});
