import * as carom from "carom";
import { BoxShape, CompoundShape, HullShape, MeshShape, massProperties } from "carom";
import { describe, expect, test } from "vitest";
import { expectNear } from "../support/expectations.js";
import {
  baked,
  boxMesh,
  bumpySphere,
  cubeMesh,
  joined,
  sphereMesh,
  trianglesOf,
  verticesOf,
} from "../support/meshes.js";
import {
  compose,
  determinant,
  IDENTITY,
  POSES,
  randomRigid,
  scaling,
  transform,
  translation,
} from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, dot, length, normalOf, repeat, subtract, times, weightedSum } from "../support/vectors.js";
import { facingEitherWay, insideOut, without, withTJunction } from "./solids.js";

const { PI } = Math;
const sum = (values) => values.reduce((total, value) => total + value, 0);

// The oracle stands for a solid by point masses, [mass, point], that have its moments up to the second.

/** From a volume and the moments of inertia about the axes through a centroid. */
function principalMasses(volume, moments, centroid = [0, 0, 0]) {
  const reach = (axis) => Math.sqrt((3 * (sum(moments) / 2 - moments[axis])) / volume);
  return repeat(6, (i) => [volume / 6, add(centroid, [0, 0, 0].with(i >> 1, (i & 1 ? 1 : -1) * reach(i >> 1)))]);
}

/** The four-point Gauss rule on the tetrahedron from the origin to each triangle. */
const meshMasses = (mesh) =>
  trianglesOf(mesh).flatMap((corners) => {
    const weights = (k) => repeat(3, (i) => (i === k ? 5 + 3 * Math.sqrt(5) : 5 - Math.sqrt(5)) / 20);
    return repeat(4, (k) => [dot(corners[0], normalOf(corners)) / 24, weightedSum(corners, weights(k))]);
  });

const posedMasses = (masses, pose) =>
  masses.map(([mass, point]) => [mass * Math.abs(determinant(pose)), transform(pose, point)]);
const linearPart = (pose) => [...pose.slice(0, 12), 0, 0, 0, 1];
const areaOf = (mesh, pose) => sum(trianglesOf(mesh, linearPart(pose)).map((corners) => length(normalOf(corners)) / 2));

function expectProperties(shape, pose, localMasses, area, tolerance = 1e-13) {
  const masses = posedMasses(localMasses, linearPart(pose));
  const volume = sum(masses.map(([mass]) => mass));
  const centroid = masses.map(([mass, point]) => times(point, mass / volume)).reduce(add);
  const offsets = masses.map(([mass, point]) => [mass, subtract(point, centroid)]);
  const inertia = repeat(9, (i) =>
    sum(offsets.map(([m, r]) => m * ((i % 4 ? 0 : dot(r, r)) - r[i % 3] * r[(i / 3) | 0]))),
  );
  const trace = inertia[0] + inertia[4] + inertia[8];
  const position = pose.slice(12, 15);
  // A determinant loses digits to a pose that stretches some directions far more than others.
  const conditioning = Math.max(...pose.slice(0, 11).map(Math.abs)) ** 3 / Math.abs(determinant(pose));
  const allowed = tolerance + 1e-15 * conditioning;

  const actual = massProperties(shape.at(pose));
  expect(Math.abs(actual.volume / volume - 1), "volume").toBeLessThan(allowed);
  expect(Math.abs(actual.area / area - 1), "area").toBeLessThan(allowed);
  expectNear(
    actual.centroid,
    add(centroid, position),
    tolerance * Math.sqrt(trace / volume) + 3e-16 * length(position),
  );
  expect(Math.hypot(...actual.inertia.map((value, i) => (value - inertia[i]) / trace)), "inertia").toBeLessThan(
    allowed,
  );
  expect(actual.inertia).toEqual(repeat(9, (i) => actual.inertia[3 * (i % 3) + ((i / 3) | 0)]));
}

const expectLikeMesh = (shape, pose, mesh) => expectProperties(shape, pose, meshMasses(mesh), areaOf(mesh, pose));

