// What `moveCharacter` reports and refuses, and one-way platforms.
import * as carom from "carom";
import * as flat from "carom/2d";
import { describe, expect, test } from "vitest";
import { expectNear } from "../2d/sweep-oracle.js";
import { rotationAbout } from "../narrowphase/solids.js";
import { hasData, readObj } from "../support/data.js";
import { expectNoFaults } from "../support/expectations.js";
import { gridMesh, mapVertices } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

const SIZE = { radius: 0.3, halfHeight: 0.6 };

describe.each([
  ["3D", carom, 3],
  ["2D", flat, 2],
])("in %s", (_, api, dimensions) => {
  const vector = (x, y, z = 0) => [x, y, z].slice(0, dimensions);
  const hero = new api.CapsuleShape(SIZE);
  const level = new api.World();
  const [floor, wall, ceiling] = [
    [0, -9],
    [11, 0],
    [0, 12],
  ].map(([x, y]) => level.add(new api.BoxShape({ halfExtents: vector(9, 9, 9) }).at({ position: vector(x, y) })));
  const move = (from, by, options) => api.moveCharacter(level, hero, vector(...from), vector(...by), options);
  const bodies = ({ hits }) => hits.map(({ body }) => body);

  test("hits come in order, and ground is what it stands on", () => {
    expect(bodies(move([0, 1], [0.1, 0.1]))).toEqual([]);
    expect(bodies(move([0, 2], [4, 1]))).toEqual([ceiling, wall]);
    expect(bodies(move([1.6, 2], [4, -3]))).toEqual([wall, floor]);
    const result = move([0, 1], [4, -1]);
    expect(bodies(result)).toEqual([floor, wall]);
    expect(result.ground.body).toBe(floor);
    expectNear(result.ground.point, vector(1.688, 0), 1e-6);
    expectNear(result.ground.normal, vector(0, 1), 1e-9);
    expectNear(result.hits[1].normal, vector(-1, 0), 1e-9);
    expect(new Set(result.contacts.map(({ b }) => b.body))).toEqual(new Set([floor, wall]));
    expect(move([0, 2], [0, -0.1]).ground).toBe(null);
    expect(move([0, 1], [0, -1], { up: null })).toMatchObject({ grounded: false, ground: null, groundNormal: null });
  });

  test("out is refilled, and its position may be the argument", () => {
    const out = move([0, 1], [0, -1]);
    const parts = () => [
      out.position,
      out.hits,
      out.hits[0],
      out.hits[0].point,
      out.ground,
      out.groundNormal,
      dimensions === 3 && out.contacts,
    ];
    const before = parts();
    for (const by of [
      [0.1, -0.1],
      [4, -0.1],
      [-1, -0.1],
    ]) {
      const expected = move([...out.position], by);
      expect(api.moveCharacter(level, hero, out.position, vector(...by), { out })).toBe(out);
      expect(out).toEqual(expected);
      expect(parts().map((part, i) => part === before[i])).not.toContain(false);
    }
    expect(move([0, 1.5], [0, 0.1], { out })).toEqual(move([0, 1.5], [0, 0.1]));
  });

  test("a character walks on within its skin, of a floor or of a ceiling too", () => {
    expectNear(move([0, 0.9], [1, -0.1]).position, vector(1, 0.9), 1e-6);
    const tall = new api.CapsuleShape({ radius: 0.3, halfHeight: 1.197 });
    let position = vector(0, 1.5);
    for (let frame = 0; frame < 5; frame++)
      position = api.moveCharacter(level, tall, position, vector(0.1, -0.01)).position;
    expectNear(position, vector(0.5, 1.5), 1e-6);
  });

  test.each([
    ["up", vector(0, 0)],
    ["up", vector(NaN, 1)],
    ["up", "y"],
    ["skin", -1],
    ["skin", NaN],
    ["skin", Infinity],
    ["maxSlope", 50],
    ["maxSlope", -0.1],
    ["stepHeight", -1],
    ["stepHeight", "1"],
    ["snapDistance", NaN],
    ["out", 3],
    ["moved", 3],
    ["moved", { ids: [0], from: [] }],
  ])("%s of %o is refused by name", (name, value) => {
    const attempt = () => move([0, 1], [1, 0], { [name]: value });
    expect(attempt).toThrow(api.CaromError);
    expect(attempt).toThrow(name);
  });
});

