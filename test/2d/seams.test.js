import {
  BoxShape,
  CapsuleShape,
  CircleShape,
  contacts,
  moveCharacter,
  PolygonShape,
  PolylineShape,
  pushOut,
  TileMapShape,
  timeOfImpact,
  World,
} from "carom/2d";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { apart, FRAMES } from "./figures.js";

const ROUNDS = Number(process.env.CAROM_2D_ROUNDS ?? 8);
const box = (x, y) => new BoxShape({ halfExtents: [x, y] });
const at = (shape, x, y, angle = 0) => shape.at({ position: [x, y], angle });
const turned = ([x, y], angle) => [
  x * Math.cos(angle) - y * Math.sin(angle),
  x * Math.sin(angle) + y * Math.cos(angle),
];
const normalsOf = (list) => [...new Set(list.map(({ normal }) => normal.map((x) => +x.toFixed(6) + 0).join()))].sort();

function worldOf(bodies, options = { fixed: true }) {
  const world = new World();
  for (const body of bodies) world.add(body, options);
  return world;
}

/** The contacts of `detect`, each with the normal that pushes the body `id`. */
function detected(world, id, margin = 0) {
  const { current, contacts: found } = world.detect({ include: ["contacts"], margin });
  return repeat(current.count, (pair) =>
    repeat(found.offsets[pair + 1] - found.offsets[pair], (k) => {
      const i = found.offsets[pair] + k;
      const sign = current.pairs[2 * pair] === id ? 1 : -1;
      return { normal: [sign * found.normal[2 * i], sign * found.normal[2 * i + 1]], depth: found.depth[i] };
    }),
  );
}

/** A floor whose top is y = 0 from x = -8 to 8, tilted and put in a frame, with a rider for it. */
function randomScene(random, frame, cut, isTilted, riders) {
  const { unit } = frame;
  const tilt = isTilted ? random.between(-3, 3) : 0;
  const place = (point) => frame.toWorld(turned(point, tilt));
  const pose = (x, y, angle = 0) => ({ position: place([x, y]), angle: tilt + angle });
  const scaled = (points) => points.flat().map((value) => value * unit);
  const cuts = () => [-8, ...repeat(7, () => random.between(-2, 2)).sort((p, q) => p - q), 8];
  const [top, bottom] = [cuts(), cuts()];
  const polygon = (...points) => new PolygonShape({ positions: points.flatMap(place) });
  const cutters = {
    boxes(from, to) {
      const half = random.between(0.3, 1);
      return box(((to - from) / 2) * unit, half * unit).at(pose((from + to) / 2, -half));
    },
    overlaps: (from, to) => cutters.boxes(from, to + random.between(0, 1)),
    polygons: (from, to, i) => polygon([from, 0], [to, 0], [bottom[i + 1], -1], [bottom[i], -1]),
    triangles: (from, to, i) => [
      polygon([from, 0], [to, 0], [bottom[i], -1]),
      polygon([to, 0], [bottom[i + 1], -1], [bottom[i], -1]),
    ],
    outlines: (from, to) => polygon([from, 0], [to, 0], [to, -1], [(from + to) / 2, -0.5], [from, -1]),
    segments: (from, to) => new PolylineShape({ positions: [place([from, 0]), place([to, 0])].flat() }),
    tiles(from, to) {
      const tileSize = [(to - from) * unit, 0.5 * unit];
      return new TileMapShape({ columns: 1, rows: 2, tiles: [1, 1], tileSize }).at(pose(from, -1));
    },
    mixed: (from, to) => cutters[random.pick(["boxes", "outlines", "segments", "tiles"])](from, to),
  };
  const pieces = random.shuffled(repeat(8, (i) => cutters[cut](top[i], top[i + 1], i)).flat());

  const [x, y] = repeat(2, () => random.between(0.2, 0.8));
  const ring = (count) =>
    repeat(count, (i) => turned([1, 0], (2 * Math.PI * i) / count)).map(([p, q]) => [p * x, q * y]);
  const hull = (core) => ({ shape: new PolygonShape({ positions: scaled(core) }), core });
  const convex = [
    () => ({ shape: new CircleShape({ radius: x * unit }), core: [[0, 0]], radius: x }),
    () => ({
      shape: new CapsuleShape({ radius: x * unit, halfHeight: y * unit }),
      core: [-y, y].map((q) => [0, q]),
      radius: x,
    }),
    () => ({ shape: box(x * unit, y * unit), core: repeat(4, (i) => [i % 2 ? x : -x, i < 2 ? y : -y]) }),
    () =>
      hull([
        [0, -1],
        [x / 2, 0.5],
        [-x / 2, 0.5],
      ]),
    () => hull(ring(random.integer(3, 9))),
  ];
  const star = () => hull(ring(8).map((point, i) => point.map((value) => (i % 2 ? value / 2 : value))));
  const { shape, core, radius = 0 } = random.pick({ convex, stars: [star], all: [...convex, star] }[riders])();
  const angle = random.pick([0, Math.PI / 2, random.between(-0.02, 0.02), random.between(-3, 3)]);
  const [foot] = core.map((point) => turned(point, angle)).sort((p, q) => p[1] - q[1]);
  return {
    pieces,
    shape,
    seams: top.slice(1, -1),
    /** How far the rider extends from its lowest point, to the left for -1 and to the right for 1. */
    extent: (side) => radius + Math.max(...core.map((point) => side * (turned(point, angle)[0] - foot[0]))),
    /** A box in the floor's coordinates. */
    block: (x0, x1, y0, y1) =>
      box((Math.abs(x1 - x0) / 2) * unit, ((y1 - y0) / 2) * unit).at(pose((x0 + x1) / 2, (y0 + y1) / 2)),
    up: turned([0, 1], tilt),
    /** Where the rider's lowest point is just beside a seam, or on it. */
    nearSeam: () => top[random.integer(1, 7)] + random.pick([0, 1e-3, 0.03, 0.3]) * random.between(-1, 1),
    /** The rider's pose with its lowest point at `place`, and sunk by `depth`. */
    sunk: (place, depth) => pose(place - foot[0], radius - foot[1] - depth, angle),
  };
}

