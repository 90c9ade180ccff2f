// A mesh on flush tiles answers as on the uncut floor. The oracle is the closed form for a plane.
import { BoxShape, CompoundShape, contacts, MeshShape, timeOfImpact } from "carom";
import { expect, test } from "vitest";
import { expectNoFaults } from "../support/expectations.js";
import { boxMesh, mapVertices, soupOf, sphereMesh, verticesOf } from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { chunks, distance, repeat, times } from "../support/vectors.js";
import { PIECE_KINDS, randomPieces, worldOf } from "./floors.js";
import { chairMesh, fineBox, floorMesh, sceneFrame, turn } from "./furniture.js";

const SLIDE = { slide: true };
const UP = [0, 1, 0];
const CRATE = [
  [-0.5, 0, -0.5],
  [0.5, 1, 0.5],
];
const [O, X, Y, Z] = [[0, 0, 0], [1, 0, 0], UP, [0, 0, 1]];
// biome-ignore format: a mesh a line
const MOVERS = Object.entries({
  crate: boxMesh(...CRATE),
  "fine crate": fineBox(...CRATE, 3),
  chair: chairMesh(0.1),
  ball: mapVertices(sphereMesh(2), (vertex) => times(vertex, 0.6)),
  tetrahedron: soupOf([[O, Y, X], [O, X, Z], [O, Z, Y], [X, Y, Z]]),
}).map(([name, mesh]) => ({ name, mesh, shape: new MeshShape(mesh) }));

/** A mesh that is upright or tilted, with its lowest vertex `depth` below the floor, at two places. */
function randomRider(random, { name, mesh, shape }, at) {
  const depth = random.pick([0, 0.002, 0.002, 0.05, -0.003]);
  const tilt = random.pick([IDENTITY, turn(1, random.between(0, 7)), randomRotation(random)]);
  const height = -depth - Math.min(...verticesOf(mesh, tilt).map(([, y]) => y));
  const place = () => at(shifted(tilt, [random.between(-2, 2), height, random.between(-2, 2)]));
  return { name, shape, depth, from: place(), to: place() };
}

function faultOfContacts(normals, depths, up, depth) {
  const wrong = normals.find((normal) => !(distance(normal, up) < 1e-6));
  if (wrong) return `a normal is ${wrong}, not ${up}`;
  if (!(Math.abs(Math.max(...depths) - depth) < 1e-8)) return `the depth is ${Math.max(...depths)}`;
}

function faultOfList(list, up, depth, scale = 1) {
  const depths = list.map((contact) => contact.depth / scale);
  return faultOfContacts(
    list.map(({ normal }) => normal),
    depths,
    up,
    depth,
  );
}

test.each(PIECE_KINDS)("a mesh on a floor cut at random into %s answers as on the uncut floor", (kind) => {
  const random = seededRandom(kind.length);
  for (let trial = 0; trial < 4; trial++) {
    const { at, frame, scale, direction } = sceneFrame(random, trial);
    const up = direction(UP);
    const world = trial % 2 ? undefined : worldOf(randomPieces(random, kind, frame), { fixed: true });
    const floor = world ?? new CompoundShape(randomPieces(random, kind, IDENTITY)).at(frame);
    const lifted = (pose, height) => shifted(pose, times(up, height * scale));
    const margin = 0.01 * scale;
    const riders = MOVERS.map((mover) => randomRider(random, mover, at));
    expectNoFaults(riders, ({ shape, depth, from, to }) => {
      if (timeOfImpact(shape.moving(from, to), floor, SLIDE)) return "a slide is stopped";
      const landing = timeOfImpact(shape.moving(lifted(from, 0.1), lifted(to, -0.1)), floor, SLIDE);
      if (!(Math.abs(landing?.time - (0.1 - depth) / 0.2) < 1e-6)) return `it lands at ${landing?.time}`;
      if (distance(landing.normal, up) > 1e-5) return `it lands on ${landing.normal}`;
      if (depth >= 0 && !(timeOfImpact(shape.moving(from, lifted(to, -1e-4)), floor, SLIDE)?.time < 1e-3))
        return "it may sink deeper";
      const fault = faultOfList(contacts(shape.at(from), floor, { margin }), up, depth, scale);
      if (fault) return fault;
      if (!world) return faultOfList(contacts(floor, shape.at(to), { margin }), times(up, -1), depth, scale);
      const id = world.add(shape.at(to));
      const found = world.detect({ margin, include: ["contacts"] }).contacts;
      const stops = world.predict([id], from, SLIDE).length;
      world.remove(id);
      const count = found.offsets.at(-1);
      const depths = repeat(count, (k) => found.depth[k] / scale);
      const normals = chunks([...found.normal.subarray(0, 3 * count)], 3);
      return stops ? "predict stops it" : faultOfContacts(normals, depths, times(up, -1), depth);
    });
  }
});

