import { BoxShape, CompoundShape, contacts, distance, MeshShape, World } from "carom";
import { describe, expect, test } from "vitest";
import {
  baked,
  boxMesh,
  bumpySphere,
  inSinglePrecision,
  joined,
  sphereMesh,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, shifted, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance as between, cross, dot, repeat, subtract, times, unit } from "../support/vectors.js";
import { BOXES, floorMesh, sceneFrame, socketMesh, turn } from "./furniture.js";

const UP = [0, 1, 0];
const CUBE = [
  [-0.5, 0, -0.5],
  [0.5, 1, 0.5],
];
const cube = new MeshShape(boxMesh(...CUBE));
const FLOORS = [
  boxMesh([-3, -1, -3], [3, 0, 3]),
  floorMesh(3, 1),
  floorMesh(3, 12),
  boxMesh([-3, -0.004, -3], [3, 0, 3]),
];
const floors = FLOORS.map((mesh) => new MeshShape(mesh));
const mirrored = (list) =>
  list.map((c) => ({ ...c, pointA: c.pointB, pointB: c.pointA, normal: c.normal.map((x) => 0 - x), a: c.b, b: c.a }));
const along = (list, normal) => list.filter((contact) => between(contact.normal, normal) < 1e-6);

describe.each(BOXES)("a %s box", (_, makeBox) => {
  const box = new MeshShape(makeBox(...CUBE));

  test("rests on its four corners, whether apart, touching or sunk, and the same when swapped", () => {
    const random = seededRandom(1);
    for (let trial = 0; trial < 18; trial++) {
      const { at, scale, direction } = sceneFrame(random, trial >> 2 && trial);
      const depth = [0.01, 0, -0.01, 0.3, 1e-9, 1e-4][trial % 6];
      const pose = at(
        shifted(turn(1, trial < 8 ? 0 : random.between(0, 7)), [trial < 8 ? 0 : random.between(-1, 1), -depth, 0]),
      );
      const [a, b] = [box.at(pose), floors[trial < 8 ? (trial >> 1) & 3 : random.integer(0, 3)].at(at(IDENTITY))];
      const list = contacts(a, b, { margin: 0.02 * scale });
      expect(list, `trial ${trial}`).toHaveLength(4);
      expect(along(list, direction(UP)), `trial ${trial}`).toHaveLength(4);
      for (const contact of list) expect(contact.depth / scale).toBeCloseTo(depth, 11);
      for (const corner of verticesOf(boxMesh(...CUBE)).filter(([, y]) => y === 0))
        expect(Math.min(...list.map((c) => between(c.pointA, transform(pose, corner))))).toBeLessThan(1e-11 * scale);
      expect(contacts(b, a, { margin: 0.02 * scale })).toEqual(mirrored(list));
    }
  });

  test("stacks on its copy, with the sides flush or nearly so", () => {
    const random = seededRandom(2);
    for (let trial = 0; trial < 20; trial++) {
      const { at, scale, direction } = sceneFrame(random, trial < 10 ? 0 : trial);
      const off = [0, 1e-9, 1e-4, 0.02, 0.3][trial % 5];
      const depth = random.pick([0, 1e-6, 0.01, 0.1]);
      const pose = shifted(turn(1, random.pick([0, off])), [
        off * random.between(-1, 1),
        1 - depth,
        off * random.integer(-1, 1),
      ]);
      const list = contacts(box.at(at(pose)), box.at(at(IDENTITY)), { margin: 0.01 * scale });
      expect(list, `trial ${trial}`).toHaveLength(4);
      expect(along(list, direction(UP)), `trial ${trial}`).toHaveLength(4);
      for (const contact of list) expect(contact.depth / scale).toBeCloseTo(depth, 11);
    }
  });

  test("has the deepest contact of two convex boxes, in any shallow pose", () => {
    const random = seededRandom(3);
    const solid = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
    const centred = (pose) => solid.at(compose(pose, translation([0, 0.5, 0])));
    for (let trial = 0; trial < 60; trial++) {
      const far = shifted(randomRotation(random), times(random.direction(), 4));
      const gap = distance(centred(far), centred(IDENTITY));
      const closer = (gap.distance + random.between(-0.02, 0.02)) / gap.distance;
      const pose = shifted(far, times(add(gap.pointB, times(gap.pointA, -1)), closer));
      const [expected] = contacts(centred(pose), centred(IDENTITY), { margin: 0.03 });
      const list = contacts(box.at(pose), cube, { margin: 0.03 });
      expect(list[0].depth, `trial ${trial}`).toBeCloseTo(expected.depth, 9);
      expect(along(list, expected.normal), `trial ${trial}`).toHaveLength(list.length);
      expect(list.length).toBeLessThanOrEqual(4);
    }
  });
});

