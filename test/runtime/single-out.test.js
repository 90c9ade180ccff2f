import * as carom from "carom";
import * as flat from "carom/2d";
import { describe, expect, test } from "vitest";
import { cubeMesh } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";

const random = seededRandom(17);
const near = (count) => Array.from({ length: count }, () => random.between(-0.2, 0.2));
const towards = (from) => from.map((x) => -x);

/** Each query is given a point outside its target, and its options. */
function queriesOf(api, target, mover, pose) {
  const sweep = (from) => mover.moving({ position: from }, { position: from.map((x) => x / 100) });
  return {
    raycast: (from, options) => api.raycast(target, from, towards(from), options),
    closestPoint: (from, options) => api.closestPoint(target, from, options),
    distance: (from, options) => api.distance(mover.at({ ...pose, position: from }), target, options),
    timeOfImpact: (from, options) => api.timeOfImpact(sweep(from), target, options),
    ...(api.sweepSphere && { sweepSphere: (from, options) => api.sweepSphere(target, from, [0, 0, 0], 0.3, options) }),
  };
}

function worldOf(api, ...bodies) {
  const world = new api.World();
  for (const body of bodies) world.add(body);
  return world;
}

const solid = worldOf(carom, new carom.MeshShape(cubeMesh(-1, 1)), new carom.SphereShape({ radius: 1.2 }));
const plane = worldOf(flat, new flat.BoxShape({ halfExtents: [1, 1] }), new flat.CircleShape({ radius: 1.2 }));
const SPACES = [
  [3, queriesOf(carom, solid, new carom.BoxShape({ halfExtents: [0.2, 0.3, 0.4] }), { quaternion: [1, 2, 3, 4] })],
  [2, queriesOf(flat, plane, new flat.BoxShape({ halfExtents: [0.2, 0.3] }), { angle: 1 })],
];
const CASES = SPACES.flatMap(([size, queries]) => Object.entries(queries).map(([name, ask]) => [name, size, ask]));

const objectsIn = (result) => Object.values(result).filter((value) => typeof value === "object");

describe.each(CASES)("%s in %d dimensions", (_, size, ask) => {
  const outside = () => near(size).map((x) => 20 * x + 4 * Math.sign(x));

  test("fills out and all that it holds, and gives what it would give without", () => {
    const out = ask(outside());
    const held = objectsIn(out);
    for (let trial = 0; trial < 50; trial++) {
      const from = outside();
      const exclude = [trial % 3];
      expect(ask(from, { out, exclude })).toBe(out);
      expect(out).toStrictEqual(ask(from, { exclude }));
      for (const [i, object] of objectsIn(out).entries()) expect(object).toBe(held[i]);
    }
  });

  test("leaves out as it was after a miss or an error", () => {
    const out = ask(outside());
    const before = structuredClone(out);
    expect(ask(outside(), { out, mask: 0 })).toBeNull();
    expect(() => ask(outside(), { out, exclude: [0.5] })).toThrow(/exclude\[0\] must be a body's id/);
    expect(out).toStrictEqual(before);
  });

  test("takes null or an empty object as out, and refuses what it cannot fill", () => {
    const from = outside();
    const fresh = ask(from);
    for (const out of [null, {}, { point: 1, pointA: "", barycentric: null, a: 1 }]) {
      expect(ask(from, { out })).toMatchObject(fresh);
    }
    for (const out of [1, [], new Float64Array(3), Object.freeze(fresh)]) {
      expect(() => ask(from, { out })).toThrow(expect.objectContaining({ code: "INVALID_INPUT" }));
    }
  });
});

test("a ray may start from the point of the hit that it refills", () => {
  const ball = new carom.SphereShape({ radius: 1 });
  const out = carom.raycast(ball, [0, 0, 5], [0, 0, -1]);
  const hit = carom.raycast(ball, out.point, [0, 0, -1], { side: "back", out });
  expect(hit).toMatchObject({ distance: 2, point: [0, 0, -1], normal: [0, 0, -1] });
});

test("a 2D character refills its contacts", () => {
  const floor = new flat.BoxShape({ halfExtents: [10, 1] });
  const ball = new flat.CircleShape({ radius: 0.5 });
  const out = flat.moveCharacter(floor, ball, [0, 2], [0, -1]);
  const { contacts } = out;
  const [contact] = contacts;
  const { pointA, b } = contact;
  expect(flat.moveCharacter(floor, ball, [3, 2], [0, -1], { out })).toStrictEqual(
    flat.moveCharacter(floor, ball, [3, 2], [0, -1]),
  );
  expect(pointA[0]).toBeCloseTo(3, 9);
  expect([out.contacts === contacts, contacts[0] === contact, contact.b === b]).toEqual([true, true, true]);
  expect(flat.moveCharacter(floor, ball, [3, 5], [0, -1], { out }).contacts).toEqual([]);
});

test("a body that rays are cast at again and again follows its mesh's edits, and is checked after each", () => {
  const { positions, indices } = cubeMesh(-1, 1);
  const scaled = (factor) => Float64Array.from(positions, (x) => factor * x);
  const mesh = new carom.MeshShape({ positions: scaled(1), indices });
  const [raised, huge] = [mesh.at({ position: [0, 0, 1] }), mesh.at({ scale: 1e50 })];
  const distanceTo = (body) => carom.raycast(body, [0.1, 0.2, 10], [0, 0, -1])?.distance;
  expect([mesh, mesh, raised, raised, mesh].map(distanceTo)).toEqual([9, 9, 8, 8, 9]);
  mesh.update(scaled(2));
  expect([mesh, raised].map(distanceTo)).toEqual([8, 7]);
  distanceTo(huge);
  mesh.update(scaled(1e20));
  for (let i = 0; i < 2; i++) expect(() => distanceTo(huge)).toThrow(/beyond the limit/);
  mesh.update(scaled(1));
  expect(distanceTo(raised)).toBe(8);
  expect(() => distanceTo(new carom.SphereShape({ radius: 1e20 }).at({ scale: 1e50 }))).toThrow(/beyond the limit/);
  expect(distanceTo(raised)).toBe(8);
  mesh.dispose();
  expect(() => distanceTo(raised)).toThrow(/disposed/);
});
