// Runs in Node and, bundled, in a browser.
import * as carom from "carom/2d";

/** Builds a scene from numbers between -1 and 1, and gives each query's answer. */
export function answerInThePlane(numbers) {
  const take = (start, length) => numbers.slice(start, start + length);
  const some = (answer) => Array.from({ length: 40 }, (_, i) => answer(i));
  const shapes = [
    new carom.CircleShape({ radius: 0.1 }),
    new carom.BoxShape({ halfExtents: [0.1, 0.2] }),
    new carom.CapsuleShape({ radius: 0.05, halfHeight: 0.1 }),
    new carom.PolygonShape({ positions: [0, 0, 0.3, 0, 0.1, 0.1, 0, 0.3] }),
    new carom.PolylineShape({ positions: take(0, 8).map((value) => value / 4) }),
    new carom.TileMapShape({ columns: 5, rows: 5, tiles: take(0, 25).map(Math.round), tileSize: 0.05 }),
  ];
  const pose = (i) => ({ position: take(3 * i, 2), angle: 9 * numbers[3 * i + 2] });
  const world = new carom.World();
  const ids = some((i) => world.add(shapes[i % 6].at(pose(i))));
  const probe = (i) => shapes[i % 4].at(pose(100 + i));
  const sprite = new carom.PixelMask({ width: 150, height: 20, data: take(0, 12000) });
  return {
    lines: some((i) => carom.intersectLines(take(i, 3), carom.lineThrough(take(50 + i, 2), take(99 + i, 2)))),
    segments: some((i) => carom.intersectSegments(take(i, 4), take(50 + i, 4))),
    pixels: some((i) => carom.overlappingPixels(sprite, sprite, [3 * i - 60, i % 7])),
    flatRays: carom.raycastBatch(world, take(500, 400)),
    flatPoints: some((i) => [carom.closestPoint(world, take(700 + i, 2)), carom.contains(world, take(700 + i, 2))]),
    flatPairs: some((i) => [carom.distance, carom.contacts, carom.pushOut].map((query) => query(probe(i), world))),
    flatImpacts: some((i) => carom.timeOfImpact(shapes[i % 4].moving(pose(200 + i), pose(300 + i)), world)),
    flatWalks: some((i) => carom.moveCharacter(world, shapes[i % 3], take(900 + i, 2), take(950 + i, 2))),
    flatDetection: world.detect({ include: ["contacts"] }),
    flatPrediction: world.predict(ids, take(1000, 120)),
  };
}