test("a box in the corner of a room has a manifold on the floor and on each wall", () => {
  const random = seededRandom(4);
  const room = new MeshShape(BOXES[1][1]([0, 0, 0], [6, 6, 6]));
  for (let trial = 0; trial < 16; trial++) {
    const { at, scale, direction } = sceneFrame(random, trial);
    const depths = repeat(3, () => random.pick([0, 0.01, 0.03, -0.005]));
    const pose = translation([0.5 - depths[0], -depths[1], 0.5 - depths[2]]);
    const list = contacts(cube.at(at(pose)), room.at(at(IDENTITY)), { margin: 0.01 * scale });
    expect(list, `trial ${trial}`).toHaveLength(12);
    depths.forEach((depth, axis) => {
      const manifold = along(list, direction(repeat(3, (k) => Number(k === axis))));
      expect(manifold).toHaveLength(4);
      for (const contact of manifold) expect(contact.depth / scale).toBeCloseTo(depth, 11);
    });
  }
});

test("a fine mesh that is sunk by many triangles is pushed straight out by its lowest vertex", () => {
  const random = seededRandom(5);
  for (let trial = 0; trial < 12; trial++) {
    const mesh = trial % 2 ? sphereMesh(3) : bumpySphere(random, 2);
    const rotation = randomRotation(random);
    const depth = random.pick([0.001, 0.05, 0.3]);
    const lowest = Math.min(...verticesOf(mesh, rotation).map(([, y]) => y));
    const list = contacts(new MeshShape(mesh).at(shifted(rotation, [0, -lowest - depth, 0])), floors[trial % 3]);
    expect(list[0].depth, `trial ${trial}`).toBeCloseTo(depth, 11);
    expect(along(list, UP), `trial ${trial}`).toHaveLength(list.length);
  }
});

test("a floor that is rounded to f32 gives no normal of an edge", () => {
  const random = seededRandom(6);
  for (let trial = 0; trial < 30; trial++) {
    const frame = shifted(randomRotation(random), random.point(5));
    const floor = new MeshShape(inSinglePrecision(baked(floorMesh(3, 9), frame)));
    const depth = random.pick([0, 0.01, -0.005]);
    const pose = compose(frame, shifted(turn(1, random.between(0, 7)), [random.between(-1, 1), -depth, 0]));
    const list = contacts(cube.at(pose), floor, { margin: 0.01 });
    expect(list, `trial ${trial}`).toHaveLength(4);
    for (const contact of list) {
      expect(between(contact.normal, frame.slice(4, 7))).toBeLessThan(1e-4);
      expect(contact.depth).toBeCloseTo(depth, 4);
    }
  }
});

