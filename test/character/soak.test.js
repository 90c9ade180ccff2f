// Bots walk, wait and jump through a level with a lift, a turntable and a door. Other queries check every move.
import { BoxShape, CapsuleShape, CylinderShape, intersects, MeshShape, moveCharacter, raycast, World } from "carom";
import { expect, test } from "vitest";
import { rotationAbout } from "../narrowphase/solids.js";
import { hasData, readObj } from "../support/data.js";
import { IDENTITY, shifted, translation } from "../support/poses.js";
import { seededRandom } from "../support/random.js";
import { add, distance, dot, repeat, subtract } from "../support/vectors.js";
import { block, FLOOR, FORMS, stairs, untransform } from "./levels.js";

const DUNGEON = "jobs/level/dungeon.obj";
const [FRAME, GRAVITY, JUMP] = [1 / 60, 9.81, 4.5];
/** The defaults for this capsule. */
const [SKIN, STEP, SLOPE_COSINE] = [0.012, 0.36, Math.cos((50 * Math.PI) / 180)];
const capsuleOf = (margin) => new CapsuleShape({ radius: 0.3 + margin, halfHeight: 0.6 });
const [HERO, WITH_HALF_SKIN, WITH_SKIN, WITH_MARGIN] = [0, SKIN / 2, SKIN, 1.1 * SKIN].map(capsuleOf);
const DOWN = [0, -1, 0];

/** A point of a level floor that is clear for `radius` all round. */
function findFloor(level, radius, random) {
  const { min, max } = level.bounds;
  const room = new BoxShape({ halfExtents: [radius, 1.5, radius] });
  for (;;) {
    const origin = repeat(3, (k) => random.between(min[k], max[k]));
    const floor = raycast(level, origin, DOWN);
    if (!floor || floor.normal[1] < 0.99) continue;
    const hasFloor = (x, z) => raycast(level, add(floor.point, [x, 1, z]), DOWN)?.distance < 1.2;
    const isWide = [-radius, radius].every((side) => hasFloor(side, 0) && hasFloor(0, side));
    if (isWide && !intersects(level, room.at({ position: add(floor.point, [0, 1.6, 0]) }))) return floor.point;
  }
}

function addMovers(world, [lift, table, door]) {
  const movers = [
    [new BoxShape({ halfExtents: [1.2, 1, 1.2] }), (t) => translation(add(lift, [0, -0.6 - 0.5 * Math.cos(t), 0]))],
    [new CylinderShape({ radius: 1.5, halfHeight: 0.15 }), (t) => shifted(rotationAbout([0, 1, 0], t), table)],
    [new BoxShape({ halfExtents: [1.2, 2.2, 0.05] }), (t) => shifted(rotationAbout([0, 1, 0], 2 * Math.sin(t)), door)],
  ];
  return movers.map(([shape, path]) => ({ shape, path, id: world.add(shape.at(path(0))) }));
}

function crosses(target, from, to) {
  const length = distance(from, to);
  return length > 0 && raycast(target, from, subtract(to, from), { maxDistance: length }) !== null;
}

/** Names what is wrong with a move. `movers` have their poses `before` and `after` it. */
function faultOf(world, level, movers, bot, move) {
  const { position, grounded } = move;
  const step = subtract(position, bot.position);
  const near = movers.filter(({ after }) => Math.hypot(after[12] - position[0], after[14] - position[2]) < 2.5);
  if (move.stuck) return "is stuck";
  if (crosses(level, bot.position, position)) return "passes through the level";
  if (near.some((m) => crosses(m.shape, untransform(m.before, bot.position), untransform(m.after, position))))
    return "passes through a mover";
  if (intersects(WITH_HALF_SKIN.at({ position }), world)) return "sinks";
  if (step[1] > STEP + SKIN) return "rises by more than a step";
  if (grounded && !intersects(WITH_MARGIN.at({ position: add(position, [0, -SKIN / 10, 0]) }), world))
    return "stands on air";
  if (!grounded && bot.rise < -3 && step[1] > -1e-6 && !bot.grounded && bot.step[1] > -1e-6) return "hangs in the air";
  if (!grounded && bot.rise <= 0) {
    const floor = raycast(world, position, DOWN, { maxDistance: 2 });
    const cosine = Math.abs(floor?.normal[1]);
    // One that was walking should have followed the floor down, and one that falls lands at its skin.
    const reach = 0.6 + (0.3 + SKIN) / cosine + (bot.grounded ? 0.1 : 0);
    // Beside a ridge, the floor's plane is nearer than the floor.
    const isOnIt = () => bot.grounded || intersects(WITH_SKIN.at({ position }), world);
    if (cosine > SLOPE_COSINE && floor.distance <= reach && isOnIt()) return "is airborne on walkable ground";
  }
  if (near.length > 0 || !grounded || !bot.grounded || bot.steadyFrames < 2) return undefined;
  if (bot.speed === 0 && dot(step, step) > 1e-12) return "creeps";
  return dot(step, bot.step) < -1e-8 && dot(bot.step, bot.earlierStep) < -1e-8 ? "jitters" : undefined;
}

