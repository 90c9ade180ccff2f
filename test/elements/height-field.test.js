// A height field against the mesh of its triangles, to the bit, through edits too.
import * as carom from "carom";
import { createPool } from "carom/parallel";
import { describe, expect, onTestFinished, test } from "vitest";
import { expectBothOutcomes } from "../support/expectations.js";
import { fieldData, groundAt, meshDataOf, samplesOf, someEdit, triangleIdsOf } from "../support/height-fields.js";
import { sphereMesh } from "../support/meshes.js";
import { IDENTITY, POSES, randomRigid, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, lerp, repeat, subtract } from "../support/vectors.js";

const { CompoundShape, HeightFieldShape, MeshShape, SphereShape, World, contains, containsBatch, raycastBatch } = carom;
const DOWN = [0, -1, 0];
const ball = new SphereShape({ radius: 0.25 });

function someField(random, columns, rows, holeShare = 0.2) {
  const round = random.pick([Math.fround, Number]);
  const cellSize = [2 / columns, 1.7 / rows];
  const isHole = () => random.between(0, 1) < holeShare;
  return fieldData(columns, rows, () => round(random.between(-0.3, 0.3)), cellSize, isHole);
}

/** Of a sweep that starts out crossing a field, only the time is the mesh's. */
function withoutStarts(impacts) {
  for (const [i, time] of impacts.time.entries()) {
    if (time > 0) continue;
    impacts.triangle[i] = -1;
    for (const vectors of [impacts.point, impacts.normal]) vectors.fill(0, 3 * i, 3 * i + 3);
  }
  return impacts;
}

/** Half of the paths end on a sample, or half way between two. */
function expectSameAsMesh(random, field, data, pose = IDENTITY, count = 30) {
  const mesh = new MeshShape(meshDataOf(data));
  const [ids, samples] = [triangleIdsOf(data), samplesOf(data).map((point) => transform(pose, point))];
  const near = () => transform(pose, add([1, 0, 1], random.point(1.5)));
  const onGrid = (i = random.integer(0, samples.length - 2)) => lerp(samples[i], samples[i + 1], random.pick([0, 0.5]));
  const paths = repeat(count, (i) => [near(), i % 2 ? near() : onGrid()]);
  const rays = paths.flatMap(([from, to]) => [...from, ...subtract(to, from)]);
  const answers = (body) => [
    raycastBatch(body, rays, { include: ["normal", "barycentric"] }),
    carom.closestPointBatch(body, paths.flat(2)),
    withoutStarts(carom.sweepSphereBatch(body, paths.flat(2), 0)),
  ];
  const renumbered = (answer) => ({ ...answer, triangle: answer.triangle.map((index) => ids[index] ?? -1) });
  const bytesOf = (answer) => Object.entries(answer).map(([key, values]) => `${key} ${values}`);
  expect(answers(field.at(pose)).map(bytesOf)).toEqual(answers(mesh.at(pose)).map(renumbered).map(bytesOf));
  expect(field.bounds).toEqual(mesh.bounds);
}

