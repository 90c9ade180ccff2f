import { clash, MeshShape, signedDistance } from "carom";
import { describe, expect, test } from "vitest";
import { SETTINGS } from "../narrowphase/solids.js";
import { expectNoFaults } from "../support/expectations.js";
import {
  baked,
  boxMesh,
  bumpySphere,
  cubeMesh,
  fan,
  gridMesh,
  inSinglePrecision,
  joined,
  mapVertices,
  meshOf,
  sphereMesh,
} from "../support/meshes.js";
import { compose, randomRigid, randomRotation, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance, repeat, times } from "../support/vectors.js";
import { cellMesh, cellsOfCube, keyOf, relationOf, tubeMesh } from "./parts.js";

const FAR = [500000.123, 500000.123, 500000.123];
const WALL = boxMesh([0, 0, 0], [4, 3, 0.2]);
const tolerance = 0.001;

describe("a wall", () => {
  test.each([
    ["overlapped between flush faces", boxMesh([3.95, 0, 0], [8, 3, 0.2]), "crossing"],
    ["met end to end", boxMesh([4, 0, 0], [8, 3, 0.2]), "touching"],
    ["met at an edge", boxMesh([4, 3, 0], [8, 6, 0.2]), "touching"],
    ["met at a corner", boxMesh([4, 3, 0.2], [8, 6, 1]), "touching"],
    ["overlapped within the tolerance", boxMesh([3.9991, 0, 0], [8, 3, 0.2]), "touching"],
    ["missed within the tolerance", boxMesh([4.0009, 0, 0], [8, 3, 0.2]), "touching"],
    ["missed by more", boxMesh([4.0011, 0, 0], [8, 3, 0.2]), "apart"],
    ["crossed by a sheet thinner than the tolerance", boxMesh([2, -1, -1], [2.0005, 4, 1]), "crossing"],
    ["crossed by a wire thinner than the tolerance", boxMesh([1, 1, -1], [1.0001, 1.0001, 1]), "crossing"],
    ["with a box all within it", boxMesh([0.05, 0.05, 0.05], [3.95, 2.95, 0.15]), "contains"],
    ["with a box within it, flush on five sides", boxMesh([0, 0, 0], [1, 3, 0.2]), "contains"],
    ["with a box that stands out a little", boxMesh([1, 1, 0.1], [2, 2, 0.2025]), "crossing"],
    ["and itself", WALL, "same"],
    ["and itself with other diagonals", mapVertices(WALL, ([x, y, z]) => [4 - x, y, z]), "same"],
  ])("%s", (_, other, relation) => {
    expect(relationOf(WALL, other, { tolerance })).toBe(relation);
  });

  test("touches its neighbour however the two are rotated, far from the origin", () => {
    const random = seededRandom(1);
    const other = boxMesh([4, 0, 0], [8, 3, 0.2]);
    const [a, b] = [WALL, other].map((mesh) => new MeshShape(mesh));
    expectNoFaults(
      repeat(200, () => shifted(randomRotation(random), FAR)),
      (pose) => {
        const relations = [
          relationOf(a.at(pose), b.at(pose)),
          relationOf(a.at(pose), b.at(pose), { tolerance }),
          relationOf(baked(WALL, pose), baked(other, pose)),
        ];
        return relations.find((relation) => relation !== "touching");
      },
    );
  });

  test("touches its neighbour by default when both were rounded to f32", () => {
    const random = seededRandom(2);
    expectNoFaults(
      repeat(50, () => randomRigid(random, 2000)),
      (pose) => {
        const [a, b] = [WALL, boxMesh([4, 0, 0], [8, 3, 0.2])].map((mesh) => inSinglePrecision(baked(mesh, pose)));
        return relationOf(a, b) !== "touching" && relationOf(a, b);
      },
    );
  });

  test("reports a gap, and where it is", () => {
    const [a, b] = [WALL, boxMesh([4.25, 3, 0.2], [8, 6, 1])].map((mesh) => new MeshShape(mesh));
    const ends = { pointA: [4, 3, 0.2], pointB: [4.25, 3, 0.2] };
    expect(clash(a, b, { clearance: 0.3 })).toEqual({
      relation: "near",
      distance: 0.25,
      depth: 0,
      ...ends,
      bounds: { min: ends.pointA, max: ends.pointB },
      open: false,
    });
    expect(clash(a, b, { tolerance: 0.25 })).toMatchObject({ relation: "touching", distance: 0.25 });
    expect(clash(a, b, { clearance: 0.25 })).toEqual({
      relation: "apart",
      distance: Infinity,
      depth: 0,
      pointA: null,
      pointB: null,
      bounds: null,
      open: false,
    });
  });

  test("ranks overlaps by depth", () => {
    for (const overlap of [0.003, 0.02, 0.1]) {
      const { depth } = clash(new MeshShape(WALL), new MeshShape(boxMesh([4 - overlap, 0, 0], [8, 3, 0.2])), {
        tolerance,
      });
      // Half way up the wall and half way through the overlap, the distances add up to the overlap.
      expect(depth).toBeGreaterThan(0.75 * overlap);
      expect(depth).toBeLessThanOrEqual(2 * overlap);
    }
  });

  test("is decided at a tolerance of a billionth of its size", () => {
    const random = seededRandom(3);
    const corner = cellMesh(random, [
      [0, 0, 0],
      [1, 0, 0],
      [0, 1, 0],
    ]);
    const filler = (shift) => cellMesh(random, [[1 - shift, 1, 0]], 3);
    expect([0, 5e-10, 4e-9].map((shift) => relationOf(corner, filler(shift), { tolerance: 1e-9 }))).toEqual([
      "touching",
      "touching",
      "crossing",
    ]);
  });
});