test("a jammed mesh gets its shallow contacts on opposite sides, not the long way out", () => {
  const random = seededRandom(7);
  const peg = new MeshShape(boxMesh([-0.5, -0.6, -0.4], [0.5, 0.6, 0.4]));
  const socket = new MeshShape(socketMesh(0.5));
  for (let trial = 0; trial < 12; trial++) {
    const { at, scale, direction } = sceneFrame(random, trial < 3 ? 0 : trial);
    const tilt = [0, 1e-4, 0.02][trial % 3];
    const list = contacts(peg.at(at(turn(2, tilt))), socket.at(at(IDENTITY)));
    const sides = [1, -1].map((x) => along(list, direction([x, 0, 0])));
    expect(sides[0].length + sides[1].length, `trial ${trial}`).toBe(list.length);
    for (const side of sides) {
      expect(side.length, `trial ${trial}`).toBeGreaterThanOrEqual(tilt ? 2 : 4);
      expect(side[0].depth / scale).toBeCloseTo(0.5 * Math.cos(tilt) + 0.6 * Math.sin(tilt) - 0.5, 11);
    }
  }
});

test("ids last while the same features touch, from apart to sunk, and whichever copy is ahead", () => {
  const random = seededRandom(8);
  for (const [below, y, x] of [
    [floors[0], 0, 1.5],
    [cube, 1, 0],
  ]) {
    const ids = repeat(30, () => {
      const wobble = compose(turn(0, random.between(-1e-4, 1e-4)), turn(1, 0.3));
      const pose = shifted(wobble, add([x, y, 0], random.point(1e-3)));
      return contacts(cube.at(pose), below, { margin: 0.01 }).map(({ id, pointA }) => [id, pointA]);
    }).flat();
    expect(new Set(ids.map(([id]) => id)).size).toBeLessThanOrEqual(below === cube ? 8 : 4);
    for (const [id, point] of ids) expect(between(point, ids.find(([other]) => other === id)[1])).toBeLessThan(0.05);
  }
});

test("each point lies on the triangle that is reported", () => {
  const random = seededRandom(9);
  const meshes = [bumpySphere(random, 1), joined(boxMesh(...CUBE), boxMesh([-1, 0.4, -0.1], [1, 0.6, 0.1]))];
  const [a, b] = meshes.map((mesh) => new MeshShape(mesh));
  const triangle = (mesh, index) => new MeshShape({ ...mesh, indices: mesh.indices.slice(3 * index, 3 * index + 3) });
  const dotShape = new BoxShape({ halfExtents: [1e-12, 1e-12, 1e-12] });
  for (let trial = 0; trial < 40; trial++) {
    const far = shifted(randomRotation(random), times(random.direction(), 4));
    const gap = distance(a.at(far), b);
    const depth = random.between(-0.002, 0.002);
    const pose = shifted(far, times(add(gap.pointB, times(gap.pointA, -1)), 1 + depth / gap.distance));
    const list = contacts(a.at(pose), b, { margin: 0.02 });
    // A corner that is pushed in may have a shorter way out than the way that it came.
    if (depth < 0) expect(list[0].depth, `trial ${trial}`).toBeCloseTo(depth, 9);
    else expect(Math.abs(list[0].depth - depth / 2), `trial ${trial}`).toBeLessThan(depth / 2 + 1e-9);
    for (const c of list) {
      expect(dot(c.normal, c.normal)).toBeCloseTo(1, 12);
      expect(
        distance(dotShape.at({ position: c.pointA }), triangle(meshes[0], c.a.triangle).at(pose)).distance,
      ).toBeLessThan(1e-9);
      expect(distance(dotShape.at({ position: c.pointB }), triangle(meshes[1], c.b.triangle)).distance).toBeLessThan(
        1e-9,
      );
    }
  }
});

test("detect gives the contacts of two meshes, also as parts of a compound", () => {
  const pair = new CompoundShape([-1, 1].map((x) => cube.at({ position: [x, 0, 0] })));
  const bodies = [floors[2], cube.at({ position: [0, -0.01, 2] }), pair.at({ position: [0, -0.02, 0] })];
  const world = new World();
  for (const body of bodies) world.add(body);
  const found = world.detect({ include: ["contacts"] }).contacts;
  const expected = [1, 2].flatMap((i) => contacts(bodies[0], bodies[i]));
  expect([...found.offsets]).toEqual([0, 4, 12]);
  expect([...found.id]).toEqual(expected.map(({ id }) => id));
  expect([...found.pointB]).toEqual(expected.flatMap(({ pointB }) => pointB));
  expect([...found.triangleA]).toEqual(expected.map(({ a }) => a.triangle));
  expect([...found.partB].sort()).toEqual([-1, -1, -1, -1, 0, 0, 0, 0, 1, 1, 1, 1]);
});