describe.each(POSES)("%s", (_, makePose) => {
  test("a box has the textbook's moments, as a box, a hull and a mesh", () => {
    const random = seededRandom(1);
    const [x, y, z] = repeat(3, () => random.between(0.1, 2));
    const [mesh, pose, volume] = [boxMesh([-x, -y, -z], [x, y, z]), makePose(random), 8 * x * y * z];
    const masses = principalMasses(volume, times([y * y + z * z, x * x + z * z, x * x + y * y], volume / 3));
    for (const shape of [new BoxShape({ halfExtents: [x, y, z] }), new HullShape(mesh), new MeshShape(mesh)]) {
      expectProperties(shape, pose, masses, areaOf(mesh, pose));
    }
  });

  test("hulls, meshes and nested compounds of them, which overlap, agree with Gauss quadrature", () => {
    const random = seededRandom(2);
    const hull = new HullShape({ positions: repeat(30, () => random.point()).flat() });
    const data = bumpySphere(random, 1);
    const mesh = new MeshShape(data);
    expectLikeMesh(hull, makePose(random), hull.toMeshData());
    expectLikeMesh(mesh, makePose(random), data);
    const [first, second] = repeat(2, () => compose(randomRigid(random), scaling(0.5, 1, 2)));
    const compound = new CompoundShape([hull.at(first), new CompoundShape([mesh, hull.at(first)]).at(second)]);
    const posedHull = baked(hull.toMeshData(), first);
    expectLikeMesh(compound, makePose(random), joined(posedHull, baked(joined(data, posedHull), second)));
  });
});

/** A box with these half extents, grown by r. Its pieces are a box, slabs, quarter cylinders and eighths of a ball. */
function roundedBox(half, r) {
  const second = repeat(3, (axis) => {
    const [a, b, c] = repeat(3, (k) => half[(axis + k) % 3]);
    // The cross-section is a rounded rectangle, of area 4bc + 4(b + c)s + πs², where s² = r² - t² at t beyond a.
    const middle = ((4 * b * c + 4 * (b + c) * r + PI * r * r) * a ** 3) / 3;
    const flat = (4 * b * c * ((a + r) ** 3 - a ** 3)) / 3;
    const edges = 4 * (b + c) * ((a * a * PI * r * r) / 4 + (2 * a * r ** 3) / 3 + (PI * r ** 4) / 16);
    const corners = PI * ((2 * a * a * r ** 3) / 3 + (a * r ** 4) / 2 + (2 * r ** 5) / 15);
    return 2 * (middle + flat + edges + corners);
  });
  const [x, y, z] = half;
  const [faces, edges] = [8 * (x * y + y * z + z * x), 2 * (x + y + z)];
  const volume = 8 * x * y * z + faces * r + PI * edges * r * r + (4 * PI * r ** 3) / 3;
  const moments = second.map((own) => sum(second) - own);
  return { masses: principalMasses(volume, moments), area: faces + 2 * PI * edges * r + 4 * PI * r * r };
}

describe.each([1e-40, 1e-3, 1, -7, 1e40])("at scale %d", (scale) => {
  const random = seededRandom(3);
  const [r, h] = repeat(2, () => random.between(0.2, 2));
  const size = { radius: r, halfHeight: h };
  const pose = compose(scaling(scale), randomRigid(random, 1e6));
  const expectRound = (shape, masses, area, tolerance) =>
    expectProperties(shape, pose, masses, area * scale ** 2, tolerance);

  test("round shapes have the textbook's moments, alone and in a compound", () => {
    const [ball, rod, cone] = [(4 * PI * r ** 3) / 3, 2 * PI * r * r * h, (2 * PI * r * r * h) / 3];
    const axial = (volume, across, along, y = 0) => principalMasses(volume, [across, along, across], [0, y, 0]);
    const rodAcross = (rod * (3 * r * r + 4 * h * h)) / 12;
    const ballAlong = 0.4 * ball * r * r;
    const capsuleAcross = rodAcross + ballAlong + ball * (h * h + 0.75 * h * r);
    const cases = [
      [new carom.SphereShape(size), axial(ball, ballAlong, ballAlong), 4 * PI * r * r],
      [new carom.CylinderShape(size), axial(rod, rodAcross, (rod * r * r) / 2), 2 * PI * r * (r + 2 * h)],
      [
        new carom.CapsuleShape(size),
        axial(rod + ball, capsuleAcross, (rod * r * r) / 2 + ballAlong),
        4 * PI * r * (r + h),
      ],
      [
        new carom.ConeShape(size),
        axial(cone, 0.15 * cone * (r * r + h * h), 0.3 * cone * r * r, -h / 2),
        PI * r * (r + Math.hypot(r, 2 * h)),
      ],
    ];
    for (const [shape, masses, area] of cases) expectRound(shape, masses, area);
    const poses = cases.map(() => randomRigid(random));
    const compound = new CompoundShape(cases.map(([shape], i) => shape.at(poses[i])));
    expectRound(
      compound,
      cases.flatMap(([, masses], i) => posedMasses(masses, poses[i])),
      sum(cases.map((c) => c[2])),
    );
  });

  test.each([[[0, 0, 0]], [[0, h, 0]], [[1, h, 0]], [[1, h, 0.3]]])("a rounded hull of half extents %j", (half) => {
    const { masses, area } = roundedBox(half, r);
    const mesh = boxMesh(times(half, -1), half);
    // Turned, its faces are flat only to rounding, and a rectangle becomes a very thin solid.
    for (const inner of [IDENTITY, randomRigid(random, 3), randomRigid(random, 3)]) {
      expectRound(new HullShape({ ...baked(mesh, inner), radius: r }), posedMasses(masses, inner), area);
    }
  });
});