describe.each(SETTINGS)("solids of unit cubes, %s", (_, makeSetting) => {
  const CELLS = cellsOfCube(3);
  const some = (random, cells, fraction) => [
    random.pick(cells),
    ...cells.filter(() => random.between(0, 1) < fraction),
  ];
  const without = (cells, others) => cells.filter((cell) => !others.includes(cell));

  function expectedRelation(a, b) {
    const common = a.filter((cell) => b.includes(cell)).length;
    if (common > 0)
      return ["crossing", "inside", "contains", "same"][(common === a.length) + 2 * (common === b.length)];
    return a.some((p) => b.some((q) => distance(p, q) < 1.8)) ? "touching" : "apart";
  }

  function found(random, a, b, shift) {
    const { pose, scale } = makeSetting(random);
    const [first, second] = [a, b].map((cells) => new MeshShape(cellMesh(random, cells, random.integer(1, 2))));
    return relationOf(first.at(pose), second.at(compose(pose, translation(shift))), { tolerance: tolerance * scale });
  }

  test("stand as their sets of cubes do, when shaken within the tolerance", () => {
    const random = seededRandom(4);
    const seen = new Set();
    const cases = repeat(30, (i) => {
      const a = [...new Set(some(random, CELLS, i % 10 === 0 ? 0.02 : 0.6))];
      const b = [
        some(random, without(CELLS, a), i % 10 === 0 ? 0 : 0.8),
        some(random, a, 0.7),
        a,
        [...a, ...some(random, CELLS, 0.1)],
        some(random, CELLS, 0.3),
      ][i % 5];
      return { a, b: [...new Set(b)], shift: random.point(i % 2 ? tolerance / 4 : 0) };
    });
    expectNoFaults(cases, ({ a, b, shift }) => {
      const relation = found(random, a, b, shift);
      seen.add(relation);
      return relation !== expectedRelation(a, b) && `${relation}, not ${expectedRelation(a, b)}`;
    });
    expect(seen.size).toBeGreaterThanOrEqual(5);
  });

  test("cross when one is pushed into the other that it fits", () => {
    const random = seededRandom(5);
    const cases = repeat(8, () => {
      const a = [...new Set(some(random, CELLS, 0.5))];
      return { a, b: without(CELLS, a) };
    });
    expectNoFaults(cases, ({ a, b }) => {
      const isBlocked = b.some(([x, y, z]) => a.map(keyOf).includes(keyOf([x + 1, y, z])));
      const relation = found(random, a, b, [2.1 * tolerance, 0, 0]);
      return isBlocked && relation !== "crossing" && relation;
    });
  });
});

describe("cavities", () => {
  const hollow = joined(cubeMesh(0, 3), cubeMesh(1, 2));

  test.each([
    ["floats in one", cubeMesh(1.2, 1.8), "apart"],
    ["fills one", cubeMesh(1, 2), "touching"],
    ["covers one", cubeMesh(0.5, 2.5), "crossing"],
    ["has the outer surface", cubeMesh(0, 3), "contains"],
    ["has a smaller one", joined(cubeMesh(0, 3), cubeMesh(1.2, 1.8)), "contains"],
    ["has a second piece in the wall", joined(cubeMesh(5, 6), cubeMesh(0.2, 0.4)), "crossing"],
  ])("a solid that %s", (_, other, relation) => {
    expect(relationOf(other, hollow, { tolerance })).toBe(relation);
  });
});

describe("a pin in a hole", () => {
  const plate = tubeMesh(1, 3, 0.5, 48);
  const pin = (radius, sides, phase) => tubeMesh(0, radius, 2, sides, phase);
  // A chord of the hole is this far from its circle.
  const sag = 1 - Math.cos(Math.PI / 48);

  test.each([
    ["of its own facets", pin(1, 48), 1e-6, "touching"],
    ["rotated by half a facet", pin(1, 48, Math.PI / 48), 0.4 * sag, "crossing"],
    ["rotated, under a tolerance that allows for facets", pin(1, 48, Math.PI / 48), 1.1 * sag, "touching"],
    ["of other facets", pin(1, 100), 1.1 * sag, "touching"],
    ["too thick", pin(1.01, 48), 1.1 * sag, "crossing"],
    ["with play", pin(0.99, 48), 1.1 * sag, "apart"],
  ])("%s", (_, other, tolerance, relation) => {
    const pose = randomRigid(seededRandom(6), 100);
    expect(relationOf(baked(plate, pose), baked(other, pose), { tolerance })).toBe(relation);
  });
});

