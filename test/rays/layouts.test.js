import { MeshShape, raycast } from "carom";
import { describe, expect, test } from "vitest";
import { bumpySphere, cubeMesh, inSinglePrecision, interleaved, soupOf, trianglesOf } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { awkwardRays, expectExactRays } from "./ray-checks.js";

function withoutIndices(mesh) {
  return { positions: mesh.positions.constructor.from(soupOf(trianglesOf(mesh)).positions) };
}

describe.each([
  ["double", (mesh) => mesh],
  ["single", inSinglePrecision],
])("vertices in %s precision give the exact hits", (_, convert) => {
  test.each([
    ["with 16-bit indices", ({ positions, indices }) => ({ positions, indices: Uint16Array.from(indices) })],
    ["as plain arrays", ({ positions, indices }) => ({ positions: [...positions], indices: [...indices] })],
    ["without indices", withoutIndices],
    ["interleaved", (mesh) => interleaved(mesh, 8, 3)],
    ["packed after a header", (mesh) => interleaved(mesh, 3, 5)],
    ["interleaved without indices", (mesh) => interleaved(withoutIndices(mesh), 5, 1)],
  ])("%s", (_, restate) => {
    const random = seededRandom(38);
    const mesh = convert(bumpySphere(random, 2));
    const triangles = trianglesOf(mesh);
    expectExactRays(new MeshShape(restate(mesh)), triangles, awkwardRays(random, triangles, 90));
  });
});

test("a cube of 16-bit integers, four to a vertex, is hit where its pose scales it to", () => {
  const { positions, indices } = cubeMesh(-32767, 32767);
  const quantised = new MeshShape(interleaved({ positions: Int16Array.from(positions), indices }, 4, 0));
  expect(raycast(quantised.at({ scale: 0.5 / 32767 }), [0, 3, 0], [0, -1, 0]).distance).toBeCloseTo(2.5, 13);
});
