// CAROM_MOVES sets the number of random moves in the closed level. The full run is 100,000.
import { BoxShape, CompoundShape, HalfSpaceShape, MeshShape, moveCharacter, World } from "carom";
import { expect, test } from "vitest";
import { rotationAbout } from "../narrowphase/solids.js";
import { differs, expectNear, expectNoFaults } from "../support/expectations.js";
import { gridMesh, mapVertices, soupOf, trianglesOf } from "../support/meshes.js";
import { shifted } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance, length, repeat, subtract, times } from "../support/vectors.js";
import { block, CHARACTERS, FLOOR, isInBlock, RADIUS, SET_UPS, SKIN, slope, stairs, startWalk } from "./levels.js";

const MOVES = Number(process.env.CAROM_MOVES ?? 3000);
/** A quick run takes every seventh set-up, which has each character, form and place. */
const CHOSEN = SET_UPS.filter((_, i) => process.env.CAROM_MOVES || i % 7 === 0);
const FALL = -0.003;
const CLOSE = 1e-5;
const DEGREE = Math.PI / 180;

/** `faultOf` gets a function that starts a walk. */
function eachSetUp(faultOf, setUps = CHOSEN) {
  const random = seededRandom(1);
  expectNoFaults(setUps, (setUp) => faultOf((...rest) => startWalk(setUp, random, ...rest), setUp, random));
}

const thinWall = (angle, at) => block([0, 0, -0.01], [5, 4, 0.01], shifted(rotationAbout([0, 1, 0], angle), at));
const ROOM = [
  block([-6, -0.02, -6], [6, 0, 6]),
  block([-6, 4, -6], [6, 4.02, 6]),
  ...[-6.02, 6].flatMap((at) => [block([at, -1, -7], [at + 0.02, 5, 7]), block([-7, -1, at], [7, 5, at + 0.02])]),
  ...stairs(8, 0.2, 0.3, 1, 1),
  thinWall(0, [-6, 0, 3]),
  thinWall(20 * DEGREE, [-6, 0, 3]),
  thinWall(100 * DEGREE, [-2, 0, -2]),
  block([-2, -0.02, -1], [3, 0, 1], shifted(rotationAbout([0, 0, 1], 30 * DEGREE), [2, 0, -4])),
  block([-2, -0.02, -1], [3, 0, 1], shifted(rotationAbout([0, 0, 1], 65 * DEGREE), [3, 0, 4])),
  block([-3, 0, -1], [3, 0.02, 1], shifted(rotationAbout([0, 0, 1], 15 * DEGREE), [-4, 1.6, -4.5])),
];

test("no random move, even at 600 m/s, ends outside a closed level or in one of its 2 cm walls", () => {
  eachSetUp((start, _, random) => {
    const walk = start(ROOM, [0, 0, 0]);
    let displacement;
    for (let move = 0; move < MOVES / SET_UPS.length; move++) {
      // Keeping a heading for a while drives the character deep into corners.
      if (move % 4 === 0) displacement = times(random.direction(), random.pick([0.01, 0.1, 0.5, 2, 10]));
      const { centre, stuck } = walk.move(move % 8 < 4 ? displacement : [displacement[0], FALL, displacement[2]]);
      const isInside = Math.abs(centre[0]) < 6 && Math.abs(centre[2]) < 6 && centre[1] > 0 && centre[1] < 4;
      if (!isInside || ROOM.some((solid) => isInBlock(solid, centre))) return `move ${move} ends at ${centre}`;
      if (stuck || !(walk.gap() > 0.9 * SKIN)) return `move ${move} leaves a gap of ${walk.gap()} at ${centre}`;
    }
  }, SET_UPS);
});

test.each(Object.keys(CHARACTERS))(
  "a %s makes its whole step in each of 600 frames on a triangulated floor",
  (kind) => {
    const [shape, drop] = CHARACTERS[kind];
    const floor = mapVertices(gridMesh(24), ([x, y]) => [y / 2, 0, x / 2]);
    for (const [mesh, step] of [
      [floor, [0.015, FALL, 0.011]],
      [soupOf(trianglesOf(floor)), [1 / 64, FALL, 0]],
    ]) {
      const level = new MeshShape(mesh);
      let position = [1, drop + SKIN, 1];
      for (let frame = 0; frame < 600; frame++) {
        const result = moveCharacter(level, shape, position, step, { skin: SKIN });
        expectNear(result.position, [position[0] + step[0], drop + SKIN, position[2] + step[2]], 1e-6);
        expectNear(result.groundNormal, [0, 1, 0], 1e-6);
        position = result.position;
      }
    }
  },
);

