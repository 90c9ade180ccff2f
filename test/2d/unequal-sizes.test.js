import { BoxShape, CapsuleShape, distance, intersects, PolygonShape, PolylineShape, World } from "carom/2d";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";

// Beside an edge of length L, gaps below about 1e-16 L are rounding. Either answer is right there, but all must agree.
test.each([1, 1e8, 1e16, 1e20, 1e24])("intersects and distance agree in both orders for sizes 1 and %d", (size) => {
  const random = seededRandom(11);
  const positions = [0, 1, 2, 0, 1, 1, 0, 0, -1, -1.5, 1, 0, -1, 0];
  const shapes = [
    new PolylineShape({ positions, loop: true }),
    new PolylineShape({ positions: [1, 1, 0, 0] }),
    new PolygonShape({ positions: [0, 0, 2, 0.5, 1, 1, 0.5, 2] }),
    new PolygonShape({ positions: [0, 0, 2, 1, 1, 2] }),
  ];
  const small = [...shapes, new BoxShape({ halfExtents: [1, 0.5] }), new CapsuleShape({ radius: 0.3, halfHeight: 1 })];
  const faults = [];
  for (let trial = 0; trial < 600; trial++) {
    const position = [random.between(-4, 4), random.between(-4, 4)];
    const a = random.pick(small).at({ position, angle: random.between(0, 7) });
    const b = random.pick(shapes).at({ scale: [random.pick([-0.6, 0.6]) * size, random.pick([-0.9, 0.9]) * size] });
    const world = new World();
    world.add(a);
    const answers = [intersects(a, b), intersects(b, a), intersects(b, world)];
    answers.push(distance(a, b).distance === 0, distance(b, a).distance === 0);
    if (new Set(answers).size > 1) faults.push([trial, ...answers].join());
    world.dispose();
  }
  expect(faults).toEqual([]);
});
