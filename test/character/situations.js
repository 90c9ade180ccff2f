// Situations in which character controllers go wrong. Each takes a function that starts a hero, a set-up and a random
// generator, and returns a fault or nothing.
import { rotationAbout } from "../narrowphase/solids.js";
import { shifted } from "../support/poses.js";
import { length, repeat, subtract, times } from "../support/vectors.js";
import { DEGREE, GROUND, hill, prism, STEP, slab } from "./hero.js";

const CLOSE = 1e-4;
const airborne = (hero) => !hero.grounded && "airborne";
const isRound = ({ kind }) => kind === "capsule" || kind === "compound";
const endsAt = (hero, height, x) =>
  (Math.abs(hero.feet[1] - height) > CLOSE || hero.feet[0] < x) && `ends at ${hero.feet}, not at height ${height}`;
const arc = (x, y, radius) =>
  repeat(7, (i) => [x + radius * (1 - Math.sin(15 * i * DEGREE)), y - radius * (1 - Math.cos(15 * i * DEGREE))]);

export const ANYWHERE = {
  "stays grounded once it lands while going downhill"(start, { hertz }, random) {
    const angle = random.pick([2, 10, 30, 45, 49]) * DEGREE;
    const hero = start([hill(-angle)], [0, 0.5, 0]);
    for (let frame = 0; frame < 3 * hertz && !hero.step().grounded; frame++);
    return hero.walk(1, 0, airborne);
  },
  "is blocked by a wall of courses"(start, _, random) {
    const [setBack, rise] = [random.pick([0.002, 0.005, 0.02, 0.04]), random.pick([0.3, 0.3, 0.1, 0.2])];
    const courses = repeat(30, (i) => slab(0.5 + i * setBack, i * rise, 5, (i + 1) * rise));
    return start([GROUND, ...courses], [0, 0, 0]).walk(
      1.5,
      0,
      (hero) => (hero.feet[1] > CLOSE && `climbs ${rise} by ${setBack}`) || airborne(hero),
    );
  },
  "climbs a kerb that leans or is rounded"(start, { isFlat }, random) {
    const height = random.pick([0.05, 0.15, 0.18, 0.35]);
    const face = random.pick([
      [[0.53, height]],
      [[0.58, height]],
      [[0.5 + 0.7 * height, height]],
      arc(0.5, height, 0.01),
      arc(0.5, height, 0.03),
    ]);
    const hero = start([GROUND, prism([[0.5, 0], [30, 0], [30, height], ...face])], [0, 0, 0]);
    const fault = hero.walk(2, isFlat ? 0 : random.between(-0.8, 0.8), airborne) || endsAt(hero, height, 0.9);
    return fault && `${fault}, face ${face[0]} of ${face.length}`;
  },
  "passes a step under a lintel if it fits"(start, _, random) {
    const [sill, room, depth] = [
      random.pick([0.03, 0.1, 0.2, 0.3]),
      random.pick([1.83, 1.9, 2, 1.79]),
      random.pick([0.05, 0.2, 1]),
    ];
    const hero = start([GROUND, slab(0.5, 0, 0.5 + depth, sill), slab(0.5, sill + room, 0.5 + depth, 4)], [0, 0, 0]);
    const fault = hero.walk(2.8, 0, airborne) || (room > 1.8 ? endsAt(hero, 0, 1.8) : hero.feet[0] > 0.5 && "passes");
    return fault && `${fault}, ${[sill, room, depth]}`;
  },
  "does not roll up a ledge over stepHeight"(start, _, random) {
    const [stepHeight, height] = random.pick([
      [0, 0.2],
      [0.1, 0.2],
      [0, 0.05],
      [0.1, 0.11],
      [0.3, 0.32],
    ]);
    const hero = start([GROUND, slab(0.8, 0, 9, height)], [0, 0, 0], { radius: random.pick([0.6, 0.4]), stepHeight });
    return hero.walk(1.5, 0, () => (hero.feet[1] > CLOSE && `climbs ${height}`) || airborne(hero));
  },
  "falls from beyond a cliff's edge"(start, setUp, random) {
    const past = isRound(setUp) ? random.pick([0.305, 0.28, 0.25]) : 0.315;
    const hero = start([slab(-9, -random.pick([0.1, 9]), 0, 0)], [past, 0, 0]);
    for (let frame = 0; frame < setUp.hertz; frame++) hero.step(0, 0);
    return (hero.grounded || hero.feet[1] > -1) && `hangs at ${hero.feet}`;
  },
  "is grounded between two steep slopes"(start, { hertz }, random) {
    const [left, right] = random.pick([
      [60, 60],
      [55, 75],
      [80, 80],
      [60, 90],
    ]);
    const hero = start([hill(-left * DEGREE), hill(right * DEGREE)], [right === 90 ? -0.4 : -0.05, 2.5, 0]);
    for (let frame = 0; frame < 2 * hertz && !hero.step(0, 0).grounded; frame++);
    for (let frame = 0; frame < 10; frame++) {
      if (!hero.step(0, 0).grounded || length(hero.moved) > CLOSE) return `not at rest in ${[left, right]}`;
      if (hero.normal[1] < 1 - 1e-9) return `normal ${hero.normal}`;
    }
  },
  "comes straight up out of a tiled floor"(start, { isFlat, form }, random) {
    const rows = isFlat ? [0] : [-2, -1, 0, 1];
    const tiles = rows.flatMap((z) => repeat(4, (x) => slab(x - 2, -1, x - 1, 0, z, z + 1)));
    const feet = [
      random.pick([0, 0.2, 0.05]),
      -random.pick([0.02, 0.1, 0.35, 0.6]),
      isFlat ? 0 : random.pick([0, 0.1, 0.5]),
    ];
    const hero = start(tiles, feet).step(0, 0);
    return (
      (!hero.grounded || length(subtract(hero.feet, [feet[0], 0, feet[2]])) > 1e-3) &&
      `${form}: from ${feet} to ${hero.feet}`
    );
  },
  "passes over the body of the World that is itself"(start, setUp) {
    const hero = start([GROUND], [0, 0, 0]);
    if (setUp.form === "mesh") return;
    hero.level.add(hero.body());
    return Math.abs(hero.step().moved[0] - hero.asked[0]) > CLOSE && `moves by ${hero.moved}`;
  },
  "slides alike along every wall with up: null"(start, { isFlat }, random) {
    const angle = random.integer(0, 7) * 45 * DEGREE;
    const hero = start(
      [{ ...slab(-200, -3, 200, -1.5), pose: shifted(rotationAbout([0, 0, 1], angle), [0, 0.912, 0]) }],
      [0, 0, 0],
      { up: null },
    );
    const along = [Math.cos(angle), Math.sin(angle), 0];
    const [sign, reach] = [random.pick([-1, 1]), random.pick([2, 0.1])];
    const heading = angle - Math.PI / 2 + sign * 45 * DEGREE;
    for (let frame = 0; frame < 60; frame++) {
      if (hero.move(times([Math.cos(heading), Math.sin(heading), isFlat ? 0 : 0.1], reach)).grounded) return "grounded";
    }
    const progress = sign * (hero.feet[0] * along[0] + hero.feet[1] * along[1]);
    return Math.abs(progress - 60 * reach * Math.SQRT1_2) > 1e-3 && `goes ${progress}`;
  },
  "walks up and down stairs, from within its skin or with none"(start, { speed, hertz }, random) {
    const [rise, tread] = random.pick([
      [0.18, 0.28],
      [0.3, 0.3],
      [0.1, 0.15],
    ]);
    const options = random.pick([{}, { skin: 0 }]);
    const steps = repeat(4, (i) => slab(0.5 + i * tread, 0, 9, (i + 1) * rise));
    const hero = start([GROUND, ...steps], [0, "skin" in options ? 0 : -random.pick([0.003, 0.012]), 0], options);
    // A frame that passes several treads may drop by more than `snapDistance`.
    const isSteady = Math.ceil(speed / hertz / tread) * rise < STEP;
    const fault =
      hero.walk(3, 0, airborne) || endsAt(hero, 4 * rise, 1.5) || (isSteady && hero.walk(3.5, Math.PI, airborne));
    return fault || (isSteady && endsAt(hero, 0, -9));
  },
  "makes its whole step on a huge floor"(start, _, random) {
    const size = random.pick([1e3, 1e5, 1e6]);
    const hero = start([slab(-size, -1, size, 0, -size, size)], [0, 0, 0]);
    return hero.walk(
      0.5,
      0,
      () => airborne(hero) || (Math.abs(hero.moved[0] - hero.asked[0]) > CLOSE && `stalls on ${size}`),
    );
  },
  "lists no surface twice in a row among its hits"(start, { isFlat }, random) {
    const hero = start(
      [hill(random.pick([0, 0.3])), slab(1, -1, 2, 9), slab(-9, -9, 9, 9, 1, 2)].slice(0, isFlat ? 2 : 3),
      [0, 0.2, 0],
    );
    const repeats = ({ hits }) =>
      hits.some(
        (hit, i) =>
          i &&
          hit.body === hits[i - 1].body &&
          hit.triangle === hits[i - 1].triangle &&
          length([...hit.normal, 0].slice(0, 3).map((x, k) => x - (hits[i - 1].normal[k] ?? 0))) < 1e-3,
      );
    return hero.walk(3, isFlat ? 0 : 0.5, () => repeats(hero) && "repeats");
  },
};

