import { describe, expect, test } from "vitest";
import {
  BRICKS,
  DECK_HEIGHT,
  HILLS,
  hillHeights,
  LIFT,
  TOWER_HEIGHT,
  TRACK,
  WALL,
} from "../../examples/level/layout.ts";
import { CAR_HALF_EXTENTS, Level, STEP } from "../../examples/level/simulation.ts";
import { groundAt } from "../support/height-fields.js";

const FACE = WALL.x - WALL.thickness / 2;
const SKIN = 0.02;

function levelWith({ continuous = true, position }) {
  const level = new Level();
  level.continuous = continuous;
  if (position) level.hero.position = position;
  return level;
}

/** Gives the greatest height on the way. */
function walk(level, direction, steps, jump = false) {
  let highest = -Infinity;
  for (let step = 0; step < steps; step++) {
    level.step({ walk: direction, jump });
    highest = Math.max(highest, level.hero.position[1]);
  }
  return highest;
}

describe("the character", () => {
  test.each([
    ["stairs", [-4.5, 0, 2], [0, -1], 125, DECK_HEIGHT],
    ["long ramp", [-16, 0, -6], [1, 0], 130, DECK_HEIGHT],
    ["upper ramp", [-3, DECK_HEIGHT, -7], [1, 0], 95, TOWER_HEIGHT],
  ])("reaches the top of the %s", (_, position, direction, steps, top) => {
    const level = levelWith({ position });
    walk(level, direction, steps);
    expect(level.hero.grounded).toBe(true);
    expect(level.hero.position[1]).toBeGreaterThanOrEqual(top);
    expect(level.hero.position[1]).toBeLessThan(top + SKIN);
  });

  test("rides the lift up and down, grounded in every step, and walks off it onto the tower", () => {
    const level = levelWith({ position: [LIFT.x, 0.22, LIFT.z] });
    walk(level, [0, 0], 5);
    for (let step = 5; step < (1.45 * LIFT.period) / STEP; step++) {
      level.step();
      const [x, y, z] = level.hero.position;
      expect(level.hero.grounded).toBe(true);
      expect(y - level.lift[1] - LIFT.halfExtents[1]).toBeCloseTo(0.016, 4);
      expect(Math.hypot(x - LIFT.x, z - LIFT.z)).toBeLessThan(1e-9);
    }
    walk(level, [0, -1], 40);
    walk(level, [0, 0], 120);
    expect(level.hero.position[1]).toBeCloseTo(TOWER_HEIGHT + 0.016, 4);
  });

  test("starts again when the lift comes down on it", () => {
    const level = levelWith({});
    walk(level, [0, 0], LIFT.period / STEP / 2);
    level.hero.position = [LIFT.x, 0.016, LIFT.z];
    walk(level, [0, 0], 60);
    expect(level.hero.position[0]).toBeCloseTo(LIFT.x);
    walk(level, [0, 0], 120);
    expect(level.hero.position[0]).toBeCloseTo(-4.5);
  });

  test("is pushed ahead of the car", () => {
    const level = levelWith({ position: [-10, 0.016, TRACK.z] });
    level.drive(20);
    walk(level, [0, 0], 30);
    expect(level.hero.position[0]).toBeCloseTo(level.car.x + CAR_HALF_EXTENTS[0] + 0.4, 1);
  });

  test("cannot walk up the steep slope or through the wall", () => {
    expect(walk(levelWith({ position: [10, 0, -6] }), [-1, 0], 120)).toBeLessThan(0.4);
    const level = levelWith({ position: [4, 0, 2] });
    walk(level, [1, 0], 60);
    expect(level.hero.position[0]).toBeCloseTo(FACE - 0.4, 1);
  });

  test("jumps and lands, and comes back after a fall off the edge", () => {
    const level = levelWith({});
    walk(level, [0, 0], 2);
    walk(level, [0, 0], 1, true);
    expect(walk(level, [0, 0], 60)).toBeGreaterThan(1.3);
    expect(level.hero.grounded).toBe(true);
    level.hero.position = [30, 0, 0];
    walk(level, [0, 0], 120);
    expect(level.hero.position[0]).toBeCloseTo(-4.5);
  });
});

test("the character walks from the ground up the hills, on them in every step", () => {
  const level = levelWith({ position: [12, 0, -7] });
  const hills = { ...HILLS, heights: hillHeights() };
  walk(level, [0, -1], 30);
  for (let step = 0; step < 110; step++) {
    walk(level, [0, -1], 1);
    const [x, y, z] = level.hero.position.map((value, axis) => value - HILLS.position[axis]);
    expect(level.hero.grounded).toBe(true);
    // On a slope, a round foot stands a little above the point under it.
    expect(y - groundAt(hills, x, z)).toBeGreaterThan(0);
    expect(y - groundAt(hills, x, z)).toBeLessThan(0.15);
  }
  expect(level.hero.position[1]).toBeGreaterThan(1);
});

