import { BoxShape, CompoundShape, clash, HalfSpaceShape, MeshShape, SphereShape, signedDistanceBatch } from "carom";
import { expect, test } from "vitest";
import { BOUNDED_KINDS, RANDOM_SOLIDS, shapeOf } from "../narrowphase/solids.js";
import { boxMesh, meshOf } from "../support/meshes.js";
import { randomRigid } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { cross, dot, repeat } from "../support/vectors.js";

const AXES = [0, 1, 2];
const posed = (m, point) => AXES.map((i) => m[i] * point[0] + m[4 + i] * point[1] + m[8 + i] * point[2] + m[12 + i]);
const boxAround = (points) => ({
  min: AXES.map((axis) => Math.min(...points.map((point) => point[axis]))),
  max: AXES.map((axis) => Math.max(...points.map((point) => point[axis]))),
});
const cornersOf = (min, max) => repeat(8, (i) => AXES.map((axis) => ((i >> axis) & 1 ? max : min)[axis]));
/** How far each of the six sides of `bounds` lies outside that of `wanted`. */
const marginsOf = (bounds, wanted) =>
  AXES.flatMap((i) => [wanted.min[i] - bounds.min[i], bounds.max[i] - wanted.max[i]]);

function expectBox(bounds, wanted, error, slack = error) {
  const margins = marginsOf(bounds, wanted);
  expect(Math.min(...margins)).toBeGreaterThanOrEqual(-error);
  expect(Math.max(...margins)).toBeLessThanOrEqual(slack);
}

/** The vertices of the intersection of posed boxes, from every three of their planes. */
function commonVertices(boxes) {
  const planes = boxes.flatMap(({ half, pose }) =>
    repeat(6, (i) => {
      const normal = AXES.map((k) => pose[4 * (i >> 1) + k] * (i & 1 ? -1 : 1));
      return { normal, offset: dot(normal, [pose[12], pose[13], pose[14]]) + half[i >> 1] };
    }),
  );
  const triples = planes.flatMap((p, i) =>
    planes.slice(0, i).flatMap((q, j) => planes.slice(0, j).map((r) => [p, q, r])),
  );
  return triples
    .map((three) => {
      const duals = AXES.map((i) => cross(three[(i + 1) % 3].normal, three[(i + 2) % 3].normal));
      const volume = dot(three[0].normal, duals[0]);
      return AXES.map((k) => AXES.reduce((sum, i) => sum + three[i].offset * duals[i][k], 0) / volume);
    })
    .filter((point) => planes.every(({ normal, offset }) => dot(normal, point) <= offset + 1e-11));
}

const FORMS = {
  box: (half) => new BoxShape({ halfExtents: half }),
  mesh: (half) =>
    new MeshShape(
      boxMesh(
        half.map((value) => -value),
        half,
      ),
    ),
  compound: ([x, y, z]) =>
    new CompoundShape([-1, 1].map((side) => FORMS.mesh([x / 2, y, z]).at({ position: [(side * x) / 2, 0, 0] }))),
};

test.each([
  ["mesh", "mesh"],
  ["box", "mesh"],
  ["box", "box"],
  ["compound", "box"],
])("the bounds of a %s and a %s, as long diagonal beams, are those of their intersection", (...forms) => {
  const random = seededRandom(1);
  let crossings = 0;
  for (let trial = 0; trial < 18; trial++) {
    const scale = [1e-6, 1, 1e6][trial % 3];
    const boxes = repeat(2, () => ({ half: [8, 0.25, 0.125], pose: randomRigid(random, 0.15) }));
    const [a, b] = boxes.map(({ half, pose }, i) =>
      FORMS[forms[i]](half.map((value) => value * scale)).at(
        pose.map((value, k) => (k >= 12 && k < 15 ? value * scale : value)),
      ),
    );
    const { relation, bounds, depth } = clash(a, b);
    if (relation !== "crossing") continue;
    crossings++;
    const wanted = boxAround(commonVertices(boxes).map((point) => point.map((value) => value * scale)));
    expectBox(bounds, wanted, 1e-9 * scale, forms.includes("box") ? depth / 8 : 1e-9 * scale);
  }
  expect(crossings).toBeGreaterThan(9);
});