test("a character walks up stairs at 0.5 m/s, and down again, on the ground all the way", () => {
  eachSetUp((start) => {
    const walk = start([FLOOR, ...stairs(3, 0.18, 0.28, 0.4)], [0, 0, 0]);
    const speed = 0.5 / 60;
    walk.run(200, [speed, FALL, 0], ({ feet, grounded }) => !grounded || feet[0] > 1.3);
    if (walk.feet[0] <= 1.3 || differs(walk.feet[1], 0.54, CLOSE)) return `up, it ends at ${walk.feet}`;
    walk.run(200, [-speed, FALL, 0], ({ feet, grounded }) => !grounded || feet[0] < 0);
    if (walk.feet[0] >= 0 || differs(walk.feet[1], 0, CLOSE)) return `down, it ends at ${walk.feet}`;
  });
});

test.each([0.3, 0.5, 0.9])("at %s a frame, a character goes down stairs on the ground all the way", (speed) => {
  eachSetUp((start) => {
    const walk = start([FLOOR, ...stairs(10, 0.18, 0.28, 0.4)], [4, 1.8, 0]);
    walk.run(20, [-speed, FALL, 0], ({ feet, grounded }) => !grounded || feet[0] < 0);
    if (!walk.grounded || walk.feet[0] >= 0) return `it leaves the ground at ${walk.feet}`;
  });
});

test("a character that is put down right on a floor of blocks crosses its seams, and stops a skin short of a wall", () => {
  const tiles = repeat(8, (i) => block([i / 2 - 0.5, -1, -2], [i / 2, 0, 2]));
  eachSetUp(
    (start) => {
      const walk = start([...tiles, block([3, -1, -2], [4, 3, 2])], [0, -SKIN, 0], { stepHeight: 0 });
      walk.run(40, [0.1, FALL, 0.01], ({ grounded, feet }) => !grounded || differs(feet[1], -SKIN, CLOSE));
      if (distance(walk.feet, [3 - RADIUS - SKIN, -SKIN, 0.4]) > CLOSE) return `it ends at ${walk.feet}`;
    },
    SET_UPS.filter(({ place }) => place === "as it is"),
  );
});

test("at a slant to a wall, a character keeps the part of its step that runs along it, and no more", () => {
  eachSetUp((start, _, random) => {
    const walk = start([FLOOR, block([1, 0, -50], [1.02, 3, 50])], [1 - RADIUS - SKIN, 0, 0]);
    for (let frame = 0; frame < 20; frame++) {
      const displacement = [random.between(0, 0.2), FALL, random.between(-0.2, 0.2)];
      if (distance(walk.move(displacement).moved, [0, 0, displacement[2]]) > CLOSE)
        return `it moves ${walk.moved} for ${displacement}`;
    }
  });
});

test("a character stops a skin short of a thin wall", () => {
  eachSetUp((start) => {
    const { feet } = start([block([1, -5, -5], [1.02, 5, 5])], [0.6, 0, 0]).move([0.5, 0, 0]);
    if (distance(feet, [0.7 - SKIN, 0, 0]) > CLOSE) return `it ends at ${feet}`;
  });
});

test("a character stands on a slope just under maxSlope and climbs it, never further than asked", () => {
  eachSetUp((start) => {
    const angle = 44 * DEGREE;
    const walk = start([slope(angle)], [0, 1, 0]).move([0, -2, 0]);
    if (!walk.grounded || distance(walk.groundNormal, [-Math.sin(angle), Math.cos(angle), 0]) > CLOSE)
      return `its ground is ${walk.groundNormal}`;
    if (length(walk.move([0, -0.1, 0]).moved) > CLOSE) return `it slips by ${walk.moved}`;
    for (let frame = 0; frame < 10; frame++) {
      const { moved, grounded } = walk.move([0.05, FALL, 0]);
      if (!grounded || moved[1] < 0.02 || length(moved) > 0.0501) return `uphill, it moves ${moved}`;
    }
    if (!walk.run(10, [-0.05, FALL, 0], ({ grounded }) => !grounded).grounded) return "downhill, it takes off";
  });
});

