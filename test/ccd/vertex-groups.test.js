import { featureImpacts, MeshShape, selfTimeOfImpact } from "carom";
import { describe, expect, test } from "vitest";
import { gridMesh, joined, mapVertices } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { chunks, repeat } from "../support/vectors.js";
import { deformationOf, featurePairs, foldedSheet, shaken, stepOf } from "./feature-pairs.js";

function someStep(random) {
  const sheet = foldedSheet(random, 4);
  return stepOf(sheet, shaken(random, sheet, 0.4));
}

const GROUPINGS = Object.entries({
  "at random": (random, count) => repeat(count, () => random.pick([0, 1, 1, 1, 1, 1, 2])),
  "in runs": (_, count) => repeat(count, (vertex) => (vertex < 0.6 * count ? -3 : 0)),
  "that f32 cannot tell apart": (_, count) => repeat(count, (vertex) => 2 ** 40 + Number(vertex < 0.4 * count)),
});

const keysOf = ({ vertices, faceInA }) => chunks(vertices, 4).map((four, i) => `${[faceInA?.[i] ?? 0, ...four]}`);

/** The pairs that meet, by brute force, and those of them that are not within a group. */
function meetingPairs(stepA, stepB, groups) {
  const offsetOfB = stepB ? stepA.positions.length / 3 : 0;
  function isTested({ key: [faceInA], movingSimplices }) {
    const found = movingSimplices.flatMap(({ vertices }, side) =>
      vertices.map((vertex) => groups[vertex + (side === faceInA ? 0 : offsetOfB)]),
    );
    return found[0] === 0 || new Set(found).size > 1;
  }
  const all = Object.values(featurePairs(stepA, stepB, 0)).flatMap((pairs) =>
    pairs.filter(({ timeOf }) => timeOf() <= 1),
  );
  const tested = all.filter(isTested);
  expect(tested.length).toBeGreaterThan(0);
  expect(tested.length).toBeLessThan(all.length);
  return tested;
}

function expectListed({ vertexFace, edgeEdge }, pairs) {
  expect([...keysOf(vertexFace), ...keysOf(edgeEdge)]).toEqual(pairs.map(({ key }) => `${key}`));
}

describe.each(GROUPINGS)("with groups %s", (_, groupsOf) => {
  test.each([1, 2, 3])("a cloth meets itself only outside them, for seed %d", (seed) => {
    const random = seededRandom(seed);
    const step = someStep(random);
    const vertexGroups = groupsOf(random, step.positions.length / 3);
    const pairs = meetingPairs(step, undefined, vertexGroups);
    expectListed(featureImpacts(deformationOf(step), undefined, { vertexGroups }), pairs);
    const { time } = selfTimeOfImpact(deformationOf(step), { vertexGroups, tolerance: 0 });
    expect(time).toBeCloseTo(Math.min(...pairs.map(({ timeOf }) => timeOf({ tolerance: 0 }))), 12);
  });

  test("two meshes take their numbers in turn", () => {
    const random = seededRandom(4);
    const [a, b] = [someStep(random), someStep(random)];
    const vertexGroups = [...groupsOf(random, 25), ...groupsOf(random, 25).toReversed()];
    const found = featureImpacts(deformationOf(a), deformationOf(b), { vertexGroups });
    expectListed(found, meetingPairs(a, b, vertexGroups));
  });
});

test("group 0 is tested against itself, and any other is not", () => {
  const step = deformationOf(someStep(seededRandom(5)));
  const ask = (vertexGroups) => [
    selfTimeOfImpact(step, { vertexGroups }),
    featureImpacts(step, undefined, { vertexGroups }),
  ];
  expect(ask(new Uint8Array(25))).toEqual(ask());
  expect(ask(new Float32Array(25).fill(7))).toMatchObject([null, { vertexFace: { count: 0 }, edgeEdge: { count: 0 } }]);
});

test("a sliding cloth is stopped by a body, but not by that body's own contacts", () => {
  const sheet = (height) => mapVertices(gridMesh(2), ([x, y]) => [x + 0.1 * height, y + 0.07 * height, height]);
  const step = deformationOf(stepOf(joined(sheet(0), sheet(1), sheet(5)), joined(sheet(1), sheet(0), sheet(-4))));
  const vertexGroups = repeat(27, (vertex) => Number(vertex < 18));
  const options = { slide: true, separation: 0.25 };
  expect(selfTimeOfImpact(step, options).time).toBeCloseTo(0.375, 6);
  expect(selfTimeOfImpact(step, { ...options, vertexGroups }).time).toBeCloseTo(3.75 / 8, 6);
});

test.each([
  [{ vertexGroups: 1 }, "vertexGroups must be an array of numbers"],
  [{ vertexGroups: null }, "vertexGroups must be an array of numbers"],
  [{ vertexGroups: [1, 1] }, "vertexGroups.length must be the number of vertices, 3"],
  [{ vertexGroups: [1, NaN, 1] }, "vertexGroups[1] must be a finite number"],
  [{ vertexGroups: [1, 1, "1"] }, "vertexGroups[2] must be a finite number"],
  [{ vertexGroups: new BigInt64Array(3) }, "vertexGroups[0] must be a finite number"],
  [{ vertexGroup: [1, 1, 1] }, "has `vertexGroup` but no `vertexGroups`"],
])("%o is refused", (options, message) => {
  const positions = [0, 0, 0, 1, 0, 0, 0, 1, 0];
  const step = new MeshShape({ positions }).deforming(positions);
  const refusal = expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(message) });
  expect(() => selfTimeOfImpact(step, options)).toThrow(refusal);
  expect(() => featureImpacts(step, undefined, options)).toThrow(refusal);
});

test("with two meshes, groups for only the first are refused", () => {
  const mesh = new MeshShape({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] });
  expect(() => featureImpacts(mesh, mesh, { vertexGroups: [1, 1, 1] })).toThrow("vertices of a and b, 6");
});

test.each([null, 1, "mesh", {}])("with groups, %j as the second mesh is refused by name", (b) => {
  const mesh = new MeshShape({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] });
  expect(() => featureImpacts(mesh, b, { vertexGroups: [1, 1, 1] })).toThrow("b must be a MeshShape");
});
