// Large meshes have fuller nodes than small ones, and every mesh packs its numbers into as few bits as it needs.
import { MeshShape, memoryUsage, raycastBatch } from "carom";
import { createPool } from "carom/parallel";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";

/** As `gridMesh`, but quick for many cells. */
function terrain(cells, height) {
  const row = cells + 1;
  const positions = new Float32Array(3 * row * row);
  const indices = new Uint32Array(6 * cells * cells);
  for (let y = 0, i = 0; y < row; y++) {
    for (let x = 0; x < row; x++, i++) {
      positions.set([x, y, height(x, y)], 3 * i);
      if (x < cells && y < cells) indices.set([i, i + 1, i + row + 1, i, i + row + 1, i + row], 6 * (y * cells + x));
    }
  }
  return { positions, indices };
}

const CELLS = 200;
const sameNumbers = (a, b) => a.length === b.length && a.every((value, i) => value === b[i]);

test.each([
  ["flat", () => 0],
  ["rolling", (x, y) => 5 * Math.sin(x / 9) * Math.cos(y / 7)],
  ["spiked", (x, y) => ((x * 7 + y * 13) % 101 === 0 ? 50 : 0)],
])("a ray down onto each triangle of a large %s terrain hits that triangle, also after saving", (_, height) => {
  const data = terrain(CELLS, height);
  const count = data.indices.length / 3;
  const rays = new Float32Array(6 * count);
  for (let id = 0; id < count; id++) {
    const [x, y] = [(id >> 1) % CELLS, Math.floor((id >> 1) / CELLS)];
    rays.set([x + (id % 2 ? 0.25 : 0.75), y + 0.5, 99, 0, 0, -1], 6 * id);
  }
  const built = new MeshShape(data);
  for (const mesh of [built, MeshShape.deserialize(built.serialize())]) {
    expect(raycastBatch(mesh, rays).triangle.findIndex((hit, id) => hit !== id)).toBe(-1);
    expect(sameNumbers(mesh.toMeshData().indices, data.indices)).toBe(true);
    mesh.dispose();
  }
});

test("a large mesh of like triangles takes under 27 bytes for each, and a pool builds the same one", async () => {
  const data = terrain(CELLS, (x, y) => 5 * Math.sin(x / 9) * Math.cos(y / 7));
  const before = memoryUsage().usedBytes;
  const serial = new MeshShape(data);
  expect((memoryUsage().usedBytes - before) / serial.triangleCount).toBeLessThan(27);
  const pool = await createPool({ threads: 2 });
  const pooled = await pool.buildMesh(data);
  expect(sameNumbers(new Uint8Array(pooled.serialize()), new Uint8Array(serial.serialize()))).toBe(true);
  await pool.dispose();
  serial.dispose();
  pooled.dispose();
});

test.each([
  [3, 1],
  [4, 2],
  [2 ** 16, 2 ** 16],
  [2 ** 16 + 1, 2 ** 13],
  [2 ** 16 + 1, 2 ** 13 + 1],
  [2 ** 20 + 1, 9],
  [2 ** 22 + 1, 2 ** 12 + 1],
])("any numbers of %d vertices in %d triangles come back as they were given", (vertexCount, triangleCount) => {
  const random = seededRandom(vertexCount + triangleCount);
  const last = vertexCount - 1;
  const indices = Uint32Array.from({ length: 3 * triangleCount }, (_, i) =>
    i % 5 === 0 ? last : Math.floor(random.between(0, last)),
  );
  const positions = new Float32Array(3 * vertexCount);
  for (const vertex of indices) positions.set(random.point(1), 3 * vertex);
  const mesh = new MeshShape({ positions, indices });
  expect(sameNumbers(mesh.toMeshData().indices, indices)).toBe(true);
  mesh.dispose();
});
