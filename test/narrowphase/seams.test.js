// Pieces that meet flush answer as the uncut surface does. The oracle is the closed form for a plane.
import { CompoundShape, contacts, HullShape, MeshShape, moveCharacter, timeOfImpact, World } from "carom";
import { describe, expect, test } from "vitest";
import { expectNear, expectNoFaults } from "../support/expectations.js";
import { boxMesh, cubeMesh, joined, mapVertices } from "../support/meshes.js";
import { compose, IDENTITY, randomRigid, randomRotation, shifted, transform, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance, dot, lerp, repeat, subtract, times, unit } from "../support/vectors.js";
import { figureOf } from "./convex-oracle.js";
import { FLOORS, HALF_WIDTH, PIECE_KINDS, randomPieces, worldOf } from "./floors.js";
import {
  BOUNDED_KINDS,
  box,
  capsule,
  halfSpace,
  RANDOM_SOLIDS,
  ring,
  rotationAbout,
  SETTINGS,
  shapeOf,
  sphere,
} from "./solids.js";

const UP = [0, 1, 0];
const SLIDE = { slide: true };
const boxBetween = (min, max, frame = IDENTITY) =>
  shapeOf(box(...times(subtract(max, min), 0.5))).at(compose(frame, translation(lerp(min, max, 0.5))));

/** The same boxes, each given by two corners, in every form. */
const JOINTS = Object.entries({
  "a World": (boxes, frame) => worldOf(boxes.map(([min, max]) => boxBetween(min, max, frame))),
  "a compound": (boxes, frame) => new CompoundShape(boxes.map(([min, max]) => boxBetween(min, max))).at(frame),
  "one mesh": (boxes, frame) => new MeshShape(joined(...boxes.map(([min, max]) => boxMesh(min, max)))).at(frame),
});
// biome-ignore format: a box a line
const TWO_TILES = [
  [[-2, -1, -2], [0, 0, 2]],
  [[0, -1, -2], [2, 0, 2]],
];

/** A shape that lies flat or is tilted, with its lowest point `depth` below the floor, at two places. */
function randomRider(random, kind, frame, depth = random.pick([0, 0.002, 0.002, 0.05, -0.003])) {
  const solid = RANDOM_SOLIDS[kind](random);
  const tilt = random.pick([IDENTITY, rotationAbout([1, 0, 0], Math.PI / 2), randomRotation(random)]);
  const height = -depth - figureOf(solid, tilt).support([0, -1, 0])[1];
  const place = () => compose(frame, shifted(tilt, [random.between(-2, 2), height, random.between(-2, 2)]));
  return { kind, shape: shapeOf(solid), depth, from: place(), to: place() };
}

function faultOfContacts(list, up, depth, scale = 1) {
  const wrong = list.find(({ normal }) => !(distance(normal, up) < 1e-6));
  if (wrong) return `a normal is ${wrong.normal}`;
  if (!(Math.abs(list[0]?.depth / scale - depth) < 1e-8)) return `the depth is ${list[0]?.depth / scale}`;
}

test.each(FLOORS)("a floor cut at random into %s answers as the uncut floor does", (name, floorOf) => {
  const random = seededRandom(name.length);
  for (const [, settingOf] of SETTINGS) {
    const { pose: frame, scale } = settingOf(random);
    const [floor, up] = [floorOf(random, frame), unit(frame.slice(4, 7))];
    const lifted = (pose, height) => shifted(pose, times(up, height * scale));
    const riders = [...BOUNDED_KINDS, ...BOUNDED_KINDS].map((kind) => randomRider(random, kind, frame));
    expectNoFaults(riders, ({ shape, depth, from, to }) => {
      if (timeOfImpact(shape.moving(from, to), floor, SLIDE)) return "a slide is stopped";
      const landing = timeOfImpact(shape.moving(lifted(from, 0.1), lifted(to, -0.1)), floor, SLIDE);
      if (!(Math.abs(landing?.time - (0.1 - depth) / 0.2) < 1e-6)) return `it lands at ${landing?.time}`;
      if (distance(landing.normal, up) > 1e-5) return `it lands on ${landing.normal}`;
      if (depth >= 0 && timeOfImpact(shape.moving(from, lifted(to, -1e-4)), floor, SLIDE)?.time !== 0)
        return "it may sink deeper";
      const margin = 0.01 * scale;
      return (
        faultOfContacts(contacts(shape.at(from), floor, { margin }), up, depth, scale) ??
        (floor instanceof World
          ? undefined
          : faultOfContacts(contacts(floor, shape.at(to), { margin }), times(up, -1), depth, scale))
      );
    });
  }
});

