import { CompoundShape, debugLines, HalfSpaceShape, MeshShape, signedDistanceBatch, World } from "carom";
import { expect, test } from "vitest";
import * as solids from "../narrowphase/solids.js";
import { cubeMesh, gridMesh, randomSoup, soupOf, sphereMesh, trianglesOf, verticesOf } from "../support/meshes.js";
import { compose, randomRigid, scaling, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { boundsOf, chunks, distance } from "../support/vectors.js";

const nameOf = (ends) => `${ends.map((end) => `${end.map(Math.fround)}`).sort()}`;
const linesOf = (target, options) => chunks(chunks(debugLines(target, options), 3), 2);
const namesOf = (target, options) => linesOf(target, options).map(nameOf).sort();

test("a mesh gives each of its edges once, also as a soup", () => {
  const pose = compose(randomRigid(seededRandom(1)), scaling(1, -2, 3));
  const mesh = sphereMesh(2);
  const edges = trianglesOf(mesh, pose).flatMap(([a, b, c]) => chunks([a, b, b, c, c, a], 2).map(nameOf));
  for (const data of [mesh, soupOf(trianglesOf(mesh))])
    expect(namesOf(new MeshShape(data).at(pose))).toEqual([...new Set(edges)].sort());
  expect(debugLines(new MeshShape(gridMesh(80))).length).toBe(6 * (3 * 80 * 80 + 2 * 80));
});

test("a box and the hull of its corners give its twelve edges", () => {
  const corners = verticesOf(cubeMesh(-1, 1));
  const edges = corners.flatMap((a, i) =>
    corners.slice(i).flatMap((b) => (distance(a, b) === 2 ? [nameOf([a, b])] : [])),
  );
  for (const solid of [solids.box(1), solids.hull(corners)])
    expect(namesOf(solids.shapeOf(solid))).toEqual(edges.sort());
});

test.each(solids.BOUNDED_KINDS)("the lines of a %s lie on its surface, and reach its bounds", (kind) => {
  const random = seededRandom(2);
  const shape = solids.shapeOf(solids.RANDOM_SOLIDS[kind](random));
  for (const scale of [1e-20, 1, -1e20]) {
    const body = shape.at(compose(scaling(scale), randomRigid(random)));
    const depths = signedDistanceBatch(body, debugLines(body));
    expect(Math.max(...depths.map((depth) => Math.abs(depth / scale)))).toBeLessThan(1e-6);
  }
  const { min, max } = boundsOf(linesOf(shape).flat());
  expect(distance(min, shape.bounds.min) + distance(max, shape.bounds.max)).toBeLessThan(1e-6);
});

test("round shapes have circles of 32 lines", () => {
  const count = (solid) => linesOf(solids.shapeOf(solid)).length;
  expect([solids.sphere(1), solids.cylinder(1, 2), solids.cone(1, 2), solids.capsule(1, 2)].map(count)).toEqual([
    3 * 32,
    2 * 32 + 4 + 4,
    32 + 4 + 2,
    4 * 32 + 4,
  ]);
});

test("the boxes at each depth hold every vertex, and grow in number down to the leaves", () => {
  const mesh = randomSoup(seededRandom(3), 200, 0.1);
  const pose = translation([5, 0, -3]);
  const body = new MeshShape(mesh).at(pose);
  const counts = [0, 1, 2, 20, 1e12].map((depth) => {
    const boxes = chunks(linesOf(body, { depth }), 12).map((lines) => boundsOf(lines.flat()));
    const isHeld = (point) =>
      boxes.some(({ min, max }) => point.every((x, k) => min[k] - 1e-6 <= x && x <= max[k] + 1e-6));
    expect(verticesOf(mesh, pose).every(isHeld)).toBe(true);
    return boxes.length;
  });
  expect(counts.slice(0, 3)).toEqual([1, 4, 16]);
  expect([counts[3] >= 50, counts[4]]).toEqual([true, counts[3]]);
  expect(namesOf(solids.shapeOf(solids.sphere(1)), { depth: 3 })).toEqual(namesOf(solids.shapeOf(solids.box(1))));
  for (const depth of [-1, 0.5, "1"]) expect(() => debugLines(body, { depth })).toThrow("depth");
});

test("a World gives the lines of the bodies that pass its filter", () => {
  const [cube, cone] = [new MeshShape(cubeMesh(0, 1)), solids.shapeOf(solids.cone(1, 2))];
  const parts = [cube.at(translation([4, 0, 0])), cone];
  const world = new World();
  for (const body of [new CompoundShape(parts), cube, new HalfSpaceShape({ plane: [0, 1, 0, 0] })]) world.add(body);
  world.add(cone.at(translation([9, 0, 0])), { group: 2 });
  expect(namesOf(world, { mask: 1, exclude: [1] })).toEqual(parts.flatMap((part) => namesOf(part)).sort());
  expect(debugLines(new World())).toEqual(new Float32Array());
});
