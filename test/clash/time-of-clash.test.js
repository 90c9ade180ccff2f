import { BoxShape, clash, MeshShape, PointCloudShape, timeOfClash, World } from "carom";
import { expect, test } from "vitest";
import { box, rotationAbout, shapeOf } from "../narrowphase/solids.js";
import { expectBothOutcomes, expectNear, expectNoFaults } from "../support/expectations.js";
import { baked, boxMesh, cubeMesh, gridMesh, mapVertices } from "../support/meshes.js";
import { compose, IDENTITY, randomRotation, scaling, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, times } from "../support/vectors.js";
import { cellMesh, cellsOfCube } from "./parts.js";
import { place, SCENES, TIME_ERRORS } from "./sweep-scenes.js";

const random = seededRandom(20);
const SETTINGS = [
  [IDENTITY, 1],
  [compose(randomRotation(random), scaling(1e-6)), 1e-6],
  [compose(randomRotation(random), scaling(1e6, -1e6, 1e6)), 1e6],
  [shifted(randomRotation(random), [5e5, 4e6, 0]), 1],
];

// Each scene is tried on the axes, and in one of the other settings.
test.each(SCENES.map((scene, i) => [scene[0], scene, 1 + (i % 3)]))("%s", (name, scene, other) => {
  const [expected, tolerance] = scene.slice(4);
  for (const [pose, scale] of [SETTINGS[0], SETTINGS[other]]) {
    const { motion, target } = place(scene, pose);
    const found = timeOfClash(motion, target, { tolerance: tolerance && tolerance * scale });
    if (expected === null) expect(found).toBeNull();
    else if (expected === "initial") expect(found).toMatchObject({ status: "initial", time: 0 });
    else {
      expect(found?.status).toBe("hit");
      expect(Math.abs(found.time - expected)).toBeLessThan(TIME_ERRORS[name] ?? 5e-6);
      if (target instanceof World) continue;
      // Never late. With the default tolerance, not even by one.
      const then = clash(motion.at(found.time), target, { tolerance: tolerance && 2 * tolerance * scale });
      expect(then.relation).not.toMatch(/crossing|inside|contains/);
    }
  }
});

/** Some cells of a grid, a box or a sheet, and whether it is thinner than the tolerance. They lie flush on the axes. */
function randomPart(random, tolerance) {
  const kind = random.integer(0, 6);
  const thickness = random.pick([1, 1, tolerance / 4]);
  if (kind === 0) return [shapeOf(box(1, thickness, 1)), thickness < 1];
  if (kind === 1) return [new MeshShape(gridMesh(2)), true];
  if (kind === 2) return [new MeshShape(mapVertices(gridMesh(2), ([x, y, z]) => [z, x, y])), true];
  const cells = cellMesh(random, random.shuffled(cellsOfCube(2)).slice(0, random.integer(1, 4)));
  return [new MeshShape(baked(cells, scaling(1, 1, thickness))), thickness < 1];
}

test("no sample before the time overlaps by twice the tolerance, and an overlap follows a hit", () => {
  const random = seededRandom(21);
  const outcomes = [];
  const cases = repeat(120, (trial) => trial);
  expectNoFaults(cases, (trial) => {
    const tolerance = random.pick([0.02, 0.05]);
    const [[a, isThinA], [b, isThinB]] = repeat(2, () => randomPart(random, tolerance));
    const jitter = () => random.point(random.pick([0, 0, tolerance]));
    const middle = add(random.gridPoint(1), jitter());
    const half = trial % 4 === 3 ? random.point(3) : [0, 0, 0].with(random.integer(0, 2), random.pick([-3.5, 3.5]));
    const turn =
      trial % 3 ? IDENTITY : rotationAbout(random.pick([[0, 0, 1], random.direction()]), random.pick([0.03, 2]));
    const motion = a.moving(translation(add(middle, times(half, -1))), shifted(turn, add(middle, half)));
    const found = timeOfClash(motion, b, { tolerance });
    const at = (time, allowed) => clash(motion.at(Math.min(time, 1)), b, { tolerance: allowed });
    outcomes.push(found !== null);
    if (at(0, tolerance).depth > 0 !== (found?.status === "initial")) return "the start is misjudged";
    if (found?.status === "initial") return;
    const end = found?.time ?? 1;
    for (const time of repeat(41, (i) => (end * i) / 40)) {
      const { relation, depth } = at(time, 2 * tolerance);
      if (depth > 0 && relation !== "same") return `an overlap of ${depth} at ${time} is before ${end}`;
    }
    if (!found) return;
    if (found.status !== "hit" || Math.abs(Math.hypot(...found.normal) - 1) > 1e-12) return JSON.stringify(found);
    if (at(end, 2 * tolerance).distance > tolerance) return `they are apart at ${end}`;
    const later = repeat(400, (i) => end + i / 800);
    if (later.some((time) => at(time, tolerance).depth > 0)) return;
    // Thin walls that pass through each other only touch, and then part.
    const hasPassed = isThinA && isThinB && at(1, tolerance).distance > tolerance;
    if (!hasPassed || !later.some((time) => at(time, tolerance).distance < tolerance / 2))
      return `no overlap follows ${end}`;
  });
  expectBothOutcomes(outcomes);
});