const CUTS = ["boxes", "overlaps", "polygons", "triangles", "outlines", "segments", "tiles", "mixed"];

/** Runs `checkScene` on random scenes, which names what is wrong by calling `check`. */
function expectOfScenes(seed, frame, riders, checkScene) {
  const random = seededRandom(seed);
  const faults = [];
  for (let round = 0; round < 2 * ROUNDS; round++) {
    for (const cut of CUTS) {
      const scene = randomScene(random, frame, cut, round % 4 > 0, riders);
      const check = (isRight, what) => isRight || faults.push(`${scene.shape.kind} on ${cut}, ${round}: ${what}`);
      const isUp = ({ normal }) => apart(normal, scene.up) < 1e3 * frame.error;
      checkScene({ ...scene, random, check, isUp });
    }
  }
  expect(faults.slice(0, 12), `${faults.length} faults`).toEqual([]);
}

describe.each(FRAMES)("a floor cut at random answers as the uncut floor does, $name", (frame) => {
  const { unit, error } = frame;

  test("for contacts, in a query and in detect", () => {
    expectOfScenes(1, frame, "all", ({ pieces, shape, nearSeam, sunk, random, check, isUp }) => {
      const floor = worldOf(pieces);
      // The rider's id is between those of the pieces, so it is A of some pairs and B of others.
      const world = worldOf(pieces.slice(0, 4));
      const id = world.add(shape);
      for (const piece of pieces.slice(4)) world.add(piece, { fixed: true });
      for (let trial = 0; trial < 4; trial++) {
        const depth = random.pick([0.002, 0.03, -0.01]);
        const margin = (depth < 0 ? 0.02 : random.pick([0, 0.02])) * unit;
        const pose = sunk(nearSeam(), depth);
        world.setPose(id, pose);
        const [list, pairs] = [contacts(shape.at(pose), floor, { margin }), detected(world, id, margin)];
        for (const found of [list, pairs.flat()]) {
          const deepest = Math.max(...found.map((contact) => contact.depth / unit));
          check(found.every(isUp), `the normals ${normalsOf(found).join(" ")}`);
          check(Math.abs(deepest - depth) < 1e2 * error, `a depth of ${deepest} for ${depth}`);
        }
        check(
          pairs.every((found) => found.length > 0),
          "a pair has no contacts",
        );
      }
    });
  });

  test("for contacts beside a trigger box whose side is in line with a seam", () => {
    expectOfScenes(4, frame, "all", ({ pieces, shape, seams, block, sunk, random, check, isUp }) => {
      const seam = random.pick(seams);
      const trigger = block(seam, seam + random.pick([-3, 3]), random.pick([0, 0, -0.2, -3]), 3);
      const world = worldOf([...pieces, trigger]);
      for (let trial = 0; trial < 4; trial++) {
        const depth = random.pick([0.002, 0.03]);
        const place = seam + random.pick([0, 1e-3, 0.03, 0.3, 1]) * random.between(-1, 1);
        const list = contacts(shape.at(sunk(place, depth)), world).filter(({ b }) => b.body < pieces.length);
        const deepest = Math.max(...list.filter(isUp).map((contact) => contact.depth / unit));
        check(Math.abs(deepest - depth) < 1e2 * error, `an upward depth of ${deepest} for ${depth} at ${place - seam}`);
      }
    });
  });

  test("for a sunk concave shape that slides into a wall or a step", () => {
    expectOfScenes(5, frame, "stars", ({ pieces, shape, nearSeam, extent, block, sunk, random, check }) => {
      for (const height of [2, 0.1, 0.02]) {
        const [from, side, depth] = [nearSeam(), random.pick([-1, 1]), random.pick([0.002, 0.03])];
        const near = from + side * (extent(side) + random.between(0.001, 0.3));
        const wall = block(near, near + side, -1, height);
        const motion = shape.moving(sunk(from, depth), sunk(from + 2 * side, depth));
        const hit = timeOfImpact(motion, worldOf([...pieces, wall]), { slide: true });
        const { time } = timeOfImpact(motion, wall);
        check(
          Math.abs(hit?.time - time) < 1e-8 + 1e2 * error,
          `stops at ${hit?.time} for ${time}, at a height of ${height}`,
        );
      }
    });
  });

  test.each(["convex", "stars"])("for sliding sweeps of %s, in a query and in predict", (riders) => {
    expectOfScenes(2, frame, riders, ({ pieces, shape, nearSeam, sunk, random, check, isUp }) => {
      const world = worldOf(pieces.slice(0, 4));
      const id = world.add(shape);
      for (const piece of pieces.slice(4)) world.add(piece, { fixed: true });
      for (const depth of [0, 0.002, 0.03, -0.01]) {
        const options = { slide: true, separation: depth < 0 ? 0.02 * unit : 0 };
        const [from, to] = [random.pick([nearSeam(), -4]), random.between(-4, 4)];
        const start = sunk(from, depth);
        world.setPose(id, start);
        const sweep = (end) => [
          timeOfImpact(shape.moving(start, end), world, { ...options, exclude: [id] }),
          world.predict([id], [...end.position, end.angle], options),
        ];
        const [hit, impacts] = sweep(sunk(to, depth));
        check(!hit && !impacts.length, `is stopped at a depth of ${depth}: ${!!hit}, ${impacts.length}`);
        const [dive, dives] = sweep(sunk(to, depth + 0.04));
        check(dive?.time < 1e5 * error && isUp(dive), `dives from ${depth}: ${dive?.time} ${dive?.normal}`);
        const normals = dives.map(({ normal, a }) => ({ normal: normal.map((x) => (a.body === id ? x : -x)) }));
        check(normals.length > 0 && normals.every(isUp), `dives from ${depth} in predict: ${normalsOf(normals)}`);
      }
    });
  });
});

