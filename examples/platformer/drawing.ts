// Draws the game at one canvas pixel for each of its own. The page enlarges it.
import { BRICK, COLUMNS, EMPTY, FERRY, PLATFORMS, ROWS, TILE } from "./level.js";
import { type Actor, cornerOf, type Platformer } from "./simulation.js";
import type { Sprite } from "./sprites.js";

const [WIDTH, HEIGHT] = [COLUMNS * TILE, ROWS * TILE];

function newPen(width: number, height: number): CanvasRenderingContext2D {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext(
    "2d",
  ) as CanvasRenderingContext2D;
}

const pen = newPen(WIDTH, HEIGHT);
export const { canvas } = pen;
const images = new Map<Sprite, HTMLCanvasElement>();

function fill(colour: string | CanvasGradient, x: number, y: number, width: number, height: number): void {
  pen.fillStyle = colour;
  pen.fillRect(Math.round(x), Math.round(y), width, height);
}

function drawSky(): void {
  const dusk = pen.createLinearGradient(0, 0, 0, HEIGHT);
  for (const [i, colour] of ["#171d3a", "#3b3566", "#c9736b"].entries()) dusk.addColorStop(i / 2, colour);
  fill(dusk, 0, 0, WIDTH, HEIGHT);
  for (let star = 0; star < 50; star++) fill("#f3ecdc88", (star * star * 37) % WIDTH, (star * 53) % 170, 1, 1);
  for (const [layer, colour] of ["#55406b", "#3c3258"].entries()) {
    for (let x = 0; x < WIDTH; x += 2) {
      fill(colour, x, 215 + 32 * layer + 18 * Math.sin(x / 41 + 2 * layer) + 7 * Math.sin(x / 13 + layer), 2, HEIGHT);
    }
  }
}

function drawTiles(tiles: number[]): void {
  tiles.forEach((tile, i) => {
    const [x, y] = [(i % COLUMNS) * TILE, Math.floor(i / COLUMNS) * TILE];
    if (tile === EMPTY) return;
    if (tile === BRICK) {
      fill("#6e3528", x, y, TILE, TILE);
      for (let row = 0; row < 4; row++) {
        fill("#d0784a", x, y + 4 * row, TILE, 3);
        fill("#6e3528", x + (row % 2 ? 3 : 11), y + 4 * row, 1, 3);
      }
      return;
    }
    fill("#1c2431", x, y, TILE, TILE);
    fill("#2c3748", x + ((i * 7) % 11), y + 5 + ((i * 5) % 9), 4, 2);
    if (tiles[i - COLUMNS] !== EMPTY) return;
    fill("#1f8478", x, y, TILE, 4);
    fill("#35c4b0", x, y, TILE, 2);
  });
}

function drawPlatform(colour: string, x: number, y: number, width: number): void {
  fill(colour, x, y, width, 2);
  for (let along = 1; along < width; along += 8) fill("#a8682a", x + along, y + 2, 6, 2);
}

function drawActor(actor: Actor, showsBox: boolean): void {
  const { sprite } = actor;
  const [x, y] = cornerOf(actor);
  let image = images.get(sprite);
  if (!image) {
    const stamp = newPen(sprite.width, sprite.height);
    stamp.putImageData(new ImageData(sprite.data, sprite.width), 0, 0);
    image = stamp.canvas;
    images.set(sprite, image);
  }
  if (showsBox) fill("#ffffff40", x, y, sprite.width, sprite.height);
  pen.drawImage(image, x, y);
}

export function draw(game: Platformer, showsBoxes: boolean): void {
  drawSky();
  drawTiles(game.tiles);
  for (const { x, y, width } of PLATFORMS) drawPlatform("#ffb547", x, y, width);
  drawPlatform("#f3ecdc", ...game.ferry, FERRY.width);
  for (const { position, direction } of game.bullets) {
    fill("#ffb54799", position[0] - (direction > 0 ? 14 : 0), position[1] - 1, 14, 2);
  }
  for (const actor of [...game.gems, ...game.bats, ...game.bullets, game.hero]) drawActor(actor, showsBoxes);
  for (const { position, time } of game.sparks) {
    const radius = 2 + 40 * (game.time - time);
    for (let i = 0; i < 7; i++)
      fill("#ffe2a8", position[0] + radius * Math.cos(i), position[1] + radius * Math.sin(i), 1, 1);
  }
}
