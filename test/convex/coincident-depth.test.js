// Depths of aligned shapes, whose Minkowski difference has many coplanar points and many faces nearly as near as the best.
import { CylinderShape, contacts, HullShape } from "carom";
import { test } from "vitest";
import { differs, expectNoFaults } from "../support/expectations.js";
import { compose, IDENTITY, randomRigid, scaling } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { ring } from "./clouds.js";

const prism = (sides, half) => new HullShape({ positions: [...ring(sides, -half), ...ring(sides, half)].flat() });

function depthFault(a, b, depth) {
  const [found] = contacts(a, b);
  if (differs(found.depth, depth, 1e-12 * depth)) return `the depth is ${found.depth}, not ${depth}`;
  const offsets = found.normal.map((x, k) => found.pointB[k] - found.pointA[k] - depth * x);
  return Math.hypot(...offsets) > 1e-11 * depth && "the points are not that far apart along the normal";
}

test.each([1, 1.5])("a prism of half height %d is as deep in itself as it is wide", (half) => {
  const random = seededRandom(1);
  expectNoFaults([...repeat(40, (i) => 12 + 2 * i), 33, 75, 128, 256], (sides) => {
    const shape = prism(sides, half);
    const width = Math.cos(Math.PI / sides) + (sides % 2 ? 1 : Math.cos(Math.PI / sides));
    const faults = [1, 1e-6, 3e5].map((scale) => {
      const body = shape.at(scale === 1 && sides % 3 === 0 ? IDENTITY : compose(scaling(scale), randomRigid(random)));
      return depthFault(body, body, scale * width);
    });
    return faults.find(Boolean);
  });
});

test("a cylinder that is a little taller than wide leaves itself sideways", () => {
  const random = seededRandom(3);
  const cylinder = new CylinderShape({ radius: 1, halfHeight: 1.01 });
  expectNoFaults(
    repeat(30, () => cylinder.at(randomRigid(random))),
    (body) => differs(contacts(body, body)[0].depth, 2, 1e-12) && "it leaves along its axis",
  );
});

test("a cylinder that is a little taller than wide leaves a prism sideways", () => {
  const random = seededRandom(2);
  const cylinder = new CylinderShape({ radius: 1, halfHeight: 1.01 });
  expectNoFaults(
    repeat(30, (i) => 6 + i),
    (sides) => {
      const pose = randomRigid(random);
      const [{ depth }] = contacts(cylinder.at(pose), prism(sides, 1).at(pose));
      return differs(depth, 1 + Math.cos(Math.PI / sides), 1e-7) && `the depth is ${depth}`;
    },
  );
});
