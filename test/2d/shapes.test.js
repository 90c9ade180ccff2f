import {
  BoxShape,
  CapsuleShape,
  CircleShape,
  closestPoint,
  contains,
  distance,
  Motion,
  memoryUsage,
  Placed,
  PolygonShape,
  PolylineShape,
  pushOut,
  raycast,
  Shape,
  TileMapShape,
} from "carom/2d";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

const polygon = (...positions) => new PolygonShape({ positions });
const map = (data) => new TileMapShape({ columns: 2, rows: 1, tiles: [1, 0], tileSize: 1, ...data });
const ball = new CircleShape({ radius: 1 });

test("shapes show their kinds and bounds, and poses come back as they were given", () => {
  const capsule = new CapsuleShape({ radius: 1, halfHeight: 2 });
  expect([capsule.kind, capsule.bounds]).toEqual(["capsule", { min: [-1, -3], max: [1, 3] }]);
  expect(new PolylineShape({ positions: [0, 0, 1, 2, 5, -1] }).bounds).toEqual({ min: [0, -1], max: [5, 2] });
  expect(map({ tileSize: { x: 2, y: 3 } }).bounds).toEqual({ min: [0, 0], max: [4, 3] });
  const motion = ball.moving({ scale: 2 }, { position: { x: 4, y: 8 }, angle: 20, scale: 2 });
  expect(motion.at(0.25).pose).toEqual({ position: [1, 2], angle: 5, scale: [2, 2] });
});

test.each([
  [() => polygon(0, 0, 2, 2, 2, 0, 0, 2), "crosses itself: edge 0 from (0, 0) meets edge 2 from (2, 0)"],
  [() => polygon(0, 0, 4, 0, 4, -4, 2, 0, 0, 4), "crosses itself at (2, 0)"],
  [() => polygon(0, 0, 1, 0, 2, 0), "has no area"],
  [() => polygon(0, 0, 1, 1, 1, 1), "at least 3 different points"],
  [() => polygon(0, 0, 1, 0, 1), "positions.length must be a multiple of 2"],
  [() => polygon(0, 0, 1, NaN, 1, 1), "positions[3] must be a finite number"],
  [() => new PolylineShape({ positions: [1, 1] }), "at least 2 different points"],
  [() => new PolylineShape({ positions: [0, 0, 1, 1], oneWay: [0, 0] }), "oneWay must be a direction"],
  [() => new BoxShape({ halfExtents: [1, -1] }), "halfExtents[1] must be 0 or more"],
  [() => new CircleShape({ radius: Infinity }), "radius must be a finite number"],
  [() => map({ tiles: [1] }), "tiles must be 2 numbers"],
  [() => map({ tiles: [1, NaN] }), "tiles[1] must be a finite number"],
  [() => map({ tileSize: 0 }), "tileSize must be a finite number above 0"],
  [() => map({ rows: undefined }), "rows must be a whole number"],
  [() => map({ rows: 2 ** 26 }), "the limit is 67108864"],
  [() => map().setTile(2, 0, 1), "column must be a whole number from 0 to 1"],
  [() => ball.at({ scale: [1, 2] }), "pose.scale must be of one size for a circle"],
  [() => ball.at({ scale: 0 }), "pose.scale must be other than 0"],
  [() => ball.at({ angle: NaN }), "pose.angle must be a finite number"],
  [() => ball.at({ x: 1, y: 2 }), "pose has `x` but no `position`"],
  [() => ball.at({ quaternion: [0, 0, 1, 1] }), "pose has `quaternion` but no `angle`"],
  [() => ball.at(ball.at({ position: [5, 0] })), "pose has `pose` but no `position`"],
  [() => new Placed(ball, { position: [5, 0] }), "use shape.at(pose)"],
  [() => new Motion(ball, {}, { position: [5, 0] }), "use shape.moving(from, to)"],
  [() => distance(new (class extends Shape {})(), ball), "a is not one of carom's own kinds of shape"],
  [() => ball.at({ rotation: 1 }), "pose has `rotation` but no `angle`"],
  [() => ball.moving({}, { scale: 2 }), "differ in scale"],
  [() => contains(ball.at({ position: [1e60, 0], scale: 1e60 }), [0, 0]), "beyond the limit"],
  [() => contains({}, [0, 0]), "target must be a shape of carom/2d"],
])("bad input %# is named", (run, message) => {
  expect(run).toThrow(message);
});

test("a polygon that misses itself by one ulp is simple, and one that is refused holds no memory", () => {
  expect(contains(polygon(0, 1, 4, 1, 4, 4, 2, 1 + 2 ** -52, 0, 4), [3, 2])).toBe(true);
  const { usedBytes } = memoryUsage();
  expect(() => polygon(0, 1, 4, 1, 4, 4, 2, 1 - 2 ** -53, 0, 4)).toThrow("crosses itself");
  const shape = map();
  shape.dispose();
  expect(memoryUsage().usedBytes).toBeLessThanOrEqual(usedBytes);
  expect(() => contains(shape, [0, 0])).toThrow("has been disposed");
});

test("a map that is edited answers as a new one does", () => {
  const random = seededRandom(6);
  const data = { columns: 13, rows: 7, tiles: new Uint8Array(91), tileSize: 1 };
  const edited = new TileMapShape(data);
  expect([closestPoint(edited, [1, 1]), distance(ball, edited), raycast(edited, [1, 1], [1, 0])]).toEqual([
    null,
    null,
    null,
  ]);
  for (let edit = 0; edit < 300; edit++) {
    const [column, row, value] = [random.integer(0, 12), random.integer(0, 6), random.integer(0, 2)];
    data.tiles[row * 13 + column] = value;
    edited.setTile(column, row, value);
    const point = [column + random.between(-1, 2), row + random.between(-1, 2)];
    expect(closestPoint(edited, point)).toEqual(closestPoint(new TileMapShape(data), point));
    expect(contains(edited, [column + 0.5, row + 0.5])).toBe(value > 0);
  }
});

test("a ring of 20,000 vertices and a map of a million tiles answer from deep inside", () => {
  const positions = repeat(20000, (i) => [Math.cos, Math.sin].map((wave) => 100 * wave((i * Math.PI) / 10000))).flat();
  const ring = new PolygonShape({ positions });
  expect(closestPoint(ring, [30, 40]).distance).toBeCloseTo(50, 5);
  expect(Math.hypot(...pushOut(ball.at({ position: [30, 40] }), ring))).toBeCloseTo(51, 5);
  const rock = new TileMapShape({ columns: 1000, rows: 1000, tiles: new Uint8Array(1e6).fill(1), tileSize: 1 });
  expect(raycast(rock, [300.5, 400.5], [0, -1])).toMatchObject({ distance: 400.5, part: 300 });
  expect(pushOut(ball.at({ position: [300.5, 400.5] }), rock)[0]).toBeCloseTo(-301.5, 9);
});

test.each([PolygonShape, PolylineShape])("vertexCount is that of the positions as they were checked (%#)", (Chain) => {
  const positions = [0, 0, 1, 0, 0, 1];
  Object.defineProperty(positions, 5, { get: () => positions.push(7, 7) && 1 });
  expect(new Chain({ positions }).vertexCount).toBe(3);
});

test("the error of a polygon that crosses itself quotes the positions as they were checked", () => {
  const positions = [0, 0, 2, 2, 2, 0, 0, 2];
  let reads = 0;
  Object.defineProperty(positions, 0, { get: () => (reads++ ? 99 : 0) });
  expect(() => new PolygonShape({ positions })).toThrow("edge 0 from (0, 0) meets");
});
