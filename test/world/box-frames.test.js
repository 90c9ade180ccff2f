// A world of boxes that all keep moving takes shortcuts to its contacts, and checks its poses in a kernel first.
import { BoxShape, CaromError, contacts, SphereShape, World } from "carom";
import { expect, test } from "vitest";
import { compose, IDENTITY, randomRigid, scaling } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

const COUNT = 40;

function listed({ current, contacts: found }) {
  return repeat(current.count, (i) => ({
    pair: [...current.pairs.subarray(2 * i, 2 * i + 2)],
    contacts: repeat(found.offsets[i + 1] - found.offsets[i], (n) => {
      const k = found.offsets[i] + n;
      const [pointA, pointB, normal] = [found.pointA, found.pointB, found.normal].map((all) => [
        ...all.subarray(3 * k, 3 * k + 3),
      ]);
      return { pointA, pointB, normal, depth: found.depth[k], id: found.id[k] };
    }),
  }));
}

test.each([
  ["aligned", () => IDENTITY],
  ["rotated", randomRigid],
])("%s boxes have the contacts of their pairs, while all, some or none of them move", (_, orient) => {
  const random = seededRandom(4);
  const shapes = repeat(COUNT, () => new BoxShape({ halfExtents: random.point().map((x) => 0.2 + Math.abs(x) / 2) }));
  const world = new World();
  for (const shape of shapes) world.add(shape);
  const poses = [];
  for (const moving of [COUNT, COUNT, COUNT, 0, 0, COUNT, COUNT, 3, 3]) {
    const ids = repeat(moving, (id) => id);
    for (const id of ids) poses[id] = [...orient(random).slice(0, 12), ...random.point().map((x) => 2 * x), 1];
    world.setPoseBatch(ids, poses.slice(0, moving).flat());
    const expected = [];
    for (let a = 0; a < COUNT; a++) {
      for (let b = a + 1; b < COUNT; b++) {
        const found = contacts(shapes[a].at(poses[a]), shapes[b].at(poses[b]));
        const fields = found.map(({ pointA, pointB, normal, depth, id }) => ({ pointA, pointB, normal, depth, id }));
        if (found.length > 0) expected.push({ pair: [a, b], contacts: fields });
      }
    }
    expect(expected.length).toBeGreaterThan(10);
    expect(listed(world.detect({ include: ["contacts"] }))).toEqual(expected);
  }
});

test("a batch refuses a sphere's matrix with any one bad entry, after good ones", () => {
  const world = new World();
  const ids = repeat(3, () => world.add(new SphereShape({ radius: 1 })));
  const good = [...compose(randomRigid(seededRandom(5)), scaling(3))];
  for (let entry = 0; entry < 16; entry++) {
    const isTranslation = entry >= 12 && entry < 15;
    for (const value of [NaN, Infinity, -1e61, ...(isTranslation ? [] : [good[entry] + 1e-3])]) {
      expect(() => world.setPoseBatch(ids, [...good, ...good, ...good.with(entry, value)])).toThrow(CaromError);
    }
  }
});
