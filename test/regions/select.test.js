import * as carom from "carom";
import { BoxShape, CompoundShape, HalfSpaceShape, HullShape, MeshShape, SphereShape, select, World } from "carom";
import { Matrix4, Vector3 } from "three";
import { describe, expect, test } from "vitest";
import * as solids from "../narrowphase/solids.js";
import { cubeMesh, gridMesh, latticeSoup, randomSoup, sphereMesh, trianglesOf, verticesOf } from "../support/meshes.js";
import { compose, IDENTITY, POSES, randomRigid, scaling, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { dot, repeat } from "../support/vectors.js";
import { inverseOf, PROJECTIONS, scribble, star, viewFrom } from "./cameras.js";
import { oracleFor } from "./region-oracle.js";

const idsOf = (target, region, mode, options) => [...select(target, region, { mode, ...options }).ids];
const where = (items, holds) => items.flatMap((item, i) => (holds(item) ? [i] : []));
const at = (...position) => translation(position);
const failure = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

/** Checks all four modes, and returns how many triangles touch. */
function expectMesh(mesh, pose, region, oracle = oracleFor(region)) {
  const shape = new MeshShape(mesh);
  const verdicts = trianglesOf(mesh, pose).map(oracle);
  const touching = where(verdicts, (verdict) => verdict.touching);
  const found = (mode) => idsOf(shape.at(pose), region, mode);
  const note = JSON.stringify(region);
  expect(found("touching"), note).toEqual(touching);
  expect(found("bounds"), note).toEqual(touching);
  expect(found("inside"), note).toEqual(where(verdicts, (verdict) => verdict.inside));
  expect(found("vertices"), note).toEqual(where(verticesOf(mesh, pose), (vertex) => oracle([vertex]).touching));
  return touching.length;
}

describe("a mesh's triangles and vertices are those that clipping in BigInt finds", () => {
  test.each(POSES.filter(([name]) => name !== "moved by 2^40"))("for planes, %s", (_, makePose) => {
    const random = seededRandom(1);
    let total = 0;
    for (const count of [0, 1, 2, 4, 9]) {
      const pose = makePose(random);
      const planes = repeat(count, () => {
        const normal = new Vector3(...random.direction()).transformDirection(
          new Matrix4().fromArray(inverseOf(compose(pose, IDENTITY).fill(0, 12, 15))).transpose(),
        );
        const [a, b] = repeat(2, () => dot(normal.toArray(), transform(pose, random.point(0.8))));
        return [...normal.toArray(), Math.max(a, b)].map((value) => 1024 * value);
      }).flat();
      total += expectMesh(randomSoup(random, 40, 0.7), pose, { planes });
    }
    expect(total).toBeGreaterThan(60);
  });

  test("for planes through vertices and along edges and faces, and regions that are flat or empty", () => {
    const random = seededRandom(2);
    for (let trial = 0; trial < 40; trial++) {
      const planes = repeat(random.integer(2, 4), () => [
        ...random.gridPoint(1).with(trial % 3, 1),
        random.integer(0, 1),
      ]);
      if (trial % 2) planes.push(planes[0].map((value) => -value));
      expectMesh(latticeSoup(random, 30), IDENTITY, { planes: planes.flat() });
    }
  });

  test.each(Object.entries(PROJECTIONS))("for a camera amid them and its lassos: %s", (_, projection) => {
    const random = seededRandom(3);
    let total = 0;
    for (const [i, polygon] of [undefined, star(random, 9), scribble(random, 7), scribble(random, 4)].entries()) {
      const pose = compose(scaling([1, 1e-20, 1e20, -1][i]), randomRigid(random, 9));
      const camera = compose(pose, at(0, 0, 0.7));
      total += expectMesh(randomSoup(random, 60, i % 2 ? 0.2 : 0.9), pose, viewFrom(projection, camera, polygon));
    }
    expect(total).toBeGreaterThan(40);
  });

  test("for a lasso over a fine mesh, of which whole subtrees are in it or not", () => {
    const random = seededRandom(4);
    const camera = compose(randomRigid(random, 0), at(0, 0, 1.8));
    const region = viewFrom(PROJECTIONS["without a far plane"], camera, star(random, 7));
    expect(expectMesh(sphereMesh(3), IDENTITY, region)).toBeGreaterThan(200);
  });

  test("for lassos along edges and through vertices, with retraced and repeated points", () => {
    const random = seededRandom(5);
    const viewProjection = scaling(0.5);
    for (let trial = 0; trial < 40; trial++) {
      const polygon = repeat(2 * random.integer(0, 8), () => random.integer(-2, 2) / 2);
      expectMesh(latticeSoup(random, 20), IDENTITY, { viewProjection, polygon });
    }
  });

  test("for a lasso with a hole, which it reaches by a path there and back", () => {
    const ring = (size) => [-size, 0.1, -size, size, size, size, size, -size, -size, -size, -size, 0.1];
    const region = { viewProjection: scaling(0.25), polygon: [...ring(1), ...ring(0.25)] };
    expectMesh(gridMesh(8), at(-4, -4, 0), region);
    expect(select(new MeshShape(gridMesh(8)).at(at(-4, -4, 0)), region, { mode: "inside" }).count).toBe(2 * (64 - 4));
  });
});

test.each(solids.CONVEX_KINDS)("a %s selects what intersects it, and what has its corners in it", (kind) => {
  const random = seededRandom(6);
  const mesh = randomSoup(random, 400, 0.15);
  const shape = new MeshShape(mesh);
  for (const [, makeSetting] of solids.SETTINGS) {
    const { pose } = makeSetting(random);
    const region = solids.shapeOf(solids.RANDOM_SOLIDS[kind](random)).at(compose(pose, randomRigid(random, 0.3)));
    const isIn = carom.containsBatch(region, verticesOf(mesh, pose).flat());
    const touching = [...carom.intersections(region, shape.at(pose)).pairs].filter((_, i) => i % 2);
    expect(idsOf(shape.at(pose), region)).toEqual(touching);
    expect(idsOf(shape.at(pose), region, "vertices")).toEqual(where([...isIn], Boolean));
    const whole = repeat(400, (i) => isIn[3 * i] && isIn[3 * i + 1] && isIn[3 * i + 2]);
    expect(idsOf(shape.at(pose), region, "inside")).toEqual(where(whole, Boolean));
  }
});

describe("bodies", () => {
  const random = seededRandom(7);
  const ball = new MeshShape(sphereMesh(1));
  const shapes = [...solids.CONVEX_KINDS.map((kind) => solids.shapeOf(solids.RANDOM_SOLIDS[kind](random))), ball];
  shapes.push(new CompoundShape([shapes[0].at(at(1, 0, 0)), ball.at(at(-1, 0, 0))]));
  const bodies = repeat(300, (i) =>
    shapes[i % shapes.length].at(compose(randomRigid(random, 0.8), scaling(random.between(0.02, 0.3)))),
  );
  const world = new World();
  for (const [i, body] of bodies.entries()) world.add(body, { group: 1 + (i % 2), fixed: true });
  const compound = new CompoundShape(bodies);
  const hullOf = (points) => new HullShape({ positions: points.flat() });

  /** The part of a view behind a rectangle of the screen, and the half-spaces outside it. */
  function frustumOf({ viewProjection, zeroToOne }, [left, bottom, right, top]) {
    const back = new Matrix4().fromArray(inverseOf(viewProjection));
    const corners = repeat(8, (i) =>
      new Vector3(i & 1 ? right : left, i & 2 ? top : bottom, i & 4 ? 1 : zeroToOne ? 0 : -1).applyMatrix4(back),
    );
    const outside = [0, 7].flatMap((i) =>
      [1, 2, 4].map((bit, k, bits) => {
        const side = (step) => corners[i ^ bits[(k + step) % 3]].clone().sub(corners[i]);
        const normal = side(1).cross(side(2));
        normal.multiplyScalar(Math.sign(normal.dot(corners[i ^ bit].clone().sub(corners[i]))));
        return new HalfSpaceShape({ plane: [...normal.toArray(), normal.dot(corners[i])] });
      }),
    );
    return { hull: hullOf(corners.map((corner) => corner.toArray())), outside };
  }
  const isBounded = (body) => body.shape.kind !== "halfSpace";
  const meetsAny = (body, others) => others.some((other) => carom.intersects(body, other));

  function expectBodies(region, touches, isInside) {
    const [touching, inside] = [where(bodies, touches), where(bodies, (body) => isBounded(body) && isInside(body))];
    expect(inside.length).toBeGreaterThan(2);
    for (const target of [world, compound]) {
      expect(idsOf(target, region)).toEqual(touching);
      expect(idsOf(target, region, "inside")).toEqual(inside);
      const near = idsOf(target, region, "bounds");
      expect(near).toEqual(expect.arrayContaining(touching));
      expect(near.length).toBeLessThan(1.2 * touching.length);
    }
    const filtered = touching.slice(2).filter((id) => id % 2);
    expect(idsOf(world, region, "touching", { mask: 2, exclude: touching.slice(0, 2) })).toEqual(filtered);
  }

  test.each(Object.entries(PROJECTIONS).slice(0, 4))("in a view and in an L-shaped lasso: %s", (_, projection) => {
    const view = viewFrom(projection, compose(randomRigid(random, 0), at(0, 0, 0.8)));
    const all = frustumOf(view, [-1, -1, 1, 1]);
    expectBodies(
      view,
      (body) => meetsAny(body, [all.hull]),
      (body) => !meetsAny(body, all.outside),
    );
    const [whole, wide, tall, notch] = [
      [-0.9, -0.8, 1, 0.9],
      [-0.9, -0.8, 1, 0.2],
      [-0.9, -0.8, 0.1, 0.9],
      [0.1, 0.2, 1, 0.9],
    ].map((rectangle) => frustumOf(view, rectangle));
    expectBodies(
      { ...view, polygon: [-0.9, -0.8, 1.5, -0.8, 1.5, 0.2, 0.1, 0.2, 0.1, 0.9, -0.9, 0.9] },
      (body) => meetsAny(body, [wide.hull, tall.hull]),
      (body) => !meetsAny(body, [...whole.outside, notch.hull]),
    );
  });

  test("in a sphere, a box and a hull", () => {
    const { hull, outside } = frustumOf(viewFrom(PROJECTIONS.orthographic, at(0, 0, 0.8)), [-1, -1, 1, 1]);
    const { min, max } = hull.bounds;
    const box = new BoxShape({ halfExtents: repeat(3, (k) => (max[k] - min[k]) / 2) });
    for (const region of [hull, box.at(at(...repeat(3, (k) => (max[k] + min[k]) / 2)))]) {
      expectBodies(
        region,
        (body) => meetsAny(body, [hull]),
        (body) => !meetsAny(body, outside),
      );
    }
  });

  test("a mesh is a surface, and an empty shape is nowhere", () => {
    const empty = new MeshShape({ positions: [] });
    const hollow = new CompoundShape([new CompoundShape([]), empty, ball, new CompoundShape([empty, ball])]);
    for (const mode of ["touching", "inside", "bounds"]) {
      expect(idsOf(hollow, { planes: [] }, mode)).toEqual([2, 3]);
      expect(idsOf(empty, { planes: [] }, mode)).toEqual([]);
      expect(idsOf(new World(), { planes: [] }, mode)).toEqual([]);
    }
    expect(idsOf(hollow, new SphereShape({ radius: 0.5 }))).toEqual([]);
  });
});

test.each([
  [solids.sphere(0.5), 0.5],
  [solids.capsule(0.25, 0.5), 0.75],
  [solids.box(1, 2, 2), 3],
  [solids.cylinder(3, 4), 5],
  [solids.cone(3, 4), 5],
  [solids.hull(solids.ring(5, 2, 0), 1), 3],
])("%j is inside a sphere just if its furthest point is", (solid, reach) => {
  const random = seededRandom(8);
  const pose = randomRigid(random);
  const body = solids.shapeOf(solid).at(pose);
  const inSphere = (radius, shift = 0) =>
    idsOf(body, new SphereShape({ radius }).at(compose(pose, at(0.8 * shift, 0, 0.6 * shift))), "inside");
  expect([inSphere(reach * 1.00001), inSphere(reach * 0.99999)]).toEqual([[0], []]);
  if (reach === 5) expect([1.00001, 0.99999].map((by) => inSphere(by * Math.hypot(4, 4), 1))).toEqual([[0], []]);
  expect(idsOf(body, body, "inside")).toEqual([0]);
});

test("a ball that every plane cuts touches their corner just if it reaches it", () => {
  const planes = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
  const touches = (radius) => select(new SphereShape({ radius }).at(at(1, 2, 2)), { planes }).count;
  expect([3 - 1e-12, 3, 3 + 1e-12].map(touches)).toEqual([0, 1, 1]);
});

test("a half-space is tested against unbounded regions too, and is inside those that are parallel", () => {
  const ground = new HalfSpaceShape({ plane: [0, 2, 0, 2] });
  const verdicts = (region) => ["touching", "inside"].map((mode) => select(ground, region, { mode }).count);
  expect(verdicts({ planes: [0, 1, 0, 1, 0, 5, 0, 9] })).toEqual([1, 1]);
  expect(verdicts({ planes: [0, 1, 0, 0.5] })).toEqual([1, 0]);
  expect(verdicts({ planes: [0, -1, 0, -1.5] })).toEqual([0, 0]);
  expect(verdicts(ground.at(at(0, 1, 0)))).toEqual([1, 1]);
  expect(verdicts({ planes: [1e-6, -1, 0, -9, -1e-6, -1, 0, -9] })).toEqual([0, 0]);
  expect(verdicts({ planes: [1e-6, -1, 0, -9, 1, 0, 1, 0] })).toEqual([1, 0]);
  const seen = (...polygon) => verdicts(viewFrom(PROJECTIONS["without a far plane"], at(0, 1000, 0), polygon));
  expect([seen(0, 0.01, 1, 1, -1, 1), seen(0, -0.01, 1, 1, -1, 1)]).toEqual([
    [0, 0],
    [1, 0],
  ]);
});

test("whole subtrees are selected from a mesh of any size, also once it has been saved", () => {
  const random = seededRandom(19);
  for (const count of [1, 4, 5, 17, 70, 3000]) {
    const mesh = randomSoup(random, count, 0.02);
    const built = new MeshShape(mesh);
    for (const shape of [built, MeshShape.deserialize(built.serialize())]) {
      for (const level of [-0.5, 0.3, 9]) {
        const normal = random.direction();
        const isBelow = (corners) => corners.some((corner) => dot(corner, normal) <= level);
        expect(idsOf(shape, { planes: [...normal, level] })).toEqual(where(trianglesOf(mesh, IDENTITY), isBelow));
      }
    }
  }
});

test("out is filled again, and grows when it must", () => {
  const grid = new MeshShape(gridMesh(4));
  const out = select(grid, { planes: [1, 0, 0, 0.5] });
  const { ids } = out;
  expect(select(grid, { planes: [1, 1, 0, 0.5] }, { out })).toBe(out);
  expect([out.count, out.ids === ids, ...ids.subarray(0, 2)]).toEqual([2, true, 0, 1]);
  expect(select(grid, { viewProjection: new Matrix4().makeScale(0.1, 0.1, 1) }, { out }).count).toBe(32);
  expect([...out.ids.subarray(0, 32)]).toEqual(repeat(32, (i) => i));
});

test("bad regions and options are refused by name", () => {
  const cube = new MeshShape(cubeMesh(0, 1));
  for (const [text, region, options] of [
    ["region", null],
    ["region", {}],
    ["region", { planes: [], viewProjection: IDENTITY }],
    ["region", { planes: [], polygon: [] }],
    ["`polygons`", { viewProjection: IDENTITY, polygons: [] }],
    ["planes.length", { planes: [1, 0, 0] }],
    ["planes[3]", { planes: [1, 0, 0, NaN] }],
    ["plane 1", { planes: [1, 0, 0, 0, 0, 0, 0, 1] }],
    ["viewProjection", { viewProjection: [1, 2] }],
    ["viewProjection", { viewProjection: Array(16).fill(0) }],
    ["zeroToOne", { viewProjection: IDENTITY, zeroToOne: 1 }],
    ["polygon.length", { viewProjection: IDENTITY, polygon: [0] }],
    ["polygon[1]", { viewProjection: IDENTITY, polygon: [0, Infinity] }],
    ["mode", { planes: [] }, { mode: "all" }],
    ["out", { planes: [] }, { out: cube }],
    ["out.ids", { planes: [] }, { out: { ids: [] } }],
  ]) {
    expect(() => select(cube, region, options), text).toThrow(failure("INVALID_INPUT", text));
  }
  expect(() => select(cube, { planes: new Float32Array(4 * 65537) })).toThrow(failure("TOO_LARGE", "planes"));
  for (const region of [cube, new CompoundShape([]).at(IDENTITY)])
    expect(() => select(cube, region)).toThrow(failure("UNSUPPORTED", "convex"));
  for (const target of [new World(), new CompoundShape([cube]), new SphereShape({ radius: 1 })])
    expect(() => select(target, { planes: [] }, { mode: "vertices" })).toThrow(failure("UNSUPPORTED", "vertices"));
});