test.each([3, 4, 6])("a rounded hull of %d points is the limit of hulls of balls", (count) => {
  const random = seededRandom(count);
  const points = repeat(count, () => random.point());
  const ball = verticesOf(sphereMesh(5), scaling(0.5));
  const fine = new HullShape({ positions: points.flatMap((point) => ball.flatMap((offset) => add(point, offset))) });
  const [actual, expected] = [new HullShape({ positions: points.flat(), radius: 0.5 }), fine].map(massProperties);
  // The ball's triangles lie up to 8e-4 radii inside it.
  for (const key of ["volume", "area"]) {
    expect(actual[key]).toBeGreaterThan(expected[key]);
    expect(actual[key]).toBeLessThan(1.002 * expected[key]);
  }
  expectNear(actual.centroid, expected.centroid, 2e-4);
  for (const [i, value] of actual.inertia.entries()) {
    expect(Math.abs(value - expected.inertia[i])).toBeLessThan(2e-3 * Math.max(...expected.inertia));
  }
});

describe("an untidy mesh has the properties of the solid that it stands for", () => {
  const random = seededRandom(4);
  const [outer, inner] = [boxMesh([-1, -2, -1], [3, 1, 2]), cubeMesh(-0.5, 0.25)];
  const [island, apart] = [cubeMesh(-0.25, 0), cubeMesh(5, 6)];
  const hollow = joined(outer, insideOut(inner));
  const bumpy = bumpySphere(random, 2);
  test.each([
    ["inside out", insideOut(bumpy), bumpy],
    ["a cavity that faces into itself", hollow, hollow],
    ["a cavity that faces outward", joined(outer, inner), hollow],
    ["a cavity, inside out", insideOut(hollow), hollow],
    ["an island in a cavity", joined(outer, inner, island), joined(hollow, island)],
    ["one of two shells inside out", joined(outer, insideOut(apart)), joined(outer, apart)],
    ["shells that cross, which count twice", joined(outer, cubeMesh(0, 4)), joined(outer, cubeMesh(0, 4))],
    ["triangles that face either way", facingEitherWay(random, bumpy), bumpy],
    ["a cavity whose triangles face either way", facingEitherWay(random, hollow), hollow],
    ["a missing triangle", without(outer, [3]), outer],
    ["two holes", without(bumpy, [0, 100]), bumpy],
    ["a T-junction", withTJunction(outer), outer],
  ])("%s", (_, mesh, solid) => {
    for (const pose of [IDENTITY, compose(randomRigid(random), scaling(2, -1, 0.5))]) {
      expectLikeMesh(new MeshShape(mesh), pose, solid);
    }
  });
});

test("vertices and parts that are far from the origin keep their digits", () => {
  const far = translation([2 ** 40, -(2 ** 38), 2 ** 39]);
  const mesh = joined(boxMesh([0, 0, 0], [1, 2, 3]), cubeMesh(4, 5));
  const near = massProperties(new MeshShape(mesh));
  const parts = [boxMesh([0, 0, 0], [1, 2, 3]), cubeMesh(4, 5)].map((part) => new HullShape(part).at(far));
  for (const shape of [new MeshShape(baked(mesh, far)), new CompoundShape(parts)]) {
    const { volume, inertia, centroid } = massProperties(shape);
    expect(volume).toBeCloseTo(7, 13);
    expectNear(centroid, transform(far, near.centroid), 2 ** -11);
    for (const [i, value] of inertia.entries()) expect(value).toBeCloseTo(near.inertia[i], 12);
  }
});

test("a shape without volume has no inertia, and the centre of its bounds for a centroid", () => {
  const pose = randomRigid(seededRandom(5));
  const cases = [
    [new carom.SphereShape({ radius: 0 }), 0, [0, 0, 0]],
    [new carom.ConeShape({ radius: 1, halfHeight: 0 }), 2 * PI, [0, 0, 0]],
    [new BoxShape({ halfExtents: [1, 0, 2] }), 16, [0, 0, 0]],
    [new HullShape({ positions: [0, 0, 0, 2, 4, 6] }), 0, [1, 2, 3]],
    [new HullShape({ positions: [0.3, 0, 0, 0, 0.3, 0, 0, 0, 0.3] }), 0.09 * Math.sqrt(3), [0.15, 0.15, 0.15]],
    [new CompoundShape([]), 0, [0, 0, 0]],
  ];
  for (const [shape, area, centre] of cases) {
    const actual = massProperties(shape.at(pose));
    expect(actual).toMatchObject({ volume: 0, area: expect.closeTo(area, 13), inertia: repeat(9, () => 0) });
    expectNear(actual.centroid, transform(pose, centre));
  }
});

