import { BspTree, CaromError, MeshShape, memoryUsage } from "carom";
import { expect, test } from "vitest";
import { copiesOf, cubeMesh, gridMesh, sphereMesh } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { length, repeat, times } from "../support/vectors.js";
import { cone, tetrahedra } from "./solids.js";

const cube = new BspTree(new MeshShape(cubeMesh(0, 2)));

/** A mesh keeps what it has worked out about its edges. That is not the tree's memory, so it is taken beforehand. */
function prepared(data) {
  const mesh = new MeshShape(data);
  expect(mesh.closed).toBeTypeOf("boolean");
  return mesh;
}

function expectRefusal(job, code, words) {
  const before = memoryUsage().usedBytes;
  expect(job).toThrow(CaromError);
  expect(job).toThrow(expect.objectContaining({ code, message: expect.stringMatching(words) }));
  expect(memoryUsage().usedBytes).toBe(before);
  expect(cube.contains([1, 1, 1])).toBe(true);
}

test("a tree outlasts an update and the disposal of its mesh, and gives back every byte", () => {
  const before = memoryUsage().usedBytes;
  const mesh = new MeshShape(cubeMesh(0, 2));
  const tree = new BspTree(mesh);
  mesh.update(cubeMesh(5, 7).positions);
  mesh.dispose();
  const successor = new MeshShape(cubeMesh(-9, -8));
  expect([...tree.containsBatch([1, 1, 1, 2, 2, 2, 6, 6, 6])]).toEqual([1, 1, 0]);
  expect(tree.trace({ x: 1, y: 1, z: 4 }, [1, 1, 0])).toEqual({ time: 0.5, normal: [0, 0, 1] });
  successor.dispose();
  tree[Symbol.dispose]();
  tree.dispose();
  expect(memoryUsage().usedBytes).toBe(before);
  expectRefusal(() => tree.contains([1, 1, 1]), "DISPOSED", /the tree/);
  expectRefusal(() => tree.containsBatch([]), "DISPOSED", /the tree/);
  expectRefusal(() => tree.trace([1, 1, 1], [1, 1, 1]), "DISPOSED", /the tree/);
  expectRefusal(() => new BspTree(mesh), "DISPOSED", /mesh/);
});

test("the tree of an empty mesh holds nothing", () => {
  const tree = new BspTree(new MeshShape({ positions: [] }));
  expect(tree.contains([0, 0, 0])).toBe(false);
  expect(tree.trace([-1, 0, 0], [1, 0, 0])).toBe(null);
});

test("a batch of several chunks fills out, and leaves it alone if a late point is bad", () => {
  const points = Float32Array.from(repeat(20000, (i) => [i % 4, 1, 1]).flat());
  const out = new Uint8Array(20000);
  expect(cube.containsBatch(points, { out })).toBe(out);
  expect(out.every((answer, i) => answer === Number(i % 4 < 3))).toBe(true);
  points[59999] = NaN;
  expectRefusal(() => cube.containsBatch(points, { out: out.fill(7) }), "INVALID_INPUT", /points\[59999\]/);
  expect(out.every((answer) => answer === 7)).toBe(true);
});

const open = prepared(gridMesh(2));

// biome-ignore format: a case a line
test.each([
  ["an open mesh", () => new BspTree(open), "OPEN_MESH", /mesh is not closed/],
  ["bare mesh data", () => new BspTree(cubeMesh(0, 1)), "INVALID_INPUT", /mesh must be a MeshShape/],
  ["a placed mesh", () => new BspTree(open.at({})), "INVALID_INPUT", /mesh must be a MeshShape/],
  ["a short point", () => cube.contains([1, 1]), "INVALID_INPUT", /point must be 3 numbers/],
  ["a ragged batch", () => cube.containsBatch([1, 1]), "INVALID_INPUT", /points.length/],
  ["an out that does not fit", () => cube.containsBatch([1, 1, 1], { out: new Uint8Array(2) }), "INVALID_INPUT", /out/],
  ["an end that is no number", () => cube.trace([1, 1, 1], [1, NaN, 1]), "INVALID_INPUT", /to\[1\]/],
  ["a start out of range", () => cube.trace([1e61, 1, 1], [1, 1, 1]), "TOO_LARGE", /from\[0\]/],
])("%s is refused", (_, job, code, words) => {
  expectRefusal(job, code, words);
});

test.each([
  ["sphere", sphereMesh(5), (point) => length(point) - 1],
  ["cone", cone(8000), ([x, y, z]) => Math.max(-z, Math.hypot(x, y) + z / 2 - 1)],
])("a convex %s of thousands of faces has a tree, which agrees with its closed form", (_, mesh, excess) => {
  const random = seededRandom(6);
  const tree = new BspTree(new MeshShape(mesh));
  const points = repeat(3000, () => times(random.point(), 1.1)).filter((point) => Math.abs(excess(point)) > 0.002);
  expect(points.map((point) => tree.contains(point))).toEqual(points.map((point) => excess(point) < 0));
});

test.each([
  [
    "memory",
    () =>
      copiesOf(
        [
          [0, 0, 0],
          [1, 0, 0],
          [0, 1, 0],
        ],
        900000,
      ),
    /900000 triangles.*more than 128 MiB/,
  ],
  ["work", (random) => tetrahedra(1000, () => random.point()), /4000 triangles.*too much work/],
])("a tree that would take too much %s is refused, and nothing leaks", (_, make, words) => {
  const mesh = prepared(make(seededRandom(7)));
  const before = memoryUsage().usedBytes;
  expect(() => new BspTree(mesh)).toThrow(
    expect.objectContaining({ code: "TOO_LARGE", message: expect.stringMatching(words) }),
  );
  expect(memoryUsage().usedBytes).toBe(before);
  expect(cube.contains([1, 1, 1])).toBe(true);
  mesh.dispose();
});