test("the seam of two meshes that are flush in a compound or a World gives no normal", () => {
  const random = seededRandom(10);
  const tiles = [boxMesh([-1, -1, -1], [1, 0, 1]), floorMesh(1, 1)].map((mesh) => new MeshShape(mesh));
  for (let trial = 0; trial < 24; trial++) {
    const { at, scale, direction } = sceneFrame(random, trial >> 2 && trial);
    const depth = [0.01, 0, -0.005][trial % 3];
    const body = cube.at(at(translation([-0.5 + random.pick([1e-3, 0, -1e-3, 0.2]), -depth, 0.1])));
    const parts = [-1, 1].map((x) => tiles[trial % 2].at(at(translation([x, 0, 0]))));
    const world = new World();
    for (const part of parts) world.add(part, { fixed: true });
    for (const list of [new CompoundShape(parts), world].map((floor) =>
      contacts(body, floor, { margin: 0.01 * scale }),
    )) {
      expect(list.length).toBeGreaterThanOrEqual(4);
      expect(along(list, direction(UP)), `trial ${trial}`).toHaveLength(list.length);
      for (const contact of list) expect(contact.depth / scale).toBeCloseTo(depth, 11);
    }
    world.add(body);
    const { normal, offsets } = world.detect({ margin: 0.01 * scale, include: ["contacts"] }).contacts;
    for (let k = 0; k < offsets.at(-1); k++)
      expect(dot(normal.subarray(3 * k), direction(UP)), `trial ${trial}`).toBeCloseTo(-1, 9);
  }
});

test("under a margin as large as the meshes, each of many lumps has its nearest contact with each of another's", () => {
  const random = seededRandom(11);
  for (let trial = 0; trial < 4; trial++) {
    const { at, scale } = sceneFrame(random, trial);
    // In two rows that cross, so that no lump hides another.
    const rowOf = (place) =>
      repeat(3, (k) => baked(sphereMesh(2), shifted(randomRotation(random), add(place(4 * k - 4), random.point(0.2)))));
    const [upper, lower] = [rowOf((x) => [x, 9, 0]), rowOf((z) => [0, 0, z])];
    const bodyOf = (mesh) => new MeshShape(mesh).at(at(IDENTITY));
    const margin = random.pick([20, 1e15]) * scale;
    const list = contacts(bodyOf(joined(...upper)), bodyOf(joined(...lower)), { margin });
    const gaps = upper.flatMap((a) => lower.map((b) => distance(bodyOf(a), bodyOf(b))));
    for (const gap of gaps) {
      const errors = list.map((c) => Math.abs(c.depth + gap.distance) + between(c.pointA, gap.pointA));
      expect(Math.min(...errors) / scale, `trial ${trial}`).toBeLessThan(1e-6);
    }
  }
});

test("a ball is pushed out of its coincident copy by about its diameter", () => {
  const ball = new MeshShape(sphereMesh(2));
  const [{ normal, depth }] = contacts(ball, ball);
  const inradius = Math.min(
    ...trianglesOf(sphereMesh(2)).map(([a, b, c]) => dot(a, unit(cross(subtract(b, a), subtract(c, a))))),
  );
  expect(depth).toBeGreaterThan(2 * inradius - 1e-9);
  expect(depth).toBeLessThan(2 + 1e-9);
  expect(distance(ball.at({ position: times(normal, depth + 1e-3) }), ball).distance).toBeCloseTo(1e-3, 6);
});