test.each(FLOORS)("a sunk shape that overhangs %s slides along the edge", (name, floorOf) => {
  const random = seededRandom(name.length);
  const paths = [IDENTITY, randomRigid(random, 3)].flatMap((frame) => {
    const floor = floorOf(random, frame);
    const uncut = boxBetween([-HALF_WIDTH, -0.5, -HALF_WIDTH], [HALF_WIDTH, 0, HALF_WIDTH], frame);
    return [...BOUNDED_KINDS, ...BOUNDED_KINDS].flatMap((kind) => {
      const { shape, from } = randomRider(random, kind, IDENTITY, random.pick([0.002, 0.02, 0.05]));
      const z = HALF_WIDTH + random.between(-0.1, 0.3);
      const ends = [-3, 3].map((x) => compose(frame, shifted(from, [x - from[12], 0, z - from[14]])));
      return contacts(shape.at(ends[0]), uncut).length > 0 ? [{ kind, floor, path: shape.moving(...ends) }] : [];
    });
  });
  expect(paths.length).toBeGreaterThan(10);
  expectNoFaults(paths, ({ floor, path }) => timeOfImpact(path, floor, SLIDE) && "a slide is stopped");
});

test.each(FLOORS)("a cone or a cylinder that leans deep in %s gets its full depth", (name, floorOf) => {
  const random = seededRandom(name.length);
  const floor = floorOf(random, IDENTITY);
  const riders = repeat(20, (i) => randomRider(random, i % 2 ? "cone" : "cylinder", IDENTITY, 0.15));
  expectNoFaults(riders, ({ shape, from, depth }) => faultOfContacts(contacts(shape.at(from), floor), UP, depth));
});

