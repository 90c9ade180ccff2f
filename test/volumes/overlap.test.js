import * as carom from "carom";
import { BoxShape, HullShape, MeshShape, massProperties, memoryUsage, overlapVolume } from "carom";
import { readModelFile } from "carom/io";
import { ConeGeometry, CylinderGeometry, SphereGeometry, TorusGeometry } from "three";
import { describe, expect, test } from "vitest";
import { dataPath, hasData } from "../support/data.js";
import { differs, expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import {
  baked,
  boxMesh,
  bumpySphere,
  cubeMesh,
  joined,
  mapVertices,
  soupOf,
  sphereMesh,
  trianglesOf,
} from "../support/meshes.js";
import { compose, determinant, POSES, randomRigid, scaling, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, boundsOf, chunks, repeat, subtract } from "../support/vectors.js";
import {
  commonVolume,
  facingEitherWay,
  insideOut,
  manifoldOverlap,
  randomVoxels,
  unionOf,
  voxelMesh,
  welded,
  without,
  withTJunction,
} from "./solids.js";

const mismatch = (actual, expected, tolerance) => differs(actual, expected, tolerance) && `${actual}, not ${expected}`;
const dataOf = (geometry) => ({ positions: geometry.attributes.position.array, indices: geometry.index.array });

/** A shape of about unit size, and its surface. */
function randomSolid(random) {
  const kind = random.pick(["box", "hull", "mesh"]);
  if (kind === "box") {
    const half = repeat(3, () => random.between(0.1, 1));
    return [new BoxShape({ halfExtents: half }), boxMesh(subtract([0, 0, 0], half), half)];
  }
  if (kind === "hull") {
    const hull = new HullShape({ positions: repeat(random.integer(4, 40), () => random.point()).flat() });
    return [hull, hull.toMeshData()];
  }
  const mesh = bumpySphere(random, random.integer(0, 2));
  return [new MeshShape(mesh), mesh];
}

/** A pose rounds the two bodies' translations, which moves one against the other. */
const toleranceAt = (pose) => {
  const scale = Math.cbrt(Math.abs(determinant(pose)));
  const stretch = Math.max(...pose.slice(0, 11).map(Math.abs)) / scale;
  return 1e-13 * stretch ** 2 + (1e-14 * Math.hypot(...pose.slice(12, 15))) / scale;
};

describe.each(POSES)("%s", (_, makePose) => {
  test("random boxes, hulls and meshes overlap as manifold-3d finds", () => {
    const random = seededRandom(1);
    const cases = repeat(16, () => {
      const [[a, meshA], [b, meshB]] = repeat(2, () => randomSolid(random));
      const [pose, relative] = [makePose(random), randomRigid(random, 1.3)];
      const expected = manifoldOverlap(meshA, baked(meshB, relative));
      const actual = overlapVolume(a.at(pose), b.at(compose(pose, relative))) / Math.abs(determinant(pose));
      return { actual, expected, pose };
    });
    expectNoFaults(cases, ({ actual, expected, pose }) => mismatch(actual, expected, toleranceAt(pose)));
    expectBothOutcomes(cases.map(({ expected }) => expected > 0));
  });

  test("solids of unit cubes, whose faces are flush and coplanar, share the cubes that both have", () => {
    const random = seededRandom(2);
    const cases = repeat(4, (trial) => {
      const voxels = randomVoxels(random, 3);
      const others = trial === 0 ? voxels : randomVoxels(random, 3);
      const shift = trial === 0 ? [0, 0, 0] : random.gridPoint(1);
      const pose = makePose(random);
      const filled = new Set(voxels.map(String));
      const expected = others.filter((voxel) => filled.has(String(add(voxel, shift)))).length;
      const a = new MeshShape(voxelMesh(voxels)).at(pose);
      const b = new MeshShape(voxelMesh(others)).at(compose(pose, translation(shift)));
      return { actual: overlapVolume(a, b) / Math.abs(determinant(pose)), expected, pose };
    });
    expectNoFaults(cases, ({ actual, expected, pose }) => mismatch(actual, expected, 10 * toleranceAt(pose)));
  });
});

test("a solid overlaps itself by its volume, and a copy that is moved by next to nothing by nearly that", () => {
  const random = seededRandom(3);
  const cases = repeat(60, (trial) => {
    const [shape, mesh] = randomSolid(random);
    const [pose, shift] = [randomRigid(random), trial % 3 ? 10 ** -random.between(9, 17) : 0];
    const moved = compose(translation(random.point(shift)), pose);
    return { actual: overlapVolume(shape.at(pose), shape.at(moved)), expected: manifoldOverlap(mesh, mesh), shift };
  });
  expectNoFaults(cases, ({ actual, expected, shift }) => mismatch(actual, expected, 1e-13 + 20 * shift));
});

test.each([0, 1e3, 1e9])("boxes whose faces are flush or nearly so overlap by the closed form, %d away", (far) => {
  const random = seededRandom(13);
  const cases = repeat(100, () => {
    const [pose, gap] = [randomRigid(random, far), random.pick([0, 1e-15, 1e-14, 1e-11, 1e-6])];
    const [a, b] = repeat(2, () => {
      const low = repeat(3, () => random.integer(0, 1));
      return [low, low.map((value) => value + random.integer(1, 2))].map((end) => add(end, random.point(gap)));
    });
    const sides = repeat(3, (k) => Math.max(0, Math.min(a[1][k], b[1][k]) - Math.max(a[0][k], b[0][k])));
    const bodies = [boxMesh(...a), boxMesh(...b)].map((mesh) => {
      const Shape = random.pick([MeshShape, HullShape]);
      return random.integer(0, 1) ? new Shape(mesh).at(pose) : new Shape(baked(mesh, pose));
    });
    return { actual: overlapVolume(...bodies), expected: sides[0] * sides[1] * sides[2] };
  });
  // A baked vertex is rounded where it stands, and the area is up to 24.
  expectNoFaults(cases, ({ actual, expected }) => mismatch(actual, expected, 1e-13 + 4e-15 * far));
});

test("bodies that are apart or only touch overlap by exactly 0", () => {
  const random = seededRandom(4);
  const box = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
  const mesh = new MeshShape(cubeMesh(-0.5, 0.5));
  const cases = repeat(200, () => ({ pose: randomRigid(random), step: random.gridPoint(2) }));
  expectNoFaults(
    cases.filter(({ step }) => step.some(Boolean)),
    ({ pose, step }) => mismatch(overlapVolume(box.at(pose), mesh.at(compose(pose, translation(step)))), 0, 0),
  );
});

test("a thin overlap and a small body in a large one keep their digits", () => {
  const cube = new MeshShape(cubeMesh(0, 1));
  expect(overlapVolume(cube, cube.at({ position: [1 - 2 ** -36, 0, 0] })) * 2 ** 36).toBeCloseTo(1, 12);
  const pose = compose(scaling(1e-9), randomRigid(seededRandom(5)));
  const ball = new MeshShape(sphereMesh(3));
  expect(overlapVolume(ball, cube.at(pose)) * 1e27).toBeCloseTo(1, 12);
  expect(overlapVolume(cube.at(pose), ball) * 1e27).toBeCloseTo(1, 12);
});

test("shapes without volume overlap nothing", () => {
  const box = new BoxShape({ halfExtents: [2, 2, 2] });
  const pose = randomRigid(seededRandom(6));
  const flat = [
    new BoxShape({ halfExtents: [1, 0, 1] }),
    new HullShape({ positions: [0, 0, 0] }),
    new HullShape({ positions: [0, 0, 0, 1, 1, 1] }),
    new HullShape({ positions: [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0] }),
  ];
  for (const shape of flat) expect(overlapVolume(shape.at(pose), box)).toBe(0);
});

describe("an untidy mesh overlaps as the solid that it stands for", () => {
  const [outer, inner, beside] = [cubeMesh(-1, 1), cubeMesh(-0.5, 0.25), boxMesh([0, -0.5, -0.5], [1.5, 0.5, 0.5])];
  const hollow = joined(outer, insideOut(inner));
  const crossing = (probe) =>
    manifoldOverlap(outer, probe) + manifoldOverlap(boxMesh([1, -0.5, -0.5], [1.5, 0.5, 0.5]), probe);
  const like = (mesh) => (probe) => manifoldOverlap(mesh, probe);
  test.each([
    ["inside out", insideOut(outer), like(outer)],
    ["a cavity that faces into itself", hollow, like(hollow)],
    ["a cavity that faces outward", joined(outer, inner), like(hollow)],
    ["a cavity, inside out", insideOut(hollow), like(hollow)],
    ["shells that cross", joined(outer, beside), crossing],
    ["triangles that face either way", facingEitherWay(seededRandom(7), hollow), like(hollow)],
    ["a missing triangle", without(outer, [3]), like(outer)],
    ["two holes", without(sphereMesh(1), [0, 23]), like(sphereMesh(1))],
    ["a T-junction", withTJunction(outer), like(outer)],
  ])("%s", (_, mesh, oracle) => {
    const random = seededRandom(8);
    const shape = new MeshShape(mesh);
    const cases = repeat(12, () => {
      const [probe, surface] = randomSolid(random);
      const [pose, relative] = [compose(randomRigid(random), scaling(1, random.pick([1, -1]), 1)), randomRigid(random)];
      const actual = overlapVolume(probe.at(compose(pose, relative)), shape.at(pose));
      return { actual, expected: oracle(baked(surface, relative)) };
    });
    expectNoFaults(cases, ({ actual, expected }) => mismatch(actual, expected, 1e-13));
  });

  test.each([
    ["sphere", new SphereGeometry(1, 16, 8)],
    ["cylinder", new CylinderGeometry(0.5, 0.5, 3, 64)],
    ["cone", new ConeGeometry(1, 2, 64)],
    ["torus", new TorusGeometry(0.8, 0.3, 8, 16)],
  ])("three.js's %s, with its seams", (_, geometry) => {
    const random = seededRandom(9);
    const data = welded(dataOf(geometry), 1e-5);
    const shape = new MeshShape(dataOf(geometry));
    for (const pose of [translation([0, 0.25, 0]), randomRigid(random, 0.3), randomRigid(random, 0.3)]) {
      expect(overlapVolume(shape, shape.at(pose))).toBeCloseTo(manifoldOverlap(data, baked(data, pose)), 11);
    }
  });
});

test("a mesh whose triangles all miss each other by a crack of rounding leaks nowhere", () => {
  const random = seededRandom(12);
  const cube = cubeMesh(-1, 1);
  const cracked = new MeshShape(mapVertices(soupOf(trianglesOf(cube)), (point) => add(point, random.point(4e-7))));
  const box = new BoxShape({ halfExtents: [0.5, 0.5, 0.5] });
  // The box is centred on a corner, an edge or a face, so whatever is on the grid lines up with the cracks.
  expectNoFaults(
    repeat(100, () => random.gridPoint(1)),
    (position) => mismatch(overlapVolume(cracked, box.at({ position })), 0.5 ** position.filter(Boolean).length, 2e-6),
  );
});

test("it follows an update", () => {
  const mesh = new MeshShape(cubeMesh(0, 1));
  const box = new BoxShape({ halfExtents: [2, 2, 2] });
  expect(overlapVolume(mesh, box)).toBeCloseTo(1, 13);
  mesh.update(cubeMesh(3, 0).positions);
  expect(overlapVolume(mesh, box)).toBeCloseTo(8, 13);
});

test("meshes too large for the first workspace overlap as manifold-3d finds, and hold no memory afterwards", () => {
  const random = seededRandom(10);
  const [data, pose] = [sphereMesh(4), randomRigid(random, 0.3)];
  const mesh = new MeshShape(data);
  massProperties(mesh);
  const before = memoryUsage().usedBytes;
  expect(overlapVolume(mesh, mesh.at(pose))).toBeCloseTo(manifoldOverlap(data, baked(data, pose)), 11);
  expect(memoryUsage().usedBytes).toBe(before);
});

test("other shapes are refused by name", () => {
  const box = new BoxShape({ halfExtents: [1, 1, 1] });
  const refusal = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });
  const unsupported = [
    new carom.SphereShape({ radius: 1 }),
    new carom.CylinderShape({ radius: 1, halfHeight: 1 }),
    new carom.HalfSpaceShape({ plane: [0, 1, 0, 0] }),
    new carom.CompoundShape([box]),
    new HullShape({ positions: [0, 0, 0], radius: 1 }),
  ];
  for (const shape of unsupported) {
    expect(() => overlapVolume(shape, box)).toThrow(refusal("UNSUPPORTED", `^a must .* a ${shape.kind}`));
    expect(() => overlapVolume(box, shape.at({}))).toThrow(refusal("UNSUPPORTED", "^b must"));
  }
  const tube = new MeshShape(without(cubeMesh(0, 1), [0, 1, 2, 3]));
  expect(() => overlapVolume(box, tube.at({ position: [9, 9, 9] }))).toThrow(refusal("OPEN_MESH", "^b is a surface"));
  expect(() => overlapVolume(box, new carom.World())).toThrow(refusal("INVALID_INPUT", "^b must"));
  box.dispose();
  expect(() => overlapVolume(box, box)).toThrow(refusal("DISPOSED", "^a "));
});

