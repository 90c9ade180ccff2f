import { containsBatch, decompose, MeshShape } from "carom";
import { expect, test } from "vitest";
import { boxDistance, boxesMesh, brickBox, without } from "../points/untidy.js";
import { baked, inSinglePrecision, trianglesOf } from "../support/meshes.js";
import { IDENTITY, randomRigid, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, chunks, repeat, weightedSum } from "../support/vectors.js";

/** Checks that the hulls cover some boxes, and stand out from them by no more than the tolerance. Returns how many. */
function expectBoxes(random, data, boxes, tolerance, isTurned) {
  const pose = isTurned ? randomRigid(random) : IDENTITY;
  const mesh = new MeshShape(isTurned ? inSinglePrecision(baked(data, pose)) : data);
  const hulls = decompose(mesh, { tolerance });
  const within = ([min, max]) => min.map((low, axis) => random.between(low + 1e-4, max[axis] - 1e-4));
  const inner = repeat(400, () => transform(pose, within(random.pick(boxes)))).flat();
  expect(containsBatch(hulls, inner)).not.toContain(0);
  const unposed = (point) =>
    repeat(3, (i) => point.reduce((sum, value, k) => sum + pose[4 * i + k] * (value - pose[12 + k]), 0));
  const gaps = hulls.parts
    .flatMap(({ shape }) => trianglesOf(shape.toMeshData()))
    .map((face) => unposed(weightedSum(face, random.weights(3))))
    .map((point) => Math.min(...boxes.map((box) => boxDistance(box, point))));
  expect(Math.max(...gaps)).toBeLessThanOrEqual(tolerance);
  return hulls.parts.length;
}

const boxesOf = (...numbers) => chunks(chunks(numbers, 3), 2);

test.each([
  [100, false],
  [20, true],
])("%d pillars in one mesh are within the tolerance, since each has its own share of parts", (count, isTurned) => {
  const feet = repeat(count, (i) => [2 * (i % 10), 0, 2 * Math.floor(i / 10)]);
  const boxes = feet.map((foot) => [foot, add(foot, [0.4, 3, 0.4])]);
  expect(expectBoxes(seededRandom(1430), boxesMesh(boxes), boxes, 0.02, isTurned)).toBeLessThan(2 * count);
  expect(decompose(new MeshShape(boxesMesh(boxes)), { maxParts: 5 }).parts).toHaveLength(5);
});

test.each([
  ["a column in its footing", boxesOf(0, 0, 0, 1, 1, 1, 0.2, 0.2, 0.5, 0.8, 0.8, 4), 2],
  ["a bar through a beam", boxesOf(-3, -1, -1, 3, 1, 1, -0.5, -3, -0.5, 0.5, 3, 0.5), 3],
  ["two boxes face to face", boxesOf(0, 0, 0, 1, 1, 1, 1, 0, 0, 2, 1, 1), 1],
])("%s is solid where its shells overlap, and falls into its boxes", (_, boxes, count) => {
  for (const isTurned of [false, true])
    expect(expectBoxes(seededRandom(1431), boxesMesh(boxes), boxes, 0.02, isTurned)).toBe(count);
});

test("a box with T-junctions or with a hole is one hull", () => {
  const random = seededRandom(1432);
  const boxes = boxesOf(0, 0, 0, 4, 4, 4);
  for (const data of [brickBox(random, boxes[0]), without(boxesMesh(boxes), 5)]) {
    for (const isTurned of [false, true]) expect(expectBoxes(random, data, boxes, 0.01, isTurned)).toBe(1);
  }
});

test("a few triangles that cross each other reach the limit on work at a tiny tolerance", () => {
  const positions = [-2, 0, 0, -2, -3, 3, -1, -3, 3, 0, -3, -3, -1, -4, 3, -2, 4, -2];
  const mesh = new MeshShape({
    positions,
    indices: [0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5],
  });
  const refusal = expect.objectContaining({ code: "TOO_LARGE", message: expect.stringMatching("too much work") });
  expect(() => decompose(mesh, { tolerance: 1e-14, maxParts: 2 ** 32 })).toThrow(refusal);
});