describe("the bricks", () => {
  const front = BRICKS.position[2] + BRICKS.size[2] * BRICKS.cellSize;
  function shoot(level, target, speed) {
    const bullet = level.fire(target, speed);
    walk(level, [0, 0], 31);
    return bullet;
  }

  test.each([true, false])("let each bullet in further, until one passes, with continuous %s", (continuous) => {
    const level = levelWith({ continuous, position: [-11, 0, 0] });
    const depths = [0, 1, 2, 3].map(() => front - shoot(level, [-11, 1.3, -9], 10).position[2]);
    expect(Math.abs(depths[0])).toBeLessThan(0.2);
    expect(depths[1]).toBeGreaterThan(depths[0] + 0.2);
    expect(depths[3]).toBeGreaterThan(BRICKS.size[2] * BRICKS.cellSize + 0.5);
    expect([level.bricks.isSolid(12, 5, 1), level.bricks.isSolid(2, 5, 1)]).toEqual([false, true]);
  });

  test("stop the character until it has shot a door into them", () => {
    const level = levelWith({ position: [-11, 0, 0] });
    walk(level, [0, -1], 40);
    expect(level.hero.position[2]).toBeCloseTo(front + 0.4, 1);
    level.hero.position = [-11, 0, 1];
    for (let i = 0; i < 120; i++) level.fire([-11.6 + 0.4 * (i % 4), 0.2 + 0.4 * (Math.floor(i / 4) % 6), front - 0.5]);
    walk(level, [0, -1], 70);
    expect(level.hero.position[2]).toBeLessThan(BRICKS.position[2] - 0.4);
    expect(level.dug).toBeGreaterThan(100);
  });
});

describe("the thin wall", () => {
  /** Fires 200 bullets at the wall, each at its own speed and spot, and gives how far each gets. */
  function volley(continuous) {
    const level = levelWith({ continuous, position: [0, 0, 2] });
    for (let i = 0; i < 200; i++) level.fire([WALL.x, 1.3 + (i % 7) / 4, 0.5 + (i % 13) / 2], 60 * 1.04 ** i);
    const bullets = [...level.bullets];
    walk(level, [0, 0], 32);
    expect(level.bullets).toEqual([]);
    return { shots: level.shots, endXs: bullets.map(({ position }) => position[0]) };
  }

  test("stops every bullet at its face with the continuous test", () => {
    const { shots, endXs } = volley(true);
    for (const x of endXs) expect(x).toBeCloseTo(FACE - 0.05, 6);
    expect(shots).toEqual({ stopped: 200, through: 0 });
  });

  test("lets most bullets through with the discrete test, and the score counts them", () => {
    const { shots, endXs } = volley(false);
    expect(shots.through).toBeGreaterThan(180);
    expect(shots.through).toBe(endXs.filter((x) => x > WALL.x + 1).length);
  });

  function run(continuous, speed) {
    const level = levelWith({ continuous });
    level.drive(speed);
    let nose = -Infinity;
    while (level.car.speed !== 0) {
      level.step();
      nose = Math.max(nose, level.car.x + CAR_HALF_EXTENTS[0]);
    }
    return { nose, ...level.car };
  }

  test.each([20, 77, 200, 360, 500, 1e4, 1e9])("stops a car at %d m/s with the continuous test", (speed) => {
    const { nose, outcome, x } = run(true, speed);
    expect(outcome).toBe("stopped");
    expect(nose).toBeLessThanOrEqual(FACE);
    expect(nose).toBeCloseTo(FACE, 4);
    expect(x + CAR_HALF_EXTENTS[0]).toBeLessThan(FACE - 1);
  });

  test("lets a fast car through with the discrete test, which does catch a slow one", () => {
    for (const speed of [360, 500, 1e4]) expect(run(false, speed)).toMatchObject({ outcome: "through", x: TRACK.end });
    expect(run(false, 20).outcome).toBe("stopped");
  });

  test("leaves a car that the discrete test catches in the wall, at every speed of the slider", () => {
    const reach = CAR_HALF_EXTENTS[0] + WALL.thickness / 2;
    for (let speed = 20; speed <= 600; speed += 20) {
      const stride = speed * STEP;
      const firstPastFace = TRACK.start + stride * Math.ceil((WALL.x - reach - TRACK.start) / stride);
      const isCaught = firstPastFace <= WALL.x + reach;
      const { outcome, x } = run(false, speed);
      expect(outcome, `${speed} m/s`).toBe(isCaught ? "stopped" : "through");
      expect(x, `${speed} m/s`).toBeCloseTo(isCaught ? firstPastFace : TRACK.end, 9);
    }
  });
});
