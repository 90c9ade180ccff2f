// Depths and gaps at the rim of a cylinder or a cone, where Newton's method ends the search.
import { contacts } from "carom";
import { expect, test } from "vitest";
import { differs, expectNoFaults } from "../support/expectations.js";
import { compose, randomRotation, scaling, shifted } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance, repeat, times, unit } from "../support/vectors.js";
import { figureOf, overlapAlong } from "./convex-oracle.js";
import { box, capsule, cone, cylinder, rotationAbout, shapeOf } from "./solids.js";

/** A function of (x, y, z): how far a solid at a pose reaches along that direction. */
function reachOf({ kind, radius, halfHeight, halfExtents }, m) {
  return (x, y, z) => {
    const u = m[0] * x + m[1] * y + m[2] * z;
    const v = m[4] * x + m[5] * y + m[6] * z;
    const w = m[8] * x + m[9] * y + m[10] * z;
    const centre = m[12] * x + m[13] * y + m[14] * z;
    if (kind === "box")
      return centre + halfExtents[0] * Math.abs(u) + halfExtents[1] * Math.abs(v) + halfExtents[2] * Math.abs(w);
    if (kind === "capsule") return centre + halfHeight * Math.abs(v) + radius;
    const rim = radius * Math.sqrt(u * u + w * w);
    return centre + (kind === "cone" ? Math.max(halfHeight * v, rim - halfHeight * v) : rim + halfHeight * Math.abs(v));
  };
}

/** The least overlap that descents from many directions find. Each local minimum has some that start in its basin. */
function leastOverlap(reachA, reachB, directions, steps) {
  const overlap = (x, y, z) => reachA(-x, -y, -z) + reachB(x, y, z);
  let least = Infinity;
  for (let [x, y, z] of directions) {
    let best = overlap(x, y, z);
    for (let k = 0; k < steps.length; k++) {
      const [p, q, r] = [x + steps[k][0], y + steps[k][1], z + steps[k][2]];
      const length = Math.sqrt(p * p + q * q + r * r);
      const next = overlap(p / length, q / length, r / length);
      if (next < best) [best, x, y, z] = [next, p / length, q / length, r / length];
    }
    least = Math.min(least, best);
  }
  return least;
}

const sizeFrom = (random) => 10 ** random.between(-1.3, 0);
const MAKERS = {
  cylinder: (random) => cylinder(sizeFrom(random), sizeFrom(random)),
  cone: (random) => cone(sizeFrom(random), sizeFrom(random)),
  box: (random) => box(sizeFrom(random), sizeFrom(random), sizeFrom(random)),
  capsule: (random) => capsule(sizeFrom(random) / 4, sizeFrom(random)),
};

test.each([
  ["cylinder", "cylinder"],
  ["cylinder", "box"],
  ["cylinder", "capsule"],
  ["cone", "cylinder"],
  ["cone", "box"],
])("the depth of a %s in a %s is the least of its local minima", (kindA, kindB) => {
  const random = seededRandom(1701);
  const directions = repeat(24, random.direction);
  const steps = repeat(250, (k) => random.point(0.5 * 0.96 ** k));
  // With the centres close together, several directions are almost equally good.
  const cases = repeat(150, (i) => ({
    a: MAKERS[kindA](random),
    b: MAKERS[kindB](random),
    poseA: shifted(randomRotation(random), random.point([0.6, 0.2, 0.02][i % 3])),
    poseB: randomRotation(random),
    scale: 2 ** [0, -40, 40, 0][i % 4],
  }));
  expectNoFaults(cases, ({ a, b, poseA, poseB, scale }) => {
    const [bodyA, bodyB] = [
      shapeOf(a).at(compose(scaling(scale), poseA)),
      shapeOf(b).at(compose(scaling(scale), poseB)),
    ];
    const [contact] = contacts(bodyA, bodyB, { margin: 9 * scale });
    const depth = contact.depth / scale;
    const [reachA, reachB] = [reachOf(a, poseA), reachOf(b, poseB)];
    const overlap = reachA(...times(contact.normal, -1)) + reachB(...contact.normal);
    if (differs(overlap, depth, 1e-12)) return `the overlap along the normal is ${overlap}, not ${depth}`;
    const least = leastOverlap(reachA, reachB, directions, steps);
    return least < depth - 1e-12 && `another direction has an overlap of only ${least}, not ${depth}`;
  });
});

test.each([0.05, 1e-3, -1e-3, -0.05])("two rims that cross at a depth of %d have an exact normal", (depth) => {
  const random = seededRandom(1702);
  const solid = cylinder(1, 0.7);
  for (let trial = 0; trial < 40; trial++) {
    // Each rim is put at the origin, facing along y, and they are turned to cross.
    const normal = [0, 1, 0];
    const tilt = () => rotationAbout([1, 0, 0], random.between(0.6, 1));
    const [turnA, turnB] = [compose(rotationAbout(normal, random.between(1, 2)), tilt()), tilt()];
    const lowest = figureOf(solid, turnA).support([0, -1, 0]);
    const highest = figureOf(solid, turnB).support(normal);
    const a = figureOf(solid, shifted(turnA, add(times(lowest, -1), times(normal, -depth))));
    const b = figureOf(solid, shifted(turnB, times(highest, -1)));
    const [contact] = contacts(a.body, b.body, { margin: 1 });
    expect(Math.abs(overlapAlong(a, b, unit(contact.normal)) - depth)).toBeLessThan(1e-12);
    expect(Math.abs(contact.depth - depth)).toBeLessThan(1e-12);
    expect(distance(contact.normal, normal)).toBeLessThan(1e-12);
    expect(distance(contact.pointB, [0, 0, 0])).toBeLessThan(1e-12);
  }
});
