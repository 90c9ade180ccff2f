import { BoxShape, CompoundShape, contains, MeshShape, raycast, SphereShape, World } from "carom";
import * as plane from "carom/2d";
import { expect, test } from "vitest";
import { runModule } from "../support/node-process.js";
import { randomRigid } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { pairsIn } from "./scenes.js";

const TETRAHEDRON = { positions: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], indices: [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3] };
const scaled = (factor) => TETRAHEDRON.positions.map((value) => factor * value);

/** Expects a World's pairs and contacts to be those of a new World with the same bodies. `options` is by id. */
function expectAsNew(world, options, margin, message) {
  const fresh = new world.constructor();
  const ids = [...world.ids()];
  for (const id of ids) fresh.add(world.get(id), options[id]);
  const [found, expected] = [world, fresh].map((each) => each.detect({ margin, include: ["contacts"] }));
  fresh.dispose();
  expect(found.current.pairs.join(), message).toBe(expected.current.pairs.map((index) => ids[index]).join());
  for (const field of ["offsets", "depth", "normal", "id"]) {
    expect(found.contacts[field].join(), `${field}, ${message}`).toBe(expected.contacts[field].join());
  }
  return found.current.count;
}

test.each([1e-3, 1, 16])("after setTile, detect is that of a new World, with tiles of %d", (size) => {
  const random = seededRandom(size);
  const [columns, rows] = [20, 9];
  const tiles = repeat(columns * rows, (i) => Number(i < 4 * columns || random.integer(0, 5) === 0));
  const map = new plane.TileMapShape({ columns, rows, tiles, tileSize: size });
  const shapes = [
    new plane.BoxShape({ halfExtents: [0.3 * size, 0.55 * size] }),
    new plane.CircleShape({ radius: 0.02 * size }),
    new plane.CircleShape({ radius: 0.7 * size }),
    new plane.PolygonShape({ positions: [0, 0, 2, 0, 2, 1, 1, 1, 1, 2, 0, 2].map((value) => 0.3 * size * value) }),
  ];
  const angle = size === 1 ? 0 : random.between(0, 6);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const world = new plane.World();
  const options = [{ fixed: size !== 16 }];
  world.add(map.at({ angle }), options[0]);
  for (let i = 0; i < 33; i++) {
    const [x, y] = [random.between(0, columns) * size, random.between(i % 5 ? 4.5 : 0, i % 5 ? rows : 4) * size];
    options.push({ group: 2, mask: 1, fixed: i % 7 === 0 });
    world.add(shapes[i % 4].at({ position: [cos * x - sin * y, sin * x + cos * y], angle }), options.at(-1));
  }
  const counts = repeat(30, (frame) => {
    for (let edits = frame % 20 === 19 ? 70 : random.integer(1, 3); edits > 0; edits--) {
      map.setTile(random.integer(0, columns - 1), random.integer(0, rows - 1), random.integer(0, 1));
    }
    if (frame % 9 === 8) world.detect();
    return expectAsNew(world, options, frame < 15 ? 0 : 0.4 * size, `frame ${frame}`);
  });
  expect(new Set(counts).size).toBeGreaterThan(3);
});

test.each([1, 0.01])("a body buried in tiles of %d is pushed towards a distant hole, once there is one", (size) => {
  const map = new plane.TileMapShape({ columns: 21, rows: 21, tiles: repeat(441, () => 1), tileSize: size });
  const world = new plane.World();
  world.add(map, { fixed: true });
  world.add(new plane.CircleShape({ radius: 0.25 * size }).at({ position: [10.5 * size, 10.5 * size] }));
  for (const [solid, depth] of [
    [1, 10.75],
    [0, 5.75],
    [1, 10.75],
  ]) {
    map.setTile(16, 10, solid);
    expect(world.detect({ include: ["contacts"] }).contacts.depth[0] / size).toBeCloseTo(depth, 6);
  }
});

