import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import {
  BoxShape,
  CompoundShape,
  HalfSpaceShape,
  MeshShape,
  SphereShape,
  section,
  signedDistanceBatch,
  World,
} from "carom";
import { readModel } from "carom/io";
import { Plane, Vector3 } from "three";
import { describe, expect, test } from "vitest";
import * as solids from "../narrowphase/solids.js";
import { dataPath, hasData, readObj } from "../support/data.js";
import { nudge } from "../support/exact.js";
import * as meshes from "../support/meshes.js";
import {
  boxMesh,
  bumpySphere,
  cubeMesh,
  gridMesh,
  joined,
  soupOf,
  sphereMesh,
  trianglesOf,
} from "../support/meshes.js";
import { determinant, IDENTITY, POSES, randomRigid, scaling, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import {
  add,
  chunks,
  cross,
  distance,
  dot,
  lerp,
  magnitudeOf,
  normalOf,
  repeat,
  subtract,
  times,
  unit,
} from "../support/vectors.js";
import { areaOf, contoursOf, cutByBruteForce, segmentsIn } from "./section-oracle.js";

const cut = (target, plane, options) => contoursOf(section(target, plane, options));
const through = (point, normal) => [...normal, dot(normal, point)];
const areaIn = (target, plane) => areaOf(segmentsIn(cut(target, plane)), plane);
const isClosed = ({ closed }) => closed;

/** Planes anywhere, through a vertex, along an edge and along a face, each from both sides. */
function planesFor(random, triangles) {
  const corners = random.pick(triangles);
  const normals = [
    random.direction(),
    [0, 0, 1],
    cross(subtract(corners[1], corners[0]), [1, 2, 4]),
    normalOf(corners),
  ];
  return [
    through(lerp(corners[0], corners[1], 0.3), normals[0]),
    ...normals.map((normal) => through(corners[0], normal)),
  ]
    .filter(([a, b, c]) => a || b || c)
    .flatMap((plane) => [plane, plane.map((value) => -value)]);
}

test.each(POSES)("a closed mesh and its soup have the closed contours of brute force, %s", (_, makePose) => {
  const random = seededRandom(1);
  const lattice = meshes.mapVertices(bumpySphere(random, 2), (point) => point.map((x) => Math.round(6 * x)));
  for (const mesh of [lattice, joined(cubeMesh(0, 1), cubeMesh(2, 4))]) {
    const pose = makePose(random);
    const triangles = trianglesOf(mesh, pose).map((corners) => (determinant(pose) < 0 ? corners.reverse() : corners));
    const rounding = 1e-14 * magnitudeOf(triangles.flat());
    const [body, soup] = [mesh, soupOf(trianglesOf(mesh))].map((data) => new MeshShape(data).at(pose));
    for (const plane of planesFor(random, triangles)) {
      const contours = cut(body, plane);
      expect(contours.every(isClosed)).toBe(true);
      expect(cut(soup, plane)).toEqual(contours);
      const expected = cutByBruteForce(triangles, plane);
      const found = new Map(segmentsIn(contours).map(([id, ...ends]) => [id, ends]));
      const errors = expected.segments.map(([id, from, to]) => {
        const ends = found.get(id) ?? [to, from];
        found.delete(id);
        return Math.max(distance(ends[0], from), distance(ends[1], to));
      });
      expect(Math.max(...errors, ...[...found.values()].map((ends) => distance(...ends)), 0)).toBeLessThan(
        rounding * 1e3,
      );
      if (expected.segments.every(([, from, to]) => distance(from, to) > rounding))
        expect(contours.length).toBe(expected.count);
    }
  }
});

test("a vertex in the plane is above it, to the last bit", () => {
  const cube = new MeshShape(cubeMesh(1, 3));
  const areas = [nudge(1, -1), 1, nudge(1, 1), nudge(3, -1), 3, nudge(3, 1)].map((z) => areaIn(cube, [0, 0, 1, z]));
  expect(areas.map((area) => Math.round(1e9 * area) / 1e9)).toEqual([0, 0, 4, 4, 4, 0]);
  expect([areaIn(cube, [0, 0, -1, -1]), areaIn(cube, [0, 0, -1, -3])]).toEqual([4, 0]);
  expect(cut(cube, [0, 0, 1, 3])[0].points.length).toBe(4);
  // A corner alone is no line, and an edge is one there and back.
  expect(cut(cube, [1, 1, 1, 9])).toEqual([]);
  expect(cut(cube, [1, 1, 0, 6]).map(({ points, closed }) => [points.length, closed])).toEqual([[2, true]]);
});

test("contours that meet in a vertex stay apart or are one, as just below it", () => {
  const ridge = new MeshShape(gridMesh(4, (x, y) => (y === 2 ? [0, 2, 1, 2, 0][x] : 0)));
  expect([0.9, 1, 1.1].map((z) => cut(ridge, [0, 0, 1, z]).length)).toEqual([1, 1, 2]);
  expect([0.9, 1, 1.1].map((z) => cut(ridge, [0, 0, -1, -z]).length)).toEqual([1, 2, 2]);
});

test("an open mesh gives open contours, with the backs of its triangles to their left", () => {
  const sheet = new MeshShape(gridMesh(2));
  const [contour, ...others] = cut(sheet, [0, 1, 0, 0.5]);
  expect(others).toEqual([]);
  const points = [0, 0.5, 1, 1.5, 2].map((x) => [x, 0.5, 0]);
  expect(contour).toEqual({ points, triangles: [1, 0, 3, 2, -1], closed: false, body: -1, part: -1 });
  expect(cut(sheet.at(scaling(1, 1, -1)), [0, 1, 0, 0.5])[0].points).toEqual(points.reverse());
});

test("meshes without holes close, whichever way their triangles face and however many share an edge", () => {
  const random = seededRandom(2);
  const flipped = meshes.mapFaces(sphereMesh(2), (face) => (random.integer(0, 1) ? face.reverse() : face));
  const stack = joined(cubeMesh(0, 1), boxMesh([1, 1, 0], [2, 2, 1]), boxMesh([1, 0, 0], [2, 1, 1]), cubeMesh(0, 1));
  for (const mesh of [flipped, stack]) {
    const shape = new MeshShape(mesh);
    for (const plane of repeat(5, () => planesFor(random, trianglesOf(mesh))).flat()) {
      expect(cut(shape, plane).every(isClosed)).toBe(true);
      if (mesh === stack)
        expect(areaIn(shape, plane)).toBeCloseTo(areaOf(cutByBruteForce(trianglesOf(mesh), plane).segments, plane), 12);
    }
  }
});

test.each([1e-9, 1, 1e9])("cracks and T-junctions are closed, and real gaps are not, at scale %d", (scale) => {
  const random = seededRandom(3);
  const split = ([a, b, c]) => {
    const middle = lerp(a, b, random.between(0.2, 0.8));
    return random.integer(0, 1) ? [[a, b, c]] : chunks([a, middle, c, middle, b, c], 3);
  };
  for (const mesh of repeat(4, () => [cubeMesh(-1, 1), sphereMesh(1)]).flat()) {
    const whole = trianglesOf(mesh, randomRigid(random)).map((corners) => corners.map((point) => times(point, scale)));
    const shaken = (width) =>
      new MeshShape(
        meshes.inSinglePrecision(
          soupOf(
            whole.flatMap(split).map((corners) => corners.map((point) => add(point, random.point(width * scale)))),
          ),
        ),
      );
    const cracked = shaken(1e-7);
    expect([cracked.closed, cracked.solid]).toEqual([false, true]);
    for (const plane of planesFor(random, whole)) {
      expect(cut(cracked, plane).every(isClosed), `${plane}`).toBe(true);
      const lowered = plane.with(3, plane[3] - 1e-9 * scale * Math.hypot(...plane.slice(0, 3)));
      const expected = areaOf(cutByBruteForce(whole, lowered).segments, plane);
      expect(areaIn(cracked, plane) / scale ** 2, `${plane}`).toBeCloseTo(expected / scale ** 2, 4);
    }
    expect(cut(shaken(1e-3), planesFor(random, whole)[0]).some(isClosed)).toBe(false);
  }
});

test("a cut through more triangles than the first guess has room for is whole", () => {
  const corner = (i, y) => [Math.cos((Math.PI * (i % 7000)) / 3500), y, Math.sin((Math.PI * (i % 7000)) / 3500)];
  const tube = soupOf(
    repeat(7000, (i) => meshes.fan([corner(i, 0), corner(i, 1), corner(i + 1, 1), corner(i + 1, 0)])).flat(),
  );
  const { count, closed, offsets } = section(new MeshShape(tube), [0, 1, 0, 0.5]);
  expect([count, closed[0], offsets[1]]).toEqual([1, 1, 14_000]);
});

describe("convex shapes", () => {
  test.each(solids.BOUNDED_KINDS)("a %s is outlined on its surface, to a thousandth of its radius", (kind) => {
    const random = seededRandom(4);
    for (const [, makeSetting] of solids.SETTINGS) {
      const { pose, scale, rounding } = makeSetting(random);
      const solid = solids.RANDOM_SOLIDS[kind](random);
      const body = solids.shapeOf(solid).at(pose);
      for (const normal of [random.direction(), pose.slice(0, 3), pose.slice(4, 7)]) {
        const plane = through(transform(pose, random.point(0.03)), unit(normal));
        const [{ points, triangles, closed }, ...others] = cut(body, plane);
        expect([closed, others, new Set(triangles)]).toEqual([true, [], new Set([-1])]);
        const middles = points.map((point, i) => lerp(point, points[(i + 1) % points.length], 0.5));
        const depthOf = (some) => Math.max(...signedDistanceBatch(body, some.flat()).map(Math.abs)) / scale;
        expect(depthOf(points)).toBeLessThan(1e-9 + rounding);
        expect(depthOf(middles)).toBeLessThan(1e-3 * (solid.radius ?? 0) + 1e-9 + rounding);
        const heights = points.map((point) => Math.abs(dot(plane, point) - plane[3]) / scale);
        expect(Math.max(...heights)).toBeLessThan(1e-12 + rounding);
        expect(areaIn(body, plane)).toBeGreaterThan(0);
        expect(points.length).toBeLessThan(200);
      }
    }
  });

  test("a box and a hull have the areas of their meshes, through vertices and along edges and faces too", () => {
    const random = seededRandom(5);
    for (let trial = 0; trial < 30; trial++) {
      const hull = solids.shapeOf(solids.hull(repeat(12, () => random.gridPoint(2))));
      const [shape, mesh] = trial % 3 ? [hull, hull.toMeshData()] : [solids.shapeOf(solids.box(1)), cubeMesh(-1, 1)];
      const plane = [...random.gridPoint(1).with(trial % 3, random.pick([-1, 1])), random.integer(-3, 3)];
      for (const each of [plane, ...planesFor(random, trianglesOf(mesh))])
        expect(areaIn(shape, each)).toBeCloseTo(areaOf(cutByBruteForce(trianglesOf(mesh), each).segments, each), 11);
    }
  });

  test("a contour has only true corners, and a face in the plane counts if its solid is below", () => {
    const cube = new BoxShape({ halfExtents: [1, 1, 1] });
    const corners = (shape, ...plane) => cut(shape, plane)[0]?.points.length ?? 0;
    expect([0, 1, -1, 2].map((z) => corners(cube, 0, 0, 1, z))).toEqual([4, 4, 0, 0]);
    expect([0, 2, 3].map((d) => corners(cube, 1, 1, 1, d))).toEqual([6, 3, 0]);
    expect(corners(solids.shapeOf(solids.hull([...solids.ring(8, 1, 0), ...solids.ring(8, 1, 1)])), 0, 1, 0, 0.5)).toBe(
      8,
    );
    const drum = solids.shapeOf(solids.cylinder(2, 1));
    expect([areaIn(drum, [0, 1, 0, 1]) / (4 * Math.PI), areaIn(drum, [0, 1, 0, -1])]).toEqual([
      expect.closeTo(1, 2),
      0,
    ]);
    expect(corners(drum, 1, 0, 0, 1)).toBe(4);
    const ball = new SphereShape({ radius: 1 });
    expect([1, -1].map((z) => corners(ball, 0, 0, 1, z))).toEqual([0, 0]);
    expect(areaIn(ball, [0, 0, 1, 0.9999]) / (Math.PI * (1 - 0.9999 ** 2))).toBeCloseTo(1, 2);
    expect(cut(new HalfSpaceShape({ plane: [1, 0, 0, 0] }), [0, 0, 1, 0])).toEqual([]);
  });
});

test("a World's contours are its bodies' own, in order, and go by its filter", () => {
  const random = seededRandom(6);
  const [mesh, ball] = [new MeshShape(joined(cubeMesh(-1, 0), cubeMesh(0.1, 1))), new SphereShape({ radius: 1 })];
  const shapes = [mesh, ball, new CompoundShape([ball, mesh.at(translation([3, 0, 0]))])];
  const bodies = repeat(45, (i) => shapes[i % 3].at(randomRigid(random, 1.2)));
  const world = new World();
  for (const [i, body] of bodies.entries()) world.add(body, { group: 1 + (i % 2) });
  world.add(new HalfSpaceShape({ plane: [1, 0, 0, 0] }));
  const plane = [1, 2, 3, 0.5];
  const expected = bodies.flatMap((body, id) => cut(body, plane).map((contour) => ({ ...contour, body: id })));
  expect(JSON.stringify(cut(world, plane))).toBe(JSON.stringify(expected));
  expect(new Set(expected.map(({ part }) => part))).toEqual(new Set([-1, 0, 1]));
  const kept = expected.map(({ body }) => body).filter((id) => id % 2 && id !== 1);
  expect([...section(world, plane, { mask: 2, exclude: [1] }).body]).toEqual(kept);
});

test("out is filled again, another library's plane will do, and bad arguments are refused", () => {
  const two = new MeshShape(joined(cubeMesh(0, 2), boxMesh([3, 0, 0], [4, 1, 1])));
  const out = section(two, [0, 0, 1, 9]);
  expect([out.count, ...out.offsets]).toEqual([0, 0]);
  expect(section(two, new Plane(new Vector3(0, 0, 1), -0.5), { out })).toBe(out);
  expect(contoursOf(out)).toEqual(cut(two, [0, 0, 1, 0.5]));
  const { points } = out;
  expect(contoursOf(section(two.at(IDENTITY), [0, 0, 1, 1.5], { out }))).toEqual(cut(two, [0, 0, 1, 1.5]));
  expect(out.points).toBe(points);
  for (const [plane, options] of [
    [[0, 0, 0, 1]],
    [[0, 0, 1, NaN]],
    [[0, 0, 1]],
    [[0, 0, 1, 0], { out: two }],
    [[0, 0, 1, 0], { out: { points: [] } }],
  ])
    expect(() => section(two, plane, options)).toThrow(expect.objectContaining({ code: "INVALID_INPUT" }));
});

describe("real files", () => {
  test.skipIf(!hasData("meshes/fandisk.obj"))("every cut of fandisk.obj closes", () => {
    const random = seededRandom(7);
    const mesh = readObj("meshes/fandisk.obj");
    const [shape, triangles] = [new MeshShape(mesh), trianglesOf(mesh)];
    for (const plane of repeat(20, () => planesFor(random, triangles)).flat())
      expect(section(shape, plane).closed.every(Boolean), `${plane}`).toBe(true);
  });

  test.skipIf(!hasData("jobs")).each(["building/steel-design", "building/floor-precast", "cad/wrist-holder"])(
    "every cut of a closed part of %s closes",
    async (name) => {
      const random = seededRandom(8);
      const { parts } = await readModel(gunzipSync(readFileSync(dataPath(`jobs/${name}.obj.gz`))));
      for (const part of parts.slice(0, 60)) {
        const shape = new MeshShape(part);
        if (!shape.closed) continue;
        const some = trianglesOf({ ...part, indices: part.indices.slice(0, 300) });
        for (const plane of planesFor(random, some)) expect(section(shape, plane).closed.every(Boolean)).toBe(true);
      }
    },
  );
});
