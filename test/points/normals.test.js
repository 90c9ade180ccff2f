// The normal and the barycentric weights of a closest point.
import { CompoundShape, closestPoint, closestPointBatch, MeshShape, World } from "carom";
import { createPool } from "carom/parallel";
import { expect, test } from "vitest";
import { figureOf } from "../narrowphase/convex-oracle.js";
import { box, cone, cylinder, hull, RANDOM_SOLIDS, SETTINGS, shapeOf, sphere } from "../narrowphase/solids.js";
import { expectNoFaults } from "../support/expectations.js";
import { bumpySphere, cubeMesh, trianglesOf } from "../support/meshes.js";
import { compose, determinant, POSES, randomRigid, scaling, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import {
  add,
  cross,
  distance,
  dot,
  length,
  magnitudeOf,
  normalOf,
  repeat,
  subtract,
  times,
  unit,
  weightedSum,
} from "../support/vectors.js";

test.each(POSES)("on a mesh %s, the normal is the front's, and the weights give the point", (_, makePose) => {
  const random = seededRandom(1910);
  const [mesh, pose] = [bumpySphere(random, 1), makePose(random)];
  const body = new MeshShape(mesh).at(pose);
  const triangles = trianglesOf(mesh, pose);
  const size = magnitudeOf(triangles.flat());
  const points = [...repeat(30, () => transform(pose, random.point(1.5))), ...triangles[0]];
  expectNoFaults(points, (query) => {
    const { triangle, point, normal, barycentric } = closestPoint(body, query);
    const [u, v] = barycentric;
    if (!(u >= 0 && v >= 0 && u + v <= 1 + 1e-15)) return `weights ${barycentric}`;
    if (!(distance(weightedSum(triangles[triangle], [1 - u - v, u, v]), point) <= 1e-14 * size)) return "wrong weights";
    const front = times(unit(normalOf(triangles[triangle])), Math.sign(determinant(pose)));
    return !(distance(normal, front) < 1e-8) && `${normal} for ${front}`;
  });
});

const FLAT_SOLIDS = {
  point: () => sphere(0),
  square: () => box(0.5, 0, 0.5),
  disc: () => cylinder(0.5, 0),
  "flat cone": () => cone(0.5, 0),
  needle: () => cone(0, 0.5),
  "cone of no size": () => cone(0, 0),
  triangle: (random) => hull(repeat(3, () => random.point())),
};

/** A normal is right if the plane across it through the point supports the solid, and the query point is on its line. */
function faultOfNormal(figure, query, slack) {
  const { point, normal, barycentric } = closestPoint(figure.body, query);
  if (!(Math.abs(length(normal) - 1) < 1e-14) || barycentric.some(Boolean)) return `${normal} and ${barycentric}`;
  if (figure.outward && !(distance(normal, figure.outward) < 1e-12)) return `${normal} for ${figure.outward}`;
  const beyond = dot(subtract(figure.support(normal), point), normal);
  if (!(beyond <= slack)) return `the solid is ${beyond} beyond the plane`;
  const along = add(point, times(normal, figure.signedDistance(query)));
  return !(distance(along, query) <= slack) && `${normal} does not lead to the point`;
}

test.each(Object.entries({ ...RANDOM_SOLIDS, ...FLAT_SOLIDS }))(
  "on a %s the normal points outward, from outside, from inside and from the surface",
  (_, make) => {
    const random = seededRandom(1911);
    for (const [name, makeSetting] of SETTINGS) {
      const { pose, scale, rounding } = makeSetting(random);
      const figure = figureOf(make(random), pose);
      const points = repeat(12, (i) => transform(pose, random.point(i % 2 ? 0.3 : 1.5)));
      const onSurface = points.map((point) => closestPoint(figure.body, point).point);
      expectNoFaults([...points, ...onSurface], (query) => {
        const fault = faultOfNormal(figure, query, scale * (1e-9 + 1e3 * rounding));
        return fault && `${name}: ${fault}`;
      });
    }
  },
);

test.each([1, 1 + 4e-6])("on a cylinder and a cone stretched %d times, the side's normal is exact", (stretch) => {
  const random = seededRandom(1912);
  const pose = compose(randomRigid(random), scaling(stretch, 1, 1));
  for (const [solid, radiusAt] of [
    [cylinder(1, 1), () => 1],
    [cone(1, 1), (y) => (1 - y) / 2],
  ]) {
    const at = (angle, y) => transform(pose, [radiusAt(y) * Math.cos(angle), y, radiusAt(y) * Math.sin(angle)]);
    for (let trial = 0; trial < 20; trial++) {
      const [angle, y] = [random.between(0, 7), random.between(-0.5, 0.5)];
      const outward = unit(cross(subtract(at(angle, 0.9), at(angle, 0)), subtract(at(angle + 1, y), at(angle - 1, y))));
      for (const height of [0, 1e-9, -0.01, 2]) {
        const { normal } = closestPoint(shapeOf(solid).at(pose), add(at(angle, y), times(outward, height)));
        expect(distance(normal, outward), `${solid.kind} at ${height}`).toBeLessThan(1e-11);
      }
    }
  }
});

test.each([1e-6, 1, 1e6])("on a triangle without area, the normal is across it, at scale %d", (scale) => {
  const along = [1, 2, 4];
  const at = (time) => along.map((value) => value * time * scale);
  const segment = new MeshShape({ positions: [0, 4, 1].flatMap(at) });
  for (let time = 0.1; time < 4; time += 0.1) {
    const { normal } = closestPoint(segment, at(time));
    expect(length(normal)).toBeCloseTo(1, 14);
    expect(dot(normal, along)).toBeCloseTo(0, 14);
  }
});

test("a triangle without area has a unit normal too, and `out` is filled again", () => {
  const segment = new MeshShape({ positions: [0, 0, 0, 0, 0, 0, 4, 0, 0] });
  const across = closestPoint(segment, [1, 0, 0]).normal;
  expect([across[0], length(across)]).toEqual([0, 1]);
  expect(length(closestPoint(new MeshShape({ positions: Array(9).fill(1) }), [1, 1, 1]).normal)).toBe(1);
  const out = closestPoint(segment.at({ scale: [1, 1, -1] }), [1, 2, 0]);
  const { normal, barycentric } = out;
  expect(normal).toEqual([0, 1, 0]);
  closestPoint(new MeshShape({ positions: [0, 0, 0, 4, 0, 0, 0, 4, 0] }), [1, 2, -3], { out });
  expect([normal, barycentric]).toEqual([
    [0, 0, 1],
    [0.25, 0.5],
  ]);
});

test("a batch gives the two on request, in a pool too, and NaN for a miss", async () => {
  const random = seededRandom(1913);
  const mesh = new MeshShape(cubeMesh(-1, 0));
  const compound = new CompoundShape([mesh, shapeOf(cone(0.5, 0.5)).at({ position: [1, 1, 1] })]);
  const world = new World();
  world.add(compound.at(randomRigid(random)));
  world.add(shapeOf(box(0.3)));
  const pool = await createPool({ threads: 2 });
  const points = repeat(60, () => random.point(2));
  const options = { maxDistance: 1, include: ["normal", "barycentric"] };
  for (const target of [mesh, compound, world]) {
    const batch = closestPointBatch(target, points.flat(), options);
    const singles = points.map((point) => closestPoint(target, point, options));
    expect(singles).toContain(null);
    expect([...batch.normal]).toEqual(singles.flatMap((found) => found?.normal ?? [NaN, NaN, NaN]));
    expect([...batch.barycentric]).toEqual(singles.flatMap((found) => found?.barycentric ?? [NaN, NaN]));
    expect(await pool.closestPointBatch(target, points.flat(), options)).toEqual(batch);
    const out = closestPointBatch(target, points.flat().reverse(), { include: ["barycentric"] });
    expect(Object.keys(out)).not.toContain("normal");
    expect(closestPointBatch(target, points.flat(), { maxDistance: 1, out }).barycentric).toEqual(batch.barycentric);
  }
  pool.dispose();
  expect(() => closestPointBatch(mesh, [], { include: ["part"] })).toThrow(/include\[0\]/);
});