test.each([1, 2])("a compound whose meshes are updated is as a new one, alone and in a World (seed %d)", (seed) => {
  const random = seededRandom(seed);
  const meshes = repeat(20, () => new MeshShape(TETRAHEDRON));
  const parts = repeat(27, (i) => meshes[i % 20].at(randomRigid(random, 5)));
  const compound = new CompoundShape(parts);
  const ball = new SphereShape({ radius: 0.5 });
  const world = new World();
  const options = [{ fixed: seed > 1 }];
  world.add(compound.at(randomRigid(random, 1)), options[0]);
  repeat(100, () => world.add(ball.at({ position: random.point(6) })));
  const counts = repeat(32, (frame) => {
    for (let edits = frame === 30 ? 80 : 1; edits > 0; edits--) {
      random.pick(meshes).update(scaled(random.between(0.1, 3)));
      // This refits the compound before the World learns of the edit.
      if (frame % 2 === 0) compound.bounds;
    }
    world.setPose(random.integer(1, 100), { position: random.point(6) });
    const count = expectAsNew(world, options, frame % 10 < 3 ? 2 : 0, `frame ${frame}`);
    const fresh = new CompoundShape(parts);
    const ray = [random.point(6), random.direction()];
    expect([compound.bounds, raycast(compound, ...ray)]).toEqual([fresh.bounds, raycast(fresh, ...ray)]);
    fresh.dispose();
    return count;
  });
  expect(new Set(counts).size).toBeGreaterThan(3);
});

test.each([
  ["3D", World, (halfExtents) => new BoxShape({ halfExtents: [...halfExtents, 0.5] }), (x, y) => [x, y, 0]],
  ["2D", plane.World, (halfExtents) => new plane.BoxShape({ halfExtents }), (x, y) => [x, y]],
])("in %s, contacts on a floor of fixed tiles follow each edit of the tiles beside them", (_, Type, boxOf, spot) => {
  const random = seededRandom(4);
  const [tile, crate] = [boxOf([0.5, 0.5]), boxOf([0.25, 0.25])];
  const world = new Type();
  const options = [];
  const add = (shape, x, y, given) => (options[world.add(shape.at({ position: spot(x, y) }), given)] = given);
  // Each crate is sunk in one tile, and less deep in the side of the next.
  for (let x = 0; x < 24; x++) {
    add(tile, x, 0, { fixed: true, group: 1 });
    add(crate, x + 0.251, 0.74, { mask: 1 });
  }
  const someTile = () => random.pick([...world.ids()].filter((id) => "fixed" in options[id]));
  const configure = (id, changes) => world.setOptions(id, Object.assign(options[id], changes));
  const edits = [
    () => add(tile, random.integer(0, 23), 0, { fixed: true, group: 1 }),
    () => world.remove(someTile()),
    () => world.setPose(someTile(), { position: spot(random.integer(0, 23), random.pick([0, 0, -9])) }),
    () => configure(someTile(), { fixed: random.integer(0, 2) > 0 }),
    () => configure(someTile(), { group: random.integer(1, 2) }),
    () => configure(2 * random.integer(0, 23) + 1, { mask: random.integer(1, 3) }),
  ];
  for (let frame = 0; frame < 70; frame++) {
    expect(expectAsNew(world, options, 0, `frame ${frame}`)).toBeGreaterThan(0);
    repeat(frame % 30 === 29 ? 20 : random.integer(1, 2), () => random.pick(edits)());
    if (frame % 11 === 10) world.detect();
  }
});

test("thousands of pairs can be ignored and restored in any order", () => {
  const random = seededRandom(2);
  const ball = new SphereShape({ radius: 1 });
  const world = new World();
  let ids = repeat(60, () => world.add(ball));
  const ignored = new Set();
  for (let round = 0; round < 24; round++) {
    for (let edits = round % 3 ? 2 : 900; edits > 0; edits--) {
      const [a, b] = random.shuffled(ids);
      const ignores = random.integer(0, 24) > round;
      world.ignorePair(a, b, ignores);
      ignored[ignores ? "add" : "delete"](`${Math.min(a, b)} ${Math.max(a, b)}`);
    }
    const gone = random.pick(ids);
    world.remove(gone);
    ids = [...ids.filter((id) => id !== gone), world.add(ball)];
    const all = ids.flatMap((a, i) => ids.slice(i + 1).map((b) => `${a} ${b}`));
    expect(pairsIn(world.detect().current)).toEqual(all.filter((key) => !ignored.has(key)));
  }
});

test("a World sees an update of its mesh among any number of updates of others", () => {
  const [inside, outside, spare] = repeat(3, () => new MeshShape(TETRAHEDRON));
  const world = new World();
  const first = world.add(spare.at({ position: [-9, 0, 0] }));
  world.add(new CompoundShape([inside, spare.at({ position: [-5, 0, 0] })]));
  world.remove(first);
  [0, 1, 20_000].forEach((others, i) => {
    inside.update(scaled(2 + i));
    for (let k = 0; k < others; k++) outside.update(TETRAHEDRON.positions);
    for (const rule of [undefined, "winding"]) {
      expect([1.7, 1.9].map((x) => contains(world, [x + i, 0.1, 0.1], { rule }))).toEqual([true, false]);
    }
  });
});