export const IN_3D = {
  "stays grounded while it brushes a leaning wall downhill"(start, _, random) {
    const [lean, descent] = [random.pick([55, 60, 70, 80, 89]), random.pick([2, 2, 10, 25])];
    const wall = { ...GROUND, pose: shifted(rotationAbout([1, 0, 0], -lean * DEGREE), [0, 0, 0.5]) };
    const hero = start([hill(-descent * DEGREE), wall], [0, 0.15, 0]).move([0, -1, 0]);
    const fault = hero.walk(3, random.pick([10, 30, 60]) * DEGREE, airborne) || (hero.feet[0] < 1 && "stalls");
    return fault && `${fault} ${[lean, descent]}`;
  },
  "climbs a step beside a wall"(start, _, random) {
    const [height, heading] = [random.pick([0.18, 0.05, 0.35]), random.pick([1, 5, 20, 45, 70])];
    const hero = start([GROUND, slab(0.5, 0, 9, height), slab(-9, 0, 9, 3, 0.312, 1)], [0, 0, 0]);
    const fault = hero.walk(1.5 / Math.cos(heading * DEGREE), heading * DEGREE, airborne) || endsAt(hero, height, 0.9);
    return fault && `${fault} ${heading}`;
  },
  "keeps its heading across a slope"(start, _, random) {
    const heading = random.pick([45, 135, 20, 90, -70]) * DEGREE;
    const hero = start([hill(random.pick([30, 45, 10]) * DEGREE)], [0, 0.5, 0]).move([0, -1, 0]);
    return hero.walk(
      0.5,
      heading,
      ({ moved }) => airborne(hero) || (Math.abs(Math.atan2(moved[2], moved[0]) - heading) > 1e-3 && "veers"),
    );
  },
  "makes its whole step on a dense floor"(start, _, random) {
    const strips = repeat(60, (i) => slab(0.02 * i - 0.4, -0.01, 0.02 * (i + 1) - 0.4, 0, -1, 1));
    const hero = start(strips, [0, 0, 0]);
    return hero.walk(
      0.2,
      random.between(-1, 1),
      () => airborne(hero) || (Math.abs(hero.moved[0] - hero.asked[0]) > CLOSE && "stalls"),
    );
  },
};

