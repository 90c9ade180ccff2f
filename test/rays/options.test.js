import { MeshShape, occluded, raycast, raycastAll } from "carom";
import { describe, expect, test } from "vitest";
import { nudge } from "../support/exact.js";
import { expectNear, expectNoFaults } from "../support/expectations.js";
import { bumpySphere, cubeMesh, randomSoup, trianglesOf } from "../support/meshes.js";
import { determinant, POSES, scaling, transform } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { repeat, sizeOf, subtract } from "../support/vectors.js";
import { awkwardRays, expectExactRays } from "./ray-checks.js";

/** The distances at which a ray along +x from `x` hits a target, once all three queries have agreed. */
function distancesAlongX(target, x, options) {
  const ray = [
    [x, 0.25, 0.125],
    [3, 0, 0],
  ];
  const distances = raycastAll(target, ...ray, options).map((hit) => hit.distance);
  expect(raycast(target, ...ray, options)?.distance).toBe(distances[0]);
  expect(occluded(target, ...ray, options)).toBe(distances.length > 0);
  return distances;
}

describe("distance limits", () => {
  test.each([
    ["nothing beyond maxDistance is hit", 0, { maxDistance: 0.1 }, []],
    ["maxDistance is inclusive", -2, { maxDistance: 1.5 }, [1.5]],
    ["minDistance is inclusive", -2, { minDistance: 2.5 }, [2.5]],
    ["minDistance skips to the next surface", -2, { minDistance: 1.6 }, [2.5]],
    ["limits between two surfaces leave nothing", -2, { minDistance: 1.6, maxDistance: 2.4 }, []],
    ["maxDistance may be Infinity", -2, { maxDistance: Infinity }, [1.5, 2.5]],
    ["a ray from the surface hits it at 0", -0.5, { maxDistance: 0 }, [0]],
    ["the least minDistance skips the surface that a ray starts on", -0.5, { minDistance: Number.MIN_VALUE }, [1]],
    ["nothing behind the origin is hit", 0.75, {}, []],
  ])("%s", (_, x, options, expected) => {
    expect(distancesAlongX(new MeshShape(cubeMesh(-0.5, 0.5)), x, options)).toEqual(expected);
  });

  test.each(POSES)("they compare with the returned distance to the last bit, %s", (_, makePose) => {
    const random = seededRandom(32);
    const pose = makePose(random);
    const target = new MeshShape(randomSoup(random, 200)).at(pose);
    const cases = repeat(60, () => {
      const origin = transform(pose, random.point(3));
      const direction = subtract(transform(pose, random.point(0.5)), origin);
      return raycastAll(target, origin, direction).map((hit) => ({ origin, direction, hit }));
    });
    expectNoFaults(cases.flat(), ({ origin, direction, hit: { distance, triangle } }) => {
      const keeps = (options) => raycastAll(target, origin, direction, options).some((h) => h.triangle === triangle);
      const pinned = { minDistance: distance, maxDistance: distance };
      const ray = [target, origin, direction, pinned];
      if (!keeps(pinned) || raycast(...ray)?.distance !== distance || !occluded(...ray)) return "lost at its distance";
      if (keeps({ maxDistance: nudge(distance, -1) })) return "kept beyond maxDistance";
      if (keeps({ minDistance: nudge(distance, 1) })) return "kept before minDistance";
    });
  });
});

describe.each([
  ["as built", scaling(1)],
  ["mirrored", scaling(-1, 1, 1)],
  ["mirrored twice", scaling(-1, -1, 1)],
  ["turned inside out through its centre", scaling(-1)],
])("the sides of a cube %s", (_, pose) => {
  const cube = () => new MeshShape(cubeMesh(-0.5, 0.5)).at(pose);

  test("the front is the outside", () => {
    expect(distancesAlongX(cube(), -2, { side: "front" })).toEqual([1.5]);
    expect(distancesAlongX(cube(), -2, { side: "back" })).toEqual([2.5]);
    expect(distancesAlongX(cube(), -2, { side: "both" })).toEqual([1.5, 2.5]);
    expect(distancesAlongX(cube(), 0, { side: "front" })).toEqual([]);
  });

  test("the normal points outwards whichever side is hit", () => {
    const [entry, exit] = raycastAll(cube(), [-2, 0.25, 0.125], [1, 0, 0]);
    expectNear(entry.normal, [-1, 0, 0]);
    expectNear(exit.normal, [1, 0, 0]);
  });
});

test.each(POSES)("any mix of side and limits matches exact brute force %s", (_, makePose) => {
  const random = seededRandom(33);
  const [mesh, pose] = [bumpySphere(random, 2), makePose(random)];
  const triangles = trianglesOf(mesh, pose);
  const size = sizeOf(triangles.flat());
  const rays = awkwardRays(random, triangles, 90).map((ray) => {
    const minDistance = random.pick([0, random.between(0, size / 4)]);
    const maxDistance = minDistance + random.pick([Infinity, random.between(0, size)]);
    return { ...ray, options: { side: random.pick(["both", "front", "back"]), minDistance, maxDistance } };
  });
  expectExactRays(new MeshShape(mesh).at(pose), triangles, rays, determinant(pose) < 0);
});
