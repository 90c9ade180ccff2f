// The level stops the hero's box and the bullets' sweeps. Sprites meet each other pixel by pixel.
import {
  BoxShape,
  type CharacterOptions,
  CircleShape,
  moveCharacter,
  overlappingPixels,
  PolylineShape,
  TileMapShape,
  timeOfImpact,
  type Vec2,
  World,
} from "carom/2d";
import { BRICK, COLUMNS, EMPTY, FERRY, PLATFORMS, ROWS, runsOf, START, TILE, TILES } from "./level.js";
import { BAT, BULLET, GEM, HERO, type Sprite } from "./sprites.js";

export const STEP = 1 / 60;
const RUN_SPEED = 105;
const JUMP_SPEED = 320;
const GRAVITY = 900;
/** A tile and a half each step. */
const BULLET_SPEED = 1440;
const RELOAD_SECONDS = 0.15;
const [SOLID, ONE_WAY] = [1, 2];
const UP: Vec2 = [0, -1];

const BODY = new BoxShape({ halfExtents: [4, 7] });
const SHOT = new CircleShape({ radius: 1 });

export type Input = Partial<Record<"left" | "right" | "jump" | "drop" | "fire", boolean>>;
export interface Actor {
  sprite: Sprite;
  /** Of its middle. */
  position: Vec2;
}

export const cornerOf = ({ sprite, position: [x, y] }: Actor): Vec2 => [
  Math.round(x - sprite.width / 2),
  Math.round(y - sprite.height / 2),
];

function touches(a: Actor, b: Actor): boolean {
  const [[ax, ay], [bx, by]] = [cornerOf(a), cornerOf(b)];
  return overlappingPixels(a.sprite.mask, b.sprite.mask, [bx - ax, by - ay]) > 0;
}

const spawn = (sprite: Sprite, mark: RegExp): (Actor & { home: Vec2 })[] =>
  runsOf(mark).map(({ x, y }) => {
    const home: Vec2 = [x + TILE / 2, y + TILE / 2];
    return { sprite, position: home, home };
  });

function ferryPosition(time: number): Vec2 {
  const fraction = Math.sin((Math.PI * time) / FERRY.period) ** 2;
  return [FERRY.x + FERRY.travel[0] * fraction, FERRY.y + FERRY.travel[1] * fraction];
}

export class Platformer {
  readonly tiles = [...TILES];
  readonly hero = { sprite: HERO.right, position: START, facing: 1, fallSpeed: 0, isGrounded: false };
  /** Its left end. */
  ferry = ferryPosition(0);
  bats = spawn(BAT, /v/g);
  gems = spawn(GEM, /\*/g);
  bullets: (Actor & { direction: number })[] = [];
  /** Where bullets have lately ended. */
  sparks: { position: Vec2; time: number }[] = [];
  bites = 0;
  time = 0;
  private loadedAt = 0;
  private readonly world = new World();
  private readonly map = new TileMapShape({ columns: COLUMNS, rows: ROWS, tiles: TILES, tileSize: TILE });
  private readonly ledges = PLATFORMS.map(
    ({ x, y, width }) => new PolylineShape({ positions: [x, y, x + width, y], oneWay: UP }),
  );
  private readonly deck = new PolylineShape({ positions: [0, 0, FERRY.width, 0], oneWay: UP });
  private readonly ferryId = this.world.add(this.deck.at({ position: this.ferry }), { group: ONE_WAY });

  constructor() {
    this.world.add(this.map, { fixed: true, group: SOLID });
    for (const ledge of this.ledges) this.world.add(ledge, { fixed: true, group: ONE_WAY });
  }

  step(input: Input): void {
    const { hero } = this;
    this.time += STEP;
    const moved = { ids: [this.ferryId], from: [...this.ferry, 0] };
    this.ferry = ferryPosition(this.time);
    this.world.setPose(this.ferryId, { position: this.ferry });
    this.moveHero(input, moved);
    for (const bat of this.bats) {
      const phase = 1.3 * this.time + bat.home[1];
      bat.position = [bat.home[0] + 26 * Math.sin(phase), bat.home[1] + 5 * Math.sin(3 * phase)];
    }
    if (input.fire && this.time >= this.loadedAt) {
      this.bullets.push({ sprite: BULLET, position: hero.position, direction: hero.facing });
      this.loadedAt = this.time + RELOAD_SECONDS;
    }
    this.sparks = this.sparks.filter(({ time }) => this.time - time < 0.3);
    this.bullets = this.bullets.filter((bullet) => {
      const isFlying = this.fly(bullet, bullet.direction);
      if (!isFlying) this.sparks.push({ position: bullet.position, time: this.time });
      return isFlying;
    });
    this.gems = this.gems.filter((gem) => !touches(hero, gem));
    if (this.bats.some((bat) => touches(hero, bat))) {
      Object.assign(hero, { position: START, fallSpeed: 0, isGrounded: false });
      this.bites++;
    }
  }

  dispose(): void {
    for (const handle of [this.world, this.map, this.deck, ...this.ledges]) handle.dispose();
  }

  private moveHero({ left, right, jump, drop }: Input, moved: CharacterOptions["moved"]): void {
    const { hero } = this;
    const run = (right ? 1 : 0) - (left ? 1 : 0);
    hero.facing = run || hero.facing;
    hero.sprite = hero.facing > 0 ? HERO.right : HERO.left;
    hero.fallSpeed = jump && hero.isGrounded ? -JUMP_SPEED : hero.fallSpeed + GRAVITY * STEP;
    const options = { up: UP, moved, mask: drop ? SOLID : SOLID | ONE_WAY };
    const displacement: Vec2 = [run * RUN_SPEED * STEP, hero.fallSpeed * STEP];
    const { position, grounded, hits } = moveCharacter(this.world, BODY, hero.position, displacement, options);
    hero.position = position;
    hero.isGrounded = grounded && hero.fallSpeed >= 0;
    const hitsCeiling = hero.fallSpeed < 0 && hits.some(({ normal }) => normal[1] > 0.5);
    if (hero.isGrounded || hitsCeiling) hero.fallSpeed = 0;
  }

  /** Moves a bullet through one step, and says whether it flies on. */
  private fly(bullet: Actor, direction: number): boolean {
    const [x, y] = bullet.position;
    const travel = BULLET_SPEED * STEP;
    const sweep = SHOT.moving({ position: [x, y] }, { position: [x + direction * travel, y] });
    const wall = timeOfImpact(sweep, this.world, { mask: SOLID });
    for (let pixels = 0; pixels <= travel * (wall?.time ?? 1); pixels++) {
      bullet.position = [x + direction * pixels, y];
      const victim = this.bats.findIndex((bat) => touches(bullet, bat));
      if (victim < 0) continue;
      this.bats.splice(victim, 1);
      return false;
    }
    if (!wall) return true;
    const tile = wall.b.part;
    if (this.tiles[tile] === BRICK) {
      this.tiles[tile] = EMPTY;
      this.map.setTile(tile % COLUMNS, Math.floor(tile / COLUMNS), EMPTY);
    }
    return false;
  }
}