describe("a height field answers as its mesh", () => {
  test.each(POSES)("%s", (_, makePose) => {
    const random = seededRandom(1);
    const data = someField(random, 8, 6);
    expectSameAsMesh(random, new HeightFieldShape(data), data, makePose(random));
  });

  test.each([
    [2, 2],
    [3, 2],
    [2, 3],
    [2, 70],
    [70, 2],
    [4, 37],
    [33, 17],
    [34, 18],
  ])("with %d by %d samples and any share of holes", (columns, rows) => {
    const random = seededRandom(columns);
    for (const holeShare of [0, 0.5, 0.95, 1]) {
      const data = someField(random, columns, rows, holeShare);
      const field = new HeightFieldShape(data);
      expectSameAsMesh(random, field, data);
      expect(JSON.stringify(field.toMeshData())).toBe(JSON.stringify(new MeshShape(meshDataOf(data)).toMeshData()));
    }
  });

  test("against a mesh and against another field", () => {
    const random = seededRandom(2);
    const [data, other] = repeat(2, () => someField(random, 7, 5, 0));
    const [field, mesh] = [new HeightFieldShape(data), new MeshShape(meshDataOf(data))];
    const rock = new MeshShape(sphereMesh(1));
    const crossed = repeat(24, (i) => {
      const pair = i % 2 ? [rock, rock] : [new HeightFieldShape(other), new MeshShape(meshDataOf(other))];
      const [from, to] = [randomRigid(random, 1.5), randomRigid(random, 1.5)];
      const end = i % 4 < 2 ? to : [...from.slice(0, 12), ...to.slice(12)];
      const [found, expected] = [field, mesh].map((target, k) => ({
        pairs: carom.intersections(pair[k].at(from), target),
        gap: carom.distance(pair[k].at(from), target),
        time: carom.timeOfImpact(pair[k].moving(from, end), target)?.time ?? 2,
      }));
      expect(found).toEqual({ ...expected, time: expect.closeTo(expected.time, 6) });
      return found.pairs.count > 0;
    });
    expectBothOutcomes(crossed);
  });

  test("and lets no ray through an edge or a sample", () => {
    const random = seededRandom(3);
    const data = fieldData(30, 30, () => random.between(0, 0.01), [0.1, 0.3]);
    const pose = randomRigid(random, 1000);
    const samples = samplesOf(data).map((point) => transform(pose, point));
    const eye = transform(pose, [1.3, 50, 4]);
    const inner = repeat(26 * 26, (i) => 62 + (i % 26) + 30 * Math.floor(i / 26));
    const aims = inner.flatMap((i) => [0, 1, 29, 30].map((step) => lerp(samples[i], samples[i + step], 0.5)));
    const rays = aims.flatMap((aim) => [...eye, ...subtract(aim, eye)]);
    expect(carom.occludedBatch(new HeightFieldShape(data).at(pose), rays)).not.toContain(0);
  });
});

describe("what is under a cell", () => {
  const random = seededRandom(4);
  const data = someField(random, 9, 7);
  const field = new HeightFieldShape(data);
  const points = repeat(200, (i) => [
    random.between(-0.3, 2),
    random.between(-1, 0.5) * (i % 3 || 30),
    random.between(-0.3, 2),
  ]);
  const expected = points.map(([x, y, z]) => Number(y <= groundAt(data, x, z)));
  const posed = (pose) => points.flatMap((point) => transform(pose, point));

  test.each(POSES.slice(0, -1))("is inside, alone, in a compound and in a World, %s", (_, makePose) => {
    const pose = makePose(random);
    const compound = new CompoundShape([new MeshShape(sphereMesh(0)).at({ position: [0, 0, 9] }), field]);
    const worlds = [field, compound].map((shape) => {
      const world = new World();
      const first = world.add(ball);
      world.add(shape.at(pose));
      world.remove(first);
      return world;
    });
    expectBothOutcomes(expected);
    for (const target of [field.at(pose), compound.at(pose), ...worlds])
      expect(containsBatch(target, posed(pose)).join()).toBe(expected.join());
  });

  test("is inside by every rule, has a negative distance, and includes the surface", () => {
    const { distance } = carom.closestPointBatch(new MeshShape(meshDataOf(data)), points.flat());
    const signed = distance.map((value, i) => (expected[i] ? -value : value));
    for (const target of [field, new CompoundShape([field])]) {
      for (const rule of ["auto", "parity", "winding", "side"])
        expect(carom.signedDistanceBatch(target, points.flat(), { rule }).join()).toBe(signed.join());
    }
    const whole = new HeightFieldShape({ ...data, holes: undefined });
    expect(containsBatch(whole, samplesOf(data).flat())).not.toContain(0);
    expect(
      containsBatch(
        whole,
        samplesOf(data).flatMap(([x, y, z]) => [x, y + 1e-16, z]),
      ),
    ).not.toContain(1);
  });

  test("follows a World's filters and edits, in a pool too", async () => {
    const pool = await createPool({ threads: 2 });
    onTestFinished(() => pool.dispose());
    const world = new World();
    const [other, id] = [world.add(ball.at({ position: [0, 9, 9] })), world.add(field, { group: 2 })];
    const under = points[expected.indexOf(1)];
    const filters = [{}, { mask: 1 }, { exclude: [id] }, { exclude: [other] }];
    expect(filters.map((filter) => contains(world, under, filter))).toEqual([true, false, false, true]);
    const excludeEach = points.map((_, i) => (i % 2 ? id : -1));
    const inside = await pool.containsBatch(world, points.flat(), { excludeEach });
    expect([...inside]).toEqual(expected.map((value, i) => (i % 2 ? 0 : value)));
    world.setShape(id, new SphereShape({ radius: 0 }));
    expect(contains(world, under)).toBe(false);
    world.setShape(id, field);
    expect(contains(world, under)).toBe(true);
  });
});

