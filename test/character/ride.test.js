// The option `moved`, against closed forms.
import * as carom from "carom";
import * as flat from "carom/2d";
import { describe, expect, test } from "vitest";
import { rotationAbout } from "../narrowphase/solids.js";
import { IDENTITY, scaling, transform } from "../support/poses.js";
import { add, distance, times } from "../support/vectors.js";
import { untransform } from "./levels.js";
import { block, GRAVITY, gliding, SET_UPS, SKIN, startRide, turning, Y, Z } from "./movers.js";

const CLOSE = 1e-5;
const ORIGIN = [0, 0, 0];
const FLOOR = block([-30, -1, -30], [30, 0, 30]);
const deck = (path, more) => block([-4, -0.2, -4], [4, 0, 4], path, more);
const SPATIAL = SET_UPS.filter(({ space }) => space === "3D");
const PLANAR = SET_UPS.filter(({ space }) => space === "2D");

function check(holds, what, { time, feet, grounded, stuck }) {
  if (!holds) throw new Error(`${what}: ${JSON.stringify({ time, feet, grounded, stuck })}`);
}

function checkStands(ride, feet, slack = CLOSE) {
  check(ride.grounded && !ride.stuck, "is not standing", ride);
  check(distance(ride.feet, feet) <= slack, `is not at ${feet}`, ride);
}

/** A test that lists the set-ups in which `run` fails. */
function testEach(name, run, setUps = SET_UPS) {
  test(name, () => {
    const faults = setUps.flatMap((setUp) => {
      try {
        run(setUp);
        return [];
      } catch (error) {
        return `${Object.values(setUp)} ${error.message}`;
      }
    });
    expect(faults).toEqual([]);
  });
}

