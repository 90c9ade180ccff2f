import { BoxShape, MeshShape, World } from "carom";
import * as plane from "carom/2d";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

/** Poses in a frame that is turned about the z axis. Its y axis is `up`. */
function frameOf(angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const quaternion = [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)];
  return {
    up: [-sin, cos, 0],
    pose: (x, y, z) => ({ position: [cos * x - sin * y, sin * x + cos * y, z], quaternion }),
    pose2d: (x, y) => ({ position: [cos * x - sin * y, sin * x + cos * y], angle }),
  };
}

function expectPushedUp(world, up, depth, pairCount) {
  const { current, contacts } = world.detect({ include: ["contacts"] });
  expect(current.count).toBe(pairCount);
  const count = contacts.offsets[pairCount];
  expect(count).toBeGreaterThanOrEqual(pairCount);
  for (let i = 0; i < count; i++) {
    expect(up.reduce((sum, value, axis) => sum + value * contacts.normal[up.length * i + axis], 0)).toBeCloseTo(1, 9);
    expect(contacts.depth[i] / depth).toBeCloseTo(1, 6);
  }
}

test.each([
  [1, 0, 0.01],
  [0.01, 0.7, 0.3],
  [40, 2.5, 0.001],
])("a large crate on many tiles of %d, turned by %d and sunk by %d of one, is only pushed up", (size, angle, sunk) => {
  const { up, pose, pose2d } = frameOf(angle);
  const half = size / 2;
  // The crate's rim is 0.0005 of a tile past a seam, so the outer tiles alone would push it sideways.
  const [wide, height] = [5.0005 * size, (2 - sunk) * size];
  const world = new World();
  world.add(new BoxShape({ halfExtents: [wide, 2 * size, wide] }).at(pose(0, height, 0)));
  const tile = new BoxShape({ halfExtents: [half, half, half] });
  repeat(196, (i) =>
    world.add(tile.at(pose(((i % 14) - 6.5) * size, -half, (Math.floor(i / 14) - 6.5) * size)), { fixed: true }),
  );
  expectPushedUp(world, up, sunk * size, 144);

  const flat = new plane.World();
  flat.add(new plane.BoxShape({ halfExtents: [wide, 2 * size] }).at(pose2d(0, height)));
  const square = new plane.BoxShape({ halfExtents: [half, half] });
  repeat(14, (i) => flat.add(square.at(pose2d((i - 6.5) * size, -half)), { fixed: true }));
  expectPushedUp(flat, up.slice(0, 2), sunk * size, 12);
});

test("a seam is found among any number of fixed bodies at one place", () => {
  const { up, pose } = frameOf(0.4);
  const tile = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
  for (const copies of [63, 64, 130]) {
    const world = new World();
    world.add(new BoxShape({ halfExtents: [0.25, 0.25, 0.25] }).at(pose(-0.249, 0.24, 0)));
    world.add(tile.at(pose(-0.5, -0.5, 0)), { fixed: true });
    repeat(copies, () => world.add(tile.at(pose(0.5, -0.5, 0)), { fixed: true }));
    expectPushedUp(world, up, 0.01, copies + 1);
  }
});

test("contacts and impacts on tiles have the same bits, whatever edits the World has been through", () => {
  const random = seededRandom(7);
  const { pose } = frameOf(1.1);
  const tile = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
  const sheet = new MeshShape({
    positions: [-0.5, 0.5, -0.5, 0.5, 0.5, -0.5, 0.5, 0.5, 0.5, -0.5, 0.5, 0.5],
    indices: [0, 2, 1, 0, 3, 2],
  });
  const crate = new BoxShape({ halfExtents: [1.0005, 0.5, 1.0005] });
  const place = (id) => pose((id % 6) - 2.5, -0.5, Math.floor(id / 6) - 2.5);
  const answers = [false, true].map((isEdited) => {
    const world = new World();
    const ids = repeat(36, (id) => world.add((id % 5 ? tile : sheet).at(place(id)), { fixed: true }));
    const mover = world.add(crate.at(pose(0, 0.49, 0)));
    for (const id of isEdited ? random.shuffled(ids) : []) {
      for (const next of [{ position: random.point(9) }, place(id)]) {
        world.setPose(id, next);
        world.detect({ include: ["contacts"] });
      }
    }
    const { offsets, normal, depth } = world.detect({ include: ["contacts"] }).contacts;
    return [offsets, normal, depth, world.predict([mover], crate.at(pose(1, 0.2, 0.5)).matrix, { slide: true })];
  });
  expect(answers[0][2].length).toBeGreaterThan(16);
  expect(answers[1]).toEqual(answers[0]);
});
