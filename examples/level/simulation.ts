// A character, a lift, bullets and a car in one World, with hills, and a wall of voxels that bullets dig into. Bullets
// and the car can be tested along their paths or only at each step's end.
import {
  BoxShape,
  CapsuleShape,
  type CharacterOptions,
  HeightFieldShape,
  HullShape,
  intersects,
  moveCharacter,
  SphereShape,
  sweepSphere,
  timeOfImpact,
  type Vec3,
  VoxelShape,
  World,
} from "carom";
import { BRICKS, HILLS, hillHeights, LIFT, PIECES, TOWER_HEIGHT, TRACK } from "./layout.js";

export const STEP = 1 / 60;
export const HERO = { radius: 0.4, halfHeight: 0.5 };
export const CAR_HALF_EXTENTS: Vec3 = [1.5, 0.45, 0.8];
export const BULLET_SPEED = 150;

const GRAVITY = 20;
const WALK_SPEED = 5;
const JUMP_SPEED = 7.5;
const START: Vec3 = [-4.5, 0, 2];
const MUZZLE_HEIGHT = 1.3;
const BULLET_RADIUS = 0.05;
const BULLET_STEPS = 30;
/** A bullet takes out the voxels whose centres are this near to where it stops. */
const BLAST_RADIUS = 0.5;
const CAR_HEIGHT = 0.65;
const CAR_REBOUND_SPEED = 5;
const CAR_BRAKING = 8;

export interface Controls {
  /** The direction to walk in, along x and z. Anything longer than 1 is full speed. */
  walk: [number, number];
  jump: boolean;
}

export interface Bullet {
  position: Vec3;
  velocity: Vec3;
  /** Where it has been, the muzzle first. */
  trail: Vec3[];
  stopped: boolean;
}

const ahead = (from: Vec3, velocity: Vec3, time: number): Vec3 => [
  from[0] + velocity[0] * time,
  from[1] + velocity[1] * time,
  from[2] + velocity[2] * time,
];

export const carPosition = (x: number): Vec3 => [x, CAR_HEIGHT, TRACK.z];

/** The lift's middle. It goes from resting on the ground to level with the tower. */
function liftPosition(time: number): Vec3 {
  const half = LIFT.halfExtents[1];
  const fraction = Math.sin((Math.PI * time) / LIFT.period) ** 2;
  return [LIFT.x, half + (TOWER_HEIGHT - 2 * half) * fraction, LIFT.z];
}

const matrixAt = (position: Vec3): number[] => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, ...position, 1];

export class Level {
  continuous = true;
  readonly hero = { position: START, rise: 0, grounded: false };
  /** `trail` is where it stood at each step of its run. */
  readonly car = {
    x: TRACK.start,
    speed: 0,
    trail: [] as number[],
    outcome: "ready" as "ready" | "driving" | "stopped" | "through",
  };
  lift = liftPosition(0);
  bullets: Bullet[] = [];
  readonly shots = { stopped: 0, through: 0 };
  readonly world = new World();
  readonly pieces = PIECES.map(({ kind, positions }) => ({ kind, shape: new HullShape({ positions }) }));
  readonly hills = new HeightFieldShape({ ...HILLS, heights: hillHeights() });
  readonly bricks = new VoxelShape({ ...BRICKS, voxels: new Uint8Array(BRICKS.size.reduce((a, b) => a * b)).fill(1) });
  /** How many voxels bullets have taken out. */
  dug = 0;

  // Posed so that the character's position is at its feet.
  private readonly heroBody = new CapsuleShape(HERO).at({ position: [0, HERO.halfHeight + HERO.radius, 0] });
  private readonly bulletShape = new SphereShape({ radius: BULLET_RADIUS });
  private readonly carShape = new BoxShape({ halfExtents: CAR_HALF_EXTENTS });
  private readonly carId = this.world.add(this.carShape.at({ position: carPosition(TRACK.start) }));
  private readonly liftId = this.world.add(new BoxShape({ halfExtents: LIFT.halfExtents }).at({ position: this.lift }));
  private readonly bricksId = this.world.add(this.bricks.at({ position: BRICKS.position }), { fixed: true });
  private time = 0;
  private readonly wall = this.pieces.filter(({ kind }) => kind === "wall")[0].shape;

  constructor() {
    for (const { shape } of this.pieces) this.world.add(shape, { fixed: true });
    this.world.add(this.hills.at({ position: HILLS.position }), { fixed: true });
  }

  /** Fires from the character towards a point. The muzzle itself gives no direction, and so no bullet. */
  fire(target: Vec3, speed = BULLET_SPEED): Bullet | null {
    const position = ahead(this.hero.position, [0, 1, 0], MUZZLE_HEIGHT);
    const aim = ahead(target, position, -1);
    const length = Math.hypot(...aim);
    if (length === 0) return null;
    const bullet = { position, velocity: ahead([0, 0, 0], aim, speed / length), trail: [position], stopped: false };
    this.bullets.push(bullet);
    return bullet;
  }

