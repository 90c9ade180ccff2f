import { raycast } from "carom";
import { createPool } from "carom/parallel";
import { expect, test } from "vitest";
import { cameraRays, differentDistances, differentPairs, race } from "../../examples/mesh-lab/race.ts";
import { Lab } from "../../examples/mesh-lab/simulation.ts";
import { dragon } from "../../examples/stanford-dragon.ts";
import { cubeMesh, gridMesh, inSinglePrecision, trianglesOf, verticesOf } from "../support/meshes.js";
import { IDENTITY } from "../support/poses.js";
import { chunks, distance } from "../support/vectors.js";

const objOf = (mesh) =>
  [
    ...verticesOf(mesh).map((vertex) => `v ${vertex.join(" ")}`),
    ...chunks(mesh.indices, 3).map((face) => `f ${face.map((vertex) => vertex + 1).join(" ")}`),
  ].join("\n");

test("a model far from the origin is centred and scaled to size 1", async () => {
  const lab = await Lab.open(objOf(cubeMesh(1e9, 1e9 + 4)));
  expect(lab.shape.bounds).toEqual({ min: [-0.5, -0.5, -0.5], max: [0.5, 0.5, 0.5] });
});

test("two cubes apart give their closest points, and two that cross give a curve on both", async () => {
  const lab = await Lab.open(objOf(cubeMesh(0, 1)));
  const { gap } = lab.examine({ position: [2, 3, 3] });
  expect(gap).toMatchObject({ distance: 3, pointA: [0.5, 0.5, 0.5], pointB: [1.5, 2.5, 2.5] });

  const position = [0.5, 0.3, 0.6];
  const { count, segments } = lab.examine({ position });
  expect(count).toBeGreaterThanOrEqual(6);
  for (const point of chunks(segments, 3)) {
    expect(Math.max(...point.map(Math.abs))).toBeCloseTo(0.5, 12);
    expect(Math.max(...point.map((value, axis) => Math.abs(value - position[axis])))).toBeCloseTo(0.5, 12);
  }
});

test("the brush raises a bump towards the ray, from either side, and later queries see it", () => {
  for (const side of [1, -1]) {
    const lab = new Lab(inSinglePrecision(gridMesh(20)));
    const before = verticesOf(lab.mesh);
    const ray = [
      [10, 10, 5 * side],
      [0, 0, -side],
    ];
    const { vertices, triangles } = lab.sculpt(...ray, 1.5, 0.25);
    const near = [...before.keys()].filter((vertex) => distance(before[vertex], [10, 10, 0]) < 1.5);
    expect([...vertices]).toEqual(near);
    const after = verticesOf(lab.shape.toMeshData());
    expect([...before.keys()].filter((vertex) => after[vertex][2] * side > 0)).toEqual(near);
    for (const [triangle, face] of chunks(lab.mesh.indices, 3).entries()) {
      if (face.some((vertex) => near.includes(vertex))) expect(triangles).toContain(triangle);
    }
    expect(raycast(lab.shape, ...ray).distance).toBe(4.75);
    expect(lab.sculpt([30, 30, 1], [0, 0, -1], 1, 1)).toBe(null);
  }
});

test("the lasso takes the triangles behind it, and a section of a cube is its outline", async () => {
  const lab = await Lab.open(objOf(cubeMesh(0, 1)));
  const onRight = [...lab.lasso(IDENTITY, [0.45, -1, 1, 0, 0.45, 1])];
  const triangles = trianglesOf(lab.mesh);
  expect(onRight).toEqual([...triangles.keys()].filter((id) => triangles[id].some(([x]) => x > 0)));
  expect(lab.lasso(IDENTITY, [0, 0, 1, 1])).toHaveLength(0);

  const { count, segments } = lab.cut([0, 0, 1, 0.1]);
  const perimeter = chunks(chunks(segments, 3), 2).reduce((sum, ends) => sum + distance(...ends), 0);
  expect([count, perimeter]).toEqual([1, expect.closeTo(4, 12)]);
  const sheet = new Lab(inSinglePrecision(gridMesh(2))).cut([1, 0, 0, 0.5]);
  expect(sheet.segments).toHaveLength(6 * 4);
});

test.each([
  ["v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", /9/],
  ["v 0 0 0\nv 1 0 0\nl 1 2\n", /no triangles/],
  ["v 1 1 1\nv 1 1 1\nv 1 1 1\nf 1 2 3\n", /one point/],
])("the file %j is refused with its reason", async (text, reason) => {
  await expect(Lab.open(text)).rejects.toThrow(reason);
});

test("the comparisons count each answer that differs", () => {
  const [a, b] = [Float64Array.of(1, 1, Infinity, Infinity, 2), Float64Array.of(1, 1 + 1e-12, Infinity, 3, NaN)];
  expect([differentDistances(a, b, 1e-9), differentDistances(a, b, 0)]).toEqual([2, 3]);
  expect(differentPairs(Int32Array.of(1, 2, 3, 4), Int32Array.of(3, 4, 1, 2))).toBe(0);
  expect(differentPairs(Int32Array.of(1, 2, 3, 4), Int32Array.of(2, 1, 3, 4, 3, 4))).toBe(3);
});

test("the three runners agree on the dragon, and a runner that errs is caught", async () => {
  const mesh = dragon(4);
  const matrix = [0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0.1, 0.05, 0, 1];
  const lap = async (pool) => {
    const heats = [];
    for await (const heat of race(mesh, matrix, cameraRays(60), pool)) heats.push(heat);
    return heats;
  };
  const pool = await createPool({ threads: 2 });
  try {
    const heats = await lap(pool);
    expect(heats).toMatchObject([
      { job: "build", count: 11_102 },
      { job: "rays", count: 3600, differences: 0 },
      { job: "pairs", differences: 0 },
    ]);
    expect(heats[2].count).toBeGreaterThan(100);

    const [, rays, pairs] = await lap({
      buildMesh: () => pool.buildMesh({ ...mesh, indices: mesh.indices.subarray(0, 3 * 5000) }),
      raycastBatch: (...query) => pool.raycastBatch(...query),
      intersections: (...query) => pool.intersections(...query),
    });
    expect(rays.differences).toBeGreaterThan(0);
    expect(pairs.differences).toBeGreaterThan(0);
  } finally {
    pool.dispose();
  }
});
