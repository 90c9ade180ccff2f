import { expect, onTestFinished, test } from "vitest";
import { Billiards } from "../../examples/billiards/simulation.ts";
import { BALL_RADIUS, CUE_SPOT, HALF_LENGTH, HALF_WIDTH, POCKETS } from "../../examples/billiards/table.ts";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

function shoot({ angle = 0, speed, places, ...settings }) {
  const game = Object.assign(new Billiards(places), settings);
  onTestFinished(() => game.dispose());
  game.strike(angle, speed);
  return game;
}

function run(game, steps, afterEach = () => {}) {
  for (let i = 0; i < steps; i++) {
    game.step();
    afterEach();
  }
  return game;
}

const between = (p, q) => Math.hypot(p[0] - q[0], p[1] - q[1]);
const smallestGap = (balls) =>
  Math.min(...balls.flatMap((a, i) => balls.slice(0, i).map((b) => between(a.position, b.position)))) - 2 * BALL_RADIUS;
const isOnCloth = ({ position }) =>
  (Math.abs(position[0]) <= HALF_LENGTH - BALL_RADIUS && Math.abs(position[1]) <= HALF_WIDTH - BALL_RADIUS) ||
  POCKETS.some((pocket) => between(pocket, position) < 0.14);

test.each([
  [0, 8],
  [0.013, 3],
  [-0.02, 14],
  [0.004, 200],
])("without friction, a break at the angle %d and %d m/s keeps its energy, and nothing overlaps", (angle, speed) => {
  const game = shoot({ angle, speed, friction: 0 });
  run(game, 2400 / speed, () => {
    // A potted ball keeps the velocity that it left with.
    const energy = game.balls.reduce((sum, { velocity: [x, y] }) => sum + x * x + y * y, 0);
    expect(Math.abs(energy / speed ** 2 - 1)).toBeLessThan(1e-9);
    expect(smallestGap(game.inPlay)).toBeGreaterThan(0);
    expect(game.balls.every(isOnCloth)).toBe(true);
  });
  expect(game.impacts).toBeGreaterThan(50);
});

test("a rerun gives the same bits, and friction brings the balls to rest", () => {
  const [first, second] = [0, 1].map(() => run(shoot({ angle: 0.01, speed: 8 }), 1400));
  const bits = ({ balls }) => new BigUint64Array(Float64Array.from(balls.flatMap((ball) => ball.position)).buffer);
  expect(bits(second)).toEqual(bits(first));
  expect(first.impacts).toBeGreaterThan(30);
  expect(first.isStill).toBe(true);
});

test.each([
  ["predict", 1, 0],
  ["predict", 12, 0],
  ["step", 1, 0],
  ["step", 12, 1],
])("the method %s at %d m/s misses a ball straight ahead %d times", (method, speed, misses) => {
  const places = [-0.3, 0].map((x) => [x, 0]);
  const game = run(shoot({ method, speed, places, friction: 0 }), 24 / speed);
  expect(game.misses).toBe(misses);
  // After 0.4 m, the cue ball has stopped dead and passed the rest on, or has gone through.
  const expected = misses ? [0.1, 0] : [-2 * BALL_RADIUS, 0.1 + 2 * BALL_RADIUS];
  for (const i of [0, 1]) expect(game.balls[i].position[0]).toBeCloseTo(expected[i], 6);
});

test("a cushion mirrors a shot, and the aim shows where", () => {
  const game = shoot({ angle: Math.PI / 2, speed: 6, places: [[0.4, 0]], friction: 0 });
  expect(game.aim(Math.PI / 2)[1]).toBeCloseTo(HALF_WIDTH - BALL_RADIUS, 6);
  expect(run(game, 10).balls[0].position[1]).toBeCloseTo(2 * (HALF_WIDTH - BALL_RADIUS) - 1, 6);
});

test.each(POCKETS)("the pocket at %d, %d takes the cue ball, which comes back to its spot", (x, y) => {
  const start = [x - 0.3 * Math.sign(x), y - 0.3 * Math.sign(y)];
  const game = run(shoot({ angle: Math.atan2(y - start[1], x - start[0]), speed: 2, places: [start] }), 20);
  expect(game.balls[0].position).toEqual(CUE_SPOT);
});

test.skipIf(hasNoBrowser)("on the page a click breaks, and stepping misses the same shot", async () => {
  const { page, figure, untilFigure } = await openDemo("billiards", { width: 300, height: 300 });
  expect(await figure("Impacts")).toBe("0");
  await page.mouse.click(190, 60);
  await untilFigure("Impacts", /^[1-9]/);
  expect(await figure("Missed impacts")).toBe("0");
  expect(await figure("Step")).toMatch(/ ms$/);
  for (const text of ["Step, then fix overlaps", "Rack", "Strike"]) {
    await page.getByText(text, { exact: true }).dispatchEvent("click");
  }
  await untilFigure("Missed impacts", /^[1-9]/);
});