function randomSolids(random, isFlat) {
  const { between } = random;
  return repeat(isFlat ? 4 : 9, () => {
    const turn = rotationAbout([0, 1, 0], isFlat ? random.pick([0, Math.PI]) : between(0, 7));
    const pose = shifted(turn, [between(-4, 4), 0, isFlat ? 0 : between(-3, 3)]);
    const [run, half, rise, tread] = [between(0.3, 2), between(0.2, 1.5), between(0.08, 0.3), between(0.2, 0.5)];
    const bottom = random.pick([0, 0, 0, between(1, 2.2)]);
    return random.pick([
      [slab(0, bottom, run, bottom + between(0.03, 1), -half, half, pose)],
      [
        prism(
          [
            [0, 0],
            [run, 0],
            [run, Math.min(3, run * Math.tan(between(5, 75) * DEGREE))],
          ],
          -half,
          half,
          pose,
        ),
      ],
      repeat(4, (i) => slab(i * tread, 0, 4 * tread, (i + 1) * rise, -half, half, pose)),
    ]);
  }).flat();
}

/** Walks and jumps through a random level of boxes, ramps and stairs. */
export function roam(start, { isFlat, hertz, speed }, random) {
  const hero = start([GROUND, ...randomSolids(random, isFlat)], [0, 3.5, 0]).move([0, -4, 0]);
  for (let leg = 0; leg < 8; leg++) {
    const away = Math.atan2(hero.feet[2], hero.feet[0]);
    const heading = isFlat
      ? length(hero.feet) > 3
        ? away + Math.PI
        : random.pick([0, Math.PI])
      : away + Math.PI + random.between(-1, 1);
    if (hero.grounded && random.integer(0, 3) === 0) hero.fall = -4;
    let [last, reversals, still] = [[0, 0, 0], 0, 0];
    for (let frame = 0; frame < Math.min(60, (3 * hertz) / speed); frame++) {
      const wasGrounded = hero.grounded;
      // A round foot on an edge hangs below it.
      const wasLow =
        hero.contacts.some(({ normal }) => hero.dir(normal)[1] > 0.65) &&
        wasGrounded &&
        hero.feet[1] + 0.312 * (1 - hero.normal[1]) < STEP - 0.01;
      const { moved, asked, grounded } = hero.step(heading);
      const run = Math.hypot(asked[0], asked[2]);
      const isBack = length(moved) > CLOSE && length(subtract(moved, times(last, -1))) < 0.2 * length(moved);
      reversals = isBack ? reversals + 1 : 0;
      still = !grounded && hero.fall > 0 && length(moved) < 1e-6 ? still + 1 : 0;
      last = moved;
      const faults = {
        stuck: hero.stuck,
        sinks: hero.gap() < 0.011,
        "passes through": length(moved) > 0.3 && hero.cast(times(moved, -1)) < 1,
        jitters: reversals > 2,
        hangs: still > 3,
        "rises too far": moved[1] > Math.max(0, asked[1]) + STEP + 1.2 * run + CLOSE,
        "too fast": Math.hypot(moved[0], moved[2]) > length(asked) + CLOSE + (wasGrounded ? 2 * Math.abs(moved[1]) : 0),
        "airborne on ground": !grounded && hero.cast([0, -1, 0]) < 0.9121,
        "leaves the ground": wasLow && !grounded && asked[1] <= 0 && hero.feet[1] < STEP - 0.01,
      };
      const fault = Object.keys(faults).find((name) => faults[name]);
      if (fault) return `${fault}: leg ${leg}, frame ${frame}, at ${hero.feet}, asked ${asked}, moved ${moved}`;
    }
  }
}
