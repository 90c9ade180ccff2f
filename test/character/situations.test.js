// CAROM_SET_UPS sets how many random set-ups each situation gets. The full run is 400.
import { test } from "vitest";
import { expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { randomSetUp, startHero } from "./hero.js";
import { ANYWHERE, IN_3D, roam } from "./situations.js";

const SEEDS = repeat(Number(process.env.CAROM_SET_UPS ?? 5), (i) => 24 + i);

function expectRight(situation, dimensions, seeds = SEEDS) {
  expectNoFaults(seeds, (seed) => {
    const random = seededRandom(seed);
    const setUp = randomSetUp(random, dimensions);
    const fault = situation((...rest) => startHero(setUp, random, ...rest), setUp, random);
    return fault && `${fault} ${JSON.stringify(setUp)}`;
  });
}

for (const dimensions of [3, 2]) {
  for (const [name, situation] of Object.entries(dimensions === 3 ? { ...ANYWHERE, ...IN_3D } : ANYWHERE)) {
    test(`in ${dimensions}D, a character ${name}`, () => expectRight(situation, dimensions));
  }
  test(`in ${dimensions}D, a character roams random levels without a fault`, () => expectRight(roam, dimensions));
}

test("a character gains no speed or height, and keeps its ground, where steps, steep slopes and wedges meet", () => {
  expectRight(roam, 3, [5, 14, 21, 91, 94, 300, 377]);
});

test("a round foot does not jitter between an edge and a wall", () => {
  expectRight(roam, 3, [604, 665, 782, 842]);
});