test("beams with flush faces, and sheets with flush rims, have all of their overlap in the bounds at any pose", () => {
  const random = seededRandom(2);
  const beams = [boxMesh([-4, 0, -1], [4, 1, 1]), boxMesh([-1, 0, -4], [1, 1, 4])].map((data) => new MeshShape(data));
  const sheet = (x, z) =>
    new MeshShape(
      meshOf(
        [
          [-x, 0, -z],
          [x, 0, z],
          [x, 1, z],
          [-x, 1, -z],
        ],
        [
          [0, 1, 2],
          [0, 2, 3],
        ],
      ),
    );
  for (let trial = 0; trial < 20; trial++) {
    const pose = randomRigid(random, 100);
    const around = (min, max) => boxAround(cornersOf(min, max).map((corner) => posed(pose, corner)));
    expectBox(clash(beams[0].at(pose), beams[1].at(pose)).bounds, around([-1, 0, -1], [1, 1, 1]), 1e-9);
    expectBox(clash(sheet(2, 0).at(pose), sheet(0, 2).at(pose)).bounds, around([0, 0, 0], [0, 1, 0]), 1e-9);
  }
});

test.each([1e-4, 0.1, 0.9])("a ball that is sunk by %d has the bounds of its cap", (depth) => {
  const ball = new SphereShape({ radius: 1 });
  const sunk = ball.at({ position: [0, 1 - depth, 0] });
  const slab = [FORMS.box, FORMS.mesh].map((form) => form([9, 2, 9]).at({ position: [0, -2, 0] }));
  const rim = Math.sqrt(depth * (2 - depth));
  for (const floor of [...slab, new HalfSpaceShape({ plane: [0, 1, 0, 0] })])
    expectBox(clash(sunk, floor).bounds, { min: [-rim, -depth, -rim], max: [rim, 0, rim] }, 1e-9, rim / 50);
  const lens = { min: [-rim, -depth, -rim], max: [rim, depth, rim] };
  expectBox(clash(sunk, ball.at({ position: [0, depth - 1, 0] })).bounds, lens, 1e-9, rim / 50);
});

test("the bounds of any two shapes hold the points that are in both, and little more", () => {
  const random = seededRandom(3);
  const makers = [
    ...BOUNDED_KINDS.map((kind) => () => shapeOf(RANDOM_SOLIDS[kind](random))),
    () => FORMS.mesh([1, 0.5, 0.7]),
  ];
  const STEPS = 10;
  for (const [i, first] of makers.entries()) {
    for (const second of makers.slice(i)) {
      const [a, b] = [first, second].map((make) => make().at(randomRigid(random, 0.3)));
      const { bounds, depth } = clash(a, b);
      if (depth === 0) continue;
      // A grid over the box and a margin round it.
      const cell = AXES.map((axis) => (bounds.max[axis] - bounds.min[axis]) / (STEPS - 4));
      const grid = repeat(STEPS ** 3, (n) =>
        AXES.map((axis) => bounds.min[axis] + ((Math.floor(n / STEPS ** axis) % STEPS) - 1.5) * cell[axis]),
      );
      const [toA, toB] = [a, b].map((body) => signedDistanceBatch(body, grid.flat()));
      const within = (margin) => boxAround(grid.filter((_, n) => Math.max(toA[n], toB[n]) <= margin));
      expect(Math.min(...marginsOf(bounds, within(0)))).toBeGreaterThanOrEqual(0);
      expect(Math.max(...marginsOf(bounds, within(Math.hypot(...cell) / 2)))).toBeLessThan(Math.max(...cell));
    }
  }
});

test("a body inside another gives its own bounds, a gap its closest points, and bodies that are apart none", () => {
  const pose = randomRigid(seededRandom(4), 1);
  const [inner, outer] = [FORMS.compound([1, 0.5, 0.25]).at(pose), FORMS.mesh([9, 9, 9])];
  const own = boxAround(cornersOf([-1, -0.5, -0.25], [1, 0.5, 0.25]).map((corner) => posed(pose, corner)));
  for (const pair of [
    [inner, outer],
    [outer, inner],
    [inner, inner],
  ])
    expectBox(clash(...pair).bounds, own, 1e-12);
  const ball = new SphereShape({ radius: 1 }).at({ position: [11, 1, 2] });
  expectBox(clash(ball, outer, { clearance: 2 }).bounds, { min: [9, 1, 2], max: [10, 1, 2] }, 1e-12);
  expect(clash(ball, outer).bounds).toBeNull();
});
