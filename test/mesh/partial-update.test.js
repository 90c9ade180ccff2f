// `update` with `vertices`. The oracle is a new mesh of the same positions.
import * as carom from "carom";
import { createPool } from "carom/parallel";
import { expect, test } from "vitest";
import { PLACES } from "../support/forms.js";
import {
  baked,
  bumpySphere,
  gridMesh,
  inSinglePrecision,
  interleaved,
  soupOf,
  sphereMesh,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import { randomRigid, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, times, weightedSum } from "../support/vectors.js";

const { closestPointBatch, CompoundShape, MeshShape, memoryUsage, raycast, raycastBatch, World } = carom;

const fails = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

/** Moves some vertices in `data`, and updates `shape` from an array that has NaN in every other place. */
function move(shape, data, vertices, placeOf) {
  const { positions, stride = 3, offset = 0 } = data;
  const given = positions.map(() => NaN);
  for (const vertex of vertices) {
    for (const [axis, value] of placeOf(vertex).entries())
      given[offset + vertex * stride + axis] = positions[offset + vertex * stride + axis] = value;
  }
  shape.update(given, { vertices });
}

function answers(shape, points, probe) {
  return JSON.stringify([
    shape.bounds,
    shape.closed,
    shape.solid,
    raycastBatch(shape, points),
    closestPointBatch(shape, points),
    carom.signedDistanceBatch(shape, points, { rule: "side" }),
    shape.solid && carom.containsBatch(shape, points),
    carom.intersections(shape, probe),
    carom.selfIntersections(shape),
    carom.sweepSphereBatch(shape, points, 0).triangle,
  ]);
}

test.each([
  ["an f64 mesh", (mesh) => mesh, "obb"],
  ["a mesh in a plain array", (mesh) => ({ ...mesh, positions: [...mesh.positions] }), "sphere"],
  ["an interleaved f32 soup", (mesh) => interleaved(inSinglePrecision(soupOf(trianglesOf(mesh))), 5, 1), "aabb"],
])("after some vertices move a little, far out and back, %s answers as a new one does", (_, dataOf, volume) => {
  const random = seededRandom(1901);
  for (const [name, makePose] of PLACES.filter(([name]) => !name.includes("2^40"))) {
    const pose = makePose(random);
    const mesh = bumpySphere(random, 2);
    const data = dataOf(baked(mesh, pose));
    const shape = new MeshShape(data, { volume });
    const home = data.stride ? trianglesOf(mesh).flat() : verticesOf(mesh);
    const points = repeat(20, () => transform(pose, random.point(1.3))).flat();
    const probe = new MeshShape(sphereMesh(1), { volume }).at(pose);
    const vertices = repeat(4, () => random.integer(0, shape.vertexCount - 1));
    for (const reach of [0.1, 2, 1e4, 0]) {
      move(shape, data, vertices, (vertex) => transform(pose, add(home[vertex], random.point(reach))));
      expect(answers(shape, points, probe), `${name}, ${reach}`).toBe(answers(new MeshShape(data), points, probe));
    }
  }
});

test.each([
  ["shrinks to a speck", (point) => times(point, 1e-9)],
  ["moves towards zero, far past its size", (point) => add(point, [-1e6, 0, 0])],
  ["moves by less than its size", (point) => add(point, [-1.5, 0.5, 0])],
  ["collapses to a point", () => [1e6, 0, 0]],
])("a mesh that %s, a few vertices at a time, keeps exact bounds and is found", (_, placeOf) => {
  const random = seededRandom(1902);
  const home = verticesOf(sphereMesh(2)).map((point) => add(point, [1e6, 0, 0]));
  const data = { ...sphereMesh(2), positions: Float64Array.from(home.flat()) };
  const shape = new MeshShape(data);
  for (const left = random.shuffled([...home.keys()]); left.length > 0; ) {
    move(shape, data, left.splice(0, 3), (vertex) => placeOf(home[vertex]));
    const fresh = new MeshShape(data);
    expect(shape.bounds).toEqual(fresh.bounds);
    expect(closestPointBatch(shape, data.positions)).toEqual(closestPointBatch(fresh, data.positions));
  }
});

test("a BVH that small updates have scrambled is built again", () => {
  const random = seededRandom(1903);
  const triangles = trianglesOf(gridMesh(20));
  const data = soupOf(triangles);
  const shape = new MeshShape(data);
  const whole = new MeshShape(data);
  const order = random.shuffled([...triangles.keys()]);
  for (let first = 0; first < order.length; first += 20) {
    const vertices = repeat(60, (i) => 3 * first + i);
    move(shape, data, vertices, (vertex) => triangles[order[Math.floor(vertex / 3)]][vertex % 3]);
    whole.update(data.positions);
  }
  // The bytes hold the BVH's links, which whole updates have built again at the same steps.
  expect(shape.serialize()).toEqual(whole.serialize());
  const rays = triangles.flatMap((corners) => [...weightedSum(corners, [0.5, 0.25, 0.25]), 0, 0, 1]);
  expect(raycastBatch(shape, rays).triangle.every((t, ray) => order[t] === ray)).toBe(true);
});

test("nothing is rounded: f64 values widen an f32 mesh, and f32 values leave the other f64 vertices", () => {
  const single = inSinglePrecision(sphereMesh(2));
  const shape = new MeshShape(single);
  shape.update(single.positions, { vertices: [5] });
  expect(shape.toMeshData().positions).toEqual(single.positions);
  const expected = Float64Array.from(single.positions).with(0, 1.1);
  shape.update(expected, { vertices: Int32Array.of(0, 0) });
  shape.update(single.positions.with(3, -2), { vertices: Float64Array.of(1) });
  expect(shape.toMeshData().positions).toEqual(expected.with(3, -2));
  expect([shape.bounds.min[0], shape.bounds.max[0]]).toEqual([-2, 1.1]);
});

test("bad input changes nothing, and an unused vertex may be anything", () => {
  const sphere = sphereMesh(2);
  const count = sphere.positions.length / 3 + 1;
  const positions = [...sphere.positions, 0, 0, 0];
  const shape = new MeshShape({ ...sphere, positions });
  const before = shape.serialize();
  const moved = positions.map((value) => 2 * value);
  const attempt = (given, vertices) => () => shape.update(given, { vertices });
  for (const bad of [-1, count, 0.5, NaN, 2 ** 32, "1"])
    expect(attempt(moved, [0, bad])).toThrow(fails("INVALID_INPUT", "vertices[1]"));
  for (const bad of [NaN, -Infinity, undefined])
    expect(attempt(moved.with(121, bad), [0, 40])).toThrow(fails("INVALID_INPUT", "positions[121]"));
  expect(attempt(moved.with(121, 1e61), [0, 40])).toThrow(fails("TOO_LARGE", "positions[121]"));
  expect(attempt(moved.slice(3), [0])).toThrow(fails("INVALID_INPUT", "number of vertices"));
  for (const bad of [null, 3, new Set([1])]) expect(attempt(moved, bad)).toThrow(fails("INVALID_INPUT", "vertices"));
  expect(() => shape.update(moved, { vertics: [0] })).toThrow(fails("INVALID_INPUT", "vertices"));
  attempt(moved, [])();
  expect(shape.serialize()).toEqual(before);
  attempt([...sphere.positions, NaN, 50, 1e99], [count - 1])();
  expect(shape.bounds).toEqual(new MeshShape(sphere).bounds);
});

test("Worlds and compounds follow it, and a Deformation is out of date", () => {
  const data = sphereMesh(3);
  const shape = new MeshShape(data);
  const compound = new CompoundShape([shape.at({ position: [0, 10, 0] })]);
  const world = new World();
  const ball = new carom.SphereShape({ radius: 0.1 });
  for (const body of [shape, compound, ...[0, 10].map((y) => ball.at({ position: [5, y, 0] }))]) world.add(body);
  const tip = verticesOf(data).findIndex(([x]) => x === 1);
  const deformation = shape.deforming(data.positions);
  for (const x of [1.5, 5, 1]) {
    move(shape, data, [tip], () => [x, 0, 0]);
    expect(compound.bounds.max[0]).toBe(x);
    expect(world.detect().current.count).toBe(x === 5 ? 2 : 0);
    for (const y of [0, 10]) expect(raycast(world, [9, y, 0], [-1, 0, 0], { exclude: [2, 3] }).distance).toBe(9 - x);
  }
  expect(() => carom.selfTimeOfImpact(deformation)).toThrow(fails("INVALID_INPUT", "update"));
});

test.each([
  ["a mesh", MeshShape],
  ["lines", carom.LinesShape],
])("after each dent in %s, a World's detect gives what a new World's does", (_, Type) => {
  const random = seededRandom(1905);
  // Two corners keep the bounds as they are, so only the bodies near a dent are tested again.
  const ground = gridMesh(12, (x, y) => (y > 0 ? 0 : x === 0 ? -3 : x === 12 ? 3 : 0));
  const data = { ...ground, radius: 0.2 };
  const shape = new Type(data);
  const pose = randomRigid(random, 50);
  const ball = new carom.SphereShape({ radius: 0.3 });
  const places = repeat(60, (i) => transform(pose, [random.between(1, 11), random.between(1, 11), i % 3 ? 0.25 : 2]));
  function makeWorld() {
    const made = new World();
    made.add(shape.at(pose), { fixed: true });
    for (const position of places) made.add(ball.at({ position }));
    return made;
  }
  const world = makeWorld();
  const found = (of) => {
    const { current, contacts } = of.detect({ include: ["contacts"] });
    return JSON.stringify([current, contacts]);
  };
  const home = verticesOf(ground);
  for (let step = 0; step < 24; step++) {
    for (let dent = step % 3; dent >= 0; dent--) {
      const vertices = repeat(step % 4, () => random.integer(13, 168));
      move(shape, data, vertices, (vertex) => add(home[vertex], [0, 0, random.pick([-2, 0, 0.3, 2.5])]));
      if (step % 7 === 6 && dent > 0) shape.update(data.positions);
    }
    expect(found(world), `step ${step}`).toBe(found(makeWorld()));
  }
});

test("a running job keeps the old positions, and the next one sees the new", async () => {
  const random = seededRandom(1904);
  const pool = await createPool({ threads: 2 });
  const data = sphereMesh(3);
  const shape = new MeshShape(data);
  const points = repeat(2000, () => random.point(2)).flat();
  const step = () => move(shape, data, [random.integer(0, 99)], () => random.point(1.9));
  for (let round = 0; round < 3; round++) {
    const expected = closestPointBatch(new MeshShape(data), points);
    const job = pool.closestPointBatch(shape, points);
    step();
    expect(await job).toEqual(expected);
    await pool.closestPointBatch(shape, points);
    step();
  }
  pool.dispose();
});

test("what it needs is allocated once, and goes with a whole update", () => {
  const data = sphereMesh(3);
  const shape = new MeshShape(data);
  const built = memoryUsage().usedBytes;
  const held = repeat(3, (vertex) => {
    shape.update(data.positions, { vertices: [vertex] });
    return memoryUsage().usedBytes - built;
  });
  expect(new Set(held).size).toBe(1);
  expect(held[0]).toBeLessThan(32 * shape.triangleCount);
  shape.update(data.positions);
  expect(memoryUsage().usedBytes).toBe(built);
});