const TILES = [-1, 1].map((x) => at(box(1, 0.5), x, -0.5));
const spike = new PolygonShape({ positions: [0, 0, 0.1, 1, -0.1, 1] });

test("a pointed shape that is sunk right at a seam is pushed up, slides off, and walks off", () => {
  const world = worldOf(TILES);
  expect(normalsOf(contacts(at(spike, 0, -0.01), world))).toEqual(["0,1"]);
  for (const x of [-1, 1]) {
    const motion = spike.moving({ position: [0, -0.01] }, { position: [x, -0.01] });
    expect(timeOfImpact(motion, world, { slide: true })).toBeNull();
    const { position, grounded } = moveCharacter(world, spike, [0, -0.01], [x, 0], { skin: 0.01 });
    expect([position[0], grounded]).toEqual([expect.closeTo(x, 9), true]);
  }
});

test("a deep overlap with a fixed body has the same depth whichever of the two was added first", () => {
  const concave = new PolygonShape({ positions: [1, -2, 3, -1, -2, 1, 0, 3, 4, 3, 4, -1] });
  const tiles = [0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0];
  const map = new TileMapShape({ columns: 5, rows: 5, tiles, tileSize: 2 });
  const fixed = [at(new CircleShape({ radius: 0 }), 1, 3), at(concave, 0, 0), at(concave, -2, -1), at(concave, 3, -2)];
  for (const mover of [at(concave, 2, 3, Math.PI / 2), at(map, -4, -3)]) {
    const [before, after] = [worldOf([mover], {}), worldOf(fixed)];
    for (const body of fixed) before.add(body, { fixed: true });
    const id = after.add(mover);
    for (const margin of [0, 2]) {
      const depths = (world, id) => detected(world, id, margin).map((list) => list[0].depth);
      expect(depths(after, id)).toEqual(depths(before, 0).map((depth) => expect.closeTo(depth, 9)));
      for (const body of fixed) {
        const wayOut = Math.hypot(...(pushOut(mover, body) ?? [0]));
        const found = [...contacts(mover, body, { margin }), ...contacts(body, mover, { margin })];
        for (const { depth } of found) expect(depth).toBeLessThan(wayOut + 1e-9);
      }
    }
  }
});