test("a box's default skin does not change as it turns", () => {
  const ground = new carom.HalfSpaceShape({ plane: [0, 1, 0, 0] });
  for (const angle of [0, 0.3, 0.8, 2]) {
    const box = new carom.BoxShape({ halfExtents: [0.3, 0.9, 0.3] }).at(rotationAbout([0, 1, 0], angle));
    expectNear(carom.moveCharacter(ground, box, [0, 1, 0], [0, -1, 0]).position, [0, 0.912, 0], 1e-6);
  }
});

test.each([4, 80])("a floor of %i cells a side is one contact, and slows nobody", (cells) => {
  const level = new carom.MeshShape(
    mapVertices(gridMesh(cells), ([x, y]) => [(2 * x) / cells - 1, 0, (2 * y) / cells - 1]),
  );
  for (const hero of [new carom.CapsuleShape(SIZE), new carom.BoxShape({ halfExtents: [0.3, 0.9, 0.3] })]) {
    const { position, contacts, hits } = carom.moveCharacter(level, hero, [-0.2, 1, -0.1], [0.2, -0.2, 0.1]);
    expectNear(position, [0, 0.912, 0], 1e-6);
    expect([contacts.length, hits.length]).toEqual([1, 1]);
  }
});

test.skipIf(!hasData("jobs/level/dungeon.obj"))("hits tell what has blocked a character in a game's level", () => {
  const level = new carom.MeshShape(readObj("jobs/level/dungeon.obj"));
  const hero = new carom.CapsuleShape(SIZE);
  const { hits } = carom.moveCharacter(level, hero, [-22.88414, 7.14759, -16.65546], [-0.03852, -0.00273, -0.05441]);
  expect(hits.map(({ triangle }) => triangle)).toContain(5732);
});

test("the ends of one-way platforms do not slow a character that walks or jumps past them", () => {
  const random = seededRandom(1);
  const cases = repeat(Number(process.env.CAROM_SET_UPS ?? 30), () => ({
    isBox: random.integer(0, 3) === 0,
    hertz: random.pick([20, 60, 144]),
    speed: random.pick([-1, 1]) * random.between(1, 6),
    jump: random.pick([0, 4, 4]),
    height: random.between(0.4, 1.1),
    gap: random.pick([0, 0.05, 0.4, 1]),
    shift: random.between(0, 1),
  }));
  expectNoFaults(cases, ({ isBox, hertz, speed, jump, height, gap, shift }) => {
    const level = new flat.World();
    level.add(new flat.PolylineShape({ positions: [-20, 0, 20, 0] }));
    for (let x = shift - 8; x < 8; x += 1 + gap) {
      level.add(new flat.PolylineShape({ positions: [x, height, x + 1, height], oneWay: [0, 1] }));
    }
    const hero = isBox ? new flat.BoxShape({ halfExtents: [0.3, 0.9] }) : new flat.CapsuleShape(SIZE);
    let [position, fall] = [[0, 0.912], -jump];
    for (let frame = 0; frame < hertz; frame++) {
      fall += 9.81 / hertz;
      const result = flat.moveCharacter(level, hero, position, [speed / hertz, -fall / hertz]);
      // Rolling over an end that it has landed on is uphill, which at `maxSlope` leaves cos² 50° of the speed.
      const least = result.hits.some(({ body, normal }) => body > 0 && normal[1] > 0.64) ? 0.4 : 1 - 1e-6;
      const kept = ((result.position[0] - position[0]) * hertz) / speed;
      if (kept < least) return `keeps ${kept} at ${position}, ${JSON.stringify(result.hits)}`;
      position = result.position;
      if (result.grounded) fall = 0;
    }
  });
});