test("an edit and a query take the same work among 100 bodies as among 800", () => {
  // The work is how many blocks of the bindings run, by V8's coverage, and the calls of kernels that visit all bodies.
  const printed = runModule(`
    import { Session } from "node:inspector";
    import { kernelNumbersOf } from "./test/support/kernel-numbers.js";
    const session = new Session();
    const post = (method, options) => { let result; session.post(method, options, (_, value) => (result = value)); return result; };
    session.connect();
    post("Profiler.enable");
    post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
    let passes = 0;
    const { Instance } = WebAssembly;
    WebAssembly.Instance = function (module, imports) {
      const exports = { ...new Instance(module, imports).exports };
      for (const name of ["findBoxPairs", "noteShapeChange"]) {
        const number = kernelNumbersOf(exports)[name];
        const kernel = exports[number];
        if (kernel) exports[number] = (...args) => (passes++, kernel(...args));
      }
      return { exports };
    };
    const { BoxShape, CompoundShape, contains, MeshShape, raycast, World } = await import("carom");
    const plane = await import("carom/2d");
    const data = ${JSON.stringify(TETRAHEDRON)};
    const blocks = () => post("Profiler.takePreciseCoverage").result.filter(({ url }) => url.includes("/dist/"))
      .flatMap(({ functions }) => functions.flatMap(({ ranges }) => ranges)).reduce((sum, { count }) => sum + count, 0);
    const rows = {};
    for (const count of [100, 800]) {
      const measure = (name, job) => {
        job(0);
        job(1);
        blocks();
        passes = 0;
        job(0);
        (rows[name] ??= []).push([blocks(), passes]);
      };
      const meshes = Array.from({ length: count }, () => new MeshShape({ ...data, volume: "obb" }));
      const parts = meshes.map((mesh, i) => mesh.at({ position: [3 * i, 0, 0] }));
      const [outsider, box] = [new MeshShape(data), new BoxShape({ halfExtents: [0.1, 0.1, 0.1] })];
      const [world, level, flat] = [new World(), new World(), new plane.World()];
      const compound = new CompoundShape(parts);
      const map = new plane.TileMapShape({ columns: count, rows: 8, tiles: new Uint8Array(8 * count), tileSize: 16 });
      const crate = new plane.BoxShape({ halfExtents: [5, 7] });
      level.add(compound, { fixed: true });
      flat.add(map, { fixed: true });
      parts.forEach((part, i) => {
        world.add(part, { fixed: i % 2 === 0 });
        level.add(box.at({ position: [3 * i + 2, 0.5, 0.5] }));
        flat.add(crate.at({ position: [16 * i + 8, 100] }));
      });
      const detect = (each) => each.detect({ include: ["contacts"] });
      const ray = (target) => raycast(target, [0.1, 5, 0.1], [0, -1, 0]);
      const shrink = (k) => meshes[5].update(data.positions.map((value) => value / (1 + k)));
      measure("ignorePair", (k) => (world.ignorePair(1, 2, k === 0), detect(world)));
      measure("setOptions", (k) => (world.setOptions(2, { fixed: k === 0 }), detect(world)));
      measure("move a fixed body", (k) => (world.setPose(4, { position: [12, k, 0] }), detect(world)));
      measure("update another mesh", () => (outsider.update(data.positions), ray(world), ray(compound)));
      measure("add a mesh", () => {
        const id = world.add(outsider.at({ position: [0, 9, 0] }));
        contains(world, [0.1, 0.1, 0.1]);
        detect(world);
        world.remove(id);
      });
      measure("update a part", (k) => (shrink(k), ray(compound), detect(level)));
      measure("setTile", (k) => (map.setTile(9, 4, k), detect(flat)));
      measure("update a body's mesh", (k) => (shrink(k), contains(world, [0.1, 0.1, 0.1]), detect(world)));
    }
    console.log(JSON.stringify(rows));`);
  for (const [name, [[few], [many, passes]]] of Object.entries(JSON.parse(printed))) {
    expect(few, name).toBeGreaterThan(0);
    expect(many, name).toBeLessThan(1.5 * few);
    expect(passes, name).toBe(name === "update a body's mesh" ? 1 : 0);
  }
});
