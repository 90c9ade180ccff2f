import { intersections, MeshShape, memoryUsage, raycast, raycastBatch } from "carom";
import { expect, test } from "vitest";
import { cubeMesh, gridMesh } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";

const DOWN = [0, 0, -1];

/** A flat grid at a height, by which it can be told from any other. */
const floorAt = (height, cells) => new MeshShape(gridMesh(cells, () => height));
const heightOf = (floor) => -raycast(floor, [0.5, 0.25, 0], DOWN).distance;

test("dispose gives back every byte, and may be repeated", () => {
  const before = memoryUsage().usedBytes;
  const [first, second] = [floorAt(-1, 20), floorAt(-2, 20)];
  expect(memoryUsage().usedBytes).toBeGreaterThan(before + 2 * 800 * 16);
  first.dispose();
  first.dispose();
  second[Symbol.dispose]();
  expect(memoryUsage().usedBytes).toBe(before);
});

test("meshes that come and go never overwrite each other, and their memory is used again", () => {
  const random = seededRandom(1);
  const before = memoryUsage();
  const live = [];
  for (let round = 1; round <= 4000; round++) {
    live.push({ height: -round, floor: floorAt(-round, random.integer(1, 24)) });
    if (live.length < 60) continue;
    const [{ height, floor }] = live.splice(random.integer(0, live.length - 1), 1);
    expect(heightOf(floor)).toBe(height);
    floor.dispose();
  }
  for (const { floor } of live) floor.dispose();
  expect(memoryUsage().usedBytes).toBe(before.usedBytes);
  // Some 80 MB have been asked for in all.
  expect(memoryUsage().reservedBytes).toBeLessThan(before.reservedBytes + 8e6);
});

test("results are the caller's own, and outlast the growth of the memory", () => {
  const cube = new MeshShape(cubeMesh(0, 1));
  const hits = raycastBatch(cube, [0.5, 0.25, 3, ...DOWN]);
  const { pairs } = intersections(cube, cube);
  const copy = [...pairs];
  const { reservedBytes } = memoryUsage();
  // Earlier tests may have left any amount of memory free.
  const floors = [floorAt(-1, 400)];
  while (memoryUsage().reservedBytes === reservedBytes && floors.length < 400) floors.push(floorAt(-1, 400));
  expect(memoryUsage().reservedBytes).toBeGreaterThan(reservedBytes);
  expect([...hits.distance, ...pairs]).toEqual([2, ...copy]);
  expect(hits.distance.buffer.byteLength).toBe(8);
  expect(heightOf(floors.at(-1))).toBe(-1);
  for (const floor of floors) floor.dispose();
});

test("a getter that calls carom, and grows the memory, does not disturb the call that reads it", () => {
  const floor = floorAt(-3, 1);
  const direction = {
    x: 0,
    y: 0,
    get z() {
      return heightOf(floorAt(-1, 600));
    },
  };
  expect(raycast(floor, [0.5, 0.25, 0], direction).point).toEqual([0.5, 0.25, -3]);
});

test("a batch takes no memory in proportion to its size", () => {
  const floor = floorAt(-1, 2);
  const rays = new Float32Array(6 * 3e6);
  for (let i = 5; i < rays.length; i += 6) rays[i] = -1;
  rays.fill(0.25, 0, 2);
  for (let i = 6; i < rays.length; i += 6) rays[i] = -5;
  const before = memoryUsage();
  expect(raycastBatch(floor, rays).distance.subarray(0, 2)).toEqual(Float64Array.of(1, Infinity));
  expect(memoryUsage()).toEqual(before);
});