test("a rod so thin that its scaled volume is subnormal still has a centroid", () => {
  const { centroid, inertia } = massProperties(new HullShape({ positions: [0, 0, 0, 2, 4, 6], radius: 1e-155 }));
  expectNear(centroid, [1, 2, 3], 1e-9);
  expect(inertia.every(Number.isFinite)).toBe(true);
});

test("it follows an update of a compound's mesh", () => {
  const mesh = new MeshShape(cubeMesh(0, 1));
  const compound = new CompoundShape([mesh]);
  expect(massProperties(compound).volume).toBeCloseTo(1, 13);
  mesh.update(cubeMesh(3, 0).positions);
  expectLikeMesh(compound, IDENTITY, cubeMesh(0, 3));
});

test("what is no bounded solid is refused by name", () => {
  const refusal = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });
  const floor = new carom.HalfSpaceShape({ plane: [0, 1, 0, 0] });
  const tube = new MeshShape(without(cubeMesh(0, 1), [0, 1, 2, 3]));
  expect(() => massProperties(floor)).toThrow(refusal("UNSUPPORTED", "half-space"));
  expect(() => massProperties(new CompoundShape([floor]))).toThrow(refusal("UNSUPPORTED", "half-space"));
  expect(() => massProperties(tube)).toThrow(refusal("OPEN_MESH", "^body is a surface"));
  expect(() => massProperties(new CompoundShape([tube]))).toThrow(refusal("OPEN_MESH", "^a mesh in body"));
  expect(() => massProperties(new carom.World())).toThrow(refusal("INVALID_INPUT", "^body must"));
});

describe("thin shapes keep every moment that f64 can hold", () => {
  const expectMoments = (body, volume, [x, y, z]) => {
    const actual = massProperties(body);
    const expected = [y + z, x + z, x + y].map((spread) => volume * spread);
    expect(actual.volume / volume).toBeCloseTo(1, 12);
    for (const [axis, moment] of expected.entries()) expect(actual.inertia[4 * axis] / moment).toBeCloseTo(1, 12);
  };

  test.each([
    [1e50, 1e-60, 1],
    [1e59, 1e-85, 1],
    [1e10, 1e-70, 1],
    [1, 1e-100, 1e55],
    [1e-40, 1e-95, 1e59],
    [1e55, 1e-15, 1e-55],
  ])("a rod of half length %d and half width %d, scaled by %d", (length, width, scale) => {
    const [h, r] = [length * scale, width * scale];
    const mesh = boxMesh([-width, -length, -width], [width, length, width]);
    const size = { radius: width, halfHeight: length };
    const rod = [2 * PI * h * r * r, [(r * r) / 4, (h * h) / 3, (r * r) / 4]];
    const bar = [8 * h * r * r, [r, h, r].map((half) => (half * half) / 3)];
    for (const [shape, [volume, spreads]] of [
      [new BoxShape({ halfExtents: [width, length, width] }), bar],
      [new MeshShape(mesh), bar],
      [new carom.CylinderShape(size), rod],
      [new carom.CapsuleShape(size), rod],
    ]) {
      expectMoments(shape.at(scaling(scale)), volume, spreads);
      expectMoments(new CompoundShape([shape]).at(scaling(scale)), volume, spreads);
    }
  });
});

test("however the shells and the triangles of a nest of boxes face, each wall counts with its own sign", () => {
  const random = seededRandom(6);
  const boxes = [boxMesh([-4, -3, -5], [5, 4, 3]), cubeMesh(-2, 2.5), boxMesh([-1, 0, -1], [2, 1, 0]), cubeMesh(6, 7)];
  const solid = joined(...boxes.with(1, insideOut(boxes[1])));
  for (let flips = 0; flips < 24; flips++) {
    const faced = (mesh, i) =>
      flips >= 16 ? facingEitherWay(random, mesh) : (flips >> i) & 1 ? insideOut(mesh) : mesh;
    const inner = randomRigid(random);
    const shape = new MeshShape(baked(joined(...random.shuffled(boxes.map(faced))), inner));
    expectLikeMesh(shape, compose(randomRigid(random), scaling(1, random.pick([1, -1]), 1)), baked(solid, inner));
  }
});
