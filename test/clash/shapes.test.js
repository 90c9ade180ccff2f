import {
  BoxShape,
  CapsuleShape,
  CompoundShape,
  ConeShape,
  CylinderShape,
  clash,
  contacts,
  distance,
  HalfSpaceShape,
  HullShape,
  MeshShape,
  SphereShape,
} from "carom";
import { describe, expect, test } from "vitest";
import { BOUNDED_KINDS, CONVEX_KINDS, pairsOf, RANDOM_SOLIDS, shapeOf } from "../narrowphase/solids.js";
import { expectNoFaults } from "../support/expectations.js";
import { cubeMesh } from "../support/meshes.js";
import { compose, randomRigid, randomRotation, scaling, shifted } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat, subtract, times, unit } from "../support/vectors.js";
import { tubeMesh } from "./parts.js";

const tolerance = 0.001;
const relationOf = (a, b, options = { tolerance }) => clash(a, b, options).relation;
const box = (x, y = x, z = x) => new BoxShape({ halfExtents: [x, y, z] });
const at = (shape, ...position) => shape.at({ position });

test.each(pairsOf(CONVEX_KINDS))("a %s brought up to a %s is near, then touches, then crosses", (first, second) => {
  const random = seededRandom(1);
  expectNoFaults(
    repeat(4, () => [RANDOM_SOLIDS[first](random), RANDOM_SOLIDS[second](random)]),
    (solids) => {
      const [a, b] = solids.map(shapeOf);
      const start = shifted(randomRotation(random), times(unit(solids[1].plane?.slice(0, 3) ?? random.direction()), 4));
      const { distance: gap, pointA, pointB } = distance(a.at(start), b);
      const withGap = (wanted) => a.at(shifted(start, times(subtract(pointB, pointA), 1 - wanted / gap)));
      // The nearest point of A goes straight on, and then towards the middle of B, since sharp tips can pass each other.
      const inward = unit(solids[1].plane ? subtract(pointB, pointA) : times(pointB, -1));
      const sunk = a.at(shifted([...withGap(0).matrix], times(inward, 0.05)));
      const relations = [...[0.2, 0.05, 0.0005, -0.0009].map(withGap), sunk].map((placed) =>
        relationOf(placed, b, { tolerance, clearance: 0.1 }),
      );
      if (relations.join() !== "apart,near,touching,touching,crossing") return relations.join();
      const { depth } = clash(sunk, b, { tolerance });
      return !(depth > tolerance && depth <= contacts(sunk, b)[0].depth * (1 + 1e-6)) && `depth ${depth}`;
    },
  );
});

describe.each(BOUNDED_KINDS)("a %s", (kind) => {
  const random = seededRandom(2);
  const shape = shapeOf(RANDOM_SOLIDS[kind](random));
  const pose = randomRigid(random, 100);
  const scaled = (factor) => shape.at(compose(pose, scaling(factor)));

  test("is the same as itself, and inside a larger copy", () => {
    expect([1, 1.0001, 1.05, 0.95].map((factor) => relationOf(scaled(1), scaled(factor)))).toEqual([
      "same",
      "same",
      "inside",
      "contains",
    ]);
    expect(relationOf(scaled(1), scaled(1), {})).toBe("same");
  });

  test("is inside a mesh or a half-space that holds it, and contains a small mesh", () => {
    expect(relationOf(shape, new MeshShape(cubeMesh(-3, 3)))).toBe("inside");
    expect(relationOf(new HalfSpaceShape({ plane: [0, 1, 0, 3] }), shape)).toBe("contains");
    expect(relationOf(shape, new MeshShape(cubeMesh(-0.01, 0.01)))).toBe("contains");
  });

  test("lies within a mesh of its bounds, and not within a smaller one", () => {
    const { min, max } = shape.bounds;
    const around = (inset) =>
      new MeshShape(cubeMesh(0, 1)).at({ position: min, scale: subtract(max, min).with(0, max[0] - min[0] - inset) });
    expect([0, 0.003].map((inset) => relationOf(shape, around(inset)))).toEqual(
      kind === "box" ? ["same", "contains"] : ["inside", "crossing"],
    );
  });
});

test("a box is the same as its mesh and its hull", () => {
  expect(relationOf(box(1), new MeshShape(cubeMesh(-1, 1)))).toBe("same");
  expect(relationOf(box(1), new HullShape(cubeMesh(-1, 1)))).toBe("same");
});

test("round shapes fit a faceted hole, or do not", () => {
  const plate = new MeshShape(tubeMesh(1, 3, 0.5, 24));
  const fit = Math.cos(Math.PI / 24);
  for (const Shape of [CylinderShape, CapsuleShape, SphereShape]) {
    const relations = [-0.01, 0, 0.01].map((more) =>
      relationOf(new Shape({ radius: fit + more, halfHeight: 2 }), plate),
    );
    expect(relations).toEqual(["apart", "touching", "crossing"]);
  }
  expect(relationOf(new ConeShape({ radius: 2, halfHeight: 2 }), plate)).toBe("crossing");
});