describe.each(JOINTS)("in %s", (name, join) => {
  const random = seededRandom(name.length);
  const frames = [IDENTITY, ...repeat(5, () => randomRigid(random, 3))];
  const crate = shapeOf(box(0.3));
  const at = (frame, position) => compose(frame, translation(position));

  test("a box that is just past a seam, or just short of it, is only pushed up", () => {
    for (const frame of frames) {
      for (const past of [0.001, 1e-6, 0, -0.001]) {
        const list = contacts(crate.at(at(frame, [past - 0.3, 0.298, 0.13])), join(TWO_TILES, frame), { margin: 0.01 });
        expect(faultOfContacts(list, frame.slice(4, 7), 0.002)).toBeUndefined();
      }
    }
  });

  test("a floor of tiles that are narrower than a shape is deep holds it, and lets it slide", () => {
    const tiles = repeat(20 * 12, (i) => {
      const [x, z] = [(i % 20) - 10, Math.floor(i / 20) - 6];
      return [times([x, -8, z], 1 / 16), times([x + 1, 0, z + 1], 1 / 16)];
    });
    const frame = frames[1];
    const floor = join(tiles, frame);
    for (const shape of [box(0.2), sphere(0.2), { kind: "cone", radius: 0.2, halfHeight: 0.2 }].map(shapeOf)) {
      const [from, to] = [at(frame, [-0.21, 0.13, 0.01]), at(frame, [0.2, 0.13, -0.04])];
      expect(faultOfContacts(contacts(shape.at(from), floor), frame.slice(4, 7), 0.07)).toBeUndefined();
      expect(timeOfImpact(shape.moving(from, to), floor, SLIDE)).toBeNull();
    }
  });

  test("a box that overhangs the floor, with its centre beside it, slides over a seam", () => {
    for (const frame of frames) {
      const path = [-1, 1].map((x) => at(frame, [x, 0.298, 2.1]));
      expect(timeOfImpact(crate.moving(...path), join(TWO_TILES, frame), SLIDE)).toBeNull();
    }
  });

  test("a shape may spin as it crosses a seam, and the floor may turn under it", () => {
    const floor = join(TWO_TILES, IDENTITY);
    const spun = shifted(rotationAbout(UP, 2), [1, 0.298, 0.4]);
    expect(timeOfImpact(crate.moving(translation([-1, 0.298, 0]), spun), floor, SLIDE)).toBeNull();
    if (floor instanceof World) return;
    const turning = floor.shape.moving(IDENTITY, shifted(rotationAbout(UP, 2.5), [0.1, 0, 0]));
    expect(timeOfImpact(crate.at({ position: [-1, 0.298, 0] }), turning, SLIDE)).toBeNull();
  });

  test.each([
    [
      "a step of 1 mm",
      [
        [0, -1, -2],
        [2, 0.001, 2],
      ],
    ],
    [
      "a low wall",
      [
        [0, 0, -2],
        [0.001, 0.2, 2],
      ],
    ],
    [
      "a wall",
      [
        [0, -1, -2],
        [0.001, 3, 2],
      ],
    ],
    [
      "the corner of a wall",
      [
        [0, 0, 0.1],
        [2, 0.2, 2],
      ],
    ],
  ])("%s stops a shape that slides at it, sunk or not", (_, obstacle) => {
    for (const frame of frames) {
      const level = join([TWO_TILES[0], TWO_TILES[1], obstacle], frame);
      for (const sunk of [0, 0.002, 0.1]) {
        const path = [-1.3, 0.7].map((x) => at(frame, [x, 0.3 - sunk, 0]));
        const impact = timeOfImpact(crate.moving(...path), level, SLIDE);
        expect(impact?.time).toBeCloseTo(0.5, 6);
        expectNear(impact.normal, times(frame.slice(0, 3), -1), 1e-6);
      }
    }
  });

  test("a shape that slides along one kerb is stopped by the next, though their tops are flush", () => {
    // biome-ignore format: a box a line
    const kerbs = [
      [[-3, 0, -1], [0, 0.1, 0]],
      [[0, 0, -1], [0.2, 0.1, 3]],
    ];
    for (const frame of frames) {
      for (const sunk of [0, 0.002]) {
        const path = [-1.3, 0.7].map((x) => at(frame, [x, 0.3, 0.3 - sunk]));
        expect(timeOfImpact(crate.moving(...path), join(kerbs, frame), SLIDE)?.time).toBeCloseTo(0.5, 6);
      }
    }
  });

  test("a character that starts sunk in a seam comes straight up", () => {
    for (const x of [0, 0.2]) {
      const level = join(TWO_TILES, IDENTITY);
      const { position, stuck } = moveCharacter(level, shapeOf(capsule(0.3, 0.6)), [x, 0.65, 0.5], [0, -0.003, 0]);
      expect(stuck).toBe(false);
      expectNear(position, [x, 0.91, 0.5], 0.01);
    }
  });
});

