// Edits of voxels against a shape built anew, their memory, and what they refuse.
import * as carom from "carom";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { add, repeat } from "../support/vectors.js";
import { gridOf, someEdit, surfaceOf } from "../support/voxels.js";

const { BoxShape, CompoundShape, VoxelShape, World, memoryUsage } = carom;

test("after any edits, voxels are the mesh of their faces, alone and in a compound, and may be emptied", () => {
  const random = seededRandom(1);
  let grid = gridOf([18, 9, 10], () => false, [0.1, 0.2, 0.3]);
  const shape = new VoxelShape(grid);
  const compound = new CompoundShape([shape]);
  const numbers = repeat(60, () => add(random.point(2), [1, 1, 1])).flat();
  const answersOf = (target) => [
    target.bounds,
    carom.raycastBatch(target, numbers).distance,
    carom.signedDistanceBatch(target, numbers, { rule: "parity" }),
  ];
  const empty = gridOf(grid.size, () => false, grid.cellSize);
  const clearing = { method: "setVoxels", args: [{ min: [0, 0, 0], ...empty }], data: empty };
  for (let round = 0; round < 16; round++) {
    const { method, args, data } = round % 8 === 5 ? clearing : someEdit(random, grid);
    shape[method](...args);
    grid = data;
    const expected = answersOf(surfaceOf(grid).mesh);
    expect([answersOf(shape), answersOf(compound)], `round ${round}`).toEqual([expected, expected]);
  }
});

test("a World's pairs and contacts after edits are those of a new World, for bodies inside the voxels too", () => {
  const random = seededRandom(2);
  const shape = new VoxelShape(gridOf([24, 12, 24], (x, y, z) => y < 8 || x + z === 0));
  const crate = new BoxShape({ halfExtents: [0.2, 0.2, 0.2] });
  const places = repeat(8, (i) => [random.between(2, 22), [8.15, 8.6, 4.4, 7.3][i % 4], random.between(2, 22)]);
  function makeWorld() {
    const world = new World();
    world.add(shape, { fixed: true });
    for (const position of places) world.add(crate.at({ position }));
    return world;
  }
  function detect(world) {
    const { current, contacts } = world.detect({ include: ["contacts"] });
    return [current.pairs.slice(0, 2 * current.count), contacts.depth.slice(0, contacts.offsets[current.count])];
  }
  const kept = makeWorld();
  for (let round = 0; round < 40; round++) {
    const [x, y, z] = random.pick(places).map(Math.floor);
    shape.setVoxel(x, y + random.pick([-1, 0, 0, 1, 3]), z, random.integer(0, 1));
    expect(detect(kept), `round ${round}`).toEqual(detect(makeWorld()));
  }
});

test("hills take under two bytes a voxel, digging and filling takes no more, and disposal frees it all", () => {
  const size = [96, 96, 96];
  const voxels = new Uint8Array(96 ** 3);
  for (let i = 0; i < voxels.length; i++)
    voxels[i] = Math.floor(i / 96) % 96 < 10 + (((i % 96) >> 2) % 5) + (Math.floor(i / 96 ** 2 / 3) % 4);
  const before = memoryUsage().usedBytes;
  const shape = new VoxelShape({ size, voxels });
  const bytes = memoryUsage().usedBytes - before;
  expect(bytes / voxels.length).toBeLessThan(2);
  for (let i = 0; i < 400; i++) shape.setVoxel(i >> 3, 8, 40, i % 2);
  expect(memoryUsage().usedBytes - before).toBeLessThanOrEqual(bytes);
  shape.dispose();
  expect(memoryUsage().usedBytes - before).toBeLessThanOrEqual(0);
});

