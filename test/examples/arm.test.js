import { BoxShape, distance, MeshShape } from "carom";
import { Matrix4, Vector3 } from "three";
import { expect, onTestFinished, test } from "vitest";
import { EdgeChecker, motionBound } from "../../examples/arm/edges.ts";
import { randomConfiguration, translation } from "../../examples/arm/robot.ts";
import { plan } from "../../examples/arm/rrt-connect.ts";
import { ARM, GOAL, START } from "../../examples/arm/scene.ts";
import { seededRandom } from "../support/random.js";

const CLEARANCE = 0.002;

function owned(thing) {
  onTestFinished(() => thing.dispose());
  return thing;
}

function uniform(seed) {
  const random = seededRandom(seed);
  return () => random.between(0, 1);
}

/** Forward kinematics by three.js, at `t` along an edge. */
function posesAt({ joints, bodies }, from, to, t) {
  const angles = from.map((angle, j) => (1 - t) * angle + t * to[j]);
  const links = [new Matrix4()];
  for (const { parent, child, origin, limits } of joints) {
    links[child] = new Matrix4().fromArray(origin).premultiply(links[parent]);
    if (limits) links[child].multiply(new Matrix4().makeRotationZ(angles.shift()));
  }
  return bodies.map(({ link, origin }) => new Matrix4().fromArray(origin).premultiply(links[link]));
}

/** Gives the least gap, up to 1 cm, at `count` even samples of an edge. It asks each pair of meshes, and no World. */
function sampler(robot) {
  const meshes = robot.bodies.map(({ positions, indices }) => owned(new MeshShape({ positions, indices })));
  const boxes = robot.obstacles.map(({ position, halfExtents }) =>
    owned(new BoxShape({ halfExtents })).at({ position }),
  );
  return (from, to, count) => {
    let least = 0.01;
    function measure(a, b) {
      least = Math.min(least, distance(a, b, { maxDistance: least })?.distance ?? least);
    }
    for (let i = 0; i < count; i++) {
      const placed = posesAt(robot, from, to, i / (count - 1)).map((pose, body) => meshes[body].at(pose));
      for (const [a, b] of robot.pairs) measure(placed[a], placed[b]);
      for (const body of placed.slice(1)) for (const box of boxes) measure(body, box);
    }
    return least;
  };
}

test.each([1, 2])("the path from shelf to shelf keeps its clearance at 200 samples an edge, with seed %d", (seed) => {
  const leastGap = sampler(ARM);
  expect(leastGap(START, GOAL, 50), "the straight way is blocked").toBe(0);
  const path = plan(owned(new EdgeChecker(ARM, CLEARANCE)), START, GOAL, uniform(seed));
  expect([path[0], path.at(-1)]).toEqual([START, GOAL]);
  for (let i = 1; i < path.length; i++) expect(leastGap(path[i - 1], path[i], 200)).toBeGreaterThanOrEqual(CLEARANCE);
});

test("there is no path to a goal inside the floor", () => {
  expect(plan(owned(new EdgeChecker(ARM, CLEARANCE)), START, [2, 1.9, 1.2, 0, 0, 0], uniform(1))).toBeNull();
});

test("a sheet of 0.1 mm blocks every swing through it, where as many even samples often miss it", () => {
  const robot = { ...ARM, obstacles: [{ position: [0.86, 0, 0.35], halfExtents: [0.1, 0.00005, 0.2] }] };
  const [checker, leastGap] = [owned(new EdgeChecker(robot, CLEARANCE)), sampler(robot)];
  const random = seededRandom(4);
  let missed = 0;
  for (let trial = 0; trial < 40; trial++) {
    const [from, to] = [-1, 1].map((side) => [side * random.between(0.5, 3), Math.PI / 2, 0, 0, 0, 0]);
    expect(leastGap(from.with(0, 0), to, 2), "the hand is in the sheet at the angle 0").toBe(0);
    checker.samples = 0;
    expect(checker.isFree(from, to)).toBe(false);
    if (leastGap(from, to, checker.samples) > 2 * CLEARANCE) missed++;
  }
  expect(missed).toBeGreaterThanOrEqual(10);
});

test("an edge between free ends is refused if the arm hits itself on the way, and only if it comes near", () => {
  const robot = { ...ARM, obstacles: [] };
  const [checker, leastGap] = [owned(new EdgeChecker(robot, CLEARANCE)), sampler(robot)];
  const random = seededRandom(5);
  const counts = { free: 0, refused: 0 };
  for (let trial = 0; trial < 50; trial++) {
    // With the elbow folded and the wrist bent, the forearm rolls the hand past the upper arm.
    const [elbow, wrist] = [random.between(2.4, 2.75), random.between(1.4, 2)];
    const [from, to] = [-1, 1].map((side) => [0, 0, elbow, side * random.between(1.5, 3), wrist, 0]);
    if (leastGap(from, to, 2) < 2 * CLEARANCE) continue;
    const isFree = checker.isFree(from, to);
    if (isFree) expect(leastGap(from, to, 100)).toBeGreaterThanOrEqual(CLEARANCE);
    else expect(leastGap(from, to, 100)).toBeLessThan(3 * CLEARANCE);
    counts[isFree ? "free" : "refused"]++;
  }
  expect(Math.min(counts.free, counts.refused)).toBeGreaterThanOrEqual(5);
});

/** Two arms on one base, one of them behind a joint that does not turn. */
const TWO_ARMS = {
  joints: [
    { parent: 0, child: 1, origin: translation(0, 0, 0), limits: [-3, 3] },
    { parent: 0, child: 2, origin: translation(0.3, 0, 0), limits: [-3, 3] },
    { parent: 2, child: 3, origin: translation(0.4, 0, 0) },
  ],
  bodies: [1, 3].map((link) => ({ ...ARM.bodies[2], link })),
  pairs: [[0, 1]],
  obstacles: [],
};

test.each([
  ["the arm", ARM],
  ["two arms", TWO_ARMS],
])(
  "no vertex of %s moves by more than the bound, nor does its distance from a tested body's change by more",
  (_, robot) => {
    const [bound, random] = [motionBound(robot), uniform(6)];
    let tightest = 0;
    for (let trial = 0; trial < 300; trial++) {
      const from = randomConfiguration(robot, random);
      const to = from.map((angle, j) => angle + (j === trial % from.length || trial % 5 < 2 ? random() - 0.5 : 0));
      const [before, after] = [0, 1].map((t) =>
        posesAt(robot, from, to, t).map((pose, body) =>
          [0, 1, 16, 17].map((i) => new Vector3().fromArray(robot.bodies[body].positions, 3 * i).applyMatrix4(pose)),
        ),
      );
      const moves = before.flatMap((points, body) => points.map((point, i) => point.distanceTo(after[body][i])));
      const changes = robot.pairs.flatMap(([a, b]) =>
        before[a].map((point, i) => Math.abs(point.distanceTo(before[b][i]) - after[a][i].distanceTo(after[b][i]))),
      );
      tightest = Math.max(tightest, Math.max(...moves, ...changes) / bound(from, to));
    }
    expect(tightest).toBeLessThanOrEqual(1);
    expect(tightest).toBeGreaterThan(0.8);
  },
);
