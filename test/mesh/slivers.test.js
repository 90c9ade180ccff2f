// Meshes of long, thin triangles get OBBs and bounds for their fans unasked, which must change no answer.
import {
  clash,
  closestPoint,
  contains,
  intersections,
  intersects,
  MeshShape,
  memoryUsage,
  selfIntersections,
  timeOfImpact,
} from "carom";
import { expect, test } from "vitest";
import { baked, gridMesh, mapVertices, meshOf, soupOf, trianglesOf, verticesOf } from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, randomRotation, scaling, shifted, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, repeat, subtract, times } from "../support/vectors.js";
import { pairsIn } from "./pair-checks.js";

/** About the y axis. With an inner radius of 0, its caps are fans. */
function tube(facets, inner, outer, halfHeight) {
  const outline = [
    [inner, -halfHeight],
    [outer, -halfHeight],
    [outer, halfHeight],
    [inner, halfHeight],
  ];
  const angle = (facet) => (2 * Math.PI * facet) / facets;
  const vertices = repeat(facets, (i) => outline.map(([r, y]) => [r * Math.cos(angle(i)), y, r * Math.sin(angle(i))]));
  const faces = repeat(facets, (i) =>
    outline.flatMap(([radius], k) => {
      const [own, next, after] = [4 * i, 4 * ((i + 1) % facets), (k + 1) % 4];
      const both = [
        [own + k, own + after, next + k],
        [next + k, own + after, next + after],
      ];
      return both.filter((_, half) => (half ? outline[after][0] : radius) > 0);
    }),
  );
  return meshOf(vertices.flat(), faces.flat());
}

/** Whether a query makes a mesh keep as much as its OBBs take, which is over 16 bytes a triangle. */
function fitsBoxes(shape, query) {
  const before = memoryUsage().usedBytes;
  query();
  return memoryUsage().usedBytes - before > 16 * shape.triangleCount;
}

/** Once it has been updated, a mesh gets no OBBs from `intersects` or `intersections`. */
function withoutBoxes(mesh) {
  const shape = new MeshShape(mesh);
  shape.update(mesh.positions);
  return shape;
}

const placements = (random) => [
  IDENTITY,
  randomRotation(random),
  compose(scaling(1e-6), randomRigid(random)),
  shifted(compose(scaling(1e3), randomRotation(random)), [3e6, -1e6, 2e6]),
];

test("only slivers that lie side by side get oriented boxes", () => {
  const random = seededRandom(1);
  const needles = repeat(600, () => random.point(1)).map((at) => [
    at,
    add(at, random.point(1)),
    add(at, random.point(1e-3)),
  ]);
  const shapes = [tube(200, 0, 1, 1), gridMesh(20), soupOf(needles)].map((mesh) => new MeshShape(mesh));
  shapes.push(withoutBoxes(tube(200, 0, 1, 1)));
  expect(shapes.map((shape) => fitsBoxes(shape, () => intersects(shape, shape)))).toEqual([true, false, false, false]);
});

test("crossing cylinders have the same pairs with oriented boxes as without", () => {
  const random = seededRandom(2);
  for (const place of placements(random)) {
    const mesh = baked(tube(160, 0, 0.5, 1), place);
    const [thin, plain] = [new MeshShape(mesh), withoutBoxes(mesh)];
    const size = Math.hypot(...place.slice(0, 3));
    for (const linear of [randomRotation(random), compose(randomRotation(random), scaling(1, 3, -0.2)), IDENTITY]) {
      const centre = transform(place, [0, 0, 0]);
      const pose = shifted(linear, add(subtract(centre, transform(linear, centre)), random.point(0.3 * size)));
      const expected = intersections(plain, plain.at(pose));
      expect(expected.count).toBeGreaterThan(50);
      expect(intersections(thin, thin.at(pose)).pairs.join()).toBe(expected.pairs.join());
      expect(intersects(thin, thin.at(pose))).toBe(true);
    }
  }
});