describe("what is no seam", () => {
  const random = seededRandom(31);
  const floor = [
    [-2, -1, -2],
    [2, 0, 2],
  ];

  test.each([
    ["two floors in one place", [floor], floor],
    [
      "a trigger box on the floor",
      [floor],
      [
        [-1, 0, -1],
        [1, 2, 1],
      ],
    ],
    [
      "a trigger box as wide as the floor",
      [floor],
      [
        [-2, 0, -2],
        [2, 2, 2],
      ],
    ],
    [
      "a trigger box over a seam",
      TWO_TILES,
      [
        [-1, 0, -1],
        [1, 2, 1],
      ],
    ],
    [
      "a low trigger box over a seam",
      TWO_TILES,
      [
        [-1, 0, -1],
        [1, 0.1, 1],
      ],
    ],
  ])("%s leaves the floor's upward contacts", (_, tiles, other) => {
    for (const frame of [IDENTITY, ...repeat(6, () => randomRigid(random, 3))]) {
      const world = worldOf([...tiles, other].map(([min, max]) => boxBetween(min, max, frame)));
      const crate = shapeOf(box(0.3)).at(compose(frame, translation([random.pick([-0.299, -0.25, 0.1]), 0.298, 0])));
      const list = contacts(crate, world).filter(({ b }) => b.body < tiles.length);
      expect(list).toHaveLength(4 * tiles.length);
      expect(faultOfContacts(list, frame.slice(4, 7), 0.002)).toBeUndefined();
    }
  });

  test("a shape that is deep in a low trigger box is still stopped by a lower kerb", () => {
    const world = worldOf([
      boxBetween(...floor),
      boxBetween([-2, 0, -2], [2, 0.1, 2]),
      boxBetween([0, 0, -1], [1, 0.05, 1]),
    ]);
    const path = shapeOf(box(0.3)).moving(...[-1.3, 0.7].map((x) => translation([x, 0.298, 0])));
    expect(timeOfImpact(path, world, SLIDE)?.time).toBeCloseTo(0.5, 6);
  });

  test("a body that the filter leaves out continues nothing", () => {
    const world = worldOf(TWO_TILES.map(([min, max]) => boxBetween(min, max)));
    const crate = shapeOf(box(0.3)).at({ position: [-0.299, 0.298, 0] });
    expectNear(contacts(crate, world, { exclude: [0] })[0].normal, [-1, 0, 0]);
  });
});

test("a tile that is flush with a half-space has no edge", () => {
  const world = worldOf([shapeOf(halfSpace()), boxBetween(...TWO_TILES[1])]);
  const crate = shapeOf(box(0.3));
  expect(faultOfContacts(contacts(crate.at({ position: [-0.299, 0.298, 0] }), world), UP, 0.002)).toBeUndefined();
  expect(timeOfImpact(crate.moving(...[-1, 1].map((x) => translation([x, 0.298, 0]))), world, SLIDE)).toBeNull();
});

describe("among fixed bodies", () => {
  const normalsOf = ({ contacts: { normal, offsets }, current }) =>
    repeat(offsets[current.count], (k) => [...normal.subarray(3 * k, 3 * k + 3)]);
  const detect = (world) => world.detect({ margin: 0.01, include: ["contacts"] });

  test.each(PIECE_KINDS)("detect and predict see no seams between %s", (kind) => {
    const random = seededRandom(kind.length);
    const frame = randomRigid(random, 3);
    const world = worldOf(randomPieces(random, kind, frame), { fixed: true });
    const riders = repeat(28, (i) => randomRider(random, BOUNDED_KINDS[i % 7], frame, 0.02));
    expectNoFaults(riders, ({ shape, from, to }) => {
      const id = world.add(shape.at(from));
      const found = detect(world);
      const impacts = world.predict([id], to, SLIDE);
      world.remove(id);
      const { offsets, depth } = found.contacts;
      if (impacts.length > 0) return "a slide is stopped";
      if (repeat(found.current.count, (i) => offsets[i + 1] - offsets[i]).includes(0)) return "a pair has no contact";
      // The rider has the highest id, so it is B.
      const list = normalsOf(found).map((normal, k) => ({ normal: times(normal, -1), depth: depth[k] }));
      return faultOfContacts(
        list.toSorted((a, b) => b.depth - a.depth),
        frame.slice(4, 7),
        0.02,
      );
    });
  });

  test("a resting pair's contacts follow what happens to the neighbour", () => {
    const world = new World();
    const crate = world.add(shapeOf(box(0.3)).at({ position: [-0.299, 0.298, 0] }));
    const [left] = TWO_TILES.map(([min, max]) => world.add(boxBetween(min, max), { fixed: true }));
    const isFlat = () => normalsOf(detect(world)).every((normal) => normal[1] > 0.999999);
    const edits = [
      [
        () => world.setPose(left, { position: [-1.1, -0.5, 0] }),
        () => world.setPose(left, { position: [-1, -0.5, 0] }),
      ],
      [() => world.setOptions(left, { fixed: false }), () => world.setOptions(left, { fixed: true })],
      [() => world.setOptions(left, { mask: 0 }), () => world.setOptions(left, { mask: -1 })],
      [() => world.ignorePair(crate, left), () => world.ignorePair(crate, left, false)],
      [() => world.remove(left), () => world.add(boxBetween(...TWO_TILES[0]), { fixed: true })],
    ];
    for (const [spoil, mend] of edits) {
      expect(isFlat()).toBe(true);
      spoil();
      expect(isFlat(), `${spoil}`).toBe(false);
      mend();
    }
    expect(isFlat()).toBe(true);
  });
});

