// Support vertices and rays on hulls of every size at which the search for them changes its method.
import { distance, HalfSpaceShape, HullShape, raycastAll } from "carom";
import { test } from "vitest";
import { differs, expectBothOutcomes, expectNoFaults } from "../support/expectations.js";
import { compose, randomRigid, scaling, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, chunks, dot, magnitudeOf, normalOf, repeat, subtract, times, unit } from "../support/vectors.js";
import { CLOUDS } from "./clouds.js";

test.each(CLOUDS)("a small hull of points %s reaches as far as they do, at the first query and later", (_, make) => {
  const random = seededRandom(3);
  // Directions of whole numbers lie on the borders between the cells of a hull's table.
  const whole = repeat(40, () => random.gridPoint(4)).filter((point) => point.some(Boolean));
  const directions = [...whole.map(unit), ...repeat(60, random.direction)];
  for (const count of [16, 40, 120]) {
    const points = make(random, count);
    const hull = new HullShape({ positions: points.flat() });
    const size = magnitudeOf(points);
    expectNoFaults(directions, (direction) => {
      const top = Math.max(...points.map((point) => dot(point, direction)));
      const beyond = new HalfSpaceShape({ plane: [...times(direction, -1), -top - size] });
      const [first, second] = repeat(2, () => distance(hull, beyond));
      if (JSON.stringify(first) !== JSON.stringify(second)) return "the second answer differs";
      return differs(first.distance, size, 1e-13 * size) && "it stops short";
    });
  }
});

/** The entry and the exit of a line, by clipping it to the planes of the triangles. `inside` orients them. */
function clip(triangles, inside, origin, direction) {
  const ends = [{ distance: -Infinity }, { distance: Infinity }];
  for (const triangle of triangles) {
    const either = unit(normalOf(triangle));
    const normal = times(either, Math.sign(dot(either, subtract(triangle[0], inside))));
    const speed = dot(normal, direction);
    const distance = dot(normal, subtract(triangle[0], origin)) / speed;
    if (speed < 0 ? distance > ends[0].distance : distance < ends[1].distance)
      ends[+(speed >= 0)] = { distance, normal };
  }
  return ends[0].distance < ends[1].distance ? ends.filter((end) => end.distance > 0) : [];
}

test.each([8, 32, 130, 131, 255, 256])("rays meet a hull of %d vertices where its planes cut them", (count) => {
  const random = seededRandom(count);
  const outcomes = [];
  for (const scale of [1e-9, 1, 1e9]) {
    const middle = random.point(3);
    const points = repeat(count, () => times(add(middle, random.direction()), scale));
    const hull = new HullShape({ positions: points.flat() });
    const { positions, indices } = hull.toMeshData();
    for (const stretch of [scaling(1), scaling(-2, 0.7, 1)]) {
      const pose = compose(randomRigid(random, scale), stretch);
      const corners = chunks(positions, 3).map((corner) => transform(pose, corner));
      const triangles = chunks(indices, 3).map((triangle) => triangle.map((i) => corners[i]));
      const inside = times(corners.reduce(add), 1 / corners.length);
      const rays = repeat(20, () => {
        const origin = add(inside, random.point(3 * scale));
        return [origin, unit(subtract(add(inside, random.point(scale)), origin))];
      });
      expectNoFaults(rays, ([origin, direction]) => {
        const expected = clip(triangles, inside, origin, direction);
        const hits = raycastAll(hull.at(pose), origin, direction, { side: "both" });
        outcomes.push(hits.length > 0);
        if (hits.length !== expected.length) return `${hits.length} hits, not ${expected.length}`;
        if (hits.some((hit, i) => differs(hit.distance, expected[i].distance, 1e-11 * scale))) return "wrong distance";
        return (
          hits.some((hit, i) => differs(Math.abs(dot(hit.normal, expected[i].normal)), 1, 1e-12)) && "wrong normal"
        );
      });
    }
  }
  expectBothOutcomes(outcomes);
});