function soak(level, botCount, frames) {
  const random = seededRandom(16);
  const world = new World();
  world.add(level);
  const sites = [];
  while (sites.length < 3) {
    const site = findFloor(level, 2.2, random);
    if (sites.every((other) => distance(site, other) > 5)) sites.push(site);
  }
  const movers = addMovers(world, sites);
  const ids = movers.map(({ id }) => id);
  // Every other bot starts at a mover.
  const starts = repeat(botCount, (i) =>
    i % 2 ? add(findFloor(level, 0.6, random), [0, 1, 0]) : add(sites[i % 3], [random.between(-1, 1), 1.2, 0.6]),
  ).map((start) => (intersects(WITH_MARGIN.at({ position: start }), world) ? add(sites[0], [0, 1, 0]) : start));
  const spawn = (position) => ({ position, rise: 0, speed: 0, heading: 0, steadyFrames: 0, step: [0, 0, 0] });
  const bots = starts.map(spawn);
  const bottom = level.bounds.min[1] - 2;
  const faults = {};
  const touches = [0, 0, 0, 0];
  for (let frame = 0; frame < frames; frame++) {
    for (const mover of movers) [mover.before, mover.after] = [frame, frame + 1].map((at) => mover.path(at * FRAME));
    const moved = { ids, from: movers.flatMap(({ before }) => before) };
    world.setPoseBatch(
      ids,
      movers.flatMap(({ after }) => after),
    );
    bots.forEach((bot, i) => {
      if (random.between(0, 1) < FRAME)
        Object.assign(bot, { speed: random.pick([0, 2, 4, 6]), heading: random.between(0, 7), steadyFrames: 0 });
      const jumps = bot.grounded && random.between(0, 4) < FRAME;
      bot.rise = jumps ? JUMP : (bot.grounded ? 0 : bot.rise) - GRAVITY * FRAME;
      const velocity = [bot.speed * Math.cos(bot.heading), bot.rise, bot.speed * Math.sin(bot.heading)];
      const displacement = velocity.map((value) => value * FRAME);
      const move = moveCharacter(world, HERO, bot.position, displacement, { moved });
      const fault = faultOf(world, level, movers, bot, move);
      if (fault) {
        faults[fault] ??= { count: 0, first: JSON.stringify([frame, bot, displacement, move.position]) };
        faults[fault].count++;
      }
      for (const { body } of move.hits) touches[body]++;
      const { position, grounded } = move;
      Object.assign(bot, { earlierStep: bot.step, step: subtract(position, bot.position), position, grounded });
      bot.steadyFrames++;
      // The level has open ends.
      if (position[1] < bottom) bots[i] = spawn(starts[1]);
    });
  }
  expect(faults).toEqual({});
  expect(Math.min(...touches)).toBeGreaterThan(20);
}

test.skipIf(!hasData(DUNGEON))(
  "64 bots roam a game's level",
  () => soak(new MeshShape(readObj(DUNGEON)), 64, 2000),
  60_000,
);

test("bots roam a yard with stairs, ramps and a beam", () => {
  const ramp = (angle, z) => block([-6, -1, z], [0, 0, z + 3], shifted(rotationAbout([0, 0, 1], -angle), [-6, 0, 0]));
  const blocks = [
    { ...FLOOR, min: [-11, -1, -11], max: [11, 0, 11] },
    ...[-11, 10].flatMap((at) => [block([at, 0, -11], [at + 1, 9, 11]), block([-11, 0, at], [11, 9, at + 1])]),
    ...stairs(6, 0.18, 0.3, 6),
    ramp(0.5, -9),
    ramp(1.1, 5),
    block([-10, 2, 9], [10, 2.3, 9.5]),
  ];
  soak(FORMS.mesh(blocks, IDENTITY), 18, 600);
});
