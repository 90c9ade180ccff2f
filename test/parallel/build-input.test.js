import { MeshShape } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { seededRandom } from "../support/random.js";

const VERTICES = 200_003;
const TRIANGLES = 100_001;
let pool;

beforeAll(async () => {
  pool = await createPool({ threads: 2 });
});
afterAll(() => pool.dispose());

/** Enough for several tasks. The first 70,000 vertices, a whole task's, are unused and NaN, and so is every fifth. */
function sparseMesh() {
  const random = seededRandom(5);
  const isUsed = (vertex) => vertex >= 70_000 && vertex % 5 !== 0;
  const positions = new Float32Array(3 * VERTICES).map((_, i) =>
    isUsed(Math.floor(i / 3)) ? i / 3000 + random.between(0, 1) : NaN,
  );
  const used = [...Array(VERTICES).keys()].filter(isUsed);
  const indices = new Int32Array(3 * TRIANGLES).map((_, i) => used[(Math.floor(i / 3) + 4000 + (i % 3)) % used.length]);
  return { positions, indices };
}

/** Starts the build, and then spoils the caller's arrays. */
function buildAndOverwrite({ positions, indices }) {
  const built = pool.buildMesh({ positions, indices });
  positions.fill(7);
  indices.fill(1);
  return built;
}

test("a pool bounds only the used vertices, as they were at the call", async () => {
  const data = sparseMesh();
  const expected = { min: [Infinity, Infinity, Infinity], max: [-Infinity, -Infinity, -Infinity] };
  for (const vertex of data.indices) {
    for (let axis = 0; axis < 3; axis++) {
      expected.min[axis] = Math.min(expected.min[axis], data.positions[3 * vertex + axis]);
      expected.max[axis] = Math.max(expected.max[axis], data.positions[3 * vertex + axis]);
    }
  }
  const serial = new MeshShape(data);
  const pooled = await buildAndOverwrite(data);
  expect(pooled.bounds).toEqual(expected);
  expect(Buffer.from(pooled.serialize()).equals(Buffer.from(serial.serialize()))).toBe(true);
  for (const mesh of [serial, pooled]) mesh.dispose();
});

test.each([
  ["a negative index in the last piece", { indices: { 300002: -2 } }, /indices\[300002\].*-2/],
  ["the first of two bad indices", { indices: { 9: VERTICES, 290000: -1 } }, /indices\[9\].*200003/],
  ["a bad index before a bad vertex", { indices: { 290000: 1e9 }, positions: { 240003: NaN } }, /indices\[290000\]/],
  ["the first of two bad vertices", { positions: { 240004: Infinity, 600006: NaN } }, /positions\[240004\].*Infinity/],
  ["a NaN vertex that the last index brings into use", { indices: { 300002: 3 } }, /positions\[9\].*NaN/],
])("a pool names %s", async (_, faults, message) => {
  const data = sparseMesh();
  for (const [name, values] of Object.entries(faults)) Object.assign(data[name], values);
  expect(() => new MeshShape(data)).toThrow(message);
  const error = await buildAndOverwrite(data).catch((thrown) => thrown);
  expect(error.code).toBe("INVALID_INPUT");
  expect(error.message).toMatch(message);
});