const cube = new MeshShape(cubeMesh(0, 1));
const along = (x) => cube.moving({}, { position: [x, 0, 0] });

test("it names the place, the normal, the triangles and the body, under a world's filters", () => {
  const world = new World();
  const floor = new BoxShape({ halfExtents: [99, 1, 99] });
  world.add(floor.at({ position: [0, -1, 0] }));
  const walls = [3, 5, 7].map((x, i) => world.add(cube.at({ position: [x, 0.5, 0.5] }), { group: 2 << i }));
  const found = timeOfClash(along(10), world);
  expect(found).toMatchObject({ time: expect.closeTo(0.2, 12), a: { body: -1 }, b: { body: walls[0] } });
  expectNear(found.normal, [-1, 0, 0]);
  expectNear(found.point, [3, ...found.point.slice(1).map((value) => Math.min(Math.max(value, 0.5), 1))]);
  const xsOf = ({ triangle }, { positions, indices } = cubeMesh(0, 1)) =>
    repeat(3, (k) => positions[3 * indices[3 * triangle + k]]);
  expect([xsOf(found.a), xsOf(found.b)].join(" ")).toBe("1,1,1 0,0,0");
  expect(timeOfClash(along(10), world, { exclude: [walls[0]] }).b.body).toBe(walls[1]);
  expect(timeOfClash(along(10), world, { mask: 8 }).b.body).toBe(walls[2]);
  expect(timeOfClash(along(10), world, { mask: 1 })).toBeNull();
});

test("an overlap at the start comes before a hit at time 0", () => {
  const world = new World();
  for (const x of [1, -0.5]) world.add(cube.at({ position: [x, 0, 0] }));
  expect(timeOfClash(along(1), world)).toMatchObject({ status: "initial", time: 0, b: { body: 1 } });
  expect(timeOfClash(along(1), world, { exclude: [1] })).toMatchObject({ status: "hit", time: 0 });
  expect(timeOfClash(along(0), world, { exclude: [1] })).toBeNull();
});

test("the default tolerance is for each body of a world", () => {
  const slab = new MeshShape(boxMesh([0, 0, 0], [1000, 1000, 1000]));
  const world = new World();
  world.add(slab.at({ position: [0, -999.999, 0] }));
  const pebble = world.add(cube.at({ position: [1005, -0.999, 1] }));
  expect(timeOfClash(slab.moving({}, { position: [10, 0, 0] }), world)).toMatchObject({
    time: expect.closeTo(0.5, 9),
    b: { body: pebble },
  });
});

test("a move of 1e15 stops at the right place", () => {
  const wall = new MeshShape(boxMesh([4, 0, 0], [4.001, 1, 1]));
  expect(timeOfClash(along(1e15), wall).time * 1e15).toBeCloseTo(3, 4);
});

test("it refuses what is no motion, and shapes that `clash` does not take", () => {
  const cloud = new PointCloudShape({ positions: [0, 0, 0] });
  const world = new World();
  const id = world.add(cloud);
  expect(() => timeOfClash(cube, cube)).toThrow(/shape\.moving/);
  expect(() => timeOfClash(along(1), cube, { tolerance: -1 })).toThrow(/tolerance/);
  for (const [a, b] of [
    [along(1), cloud],
    [cloud.moving({}, {}), cube],
    [along(1), world],
  ])
    expect(() => timeOfClash(a, b)).toThrow(expect.objectContaining({ code: "UNSUPPORTED" }));
  expect(timeOfClash(along(1), world, { exclude: [id] })).toBeNull();
});