test("a seam of one-way platforms, or of corners rounded to f32, is no corner", () => {
  const platforms = [-2, 0].map((x) => new PolylineShape({ positions: [x, 0, x + 2, 0], oneWay: [0, 1] }));
  expect(contacts(at(spike, 1e-4, -0.01), worldOf(platforms))[0]).toMatchObject({ normal: [0, 1], depth: 0.01 });
  const random = seededRandom(3);
  for (let trial = 0; trial < 50; trial++) {
    const tilt = random.between(-3, 3);
    const tiles = [-1, 1].map((x) =>
      at(box(1, 0.5), ...turned([x + 9, -0.5], tilt).map(Math.fround), Math.fround(tilt)),
    );
    const list = contacts(at(box(0.3, 0.3), ...turned([8.701, 0.298], tilt), tilt), worldOf(tiles));
    expect(Math.max(...list.map(({ normal }) => apart(normal, turned([0, 1], tilt))))).toBeLessThan(1e-6);
  }
});

describe("what is no seam", () => {
  const crate = at(box(0.3, 0.3), -0.299, 0.298);
  const slide = (world, options) =>
    timeOfImpact(crate.shape.moving({ position: [-1, 0.298] }, { position: [1, 0.298] }), world, {
      slide: true,
      ...options,
    });

  test("two floors in one place each have their contacts", () => {
    const floor = at(box(2, 0.5), 0, -0.5);
    const list = contacts(crate, worldOf([floor, floor]));
    expect([normalsOf(list), list.map(({ b }) => b.body).sort()]).toEqual([["0,1"], [0, 0, 1, 1]]);
  });

  test.each([1, 0.2, -0.1])("a crate at %d, in a trigger box that stands on a tile, has the floor's contacts", (x) => {
    const list = contacts(at(crate.shape, x, 0.298), worldOf([...TILES, at(box(1, 1), 1, 1)]));
    expect(normalsOf(list.filter(({ b }) => b.body === 1))).toEqual(["0,1"]);
  });

  test.each([
    ["a step", [TILES[0], at(box(1, 0.5), 1, -0.499)]],
    ["a gap", [at(box(1, 0.5), -1.001, -0.5), TILES[1]]],
    ["a wall on the floor", [...TILES, at(box(1, 1), 1, 1)]],
  ])("%s is still a corner", (_, bodies) => {
    expect(normalsOf(contacts(crate, worldOf(bodies)))).toEqual(["-1,0", "0,1"]);
  });

  test("a step and a wall stop a slide", () => {
    for (const body of [at(box(1, 0.5), 1, -0.49), at(box(1, 1), 1, 0.5)]) {
      expect(slide(worldOf([TILES[0], body]))).toMatchObject({ time: expect.closeTo(0.35, 6), normal: [-1, 0] });
    }
  });

  test("a body that the filter leaves out continues no surface", () => {
    expect(normalsOf(contacts(crate, worldOf(TILES), { exclude: [0] }))).toEqual(["-1,0"]);
    expect(slide(worldOf(TILES), { exclude: [0] }).normal).toEqual([-1, 0]);
  });

  test("in detect only fixed bodies that may collide do, and an edit to one is seen", () => {
    const world = worldOf(TILES);
    const id = world.add(crate);
    const normals = () => normalsOf(detected(world, id).flat());
    expect(normals()).toEqual(["0,1"]);
    world.setOptions(0, { mask: 0 });
    expect(normals()).toEqual(["-1,0"]);
    world.setOptions(0, { mask: -1 });
    expect(normals()).toEqual(["0,1"]);
    world.remove(0);
    expect(normals()).toEqual(["-1,0"]);
    const loose = world.add(TILES[0]);
    world.ignorePair(loose, 1);
    expect(normals()).toEqual(["-1,0", "0,1"]);
  });
});