test("any number but 0 is solid, in any type of array", () => {
  for (const voxels of [[0, 256, -0, 0.5], Float32Array.of(0, -1, 0, 1e-40), Uint16Array.of(0, 256, 0, 1)]) {
    const shape = new VoxelShape({ size: { x: 2, y: 1, z: 2 }, voxels, cellSize: 2 });
    expect(repeat(4, (i) => shape.isSolid(i % 2, 0, i >> 1))).toEqual([false, true, false, true]);
    expect(shape.isSolid(2 ** 32 + 1, 0, 0)).toBe(false);
    shape.setVoxel(0, 0, 0, 256);
    expect(shape.bounds).toEqual({ min: [0, 0, 0], max: [4, 2, 4] });
  }
});

describe("bad input", () => {
  const good = { size: [2, 1, 2], voxels: [1, 0, 0, 1] };
  const error = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

  test.each([
    [{ size: [2, 1, 3] }, "INVALID_INPUT", "voxels.length must be 2 * 1 * 3"],
    [{ size: [2, 0, 2] }, "INVALID_INPUT", "size[1]"],
    [{ size: [2, 1.5, 2] }, "INVALID_INPUT", "size[1]"],
    [{ size: undefined }, "INVALID_INPUT", "size"],
    [{ voxels: [1, 0, NaN, 1] }, "INVALID_INPUT", "voxels[2]"],
    [{ voxels: [1, true, 0, 1] }, "INVALID_INPUT", "voxels[1]"],
    [{ cellSize: 0 }, "INVALID_INPUT", "cellSize"],
    [{ cellSize: [1, -1, 1] }, "INVALID_INPUT", "cellSize"],
    [{ cellSize: Infinity }, "INVALID_INPUT", "cellSize"],
    [{ cellsize: 2 }, "INVALID_INPUT", "cellsize"],
    [{ cellSize: 1e60 }, "TOO_LARGE", "along x"],
    [{ size: [1, 8193, 1] }, "TOO_LARGE", "8193 voxels along y"],
    [{ size: [1024, 1025, 1024] }, "TOO_LARGE", "limit is 1073741824"],
  ])("%o makes no shape", (change, code, text) => {
    expect(() => new VoxelShape({ ...good, ...change })).toThrow(error(code, text));
  });

  test("an edit that would expose too many faces is refused, and leaves the shape as it was", () => {
    const size = [297, 297, 290];
    const voxels = new Uint8Array(297 * 297 * 290);
    voxels[297] = 1;
    const shape = new VoxelShape({ size, voxels });
    // With odd sizes, this is a checkerboard.
    new Uint16Array(voxels.buffer).fill(1);
    expect(() => shape.setVoxels({ min: [0, 0, 0], size, voxels })).toThrow(error("TOO_LARGE", "exposed faces"));
    expect([shape.isSolid(0, 0, 0), shape.bounds]).toEqual([false, { min: [0, 1, 0], max: [1, 2, 1] }]);
    expect(carom.raycast(shape, [0.5, 9, 0.5], [0, -1, 0]).triangle).toBe(297);
    shape.dispose();
  });

  test("changes no voxel", () => {
    const shape = new VoxelShape(good);
    const patch = { min: [0, 0, 0], size: [2, 1, 1], voxels: [0, 1] };
    for (const [text, job] of Object.entries({
      "x must be": () => shape.setVoxel(2, 0, 0, 1),
      "y must be": () => shape.setVoxel(0, -1, 0, 1),
      "z must be": () => shape.isSolid(0, 0, 0.5),
      value: () => shape.setVoxel(0, 0, 0),
      "size[0]": () => shape.setVoxels({ ...patch, min: [1, 0, 0] }),
      "min[2]": () => shape.setVoxels({ ...patch, min: [0, 0, -1] }),
      "voxels[1]": () => shape.setVoxels({ ...patch, voxels: [0, Infinity] }),
      "voxels.length": () => shape.setVoxels({ ...patch, voxels: [0] }),
    }))
      expect(job).toThrow(error("INVALID_INPUT", text));
    expect(repeat(4, (i) => shape.isSolid(i % 2, 0, i >> 1))).toEqual([true, false, false, true]);
    shape.dispose();
    for (const job of [() => shape.isSolid(0, 0, 0), () => shape.setVoxels(patch)])
      expect(job).toThrow(error("DISPOSED", "disposed"));
  });
});