/** Asks for every two blocks of triangles, which are too few to get any bounds but AABBs. */
function selfPairsByBlocks(mesh, size = 120) {
  const triangles = trianglesOf(mesh);
  const ids = [...triangles.keys()];
  const found = new Set();
  for (let first = 0; first < ids.length; first += size) {
    for (let second = first + size; second < ids.length; second += size) {
      const chosen = [...ids.slice(first, first + size), ...ids.slice(second, second + size)];
      const shape = new MeshShape(soupOf(chosen.map((id) => triangles[id])));
      for (const [a, b] of pairsIn(selfIntersections(shape))) found.add(`${chosen[a]} ${chosen[b]}`);
      shape.dispose();
    }
  }
  return [...found].sort();
}

test("a fan that folds over itself, or passes through a wall, has every pair found", () => {
  const random = seededRandom(3);
  const drum = tube(150, 0, 1, 1);
  const dented = mapVertices(drum, (point) =>
    point[0] && random.between(0, 1) < 0.03
      ? add(point, [random.between(-0.3, 0.3), 0, random.between(-0.3, 0.3)])
      : point,
  );
  // One fan, which winds twice round its apex, and crosses itself where the two turns change places.
  const rim = repeat(600, (i) => [Math.cos(i / 48), 0.2 * Math.sin(i / 19), Math.sin(i / 48)]);
  const wound = meshOf(
    [[0, 0, 0], ...rim],
    repeat(599, (i) => [0, i + 1, i + 2]),
  );
  for (const place of placements(random)) {
    expect(selfIntersections(new MeshShape(baked(drum, place))).count).toBe(0);
    for (const mesh of [baked(dented, place), baked(wound, place)]) {
      const shape = new MeshShape(mesh);
      const expected = selfPairsByBlocks(mesh);
      expect(expected.length).toBeGreaterThan(3);
      expect(fitsBoxes(shape, () => selfIntersections(shape))).toBe(true);
      expect(
        pairsIn(selfIntersections(shape))
          .map((pair) => pair.join(" "))
          .sort(),
      ).toEqual(expected);
    }
  }
});

test("a clash leaves a cylinder's closest points and its inside as they were", () => {
  const random = seededRandom(4);
  for (const place of placements(random)) {
    const mesh = baked(tube(150, 0, 1, 1), place);
    const shape = new MeshShape(mesh);
    const size = Math.hypot(...place.slice(0, 3));
    const points = verticesOf(mesh)
      .filter((_, i) => i % 17 === 0)
      .flatMap((vertex) => [0, 1e-7, 1e-5, 0.3].map((reach) => add(vertex, times(random.point(reach), size))));
    const ask = () => points.map((point) => [contains(shape, point), closestPoint(shape, point)]);
    const expected = ask();
    expect(clash(shape, shape).relation).toBe("same");
    expect(ask()).toEqual(expected);
  }
});

test("a shaft turns freely in its bearing, and an eccentric one stops where it meets the wall", () => {
  const place = randomRotation(seededRandom(5));
  const [shaft, bearing] = [tube(70, 0, 0.099, 0.5), tube(70, 0.1, 0.2, 0.3)];
  const turned = (angle) => ({ quaternion: [...transform(place, [0, Math.sin(angle / 2), 0]), Math.cos(angle / 2)] });
  const shapeOf = (mesh, x = 0) => new MeshShape(baked(mesh, compose(place, shifted(IDENTITY, [x, 0, 0]))));
  expect(timeOfImpact(shapeOf(shaft).moving({}, turned(0.5)), shapeOf(bearing))).toBeNull();
  // Both axes are 0.002 from the pivot, so they are 0.004 sin(angle / 2) apart. The play is 0.0009 to 0.0011.
  const { time } = timeOfImpact(shapeOf(shaft, 0.002).moving({}, turned(1)), shapeOf(bearing, 0.002));
  expect(0.004 * Math.sin(time / 2)).toBeGreaterThan(0.1 * Math.cos(Math.PI / 70) - 0.099);
  expect(0.004 * Math.sin(time / 2)).toBeLessThan(0.1 - 0.099 * Math.cos(Math.PI / 70));
  const meetsAt = (angle) => intersects(shapeOf(shaft, 0.002).at(turned(angle)), shapeOf(bearing, 0.002));
  expect([meetsAt(time - 1e-4), meetsAt(time + 1e-4)]).toEqual([false, true]);
});
