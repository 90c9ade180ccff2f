import { isDeepStrictEqual } from "node:util";
import { MeshShape, occludedBatch, raycast, raycastBatch } from "carom";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { bumpySphere, gridMesh, trianglesOf } from "../support/meshes.js";
import { POSES, randomRigid } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat, sizeOf } from "../support/vectors.js";
import { awkwardRays, packed } from "./ray-checks.js";

const EVERY_FIELD = ["point", "normal", "barycentric", "part"];
const NO_VECTOR = [Number.NaN, Number.NaN, Number.NaN];
const MISS = {
  distance: Infinity,
  triangle: -1,
  body: -1,
  part: -1,
  point: NO_VECTOR,
  normal: NO_VECTOR,
  barycentric: NO_VECTOR.slice(1),
};

function makeScene(makePose, rayCount) {
  const random = seededRandom(36);
  const [mesh, pose] = [bumpySphere(random, 3), makePose(random)];
  const triangles = trianglesOf(mesh, pose);
  const rays = awkwardRays(random, triangles, rayCount);
  return { random, rays, target: new MeshShape(mesh).at(pose), size: sizeOf(triangles.flat()) };
}

function rowOf(hits, i) {
  const cell = (field, miss) =>
    Array.isArray(miss) ? [...hits[field].subarray(i * miss.length, (i + 1) * miss.length)] : hits[field][i];
  return Object.fromEntries(Object.entries(MISS).map(([field, miss]) => [field, cell(field, miss)]));
}

function expectSameAsSingles(target, rays, options) {
  const hits = raycastBatch(target, packed(rays), { ...options, include: EVERY_FIELD });
  const blocked = occludedBatch(target, packed(rays), options);
  expect([hits.distance.length, blocked.length]).toEqual([rays.length, rays.length]);
  expectNoFaults(rays, ({ origin, direction }, i) => {
    const maxDistance = options.maxDistance?.[i] ?? options.maxDistance;
    const single = raycast(target, origin, direction, { ...options, maxDistance });
    if (!isDeepStrictEqual(rowOf(hits, i), single ?? MISS)) return `the batch gave ${JSON.stringify(rowOf(hits, i))}`;
    if (blocked[i] !== Number(single !== null)) return `occludedBatch gave ${blocked[i]}`;
  });
  return blocked;
}

test.each(POSES)("a batch gives the same bits as single rays %s, with any options", (_, makePose) => {
  const { random, target, rays, size } = makeScene(makePose, 200);
  const perRay = rays.map(() => random.pick([0, Infinity, random.between(0, size)]));
  for (const options of [
    {},
    { side: "front", maxDistance: size / 2 },
    { side: "back", minDistance: size / 10 },
    { maxDistance: perRay },
  ]) {
    expectBothOutcomes(expectSameAsSingles(target, rays, options), 0.02);
  }
});

test("a batch may have any number of rays", () => {
  const { target, rays } = makeScene(randomRigid, 80);
  for (let count = 1; count <= 70; count++) expectSameAsSingles(target, rays.slice(-count), {});
});

test.each([[[]], ...EVERY_FIELD.map((field) => [[field]])])("including %j adds just that to the result", (include) => {
  const { target, rays } = makeScene(randomRigid, 50);
  const full = raycastBatch(target, packed(rays), { include: EVERY_FIELD });
  const expected = Object.fromEntries(
    ["distance", "triangle", "body", ...include].map((field) => [field, full[field]]),
  );
  expect(raycastBatch(target, packed(rays), { include })).toEqual(expected);
});

test("rays may come as a plain array, in single precision, or as part of a larger buffer", () => {
  const { target, rays } = makeScene(randomRigid, 50);
  const singles = Float32Array.from(packed(rays));
  const expected = raycastBatch(target, Float64Array.from(singles));
  expect(raycastBatch(target, singles)).toEqual(expected);
  expect(raycastBatch(target, [...singles])).toEqual(expected);
  expect(raycastBatch(target, Float64Array.of(7, ...singles, 7).subarray(1, -1))).toEqual(expected);
});

test("`out` is filled again in place, and keeps nothing of the earlier result", () => {
  const { target, rays } = makeScene(randomRigid, 200);
  const [earlier, later] = [packed(rays), packed(rays.toReversed())];
  const out = raycastBatch(target, earlier, { include: EVERY_FIELD });
  const arrays = { ...out };
  expect(raycastBatch(target, later, { include: EVERY_FIELD, out })).toBe(out);
  for (const field of Object.keys(MISS)) expect(out[field], field).toBe(arrays[field]);
  expect(out).toEqual(raycastBatch(target, later, { include: EVERY_FIELD }));

  const flags = occludedBatch(target, earlier);
  expect(occludedBatch(target, later, { out: flags })).toBe(flags);
  expect(flags).toEqual(occludedBatch(target, later));
});

test("each of 200,000 rays keeps its own limit and its own place in the result", () => {
  const random = seededRandom(37);
  const cells = 64;
  const drops = repeat(200_000, () => ({
    x: random.integer(0, cells - 1),
    y: random.integer(0, cells - 1),
    height: random.integer(1, 100),
    limit: random.integer(1, 100),
  }));
  const rays = new Float64Array(6 * drops.length);
  for (const [i, { x, y, height }] of drops.entries()) rays.set([x + 0.75, y + 0.25, height, 0, 0, -1], 6 * i);
  const maxDistance = Float32Array.from(drops, ({ limit }) => limit + 0.5);
  const floor = new MeshShape(gridMesh(cells));
  const hits = raycastBatch(floor, rays, { maxDistance, include: ["point"] });
  const blocked = occludedBatch(floor, rays, { maxDistance });
  expectNoFaults(drops, ({ x, y, height, limit }, i) => {
    const lands = height <= limit;
    if (blocked[i] !== Number(lands)) return `occludedBatch gave ${blocked[i]}`;
    if (hits.triangle[i] !== (lands ? 2 * (y * cells + x) : -1)) return `got triangle ${hits.triangle[i]}`;
    if (lands && Math.round(hits.distance[i]) !== height) return `got the distance ${hits.distance[i]}`;
    if (lands && Math.floor(hits.point[3 * i + 1]) !== y) return `got a point at y = ${hits.point[3 * i + 1]}`;
  });
});