describe("edits", () => {
  test.each([
    [2, 2],
    [3, 4],
    [14, 9],
  ])("leave a field of %d by %d as a new one would be, however far the heights leave their range", (columns, rows) => {
    const random = seededRandom(rows);
    let data = fieldData(columns, rows, () => 0.25, 2 / columns);
    const field = new HeightFieldShape(data);
    for (let step = 0; step < 24; step++) {
      const [base, spread] = random.pick([
        [0, 0.3],
        [0, 0.3],
        [-3, 0],
        [1e4, 1],
        [0, 1e40],
      ]);
      const edit = someEdit(random, data, () => base + random.between(-spread, spread));
      field[edit.method](...edit.args);
      data = edit.data;
      expectSameAsMesh(random, field, data, IDENTITY, 6);
      if (step % 8 < 7) continue;
      data.heights = data.heights.map(() => base);
      field.setHeights({ column: 0, row: 0, ...data });
    }
  });

  test("reach compounds and Worlds, from a field that is all holes on", () => {
    const random = seededRandom(6);
    let data = fieldData(
      9,
      9,
      () => 0,
      1,
      () => true,
    );
    const field = new HeightFieldShape(data);
    const places = repeat(81, (i) => [(i % 9) + 0.3, 0.2, Math.floor(i / 9) + 0.4]);
    function worldOf(shape) {
      const world = new World();
      world.add(shape.at({ position: [0.1, 0, 0] }), { fixed: true });
      for (const position of places) world.add(ball.at({ position }));
      return world;
    }
    const compound = new CompoundShape([ball.at({ position: [0, 5, -3] }), field]);
    const worlds = [field, compound].map(worldOf);
    const rays = places.flatMap(([x, , z]) => [x + 0.4, 20, z + 0.3, ...DOWN]);
    function answers(world) {
      const {
        current: { pairs, count },
        contacts,
      } = world.detect({ margin: 0.05, include: ["contacts"] });
      const depths = contacts.depth.toSorted();
      return [pairs.subarray(0, 2 * count), depths.map(Math.fround), raycastBatch(world, rays).distance].join("\n");
    }
    for (let step = 0; step < 30; step++) {
      const edit = someEdit(random, data, () => random.between(-0.02, 0.02) * step);
      if (edit.method === "setHole") {
        const cell = edit.args[1] * 8 + edit.args[0];
        edit.args[2] = !data.holes[cell];
        edit.data.holes[cell] = Number(edit.args[2]);
      }
      field[edit.method](...edit.args);
      data = edit.data;
      const fresh = worldOf(new HeightFieldShape(data));
      const expected = answers(fresh);
      expect(worlds.map(answers)).toEqual([expected, expected]);
    }
  });

  test("do not reach a pool's running job", async () => {
    const pool = await createPool({ threads: 2 });
    onTestFinished(() => pool.dispose());
    const field = new HeightFieldShape(fieldData(40, 40, () => 1));
    const rays = repeat(39 * 39, (i) => [(i % 39) + 0.5, 5, Math.floor(i / 39) + 0.25, ...DOWN]).flat();
    const edits = [
      () => field.setHeights({ column: 3, row: 4, ...fieldData(9, 9, () => 2) }),
      () => field.setHole(20, 20, true),
      () => field.setHeights({ column: 0, row: 0, ...fieldData(2, 2, () => 0.1) }),
    ];
    const jobs = edits.map((edit) => {
      const job = [raycastBatch(field, rays).distance.join(), pool.raycastBatch(field, rays)];
      edit();
      return job;
    });
    for (const [before, job] of jobs) expect((await job).distance.join()).toBe(before);
    field.setHole(20, 20, false);
    const last = (await pool.raycastBatch(field, rays)).distance.join();
    expect(last).toBe(raycastBatch(new MeshShape(field.toMeshData()), rays).distance.join());
    expect(new Set([...jobs.map(([before]) => before), last]).size).toBe(4);
  });
});