describe("curved solids", () => {
  test("two meshes of one ball are the same, under a tolerance above their facets", () => {
    const [coarse, fine] = [sphereMesh(3), baked(sphereMesh(4), randomRotation(seededRandom(7)))];
    expect(relationOf(coarse, fine, { tolerance: 0.02 })).toBe("same");
    expect(relationOf(coarse, fine, { tolerance: 0.001 })).toBe("crossing");
  });

  test("no sampled point has an overlap that was missed, and the reported points are on the surfaces", () => {
    const random = seededRandom(8);
    const [a, shape] = repeat(2, () => new MeshShape(bumpySphere(random, 2)));
    const seen = new Set();
    expectNoFaults(
      repeat(60, () => shifted(randomRotation(random), times(random.direction(), random.between(1.6, 2.1)))),
      (pose) => {
        const b = shape.at(pose);
        const { relation, depth, pointA, pointB } = clash(a, b, { tolerance: 0.02 });
        seen.add(relation);
        if (pointA && Math.abs(signedDistance(a, pointA)) + Math.abs(signedDistance(b, pointB)) > 1e-12)
          return "off the surface";
        const overlaps = repeat(300, () => {
          const point = add(times(pose.slice(12, 15), 0.5), random.point(0.4));
          const [inA, inB] = [-signedDistance(a, point), -signedDistance(b, point)];
          return inA > 0 && inB > 0 ? inA + inB : 0;
        });
        return (
          Math.max(...overlaps) > 2 * Math.max(0.02, 1.25 * depth) && `depth ${depth}, but ${Math.max(...overlaps)}`
        );
      },
    );
    expect([...seen].sort()).toEqual(["apart", "crossing", "touching"]);
  });
});

describe("open meshes", () => {
  const quad = (...corners) => meshOf(corners, fan([0, 1, 2, 3]));
  const upright = (low, high) => quad([1.3, 1.1, low], [1.3, 2.2, low], [1.3, 2.2, high], [1.3, 1.1, high]);
  const level = (z) => quad([1, 1, z], [2, 1, z], [2, 2, z], [1, 2, z]);
  const lidless = { ...cubeMesh(-5, 5), indices: cubeMesh(-5, 5).indices.slice(6) };

  test.each([
    ["through a solid", upright(-1, 1), WALL, "crossing"],
    ["standing on a solid", upright(0.1995, 1), WALL, "touching"],
    ["lying on a solid", level(0.2), WALL, "touching"],
    ["in a solid", level(0.1), WALL, "inside"],
    ["round a solid", lidless, WALL, "apart"],
    ["through a surface", upright(-1, 1), gridMesh(4), "crossing"],
    ["standing on a surface", upright(-0.0005, 1), gridMesh(4), "touching"],
    ["lying on a surface", level(0), gridMesh(4), "touching"],
    ["on a copy of itself", gridMesh(4, (x, y) => (x * y) % 3), gridMesh(4, (x, y) => (x * y) % 3), "same"],
    ["above a surface", level(0.1), gridMesh(4), "apart"],
  ])("a surface %s", (_, sheet, other, relation) => {
    const random = seededRandom(9);
    for (const pose of [translation([0, 0, 0]), ...repeat(10, () => randomRigid(random, 10))]) {
      expect(relationOf(baked(sheet, pose), baked(other, pose), { tolerance })).toBe(relation);
    }
    expect(clash(new MeshShape(other), new MeshShape(sheet)).open).toBe(true);
  });

  test.each([
    [0.01, 0, [0, 0, 0]],
    [1e-6, 0, [0, 0, 0]],
    [1e-4, tolerance, FAR],
  ])("surfaces cross at a slope of %d, under a tolerance of %d", (slope, tolerance, place) => {
    const ground = (height) => mapVertices(gridMesh(4), ([x, y]) => add([25 * x, 25 * y, height(25 * x - 45)], place));
    const flat = ground(() => 0);
    const [ramp, valley] = [(x) => slope * x, (x) => slope * Math.abs(x - 5)].map(ground);
    expect(relationOf(flat, ramp, { tolerance })).toBe("crossing");
    expect(relationOf(flat, valley, { tolerance })).toBe("touching");
  });

  test("an empty mesh is apart from everything", () => {
    expect(relationOf({ positions: [] }, WALL, { clearance: 100 })).toBe("apart");
  });
});