describe("a lift", () => {
  for (const velocity of [
    [0, 0.5, 0],
    [0, 3, 0],
    [0, -12, 0],
    [8, 0, 0],
    [-3, 2, 0],
  ]) {
    testEach(`carries at ${velocity}, and stops`, (setUp) => {
      const until = (time) => Math.min(time, 0.15);
      const ride = startRide(setUp, [deck((time) => gliding(velocity)(until(time)))], ORIGIN);
      ride.run(0.2, ORIGIN, () => checkStands(ride, times(velocity, until(ride.time))));
    });
  }

  testEach("is walked on, across the seam of a cabin and up to its wall", (setUp) => {
    const velocity = [-5, 3, 0];
    const path = gliding(velocity);
    const cabin = [
      block([-2, -0.2, -2], [0.5, 0, 2], path),
      block([0.5, -0.2, -2], [2, 0, 2], path),
      block([1.3, 0, -2], [1.4, 2, 2], path),
      block([-0.4, 0, -2], [-0.3 - SKIN, 2, 2], path),
      block([-2, 1.9, -2], [2, 2, 2], path),
    ];
    const ride = startRide(setUp, cabin, ORIGIN);
    ride.run(0.35, [4, 0, 0], ({ time }) =>
      checkStands(ride, add(times(velocity, time), [Math.min(4 * time, 1 - SKIN), 0, 0])),
    );
  });

  testEach("is jumped from, and landed on as it rises", (setUp) => {
    const ride = startRide(setUp, [deck(gliding([0, 3, 0]))], ORIGIN);
    const frame = 1 / setUp.rate;
    let [height, speed] = [3 * frame + 4.5 * frame, 4.5];
    for (ride.step(ORIGIN, speed); ride.time < 0.6; ride.step()) {
      if (height > 3 * ride.time + SKIN)
        check(!ride.grounded && Math.abs(ride.feet[1] - height) < CLOSE, "flight", ride);
      if (height < 3 * ride.time) checkStands(ride, [0, 3 * ride.time, 0]);
      speed -= GRAVITY * frame;
      height += speed * frame;
    }
  });

  testEach("takes a character off the floor, and sets it down there", (setUp) => {
    const height = (time) => 0.3 - Math.abs(3 * time - 0.6);
    const ride = startRide(setUp, [FLOOR, deck((time) => gliding(Y)(height(time)))], ORIGIN);
    ride.run(0.4, ORIGIN, () => checkStands(ride, [0, Math.max(0, height(ride.time)), 0]));
  });

  testEach(
    "is ground for a round foot on its edge, above a floor",
    (setUp) => {
      const lift = block([-4, -1, -4], [0, 0.25, 4], gliding([0, -0.5, 0]));
      const height = 0.25 + Math.sqrt((0.3 + SKIN) ** 2 - 0.27 ** 2) - 0.3 - SKIN;
      const ride = startRide(setUp, [FLOOR, lift], [0.27, height, 0]);
      ride.run(0.1, ORIGIN, () => check(ride.grounded, "is airborne", ride));
    },
    SET_UPS.filter(({ kind }) => kind === "capsule"),
  );

  testEach("slides on under a character that a beam holds back, until it falls", (setUp) => {
    const blocks = [block([-1, -0.2, -2], [1, 0, 2], gliding([5, 0, 0])), block([0.8, 1, -3], [1, 1.2, 3])];
    const ride = startRide(setUp, blocks, ORIGIN);
    ride.run(0.25, ORIGIN, ({ time }) => checkStands(ride, [Math.min(5 * time, 0.5 - SKIN), 0, 0]));
    check(
      ride.hits.some(({ body }) => body === 1),
      "the beam is no hit",
      ride,
    );
    ride.run(0.6);
    check(!ride.grounded && !ride.stuck && ride.feet[1] < -0.1, "does not fall", ride);
  });

  testEach(
    "carries a character along a wall that it meets at an angle",
    (setUp) => {
      const ride = startRide(setUp, [deck(gliding([4, 0, 3])), block([0.8, 0.1, -9], [1, 3, 9])], ORIGIN);
      ride.run(0.3, ORIGIN, ({ time }) => checkStands(ride, [Math.min(4 * time, 0.5 - SKIN), 0, 3 * time]));
    },
    SPATIAL,
  );

  testEach("crushes a character against a ceiling, and leaves it where it was last free", (setUp) => {
    const ride = startRide(setUp, [deck(gliding([0, 3, 0])), block([-2, 2.2, -2], [2, 2.3, 2])], ORIGIN);
    while (!ride.stuck && ride.time < 1) ride.step();
    const [earliest, latest] = [(0.4 - 2 * SKIN) / 3, 0.4 / 3 + 1 / setUp.rate];
    check(ride.time >= earliest && ride.time <= latest + CLOSE, "is crushed at the wrong time", ride);
    check(distance(ride.feet, [0, 0.4 - 1.5 * SKIN, 0]) <= SKIN / 2 + CLOSE, "is not under the ceiling", ride);
    ride.run(0.3, ORIGIN, ({ feet }) => check(feet[1] <= 0.4 + CLOSE, "is squeezed through", ride));
  });

  testEach("carries a character that is a body of the World, and in `moved`", (setUp) => {
    const ride = startRide(setUp, [deck(gliding([1, 3, 0]))], ORIGIN, { isInWorld: true });
    ride.run(0.15, [2, 0, 0], ({ time }) => checkStands(ride, [3 * time, 3 * time, 0]));
  });

  testEach("that the filter leaves out neither carries nor pushes", (setUp) => {
    const door = block([-1, 0, -2], [-0.9, 3, 2], gliding([9, 0, 0]), { options: { group: 2 } });
    const ride = startRide(setUp, [FLOOR, deck(gliding([3, 0, 0])), door], ORIGIN, {
      settings: { mask: 1, exclude: [1] },
    });
    ride.run(0.15, ORIGIN, () => checkStands(ride, ORIGIN));
  });

  testEach(
    "that is one-way passes down through a character, and lifts it on the way up",
    (setUp) => {
      const height = (time) => Math.abs(10 * time - 2.5) - 0.5;
      const ride = startRide(setUp, [FLOOR, deck((time) => gliding(Y)(height(time)), { form: "oneWay" })], ORIGIN);
      ride.run(0.5, ORIGIN, ({ time }) => checkStands(ride, [0, time > 0.25 ? Math.max(0, height(time)) : 0, 0]));
    },
    PLANAR,
  );

  testEach(
    "lifts a character through a one-way platform",
    (setUp) => {
      const blocks = [deck(gliding([0, 6, 0])), block([-2, 2, -2], [2, 2, 2], undefined, { form: "oneWay" })];
      const ride = startRide(setUp, blocks, ORIGIN);
      ride.run(0.5, ORIGIN, ({ time }) => checkStands(ride, [0, 6 * time, 0]));
    },
    PLANAR,
  );
});

