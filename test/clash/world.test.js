import { BoxShape, clash, HalfSpaceShape, MeshShape, memoryUsage, World } from "carom";
import { createPool } from "carom/parallel";
import { expect, test } from "vitest";
import { BOUNDED_KINDS, RANDOM_SOLIDS, shapeOf } from "../narrowphase/solids.js";
import { boxMesh, cubeMesh, gridMesh, joined } from "../support/meshes.js";
import { randomRigid, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { cellMesh, tubeMesh } from "./parts.js";

function makeWorld() {
  const random = seededRandom(1);
  const corner = new MeshShape(
    cellMesh(random, [
      [0, 0, 0],
      [1, 0, 0],
      [0, 1, 0],
    ]),
  );
  const small = new MeshShape(cubeMesh(0.2, 0.8));
  const bodies = [
    ...repeat(30, (i) => (i % 4 ? corner : small).at(translation(random.gridPoint(2).with(2, i % 2)))),
    ...BOUNDED_KINDS.map((kind) => shapeOf(RANDOM_SOLIDS[kind](random)).at(randomRigid(random, 3))),
    corner,
    corner,
    new MeshShape(gridMesh(2)).at(randomRigid(random)),
    new HalfSpaceShape({ plane: [0, 1, 0, -2] }),
  ];
  const world = new World();
  for (const body of bodies) world.add(body, { fixed: true });
  world.remove(3);
  return world;
}

function everyPair(world, options) {
  const ids = [...world.ids()];
  return ids
    .flatMap((a, i) => ids.slice(i + 1).map((b) => ({ a, b, ...clash(world.get(a), world.get(b), options) })))
    .filter(({ relation }) => relation !== "apart");
}

test.each([undefined, { tolerance: 0.01, clearance: 0.3 }, { tolerance: 0.25 }])(
  "a world gives what each pair does, with %o",
  (options) => {
    const world = makeWorld();
    const clashes = world.clashes(options);
    expect(clashes).toEqual(everyPair(world, options));
    expect(new Set(clashes.map(({ relation }) => relation)).size).toBeGreaterThanOrEqual(5);
    expect(clashes.some(({ open }) => open)).toBe(true);
    world.dispose();
  },
);

test("between keeps the pairs with a body in each list, on a pool too", async () => {
  const [world, pool, random] = [makeWorld(), await createPool({ threads: 2 }), seededRandom(2)];
  const ids = [...world.ids()];
  for (const id of ids) world.setOptions(id, { group: random.integer(1, 7), mask: random.integer(1, 7) });
  world.ignorePair(ids.at(-3), ids.at(-4));
  const options = { tolerance: 0.01, clearance: 0.3 };
  const all = world.clashes(options);
  const some = () => repeat(20, () => ids[random.integer(0, ids.length - 1)]);
  const cases = [[ids, ids], [ids, []], [[], []], [[7], [7]], ...repeat(4, () => [some(), Int32Array.from(some())])];
  for (const between of cases) {
    const joins = (a, b) => between[0].includes(a) && between[1].includes(b);
    const expected = all.filter(({ a, b }) => joins(a, b) || joins(b, a));
    expect(world.clashes({ ...options, between })).toEqual(expected);
    expect(await pool.clashes(world, { ...options, between })).toEqual(expected);
  }
  pool.dispose();
});

test("between names a bad list or id", () => {
  const world = makeWorld();
  const asking = (between) => () => world.clashes({ between });
  expect(asking([[0], [1, 3]])).toThrow(/between\[1\]\[1\] must be the id of a body in this world.*3/);
  expect(asking([[0.5], []])).toThrow(/between\[0\]\[0\].*0\.5/);
  expect(asking([[0], ["1"]])).toThrow(/between\[1\]\[0\]/);
  expect(asking([0, 1])).toThrow(/between\[0\] must be an array/);
  for (const bad of [null, [[0]], [[0], [1], [2]], "01"]) expect(asking(bad)).toThrow(/between must be two lists/);
});

test("between spends nothing on the pairs and meshes within a list", () => {
  const [world, box] = [new World(), new BoxShape({ halfExtents: [1, 1, 1] })];
  // 200 million pairs, which no list could hold.
  const pile = repeat(20_000, () => world.add(box));
  const meshes = repeat(2, () => world.add(new MeshShape(cubeMesh(5, 6))));
  const floors = repeat(2, () => world.add(new HalfSpaceShape({ plane: [0, 1, 0, -9] })));
  const other = world.add(box.at({ position: [20, 0, 0] }));
  world.setPose(pile[5], { position: [22, 0, 0] });
  const before = memoryUsage().usedBytes;
  const found = world.clashes({ between: [[...pile, ...meshes, ...floors], [other]] });
  expect(found).toMatchObject([{ a: pile[5], b: other, relation: "touching" }]);
  expect(memoryUsage().usedBytes).toBeLessThanOrEqual(before);
  expect(() => world.clashes({ between: [[floors[1]], [floors[0]]] })).toThrow(/half-space/);
  world.dispose();
});

test("a loose bolt of several shells is apart, with no exposed surface made, unless a shell lies in the wall", () => {
  const plate = new MeshShape(tubeMesh(1, 9, 1, 12));
  const shank = boxMesh([-0.5, -3, -0.5], [0.5, 3, 0.5]);
  const heads = [boxMesh([-2, 2, -2], [2, 4, 2]), boxMesh([-2, -4, -2], [2, -2, 2])];
  const usedAfter = (...shells) => {
    const world = new World();
    for (const body of [plate, new MeshShape(joined(shank, ...heads, ...shells))]) world.add(body);
    const before = memoryUsage().usedBytes;
    const found = world.clashes({ tolerance: 0.01 });
    const grown = memoryUsage().usedBytes - before;
    expect(found).toEqual(everyPair(world, { tolerance: 0.01 }));
    return { relations: found.map(({ relation }) => relation), grown };
  };
  const embedded = usedAfter(boxMesh([4, -0.5, 0], [5, 0.5, 1]));
  const loose = usedAfter();
  expect([embedded.relations, loose.relations]).toEqual([["crossing"], []]);
  // An exposed surface takes 72 bytes for each of at least 36 triangles.
  expect(loose.grown).toBeLessThan(72 * 36);
  expect(embedded.grown).toBeGreaterThan(72 * 36);
});

test("groups, ignored pairs and edits count", () => {
  const world = new World();
  const box = new BoxShape({ halfExtents: [1, 1, 1] });
  const listed = () => world.clashes().map(({ a, b, relation }) => `${a} ${b} ${relation}`);
  expect(listed()).toEqual([]);
  for (const options of [{}, {}, { group: 2, mask: 2 }, {}]) world.add(box, options);
  world.ignorePair(0, 3);
  world.setPose(1, { position: [2, 0, 0] });
  expect(listed()).toEqual(["0 1 touching", "1 3 touching"]);
  world.ignorePair(0, 3, false);
  expect(listed()).toEqual(["0 1 touching", "0 3 same", "1 3 touching"]);
  expect(world.detect().began.count).toBe(3);
});

test("a mesh's update is seen, and nothing is left behind", () => {
  const before = memoryUsage().usedBytes;
  const [world, a, b] = [new World(), new MeshShape(cubeMesh(0, 1)), new MeshShape(cubeMesh(1, 2))];
  world.add(a);
  world.add(b);
  expect(world.clashes()[0].relation).toBe("touching");
  b.update(cubeMesh(-1, 2).positions);
  expect(world.clashes()[0].relation).toBe("inside");
  expect(() => world.clashes({ tolerance: "1" })).toThrow(/tolerance/);
  for (const handle of [world, a, b]) handle.dispose();
  expect(memoryUsage().usedBytes).toBeLessThanOrEqual(before);
});

test("a pool gives the bits of one thread, for the world as it was at the call", async () => {
  const [world, pool] = [makeWorld(), await createPool({ threads: 2 })];
  const options = { tolerance: 0.01, clearance: 0.3 };
  const expected = world.clashes(options);
  const progress = [];
  const job = pool.clashes(world, { ...options, onProgress: (done, total) => progress.push(done / total) });
  world.dispose();
  expect(await job).toEqual(expected);
  expect(progress.at(-1)).toBe(1);
  expect(await pool.clashes(new World())).toEqual([]);
  await expect(pool.clashes({})).rejects.toMatchObject({ code: "INVALID_INPUT" });
  pool.dispose();
});
