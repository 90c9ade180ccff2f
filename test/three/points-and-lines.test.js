import { accelerateRaycast } from "carom/three";
import * as THREE from "three";
import { expect, test } from "vitest";
import { expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import {
  bytesLeftBy,
  callsOf,
  ENCODINGS,
  encoded,
  faultIn,
  moveVertices,
  place,
  plainHits,
  randomRay,
  rayOf,
  upload,
  vector,
  withoutCulling,
} from "./scenes.js";

const CLASSES = { Points: THREE.Points, Line: THREE.Line, LineSegments: THREE.LineSegments, LineLoop: THREE.LineLoop };
const KINDS = Object.keys(CLASSES);
const COUNT = 200;

/** A random walk, so that segments are short. */
function walk(random, count = COUNT) {
  let at = [0, 0, 0];
  const points = repeat(count, () => {
    at = random.point(0.25).map((step, axis) => Math.max(-1, Math.min(1, at[axis] + step)));
    return vector(at);
  });
  return new THREE.BufferGeometry().setFromPoints(points);
}

function withThreshold(raycaster, threshold) {
  raycaster.params.Points.threshold = threshold;
  raycaster.params.Line.threshold = 0.7 * threshold;
  return raycaster;
}

/** The hits, and with `firstHitOnly` the nearest, must be three.js's. The distances must be to the last bit. */
function faultOf(raycaster, object, outcomes) {
  const expected = plainHits(raycaster, object);
  outcomes.push(expected.length > 0);
  for (const firstHitOnly of [false, true]) {
    const hits = Object.assign(raycaster, { firstHitOnly }).intersectObject(object);
    const fault = faultIn(hits, firstHitOnly ? expected.slice(0, 1) : expected);
    if (fault) return `${firstHitOnly ? "first" : "all"}: ${fault}`;
    if (hits.some((hit, i) => hit.distance !== expected[i].distance || hit.index !== expected[i].index)) return "order";
  }
}

const EDITS = [
  (random, object) => place(random, object, 0.5),
  (_, { geometry }) => geometry.scale(0.9, 0.8, 0.95),
  (random, { geometry }) => encoded(geometry, random.pick(Object.values(ENCODINGS))),
  (random, { geometry }) => geometry.setDrawRange(random.integer(-2, 60), random.pick([Infinity, 1, 20, 99, 130])),
  (random, { geometry }) => geometry.setIndex(geometry.index ? null : repeat(151, () => random.integer(0, COUNT - 1))),
  (_, { geometry: { index } }) => index?.array.reverse() && Object.assign(index, { needsUpdate: true }),
  (random, object) => Object.assign(object, { geometry: walk(random) }),
  (random, { geometry }) =>
    moveVertices(geometry.attributes.position, random.integer(0, 190), 9, () => random.point(1)),
  (_, { geometry }) => upload(geometry.attributes.position),
];

test.each(KINDS)("hits on %s equal three.js's in every field, also after edits", (kind) => {
  const outcomes = [];
  expectNoFaults(
    repeat(5, (seed) => seed),
    (seed) => {
      const random = seededRandom(seed);
      const geometry = encoded(walk(random), random.pick(Object.values(ENCODINGS)));
      // A Raycaster takes no notice of these two.
      geometry.addGroup(0, 10, 0);
      geometry.morphAttributes.position = [walk(random).attributes.position];
      const object = place(random, new CLASSES[kind](geometry), 0.5);
      object.morphTargetInfluences[0] = 0.5;
      const parent = place(random, new THREE.Group(), 0.2).add(object);
      const undo = accelerateRaycast(parent);
      for (let round = 0; round < 12; round++) {
        parent.updateMatrixWorld(true);
        withoutCulling([object]);
        for (let i = 0; i < 6; i++) {
          const raycaster = withThreshold(randomRay(random), random.pick([0.05, 0.3, 0.6]));
          if (i === 0) raycaster.ray.origin.fromArray(random.point(0.5));
          if (i % 3 === 1) Object.assign(raycaster, { near: random.between(0, 4), far: random.between(3, 6) });
          const fault = faultOf(raycaster, object, outcomes);
          if (fault) return `round ${round}, ray ${i}, ${fault}`;
        }
        for (let edits = 2; edits > 0; edits--) random.pick(EDITS)(random, object);
      }
      undo();
    },
  );
  expectBothOutcomes(outcomes);
});

test.each([
  [1e-9, 0, 1],
  [1e9, 0, 1],
  [1, 5e6, 1],
  [1, 0, 1e-6],
  [1e-3, 1e3, 1e5],
])(
  "at size %d, offset %d and scale %d, hits at the very threshold, near and far are three.js's",
  (size, offset, scale) => {
    const random = seededRandom(4);
    const outcomes = [];
    for (const kind of ["Points", "LineSegments"]) {
      const geometry = encoded(walk(random), ENCODINGS.f64).scale(size, size, size).translate(offset, offset, 0);
      const object = new CLASSES[kind](geometry);
      object.scale.setScalar(scale);
      object.updateMatrixWorld();
      const undo = accelerateRaycast(object);
      expectNoFaults(
        repeat(40, (i) => i),
        (i) => {
          const target = new THREE.Vector3().fromBufferAttribute(geometry.attributes.position, i).multiplyScalar(scale);
          const direction = i % 2 ? vector(random.point(1)).normalize() : vector([0, 0, 1]);
          const aside = direction
            .clone()
            .cross(vector([1, 0, 0]))
            .setLength(0.05 * size * scale);
          const origin = target.add(aside).addScaledVector(direction, -random.pick([3, 1e3]) * size * scale);
          const raycaster = new THREE.Raycaster(origin, direction);
          raycaster.params.Points.threshold = raycaster.params.Line.threshold = aside.length();
          const hits = plainHits(raycaster, object);
          if (i % 4 < 2 && hits.length > 0) raycaster.near = raycaster.far = random.pick(hits).distance;
          // The next few rays do without the BVH.
          if (i === 30) geometry.attributes.position.needsUpdate = true;
          return faultOf(raycaster, object, outcomes);
        },
      );
      undo();
    }
    expect(outcomes).toContain(true);
  },
);

test.each(KINDS)("%s tries few elements, once the BVH has caught up with an edit or a longer draw range", (kind) => {
  const random = seededRandom(1);
  const object = new CLASSES[kind](walk(random, 2000));
  object.geometry.setDrawRange(0, 1000);
  const undo = accelerateRaycast(object);
  const tries = () =>
    callsOf(THREE.Ray.prototype, kind === "Points" ? "distanceSqToPoint" : "distanceSqToSegment", () =>
      withThreshold(rayOf([0, 0, 3], [0, 0, -1]), 0.05).intersectObject(object),
    );
  expect(tries()).toBeLessThan(50);
  for (const edit of [(geometry) => geometry.rotateX(1), (geometry) => geometry.setDrawRange(0, 2000)]) {
    edit(object.geometry);
    if (kind !== "Points") expect(tries()).toBeGreaterThan(400);
    expect(repeat(10, tries).at(-1)).toBeLessThan(50);
  }
  // The BVH takes in a range at once, and knows nothing of a vertex that is moved unannounced.
  const { position } = object.geometry.attributes;
  moveVertices(position, 4, 2, (vertex) => [0, vertex - 4, 1.5]);
  position.setXYZ(1500, 0, 0, 2);
  expect(withThreshold(rayOf([0, 0, 3], [0, 0, -1]), 0.001).intersectObject(object)[0].distance).toBeCloseTo(1.5, 2);
  expect(tries()).toBeLessThan(50);
  undo();
});

test("odd objects and rays get three.js's answer, and the undo leaves nothing behind", () => {
  const random = seededRandom(2);
  const left = bytesLeftBy(() => {
    const geometry = walk(random);
    const objects = [geometry, geometry, walk(random), new THREE.BufferGeometry().setFromPoints([])].map(
      (one) => new THREE.Points(one),
    );
    objects[1].scale.y = 0;
    objects[2].geometry.attributes.position.setX(7, NaN);
    withoutCulling(objects);
    const root = new THREE.Group().add(...objects, new THREE.Line(geometry));
    root.updateMatrixWorld();
    const undo = accelerateRaycast(root);
    for (const threshold of [0, 0.3, 1e30, Infinity]) {
      const raycaster = withThreshold(rayOf([0.1, 0, 3], [0, 0, -1]), threshold);
      expect(faultIn(raycaster.intersectObject(root), plainHits(raycaster, root))).toBe("");
    }
    undo();
    expect(root.children.filter((object) => Object.hasOwn(object, "raycast"))).toEqual([]);
  });
  expect(left).toBe(0);
});

test.each(KINDS)("small %s are hit out to the threshold, however they are scaled and wherever they are", (kind) => {
  const random = seededRandom(19);
  const outcomes = [];
  for (let trial = 0; trial < 60; trial++) {
    const size = 10 ** random.integer(-6, 6);
    const object = new CLASSES[kind](walk(random, 4));
    object.scale.fromArray(repeat(3, () => size * random.between(0.2, 1)));
    object.position.fromArray(random.point(size * random.pick([1, 1e8])));
    object.updateMatrixWorld();
    accelerateRaycast(object);
    const threshold = size * random.pick([0.2, 30]);
    const direction = vector(random.direction());
    const origin = vector(random.point(threshold))
      .add(object.position)
      .addScaledVector(direction, -99 * size);
    expect(faultOf(withThreshold(new THREE.Raycaster(origin, direction), threshold), object, outcomes)).toBeUndefined();
  }
  expectBothOutcomes(outcomes);
});