describe("at the rim of a convex mesh", () => {
  function drum(sides) {
    const positions = [...ring(sides, 1, -0.5), ...ring(sides, 1, 0.5), [0, -0.5, 0], [0, 0.5, 0]].flat();
    const indices = repeat(sides, (a) => {
      const b = (a + 1) % sides;
      return [a, a + sides, b, b, a + sides, b + sides, 2 * sides, a, b, 2 * sides + 1, b + sides, a + sides];
    });
    return { positions, indices: indices.flat() };
  }

  test("a cube that overlaps a drum by 1.9 mm gets that depth", () => {
    const cube = shapeOf(box(0.5)).at({ position: [0.8322, -1.2547, -0.1412], quaternion: [0.3, -0.7, 0.1, -0.7] });
    const [expected] = contacts(cube, new HullShape({ positions: drum(8).positions }));
    const [actual] = contacts(cube, new MeshShape(drum(8)));
    expect(actual.depth).toBeCloseTo(expected.depth, 9);
    expectNear(actual.normal, expected.normal, 1e-6);
  });

  test.each([
    ["a drum of 8 sides", drum(8)],
    ["a drum of 32 sides", drum(32)],
    ["a sheared cube", mapVertices(cubeMesh(-0.6, 0.6), ([x, y, z]) => [x + 0.3 * y, y, z])],
  ])("no contact with %s is deeper than that with its hull", (_, data) => {
    const random = seededRandom(3);
    const [mesh, hull] = [new MeshShape(data), new HullShape({ positions: data.positions })];
    const trials = repeat(900, (i) => ({
      solid: RANDOM_SOLIDS[i % 3 ? "box" : BOUNDED_KINDS[i % 7]](random),
      tilt: compose(rotationAbout(random.direction(), random.between(0, i % 2 ? 3 : 0.3)), rotationAbout(UP, i)),
      from: times(random.direction(), 4),
    }));
    expectNoFaults(trials, ({ solid, tilt, from }) => {
      const shape = shapeOf(solid);
      const { time, normal } = timeOfImpact(shape.moving(shifted(tilt, from), tilt), hull);
      const body = shape.at(shifted(tilt, add(times(from, 1 - time), times(normal, -0.02))));
      const ratio = contacts(body, mesh)[0]?.depth / contacts(body, hull)[0].depth;
      return !(ratio > 0 && ratio < 1.002) && `it is ${ratio} times as deep`;
    });
  });
});