const tile = new BoxShape({ halfExtents: [1, 0.5, 2] });

test("a mesh that is just past a seam, or just short of it, is only pushed up, but a kerb stops it", () => {
  const random = seededRandom(2);
  for (let trial = 0; trial < 4; trial++) {
    const { at, scale, direction } = sceneFrame(random, trial);
    const tiles = (step) => worldOf([-1, 1].map((x) => tile.at(at(translation([x, x > 0 ? step - 0.5 : -0.5, 0])))));
    for (const { shape } of MOVERS.slice(0, 2)) {
      const pose = (x) => at(translation([x, -0.002, 0.13]));
      for (const past of [0.001, 1e-6, 0, -0.001]) {
        const list = contacts(shape.at(pose(past - 0.5)), tiles(0), { margin: 0.01 * scale });
        expect(faultOfList(list, direction(UP), 0.002, scale)).toBeUndefined();
        expect(new Set(list.map(({ b }) => b.body)).size).toBe(2);
      }
      const impact = timeOfImpact(shape.moving(pose(-1), pose(0)), tiles(0.01), SLIDE);
      expect(impact.time).toBeCloseTo(0.5, 6);
      expect(distance(impact.normal, direction([-1, 0, 0]))).toBeLessThan(1e-6);
    }
  }
});

test("a compound of flush boxes that is sunk in a mesh floor is only pushed up", () => {
  const random = seededRandom(3);
  const part = new BoxShape({ halfExtents: [0.25, 0.25, 0.25] });
  const slab = new CompoundShape([0, 1, 2, 3].map((k) => part.at({ position: [0.5 * (k & 1), 0.25, 0.5 * (k >> 1)] })));
  const floor = new MeshShape(floorMesh(4, 32));
  for (let trial = 0; trial < 24; trial++) {
    const near = () => 0.25 * random.integer(-8, 8) + random.between(-0.01, 0.01);
    const pose = compose(translation([near(), -0.02, near()]), turn(1, random.pick([0, random.between(0, 7)])));
    expect(faultOfList(contacts(slab.at(pose), floor), UP, 0.02), `trial ${trial}`).toBeUndefined();
  }
});

test.each([0.25, 0.15])(
  "a mesh rests and slides on mesh tiles that are %d wide, however many are under it",
  (width) => {
    const small = new MeshShape(boxMesh([0, -1, 0], [width, 0, width]));
    const side = Math.round(1.5 / width);
    const floor = worldOf(
      repeat(side * side, (i) => small.at({ position: [(i % side) * width, 0, Math.floor(i / side) * width] })),
    );
    const { shape } = MOVERS[0];
    const [from, to] = [translation([0.501, -0.01, 0.749]), translation([0.9, -0.01, 0.6])];
    expect(faultOfList(contacts(shape.at(from), floor), UP, 0.01)).toBeUndefined();
    expect(timeOfImpact(shape.moving(from, to), floor, SLIDE)).toBeNull();
  },
);

test("a buried face that leans gives no normal to a mesh that is within the margin of it", () => {
  const leaning = (x) => mapVertices(boxMesh([x, -1, -2], [x + 2, 0, 2]), ([u, y, z]) => [u + 0.4 * y, y, z]);
  const floor = worldOf([-2, 0].map((x) => new MeshShape(leaning(x))));
  for (const depth of [0, 0.002, 0.05, -0.001]) {
    for (const x of [-0.504, -0.508, -0.53, 0.504, 0.508, 0.53]) {
      const list = contacts(MOVERS[0].shape.at({ position: [x, -depth, 0.1] }), floor, { margin: 0.01 });
      expect(faultOfList(list, UP, depth), `${x}, ${depth} deep`).toBeUndefined();
    }
  }
});