  /** Puts the car on the start line, at this many metres a second. */
  drive(speed: number): void {
    Object.assign(this.car, { x: TRACK.start, speed, trail: [], outcome: "driving" });
  }

  step(controls: Controls = { walk: [0, 0], jump: false }): void {
    const from = [this.lift, carPosition(this.car.x)].flatMap(matrixAt);
    this.time += STEP;
    this.lift = liftPosition(this.time);
    this.world.setPose(this.liftId, { position: this.lift });
    this.moveCar();
    this.moveHero(controls, { ids: [this.liftId, this.carId], from });
    this.bullets = this.bullets.filter(({ stopped, trail }) => !stopped && trail.length <= BULLET_STEPS);
    for (const bullet of this.bullets) this.moveBullet(bullet);
  }

  /** The bodies in `moved` carry and push the character. */
  private moveHero({ walk: [x, z], jump }: Controls, moved: CharacterOptions["moved"]): void {
    const { hero } = this;
    hero.rise = jump && hero.grounded ? JUMP_SPEED : hero.rise - GRAVITY * STEP;
    const stride = (WALK_SPEED * STEP) / Math.max(1, Math.hypot(x, z));
    const displacement: Vec3 = [x * stride, hero.rise * STEP, z * stride];
    const result = moveCharacter(this.world, this.heroBody, hero.position, displacement, { moved });
    hero.position = result.position;
    hero.grounded = result.grounded;
    if (hero.grounded && hero.rise < 0) hero.rise = 0;
    const fellOff = hero.position[1] < -15;
    if (fellOff || result.stuck) Object.assign(hero, { position: START, rise: 0 });
  }

  private moveBullet(bullet: Bullet): void {
    const from = bullet.position;
    const to = ahead(from, bullet.velocity, STEP);
    if (this.continuous) {
      const impact = sweepSphere(this.world, from, to, BULLET_RADIUS);
      bullet.stopped = impact !== null;
      bullet.position = impact ? ahead(from, bullet.velocity, STEP * impact.time) : to;
      if (impact?.b.body === this.bricksId) this.dig(bullet.position);
    } else {
      const bodies = this.world.overlapping(this.bulletShape.at({ position: to }));
      bullet.stopped = bodies.length > 0;
      bullet.position = to;
      if (bodies.includes(this.bricksId)) this.dig(to);
    }
    bullet.trail.push(bullet.position);

    // Only for the score: the path crossed the wall, and the bullet is clear of it.
    const crossed = sweepSphere(this.wall, from, bullet.position, 0) !== null;
    if (crossed && !intersects(this.bulletShape.at({ position: bullet.position }), this.wall)) this.shots.through++;
    else if (bullet.stopped) this.shots.stopped++;
  }

  /** The World follows the edits by itself. */
  private dig(point: Vec3): void {
    const centre = point.map((value, axis) => (value - BRICKS.position[axis]) / BRICKS.cellSize - 0.5);
    const reach = BLAST_RADIUS / BRICKS.cellSize;
    const [low, high] = [-reach, reach].map((offset) => centre.map((value) => Math.round(value + offset)));
    for (let z = low[2]; z <= high[2]; z++) {
      for (let y = low[1]; y <= high[1]; y++) {
        for (let x = low[0]; x <= high[0]; x++) {
          if (Math.hypot(x - centre[0], y - centre[1], z - centre[2]) > reach || !this.bricks.isSolid(x, y, z))
            continue;
          this.bricks.setVoxel(x, y, z, 0);
          this.dug++;
        }
      }
    }
  }

  private moveCar(): void {
    const { car } = this;
    if (car.speed === 0) return;
    if (car.outcome === "driving") car.trail.push(car.x);
    else car.speed = Math.min(0, car.speed + CAR_BRAKING * STEP);

    const end = Math.min(car.x + car.speed * STEP, TRACK.end);
    const time = this.carImpactTime(car.x, end);
    car.x += (end - car.x) * (time ?? 1);
    // The discrete test finds the wall only once the car is in it, and there the car stays.
    if (time !== null) Object.assign(car, { speed: this.continuous ? -CAR_REBOUND_SPEED : 0, outcome: "stopped" });
    else if (car.x >= TRACK.end) Object.assign(car, { speed: 0, outcome: "through" });
    this.world.setPose(this.carId, { position: carPosition(car.x) });
  }

  /** The part of the move that the car has made when it is found to hit something, or null. */
  private carImpactTime(start: number, end: number): number | null {
    const from = { position: carPosition(start) };
    const to = { position: carPosition(end) };
    const exclude = [this.carId];
    if (!this.continuous) return intersects(this.carShape.at(to), this.world, { exclude }) ? 1 : null;
    // With `slide`, a car that touches the wall is free to roll back from it.
    return timeOfImpact(this.carShape.moving(from, to), this.world, { exclude, slide: true })?.time ?? null;
  }
}