test.each([
  ["point", [0, 0, 0]],
  ["segment", [-0.5, 0, 0, 0.5, 0, 0]],
  ["polygon", [-0.5, 0, 0, 0.5, 0, 0, 0, 0, 0.5]],
])("a hull that is a %s lies in a box or on it", (_, positions) => {
  for (const solid of [box(1), new MeshShape(cubeMesh(-1, 1))]) {
    for (const radius of [0, 0.25]) {
      const flat = new HullShape({ positions, radius });
      expect([0, 1 + radius, 2].map((y) => relationOf(at(flat, 0, y, 0), solid))).toEqual([
        "inside",
        "touching",
        "apart",
      ]);
    }
  }
});

test("a segment through a box crosses it", () => {
  expect(relationOf(new HullShape({ positions: [-5, 0, 0, 4, 0.1, 0] }), box(1))).toBe("crossing");
});

describe("a compound is the union of its parts", () => {
  const halves = new CompoundShape([
    at(box(0.5, 1, 1), -0.5, 0, 0),
    new MeshShape(cubeMesh(-1, 1)).at({ position: [0.5, 0, 0], scale: [0.5, 1, 1] }),
  ]);
  const bracket = new CompoundShape([at(box(2, 0.5, 1), 0, -1.5, 0), at(box(0.5, 2, 1), -1.5, 0, 0)]);
  const walls = repeat(6, (i) =>
    at(box(...[2, 2, 2].with(i >> 1, 0.5)), ...[0, 0, 0].with(i >> 1, i & 1 ? 1.5 : -1.5)),
  );
  const room = new CompoundShape(walls);

  test.each([
    ["two halves and their whole", halves, box(1), "same"],
    ["a ball across a seam", new SphereShape({ radius: 0.5 }), halves, "inside"],
    ["a box in a bracket's corner", box(1), bracket, "touching"],
    ["a larger box there", box(1.01), bracket, "crossing"],
    ["a box that fills a room", box(1), room, "touching"],
    ["a box that reaches into all its walls", box(1.5), room, "crossing"],
    ["a room and its block", room, box(2), "inside"],
    ["a room and itself", room, room, "same"],
  ])("%s", (_, a, b, relation) => {
    const pose = randomRigid(seededRandom(3), 10);
    expect(relationOf(a, b)).toBe(relation);
    expect(relationOf(a.at(pose), b.at(pose), {})).toBe(relation);
  });
});

test("bad input is refused by name", () => {
  const ground = new HalfSpaceShape({ plane: [0, 1, 0, 0] });
  const disposed = box(1);
  disposed.dispose();
  for (const [call, code, message] of [
    [() => clash(ground, ground), "UNSUPPORTED", /half-space/],
    [() => clash(ground, disposed), "DISPOSED", /disposed/],
    [() => clash(ground, {}), "INVALID_INPUT", /^b /],
    [() => clash(ground, box(1), { tolerance: -1 }), "INVALID_INPUT", /tolerance.*-1/],
    [() => clash(ground, box(1), { clearance: Number.NaN }), "INVALID_INPUT", /clearance.*NaN/],
  ]) {
    expect(call).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  }
});

describe("round shapes that are small beside the tolerance or the rounding", () => {
  const radius = 0.001;
  const makers = {
    sphere: () => new SphereShape({ radius }),
    capsule: () => new CapsuleShape({ radius, halfHeight: radius }),
    cylinder: () => new CylinderShape({ radius, halfHeight: radius }),
    cone: () => new ConeShape({ radius, halfHeight: radius }),
    "rounded hull": () => new HullShape({ positions: times([1, 0, 0, 0, 1, 0, 0, 0, 1, -1, -1, -1], radius), radius }),
  };

  test.each(Object.keys(makers))("a %s is the same as itself, however few digits it has left", (kind) => {
    const shape = makers[kind]();
    for (const far of [1e12, 1e15]) {
      const wide = new CompoundShape([at(shape, far, far, far), at(shape, -far, far, -far)]);
      for (const body of [at(shape, far, far, far), at(wide, 0, 0, 0)]) {
        for (const options of [{}, { tolerance: 0 }, { tolerance: 1000 }]) {
          expect(relationOf(body, body, options)).toBe("same");
        }
      }
    }
  });

  test("a wide compound is the same as a copy that is shifted by less than the tolerance", () => {
    const hull = makers["rounded hull"]();
    const wide = new CompoundShape([
      at(makers.capsule(), 5, 5, 5),
      at(hull, 1e12, 3e11, 2e12),
      at(hull, -1e12, -2e12, -4e12),
    ]);
    const [a, b] = [at(wide, 0, 0, 0), at(wide, 200, 200, -50)];
    expect(relationOf(a, b, {})).toBe("same");
    expect(relationOf(a, b, { tolerance: 1 })).toBe("apart");
  });
});