describe("a door", () => {
  const door = (speed) => block([-1.1, 0, -2], [-1, 3, 2], gliding([speed, 0, 0]));
  for (const speed of [8, 200]) {
    testEach(`that is thin pushes a character ahead at ${speed} m/s`, (setUp) => {
      const ride = startRide(setUp, [FLOOR, door(speed)], ORIGIN);
      ride.run(speed > 8 ? 0.1 : 0.25, ORIGIN, ({ time }) =>
        checkStands(ride, [Math.max(0, speed * time - 0.7 + SKIN), 0, 0], (2e-4 * speed) / setUp.rate),
      );
    });
  }

  testEach("pushes back a character that walks at it", (setUp) => {
    const ride = startRide(setUp, [FLOOR, door(4)], ORIGIN);
    ride.run(0.25, [-3, 0, 0], ({ time }) => checkStands(ride, [Math.max(-3 * time, 4 * time - 0.7 + SKIN), 0, 0]));
  });

  testEach("crushes a character against a wall, and not through it", (setUp) => {
    const ride = startRide(setUp, [FLOOR, door(8), block([0.8, 0, -2], [0.9, 3, 2])], ORIGIN);
    while (!ride.stuck && ride.time < 1) ride.step();
    check(
      ride.time >= 0.15 - SKIN / 4 && ride.time <= 0.15 + 1 / setUp.rate + CLOSE,
      "is crushed at the wrong time",
      ride,
    );
    check(distance(ride.feet, [0.5 - SKIN / 2, 0, 0]) <= SKIN / 2 + CLOSE, "is not at the wall", ride);
    ride.run(0.35, ORIGIN, ({ feet }) =>
      check(feet[0] <= 0.5 + CLOSE && feet[1] >= -SKIN - CLOSE, "is squeezed through", ride),
    );
  });

  testEach("pushes a character up a slope", (setUp) => {
    const slope = { ...FLOOR, path: () => rotationAbout(Z, 0.3) };
    const ride = startRide(setUp, [slope, door(8)], [0, 0.1, 0]);
    ride.run(0.3, ORIGIN, () => check(!ride.stuck && ride.gap() > SKIN / 2, "is not free", ride));
    check(ride.grounded && Math.abs(ride.feet[0] - 1.7 - SKIN) < SKIN, "is not ahead", ride);
  });

  testEach(
    "on a hinge keeps a character ahead of it",
    (setUp) => {
      const path = turning(Y, -4);
      const ride = startRide(setUp, [FLOOR, block([0, 0, -0.05], [3, 3, 0.05], path)], [1, 0, 0.6]);
      ride.run(0.3, ORIGIN, ({ time, feet }) => {
        checkStands(ride, [feet[0], 0, feet[2]]);
        check(untransform(path(time), feet)[2] > 0.35 && ride.gap() > SKIN / 2, "is not ahead", ride);
      });
      check(untransform(path(0.3), ride.feet)[2] < 0.5, "is thrown", ride);
    },
    SPATIAL,
  );
});

describe("turning ground", () => {
  for (const speed of [1, -9]) {
    testEach(
      `keeps a character's radius at ${speed} rad/s, and tells the angle`,
      (setUp) => {
        const path = turning(Y, speed);
        const ride = startRide(setUp, [deck(path)], [2, 0, 1]);
        ride.run(0.25, ORIGIN, ({ time, turn }) => {
          checkStands(ride, transform(path(time), [2, 0, 1]));
          check(Math.abs(turn - speed / setUp.rate) < 1e-9, `turns by ${turn}`, ride);
        });
      },
      SPATIAL,
    );
  }

  testEach("holds a character on a see-saw, which ends level where it began", (setUp) => {
    const path = (time) => rotationAbout(Z, 0.3 * Math.sin(4 * Math.PI * time));
    const ride = startRide(setUp, [deck(path)], [2, 0, 0]);
    ride.run(0.5, ORIGIN, ({ grounded, stuck, turn = 0 }) => {
      check(grounded && !stuck && Math.abs(turn) < 1e-9, "is not standing", ride);
      check(Math.abs(ride.gap() - SKIN) < SKIN / 10, `has the gap ${ride.gap()}`, ride);
    });
    checkStands(ride, [2, 0, 0], 0.05);
  });
});

describe.each([
  ["3D", carom, [0, 0, 0], IDENTITY],
  ["2D", flat, [0, 0], [0, 0, 0]],
])("bad `moved` in %s", (_, api, zero, pose) => {
  const shape = new api.CapsuleShape({ radius: 0.3, halfHeight: 0.6 });
  const world = new api.World();
  world.add(new api.BoxShape({ halfExtents: zero.map(() => 1) }));
  const move = (moved, level = world) => api.moveCharacter(level, shape, zero.with(0, 5), zero, { moved });
  const codeOf = (call) => {
    try {
      call();
    } catch (error) {
      return error instanceof api.CaromError ? error.code : error;
    }
  };

  test.each([
    ["an unknown id", [7], pose],
    ["an id twice", [0, 0], [...pose, ...pose]],
    ["too few numbers", [0], pose.slice(1)],
    ["NaN", [0], pose.with(0, NaN)],
    ["no poses", [0], undefined],
    ["no ids", undefined, pose],
    ["a change of scale", [0], scaling(2)],
  ])("with %s is refused as by `predict`", (_, ids, from) => {
    const code = codeOf(() => world.predict(ids, from));
    expect(code).toBeTypeOf("string");
    expect(codeOf(() => move({ ids, from }))).toBe(code);
  });

  test("needs a World, and may be empty", () => {
    expect(() => move({ ids: [], from: [] }, shape)).toThrow(/a World/);
    expect(codeOf(() => move(3))).toBe("INVALID_INPUT");
    expect(move({ ids: [], from: [] })).toEqual(move(undefined));
  });
});
