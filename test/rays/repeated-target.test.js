// Single rays reuse what they derived from the last target. A batch derives everything anew, so it is the oracle.
import { MeshShape, occluded, raycast, raycastBatch, SphereShape } from "carom";
import { expect, test } from "vitest";
import { bumpySphere, mapVertices, randomSoup } from "../support/meshes.js";
import { seededRandom } from "../support/random.js";
import { subtract } from "../support/vectors.js";

test("single rays follow every change of target, pose, vertices and options", () => {
  const random = seededRandom(17);
  const data = [bumpySphere(random, 2), randomSoup(random, 200)];
  const meshes = data.map((mesh) => new MeshShape(mesh));
  const shapes = [...meshes, new SphereShape({ radius: 1 })];
  let target = shapes[0];
  let hits = 0;
  for (let step = 0; step < 1500; step++) {
    const change = random.integer(0, 9);
    const shape = shapes[random.integer(0, 2)];
    if (change === 0) target = shape;
    if (change === 1) target = shape.at({ position: random.point(0.5), quaternion: [...random.direction(), 0] });
    if (change === 2) {
      const [index, size, shift] = [random.integer(0, 1), random.between(0.3, 3), random.point(0.5)];
      meshes[index].update(mapVertices(data[index], (point) => point.map((x, k) => size * x + shift[k])).positions);
    }
    const origin = random.point(3);
    const direction = subtract(random.point(0.7), origin);
    const options = { side: ["both", "front", "back"][random.integer(0, 2)], minDistance: random.integer(0, 2) };
    const batch = raycastBatch(target, [...origin, ...direction], options);
    const isHit = batch.distance[0] < Infinity;
    if (step % 3 === 0) expect(occluded(target, origin, direction, options)).toBe(isHit);
    else expect(raycast(target, origin, direction, options)?.distance ?? Infinity).toBe(batch.distance[0]);
    hits += isHit;
  }
  expect(hits).toBeGreaterThan(500);
});

test("a hit that is frozen after it has served as out is refused, even by a ray that misses", () => {
  const ball = new SphereShape({ radius: 1 });
  const out = raycast(ball, [0, 0, 5], [0, 0, -1]);
  Object.freeze(raycast(ball, [0, 0, 4], [0, 0, -1], { out }));
  const miss = () => raycast(ball, [0, 0, 5], [0, 0, 1], { out });
  expect(miss).toThrow(expect.objectContaining({ code: "INVALID_INPUT" }));
});
