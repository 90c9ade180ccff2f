import { expect, onTestFinished, test } from "vitest";
import { BRICK, COLUMNS, EMPTY, FERRY, START, TILE } from "../../examples/platformer/level.ts";
import { cornerOf, Platformer, STEP } from "../../examples/platformer/simulation.ts";
import { hasNoBrowser, openDemo } from "../support/gallery.js";

function gameAt(position = START) {
  const game = new Platformer();
  onTestFinished(() => game.dispose());
  game.hero.position = position;
  return game;
}

function play(game, steps, input = {}) {
  for (let i = 0; i < steps; i++) game.step(input);
}

const feetRow = ({ hero }) => (hero.position[1] + 7) / TILE;

test("the hero runs over the seams of tiles at full speed, until a wall", () => {
  const game = gameAt();
  play(game, 30);
  play(game, 60, { right: true });
  expect(game.hero.position[0]).toBeCloseTo(START[0] + 105, 6);
  play(game, 60, { right: true });
  expect(game.hero.position[0]).toBeCloseTo(11 * TILE - 4, 0);
  expect(feetRow(game)).toBeCloseTo(18, 1);
});

test("the hero jumps up through a platform, stands on it, and drops through it", () => {
  const game = gameAt([8.5 * TILE, 17 * TILE]);
  play(game, 30);
  play(game, 1, { jump: true });
  play(game, 90);
  expect(feetRow(game)).toBeCloseTo(15, 1);
  play(game, 60, { drop: true });
  expect(feetRow(game)).toBeCloseTo(18, 1);
});

test("the hero rides the ferry there and back, grounded in every step, and drops through it", () => {
  const game = gameAt([FERRY.x + TILE, FERRY.y - 7.2]);
  play(game, 5);
  const along = game.hero.position[0] - game.ferry[0];
  let furthest = 0;
  for (let step = 0; step < FERRY.period / STEP; step++) {
    game.step({});
    const [x, y] = game.hero.position;
    expect(game.hero.isGrounded).toBe(true);
    expect(x - game.ferry[0]).toBeCloseTo(along, 4);
    expect(game.ferry[1] - y).toBeCloseTo(7.16, 4);
    furthest = Math.max(furthest, x);
  }
  expect(furthest).toBeCloseTo(FERRY.x + along + FERRY.travel[0], 3);
  play(game, 12, { drop: true });
  expect(game.hero.position[1]).toBeGreaterThan(game.ferry[1]);
});

test("a ceiling ends a jump", () => {
  const game = gameAt([1.5 * TILE, 14 * TILE + 8]);
  game.hero.fallSpeed = -300;
  play(game, 2);
  expect(game.hero.position[1]).toBeCloseTo(14 * TILE + 7, 0);
  expect(game.hero.fallSpeed).toBeGreaterThanOrEqual(0);
});

test("a bullet, faster than a tile a step, breaks the first brick only, and two open the way to a gem", () => {
  const game = gameAt([16 * TILE, 17.5 * TILE]);
  const gems = game.gems.length;
  const bricks = () => game.tiles.slice(17 * COLUMNS + 19, 17 * COLUMNS + 21);
  play(game, 1, { fire: true });
  play(game, 90, { right: true });
  expect(bricks()).toEqual([EMPTY, BRICK]);
  expect(game.gems.length).toBe(gems);
  play(game, 1, { fire: true });
  play(game, 60, { right: true });
  expect(bricks()).toEqual([EMPTY, EMPTY]);
  expect(game.gems.length).toBe(gems - 1);
});

test("a bullet hits a bat from any distance", () => {
  for (let back = 30; back < 54; back++) {
    const game = gameAt();
    play(game, 1);
    const [bat] = game.bats;
    game.hero.position = [bat.position[0] - back, bat.position[1]];
    play(game, 4, { fire: true });
    expect(game.bats).not.toContain(bat);
  }
});

test("a bat bites exactly when two drawn pixels coincide", () => {
  const pixelsOf = (actor) => {
    const [left, top] = cornerOf(actor);
    const { width, height, data } = actor.sprite;
    const drawn = [...Array(width * height).keys()].filter((i) => data[4 * i + 3] > 0);
    return drawn.map((i) => `${left + (i % width)} ${top + Math.floor(i / width)}`);
  };
  const game = gameAt();
  play(game, 1);
  const [bat] = game.bats;
  const batPixels = new Set(pixelsOf(bat));
  const outcomes = [0, 0];
  // The boxes overlap at all of these places.
  for (let dx = -21; dx <= 21; dx += 3) {
    for (let dy = -14; dy <= 14; dy += 2) {
      const position = [Math.round(bat.position[0]) + dx, Math.round(bat.position[1]) + dy];
      Object.assign(game.hero, { position, fallSpeed: 0 });
      const bites = Number(pixelsOf(game.hero).some((pixel) => batPixels.has(pixel)));
      Object.assign(game, { time: 0, bites: 0 });
      game.step({ drop: true });
      expect(game.bites, `${dx}, ${dy}`).toBe(bites);
      outcomes[bites]++;
    }
  }
  expect(Math.min(...outcomes)).toBeGreaterThan(30);
});

test.skipIf(hasNoBrowser)("on the page the hero runs to the wall, and Restart brings it back", async () => {
  const { page, figure, untilFigure } = await openDemo("platformer");
  await page.keyboard.down("ArrowLeft");
  await untilFigure("Position", /^20, 281$/);
  await page.keyboard.up("ArrowLeft");
  expect(await figure("Step")).toMatch(/ ms$/);
  await page.getByText("Restart").click();
  await untilFigure("Position", /^40,/);
});