test.each([64, 4096])("the centre of a fan of %d triangles is flat", (count) => {
  const frame = randomRigid(seededRandom(count));
  const positions = [[0, 0, 0], ...ring(count, 5, 0)].flatMap((point) => transform(frame, point));
  const fan = new MeshShape({ positions, indices: repeat(count, (i) => [0, 1 + ((i + 1) % count), 1 + i]).flat() });
  for (const solid of [capsule(0.3, 0.6), box(0.3, 0.9, 0.3)]) {
    const list = contacts(shapeOf(solid).at(compose(frame, translation([0.01, 0.89, 0.02]))), fan);
    expect(faultOfContacts(list, frame.slice(4, 7), 0.01)).toBeUndefined();
  }
});

describe("at the apex of a conical fan of 600 triangles", () => {
  const COUNT = 600;
  const CORNER_DOWN = rotationAbout(unit([1, 0, -1]), -Math.acos(1 / Math.sqrt(3)));
  const fanWithRimAt = (height, count = COUNT) =>
    new MeshShape({
      positions: Float64Array.from([[0, 0, 0], ...ring(count, 3, height)].flat()),
      indices: repeat(count, (i) => [0, 1 + ((i + 1) % count), 1 + i]).flat(),
    });
  /** The vertical part of a face's normal, if the rim is 1 above or below the apex. */
  const rise = Math.cos(Math.atan(1 / (3 * Math.cos(Math.PI / COUNT))));

  test.each([
    ["a cone", { kind: "cone", radius: 0.2, halfHeight: 0.5 }, rotationAbout([1, 0, 0], Math.PI)],
    ["a cube", box(0.3), CORNER_DOWN],
  ])("the tip of %s in a pit is pushed out by every side, and by faces only", (_, solid, tilt) => {
    const height = -figureOf(solid, tilt).support([0, -1, 0])[1];
    for (const depth of [0, -0.005]) {
      const list = contacts(shapeOf(solid).at(shifted(tilt, [0, height - depth, 0])), fanWithRimAt(1), {
        margin: 0.01,
      });
      expect(list[0].depth).toBeCloseTo(depth * rise, 9);
      for (const { normal } of list) expect(normal[1]).toBeCloseTo(rise, 6);
      for (const way of ring(8, 1, 0)) expect(list.some(({ normal }) => dot(normal, way) > 0.3)).toBe(true);
    }
  });

  test("a cube's corner in the peak, here of 4096 triangles, gets the depth below the nearest side", () => {
    const cube = shapeOf(box(0.3)).at(shifted(CORNER_DOWN, [0.002, 0.3 * Math.sqrt(3) - 0.01, 0]));
    expect(contacts(cube, fanWithRimAt(-1, 4096))[0].depth).toBeCloseTo((0.01 - 0.002 / 3) * rise, 6);
  });

  test("a box that lies on the peak is pushed out through its own face", () => {
    for (const angle of [0, 0.1, 0.25]) {
      const tilt = rotationAbout(unit([1, 0, 2]), angle);
      const up = tilt.slice(4, 7);
      const list = contacts(shapeOf(box(0.3)).at(shifted(tilt, times(up, 0.29))), fanWithRimAt(-1));
      expect(list[0].depth).toBeCloseTo(0.01, 9);
      expectNear(list[0].normal, up, 1e-6);
    }
  });
});

test("a character tells apart the meshes of a nested compound, which are one part", () => {
  const meshes = [
    boxMesh([-2, -1, -2], [2, 0, 2]),
    boxMesh([0.35, -1, -2], [1, 3, 2]),
    boxMesh([-2, -1, 0.35], [2, 3, 1]),
  ];
  for (const order of [meshes, meshes.toReversed()]) {
    const level = new CompoundShape([new CompoundShape(order.map((mesh) => new MeshShape(mesh)))]);
    const body = shapeOf(capsule(0.3, 0.6));
    let position = [0, 0.92, 0];
    for (let i = 0; i < 10; i++)
      ({ position } = moveCharacter(level, body, position, [0.02, -0.02, 0.02], { skin: 0.02 }));
    expectNear(position, [0.03, 0.92, 0.03], 0.011);
  }
});
