// Runs in Node and, bundled, in a browser.

/** Builds a scene with `carom`, which is carom/2d, from numbers between -1 and 1. Each query can be asked repeatedly. */
export function queries2d(carom, numbers) {
  const take = (start, length) => numbers.slice(start, start + length);
  const some = (answer) => Array.from({ length: 40 }, (_, i) => answer(i));
  const tileMap = () =>
    new carom.TileMapShape({ columns: 5, rows: 5, tiles: take(0, 25).map(Math.round), tileSize: 0.05 });
  const shapes = [
    new carom.CircleShape({ radius: 0.1 }),
    new carom.BoxShape({ halfExtents: [0.1, 0.2] }),
    new carom.CapsuleShape({ radius: 0.05, halfHeight: 0.1 }),
    new carom.PolygonShape({ positions: [0, 0, 0.3, 0, 0.1, 0.1, 0, 0.3] }),
    new carom.PolylineShape({ positions: take(0, 8).map((value) => value / 4) }),
    tileMap(),
  ];
  const pose = (i) => ({ position: take(3 * i, 2), angle: 9 * numbers[3 * i + 2] });
  function makeWorld() {
    const made = new carom.World();
    some((i) => made.add(shapes[i % 6].at(pose(i))));
    return made;
  }
  const world = makeWorld();
  const probe = (i) => shapes[i % 4].at(pose(100 + i));
  const motion = (i) => shapes[i % 4].moving(pose(200 + i), pose(300 + i));
  const sprite = new carom.PixelMask({ width: 150, height: 20, data: take(0, 12000) });
  const box = (start, size) => [...take(start, 2), ...take(start, 2).map((value) => value + size)];
  const boxes = (start) => some((i) => box(start + 2 * i, 0.3)).flat();
  const circle = (start) => [...take(start, 2), 0.5];
  return {
    lines: () => some((i) => carom.intersectLines(take(i, 3), carom.lineThrough(take(50 + i, 2), take(99 + i, 2)))),
    segments: () => some((i) => carom.intersectSegments(take(i, 4), take(50 + i, 4))),
    flatOverlaps: () =>
      some((i) => [carom.circlesOverlap(circle(i), circle(50 + i)), carom.boxesOverlap(box(i, 1), box(50 + i, 1))]),
    pixels: () => some((i) => carom.overlappingPixels(sprite, sprite, [3 * i - 60, i % 7])),
    flatPoses: () => some((i) => [motion(i).at(0.3).pose, shapes[i % 6].bounds]),
    flatRays: () => [
      carom.raycastBatch(world, take(500, 400)),
      some((i) => carom.raycast(world, take(i, 2), take(50 + i, 2))),
    ],
    flatPoints: () => some((i) => [carom.closestPoint, carom.contains].map((query) => query(world, take(700 + i, 2)))),
    flatPairs: () =>
      some((i) => [carom.intersects, carom.distance, carom.contacts, carom.pushOut].map((ask) => ask(probe(i), world))),
    flatOverlapping: () => some((i) => world.overlapping(probe(i))),
    flatImpacts: () => some((i) => carom.timeOfImpact(motion(i), world)),
    flatWalks: () => some((i) => carom.moveCharacter(world, shapes[i % 3], take(900 + i, 2), take(950 + i, 2))),
    flatRides: () =>
      some((i) =>
        carom.moveCharacter(world, shapes[i % 3], take(900 + i, 2), take(950 + i, 2), {
          up: i % 4 ? take(i, 2) : null,
          moved: { ids: [i], from: take(1000 + i, 3) },
        }),
      ),
    flatPrediction: () => world.predict(world.ids(), take(1000, 120)),
    flatBroadPhases: () =>
      ["auto", "sweep", "tree", "grid"].map((method) => {
        const phase = new carom.BroadPhase({ method });
        return [carom.overlappingPairs(boxes(0), { method }), phase.update(boxes(100)), phase.update(boxes(200))];
      }),
    flatDetection() {
      const edited = makeWorld();
      const tiles = tileMap();
      edited.add(tiles);
      const first = edited.detect({ include: ["contacts"] });
      tiles.setTile(2, 2, 1);
      edited.remove(3);
      edited.setPose(4, pose(400));
      edited.setPoseBatch([5, 6], take(1200, 6));
      edited.setOptions(7, { mask: 0 });
      edited.ignorePair(8, 9);
      return [first, edited.detect({ include: ["contacts"] }), edited.get(5).pose];
    },
    flatSetShape() {
      const edited = makeWorld();
      edited.detect({ include: ["contacts"] });
      for (const id of [1, 2, 4]) edited.setShape(id, edited.get(id + 1).shape);
      return edited.detect({ include: ["contacts"] });
    },
  };
}