test("a character slides down a slope just over maxSlope, and cannot walk up it", () => {
  eachSetUp((start) => {
    const steep = slope(46 * DEGREE);
    const sliding = start([steep], [0, 1, 0]).move([0, -2, 0]).move([0, -0.1, 0]);
    if (sliding.grounded || sliding.moved[1] > -0.04) return `it slides by ${sliding.moved}`;
    const walk = start([FLOOR, steep], [-1, 0, 0]).run(30, [0.1, FALL, 0], ({ feet }) => feet[1] > CLOSE);
    if (walk.feet[1] > CLOSE || !walk.grounded) return `it climbs to ${walk.feet}`;
  });
});

test.each([0.01, 0.1, 1])("at %s a frame, a character climbs a ledge just under stepHeight, and none over", (speed) => {
  eachSetUp((start) => {
    const heightAfter = (height) =>
      start([FLOOR, ...stairs(1, height, 9, 0.35)], [0, 0, 0]).run(0.8 / speed, [speed, FALL, 0]).feet[1];
    const [low, high] = [heightAfter(0.245), heightAfter(0.255)];
    if (differs(low, 0.245, CLOSE) || differs(high, 0, CLOSE)) return `it ends at the heights ${low} and ${high}`;
  });
});

test("a character follows a drop within snapDistance, and leaves the ground at a deeper one", () => {
  eachSetUp((start) => {
    const after = (height) => start([FLOOR, block([-3, 0, -3], [0, height, 3])], [-0.5, height, 0]).move([1.5, 0, 0]);
    const [low, high] = [after(0.24), after(0.26)];
    if (!low.grounded || distance(low.feet, [1, 0, 0]) > CLOSE) return `it snaps to ${low.feet}`;
    if (high.grounded || distance(high.feet, [1, 0.26, 0]) > CLOSE) return `it flies to ${high.feet}`;
  });
});

test("a jump leaves the ground, slides along a ceiling, and lands", () => {
  eachSetUp((start) => {
    const walk = start([FLOOR, block([-9, 3, -9], [9, 3.02, 9])], [0, 0, 0]).move([0.1, 0.05, 0]);
    if (walk.grounded || distance(walk.feet, [0.1, 0.05, 0]) > CLOSE) return `it jumps to ${walk.feet}`;
    if (differs(walk.move([0, -0.01, 0]).feet[1], 0.04, CLOSE)) return "it is snapped out of the air";
    walk.move([1, 5, 0]);
    if (walk.grounded || differs(walk.feet[0], 1.1, CLOSE) || differs(walk.gap(), SKIN, CLOSE))
      return `under the ceiling it is at ${walk.feet}`;
    if (!walk.move([1, -5, 0]).grounded || distance(walk.feet, [2.1, 0, 0]) > CLOSE) return `it lands at ${walk.feet}`;
  });
});

test("a character that starts in a floor and a wall is pushed out of both, and then moves", () => {
  eachSetUp((start) => {
    const walk = start([FLOOR, block([1, -1, -5], [2, 3, 5])], [0.8, -0.1, 0]).move([0, 0, 0.5]);
    if (walk.stuck || !walk.grounded || distance(walk.feet, [0.7 - SKIN, 0, 0.5]) > CLOSE)
      return `it ends at ${walk.feet}`;
  });
});

test("a character in a gap too narrow for it is stuck and stays put, and one with no room for its skin is not", () => {
  eachSetUp((start) => {
    const between = (half) =>
      start([block([-3, -50, -50], [-half, 50, 50]), block([half, -50, -50], [3, 50, 50])], [0.01, 0, 0]);
    const [tight, snug] = [0.25, RADIUS + SKIN / 4].map((half) => between(half).move([0, 0, 1]));
    if (!tight.stuck || length(tight.moved) > 0) return `in the tight gap it moves by ${tight.moved}`;
    if (snug.stuck || differs(snug.moved[2], 1, CLOSE)) return `in the snug gap it moves by ${snug.moved}`;
  });
});

