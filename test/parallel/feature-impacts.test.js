import { featureImpacts, MeshShape } from "carom";
import { createPool } from "carom/parallel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { gridMesh, mapVertices } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { bitsOf, sheets } from "./scenes.js";

const { data, end } = sheets(seededRandom(7), 0.3, 18);
let pool;

beforeAll(async () => {
  pool = await createPool({ threads: 2 });
});

afterAll(() => pool.dispose());

const patchData = mapVertices(gridMesh(5), ([x, y]) => [3.1 * x, 3.3 * y, 0.4 + 0.1 * x]);
const lifted = patchData.positions.map((value, i) => (i % 3 === 2 ? value - 1 : value));

test.each(
  Object.entries({
    itself: () => undefined,
    "a posed mesh": (patch) => patch.at({ position: [1, 0, -0.2] }),
    "a deforming mesh": (patch) => patch.deforming(lifted),
    "a translating mesh": (patch) => patch.moving({}, { position: [0.3, 0, -1] }),
    "a turning mesh": (patch) => patch.moving({}, { quaternion: [0.02, 0, 0, 1] }),
  }),
)("a cloth against %s gives the bits of one thread, as all was at the call", async (_, partnerOf) => {
  const [cloth, patch] = [data, patchData].map((mesh) => new MeshShape(mesh));
  const b = partnerOf(patch);
  const vertexGroups = Array.from({ length: cloth.vertexCount + (b ? patch.vertexCount : 0) }, (_, i) => +(i % 7 > 0));
  const expected = featureImpacts(cloth.deforming(end), b, { vertexGroups });
  expect(expected.edgeEdge.count).toBeGreaterThan(20);
  const answer = pool.featureImpacts(cloth.deforming(end), b, { vertexGroups });
  vertexGroups.fill(1);
  cloth.update(end);
  patch.update(lifted);
  cloth.dispose();
  patch.dispose();
  expect(bitsOf(await answer)).toBe(bitsOf(expected));
});

test("a list that outgrows a task's room is complete and sorted, and fills `out`", async () => {
  // With so wide a separation, each feature of one triangle meets each of every other.
  const count = 135;
  const positions = Array.from({ length: count }, (_, i) => [0, 0, i, 1, 0, i, 0, 1, i]).flat();
  const mesh = new MeshShape({ positions });
  const options = { separation: 2 * count };
  const expected = featureImpacts(mesh, undefined, options);
  const pairs = (count * (count - 1)) / 2;
  expect([expected.vertexFace.count, expected.edgeEdge.count]).toEqual([6 * pairs, 9 * pairs]);
  const { vertices } = expected.edgeEdge;
  const keyAt = (i) => vertices.subarray(4 * i, 4 * i + 4).reduce((key, vertex) => key * 1000 + vertex);
  expect(expected.edgeEdge.time.findIndex((_, i) => i > 0 && keyAt(i) <= keyAt(i - 1))).toBe(-1);
  const out = featureImpacts(mesh);
  // With one thread, the whole mesh is one task.
  const own = await createPool({ threads: 1 });
  expect(await own.featureImpacts(mesh, undefined, { ...options, out })).toBe(out);
  own.dispose();
  for (const list of ["vertexFace", "edgeEdge"]) {
    expect(out[list].count).toBe(expected[list].count);
    expect(Buffer.from(out[list].vertices.buffer).equals(Buffer.from(expected[list].vertices.buffer))).toBe(true);
  }
  mesh.dispose();
});
