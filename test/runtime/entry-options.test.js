import * as carom from "carom";
import * as flat from "carom/2d";
import { createPool } from "carom/parallel";
import { afterAll, describe, expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

const pool = await createPool({ threads: 2 });
afterAll(() => pool.dispose());

const cube = new carom.MeshShape(cubeMesh(-0.5, 0.5));
const ball = new carom.SphereShape({ radius: 0.5 });
const pair = new carom.CompoundShape([ball.at({ position: [0.2, 0, 0] }), cube.at({ position: [0, 0.3, 0] })]);
const world = new carom.World();
for (let i = 0; i < 6; i++) world.add([cube, ball, pair][i % 3].at({ position: [i / 3 - 1, (i % 2) / 2, 0] }));

const include = ["point", "normal", "barycentric", "part"];
/** As [name, numbers in an entry, arguments after the entries, options]. */
const BATCHES = [
  ["raycastBatch", 6, [], { include }],
  ["occludedBatch", 6, [], {}],
  ["closestPointBatch", 3, [], {}],
  ["containsBatch", 3, [], {}],
  ["signedDistanceBatch", 3, [], {}],
  ["sweepSphereBatch", 6, [0.05], {}],
];

const columnsOf = (result) => (ArrayBuffer.isView(result) ? [result] : Object.values(result));
/** Entry i of a result for `count` entries, as text, in which NaN equals NaN. */
const rowOf = (result, count, i) =>
  columnsOf(result)
    .map((column) => column.subarray((i * column.length) / count, ((i + 1) * column.length) / count))
    .join();
const rowsOf = (result, count) => repeat(count, (i) => rowOf(result, count, i));
const failure = (text) => expect.objectContaining({ code: "INVALID_INPUT", message: expect.stringContaining(text) });

describe.each(BATCHES)("%s", (name, width, after, options) => {
  const count = 200;
  const random = seededRandom(3);
  const entries = Float32Array.from(repeat(count * width, () => random.between(-1, 1)));
  const ask = (on, target, numbers, more) => on[name](target, numbers, ...after, { ...options, ...more });
  const far = ask(carom, new carom.World(), entries.subarray(0, width));
  const miss = name === "signedDistanceBatch" ? "NaN" : rowOf(far, 1, 0);

  test("excludeEach is exclude for each entry alone, on one thread and in a pool", async () => {
    const excludeEach = Int32Array.from(repeat(count, () => random.integer(-1, 7)));
    const expected = repeat(count, (i) =>
      rowOf(ask(carom, world, entries.subarray(i * width, (i + 1) * width), { exclude: [4, excludeEach[i]] }), 1, 0),
    );
    expect(rowsOf(ask(carom, world, entries, { exclude: [4] }), count)).not.toEqual(expected);
    for (const on of [carom, pool]) {
      expect(rowsOf(await ask(on, world, entries, { exclude: [4], excludeEach }), count)).toEqual(expected);
      expect(await ask(on, pair, entries, { excludeEach })).toEqual(ask(carom, pair, entries));
    }
  });

  test("a bad entry is a miss, and changes neither the others nor the input", async () => {
    const isBad = (i) => i < 70 || i % 7 === 0;
    const spoilt = entries.slice();
    for (let i = 0; i < count; i++) {
      if (isBad(i)) spoilt[i * width + (i % width)] = [NaN, Infinity, -Infinity, NaN, NaN][i % 5];
    }
    const before = spoilt.slice();
    for (const [target, more] of [[cube], [world, { excludeEach: repeat(count, (i) => i % 6) }]]) {
      const out = ask(carom, target, entries, more);
      const expected = rowsOf(out, count).map((row, i) => (isBad(i) ? miss : row));
      expect(rowsOf(await ask(pool, target, spoilt, { ...more, invalid: "miss" }), count)).toEqual(expected);
      expect(rowsOf(ask(carom, target, spoilt, { ...more, invalid: "miss", out }), count)).toEqual(expected);
    }
    expect(spoilt).toEqual(before);
    expect(rowOf(ask(carom, cube, Array(width).fill(NaN), { invalid: "miss" }), 1, 0)).toBe(miss);
    expect(() => ask(carom, cube, spoilt, { invalid: "throw" })).toThrow(failure("[0]"));
  });

  test("bad options are refused, and so is a finite number out of range", () => {
    const two = entries.subarray(0, 2 * width);
    expect(() => ask(carom, world, two, { invalid: "skip" })).toThrow(failure("invalid"));
    expect(() => ask(carom, world, two, { excludeEach: [0] })).toThrow(failure("excludeEach.length"));
    expect(() => ask(carom, world, two, { excludeEach: [0, 0.5] })).toThrow(failure("excludeEach[1]"));
    const huge = [...two].with(0, NaN).with(width, 1e300);
    expect(() => ask(carom, world, huge, { invalid: "miss" })).toThrow(`[${width}] is 1e+300`);
  });
});

test("an entry's direction, maxDistance and radius can make it a miss", async () => {
  const down = [0, 0, 2, 0, 0, -1];
  const rays = [down, [0, 0, 2, 0, 0, 0], down, down.with(0, NaN), down].flat();
  for (const on of [carom, pool]) {
    const hits = await on.raycastBatch(cube, rays, { invalid: "miss", maxDistance: [Infinity, 9, NaN, -1, 2] });
    expect([...hits.distance]).toEqual([1.5, Infinity, Infinity, Infinity, 1.5]);
    const { time } = await on.sweepSphereBatch(cube, [down, down, down].flat(), [NaN, 2, Infinity], {
      invalid: "miss",
    });
    expect([...time]).toEqual([Infinity, 0, Infinity]);
  }
});

test("both options keep their places over many chunks", async () => {
  const count = 45000;
  const two = new carom.World();
  for (const x of [2, 5]) two.add(ball.at({ position: [x, 0, 0] }));
  const points = new Float64Array(3 * count).map((_, i) => (i % 33 ? 0 : NaN));
  const options = { invalid: "miss", excludeEach: repeat(count, (i) => (i % 7) - 1) };
  for (const on of [carom, pool]) {
    const { body } = await on.closestPointBatch(two, points, options);
    expect(body.findIndex((id, i) => id !== (i % 11 ? Number(i % 7 === 1) : -1))).toBe(-1);
  }
});

test.each([{ invalid: "miss" }, { excludeEach: [0] }])("carom/2d refuses %o", (options) => {
  const circle = new flat.CircleShape({ radius: 1 });
  expect(() => flat.raycastBatch(circle, [0, 0, 1, 0], options)).toThrow(
    expect.objectContaining({ code: "UNSUPPORTED" }),
  );
});