test("a character that runs into a sharp corner comes to rest there, and can walk out again", () => {
  eachSetUp((start) => {
    const walk = start([FLOOR, ...[-10, 10].map((angle) => thinWall(angle * DEGREE, [0, 0, 0]))], [3, 0, 0]);
    const displacement = [-0.3, FALL, 0.02];
    if (length(walk.run(10, displacement).move(displacement).moved) > CLOSE) return `it jitters by ${walk.moved}`;
    if (distance(walk.move([0.5, FALL, 0]).moved, [0.5, 0, 0]) > CLOSE) return `it leaves by ${walk.moved}`;
  });
});

test("a character walks over the seams of a floor of blocks, with no skin and no steps too", () => {
  const tiles = repeat(6, (i) => block([i / 2 - 0.5, -1, -2], [i / 2, 0, 2]));
  eachSetUp((start) => {
    for (const options of [{}, { stepHeight: 0, snapDistance: 0 }, { skin: 0, stepHeight: 0 }]) {
      const walk = start(tiles, [0, 0.1, 0], options).move([0, -1, 0]);
      const step = [0.1, 0, 0.03];
      walk.run(20, add(step, [0, FALL, 0]), ({ moved, grounded }) => !grounded || distance(moved, step) > CLOSE);
      if (distance(walk.feet, times(step, 20)) > CLOSE)
        return `with ${JSON.stringify(options)} it ends at ${walk.feet}`;
    }
  });
});

test.each(Object.keys(CHARACTERS))("a %s crosses rough ground without a stall or a leap", (kind) => {
  const random = seededRandom(2);
  const ground = new MeshShape(mapVertices(gridMesh(24), ([x, y]) => [y / 2, random.between(0, 0.15), x / 2]));
  const [shape] = CHARACTERS[kind];
  let { position } = moveCharacter(ground, shape, [1, 3, 1], [0, -5, 0]);
  for (let frame = 0; frame < 150; frame++) {
    const result = moveCharacter(ground, shape, position, [0.04, FALL, 0.03]);
    const [x, , z] = subtract(result.position, position);
    expect(result.grounded, `frame ${frame}`).toBe(true);
    expect(Math.hypot(x, z), `frame ${frame}`).toBeLessThanOrEqual(0.05 + CLOSE);
    expect(0.8 * x + 0.6 * z, `frame ${frame}`).toBeGreaterThan(0.025);
    position = result.position;
  }
});

test("mask and exclude choose what stops a character, and its contacts name the bodies", () => {
  const [capsule] = CHARACTERS.capsule;
  const world = new World();
  const ground = world.add(new HalfSpaceShape({ plane: [0, 1, 0, 0] }), { group: 3 });
  const wall = world.add(new BoxShape({ halfExtents: [1, 9, 9] }).at({ position: [3, 0, 0] }), { group: 2 });
  const move = (options) => moveCharacter(world, capsule, [0, 1, 0], [9, -1, 0], { skin: SKIN, ...options });
  expectNear(move().position, [1.69, 0.91, 0], CLOSE);
  expect(new Set(move().contacts.map(({ b }) => b.body))).toEqual(new Set([ground, wall]));
  for (const filter of [{ mask: 1 }, { exclude: [wall] }]) expectNear(move(filter).position, [9, 0.91, 0], CLOSE);
  expect(move({ mask: 4 })).toEqual({
    position: [9, 0, 0],
    grounded: false,
    ground: null,
    groundNormal: null,
    stuck: false,
    hits: [],
    contacts: [],
    turn: 0,
  });
});

test("a character is posed relative to its position, may be a compound, and by default has a skin of 2% of its width", () => {
  const ground = new HalfSpaceShape({ plane: [0, 1, 0, 0] });
  const raised = CHARACTERS.capsule[0].at({ position: [0, 0.9, 0] });
  for (const character of [raised, new CompoundShape([raised, CHARACTERS.sphere[0].at({ position: [0, 2, 0] })])]) {
    const { position, grounded } = moveCharacter(ground, character, [5, 3, 0], [1, -9, 0]);
    expectNear(position, add([6, 0, 0], [0, 0.012, 0]), CLOSE);
    expect(grounded).toBe(true);
  }
});