test("a triangle takes at most 14 bytes while f32 holds the heights, at any size, and all is freed", () => {
  const used = () => carom.memoryUsage().usedBytes;
  for (const [columns, rows] of [
    [257, 257],
    [258, 258],
    [1001, 101],
  ]) {
    const before = used();
    const field = new HeightFieldShape({ columns, rows, heights: new Int16Array(columns * rows) });
    expect((used() - before) / (2 * (columns - 1) * (rows - 1))).toBeLessThan(14);
    field.setHeights({ column: 0, row: 0, columns: 1, rows: 1, heights: [0.1] });
    field.dispose();
    expect(used()).toBe(before);
  }
});

describe("bad input", () => {
  const good = fieldData(3, 2, (column) => column);
  const refusal = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

  test.each([
    [{ columns: 1 }, "INVALID_INPUT", /columns/],
    [{ rows: 2.5 }, "INVALID_INPUT", /rows/],
    [{ heights: [0, 0, 0] }, "INVALID_INPUT", /heights.length/],
    [{ heights: Float32Array.of(0, 0, 0, 0, NaN, 0) }, "INVALID_INPUT", /heights\[4\]/],
    [{ heights: [0, 1e61, 0, 0, 0, 0] }, "TOO_LARGE", /heights\[1\]/],
    [{ holes: [0, 0, 0, 0, 0, 0] }, "INVALID_INPUT", /holes.length/],
    [{ holes: [0, NaN] }, "INVALID_INPUT", /holes\[1\]/],
    [{ cellSize: 0 }, "INVALID_INPUT", /cellSize/],
    [{ cellSize: [1, -1] }, "INVALID_INPUT", /cellSize\[1\]/],
    [{ cellSize: [1, 1, 1] }, "INVALID_INPUT", /cellSize/],
    [{ cellSize: 1e308 }, "TOO_LARGE", /side/],
    [{ cellsize: 2 }, "INVALID_INPUT", /cellsize/],
    [{ columns: 4098, rows: 4097 }, "TOO_LARGE", /cells/],
  ])("%o is refused by the constructor", (change, code, message) => {
    expect(() => new HeightFieldShape({ ...good, ...change })).toThrow(refusal(code, message));
  });

  test("is refused by an edit, which then changes nothing", () => {
    const field = new HeightFieldShape(good);
    const patch = { column: 1, row: 0, columns: 2, rows: 1, heights: [7, 7] };
    const before = [field.toMeshData(), field.bounds];
    for (const change of [{ column: 2 }, { row: -1 }, { rows: 3 }, { heights: [7] }, { heights: [7, Infinity] }])
      expect(() => field.setHeights({ ...patch, ...change })).toThrow(refusal("INVALID_INPUT", Object.keys(change)[0]));
    for (const args of [
      [2, 0, true],
      [0, 1, true],
      [0.5, 0, true],
      [0, 0],
    ])
      expect(() => field.setHole(...args)).toThrow(refusal("INVALID_INPUT", /column|row|isHole/));
    field.setHeights({ ...patch, columns: 0, heights: [] });
    expect([field.toMeshData(), field.bounds]).toEqual(before);
    field.dispose();
    for (const use of [() => field.setHeights(patch), () => field.setHole(0, 0, true), () => field.toMeshData()])
      expect(use).toThrow(refusal("DISPOSED", /disposed/));
  });
});