describe.skipIf(!hasData("jobs/building"))("the parts of a building", () => {
  async function partsOf(name) {
    const { parts } = await readModelFile(dataPath(`jobs/building/${name}.obj.gz`));
    return parts.map((data) => ({ data, ...boundsOf(chunks(data.positions, 3)) }));
  }
  const areNear = (a, b) => a.min.every((low, axis) => low <= b.max[axis] && b.min[axis] <= a.max[axis]);

  test.each([
    ["floor-design", "floor-precast"],
    ["steel-design", "steel-fabricator"],
  ])("those of %s overlap those of %s as manifold-3d finds", async (...names) => {
    const [partsA, partsB] = await Promise.all(names.map(partsOf));
    const pairs = partsA.flatMap((a) => partsB.filter((b) => areNear(a, b)).map((b) => [a, b]));
    const chosen = seededRandom(11).shuffled(pairs).slice(0, 120);
    const parts = [...new Set(chosen.flat())];
    for (const part of parts)
      Object.assign(part, { shape: new MeshShape(part.data), oracle: unionOf(welded(part.data, 1e-9)) });
    const cases = chosen
      .filter(([a, b]) => a.oracle && b.oracle)
      .map(([a, b]) => ({
        names: [a.data.name, b.data.name],
        actual: overlapVolume(a.shape, b.shape),
        expected: commonVolume(a.oracle, b.oracle),
        size: Math.min(a.oracle.volume(), b.oracle.volume()),
      }));
    for (const { oracle } of parts) oracle?.delete();
    expect(cases.length).toBeGreaterThan(50);
    expectNoFaults(cases, ({ actual, expected, size }) => mismatch(actual, expected, 1e-9 * size));
    expect(cases.filter(({ expected, size }) => expected > 1e-6 * size).length).toBeGreaterThan(30);
  });
});
