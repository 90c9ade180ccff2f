// Billiards by two methods: predict each impact and advance to it, or step first and look for overlaps afterwards.
import { CircleShape, contacts, type Impact, intersects, PolylineShape, timeOfImpact, World } from "carom/2d";
import { BALL_RADIUS, CUE_SPOT, CUSHIONS, POCKET_RADIUS, POCKETS, type Point, rack } from "./table.js";

export const STEP = 1 / 60;
/** `slide` lets balls that have just bounced part. The separation keeps rounding from ever making them overlap. */
const TOUCH = { slide: true, separation: 1e-7, tolerance: 1e-9 };
/** After so many impacts the rest of a step is dropped, which is safe. A break needs far fewer. */
const MOST_IMPACTS = 1000;
const BISECTIONS = 20;

const BALL = new CircleShape({ radius: BALL_RADIUS });
const RAIL = new PolylineShape({ positions: CUSHIONS.flat(), loop: true });
/** A ball touches this when its centre is over the hole. */
const POCKET = new CircleShape({ radius: POCKET_RADIUS - BALL_RADIUS });

export interface Ball {
  id: number;
  position: Point;
  velocity: Point;
  isPotted: boolean;
}
type Touch = Pick<Impact, "a" | "b" | "normal">;

const after = ({ position: [x, y], velocity: [vx, vy] }: Ball, seconds: number): Point => [
  x + vx * seconds,
  y + vy * seconds,
];

export class Billiards {
  method: "predict" | "step" = "predict";
  /** How much a rolling ball slows, in m/s². */
  friction = 0.35;
  impacts = 0;
  /** The steps in which stepping saw nothing, though something was hit. */
  misses = 0;
  readonly balls: Ball[];
  private readonly world = new World();
  private readonly pockets = POCKETS.map((position) => this.world.add(POCKET.at({ position }), { fixed: true }));

  constructor(places = rack()) {
    this.world.add(RAIL, { fixed: true });
    this.balls = places.map((position) => this.place(position));
  }

  get inPlay(): Ball[] {
    return this.balls.filter((ball) => !ball.isPotted);
  }

  get isStill(): boolean {
    return this.inPlay.every(({ velocity }) => velocity[0] === 0 && velocity[1] === 0);
  }

  strike(angle: number, speed: number): void {
    this.balls[0].velocity = [speed * Math.cos(angle), speed * Math.sin(angle)];
  }

  /** Where the cue ball would be at its first impact. */
  aim(angle: number): Point {
    const [cue] = this.balls;
    const shot: Ball = { ...cue, velocity: [3 * Math.cos(angle), 3 * Math.sin(angle)] };
    const motion = BALL.moving({ position: cue.position }, { position: after(shot, 1) });
    return after(shot, timeOfImpact(motion, this.world, { ...TOUCH, exclude: [cue.id] })?.time ?? 1);
  }

  step(): void {
    let left = STEP;
    for (let round = 0; left > 0 && round < MOST_IMPACTS; round++) {
      const [seconds, touches] = this.method === "predict" ? this.predict(left) : this.bisect(left);
      this.world.setPoseBatch(...this.posesAfter(seconds));
      for (const ball of this.inPlay) ball.position = after(ball, seconds);
      for (const touch of touches) this.bounce(touch);
      left -= seconds;
    }
    for (const ball of this.inPlay) {
      const speed = Math.hypot(...ball.velocity);
      const kept = speed > this.friction * STEP ? 1 - (this.friction * STEP) / speed : 0;
      ball.velocity = [ball.velocity[0] * kept, ball.velocity[1] * kept];
      // Only stepping lets a ball through a cushion.
      if (Math.hypot(...ball.position) > 2) this.pot(ball);
    }
    if (this.balls[0].isPotted && this.isStill) this.returnCueBall();
  }

  dispose(): void {
    this.world.dispose();
  }

  /** A priori: the time to the next impact, however fast the balls are. */
  private predict(seconds: number): [number, Touch[]] {
    const impacts = this.world.predict(...this.posesAfter(seconds), { ...TOUCH, limit: 1 });
    return [seconds * (impacts[0]?.time ?? 1), impacts];
  }

  /** A posteriori: if anything overlaps at the end, halve the time until the moment of contact is found. */
  private bisect(seconds: number): [number, Touch[]] {
    const wouldHit = this.predict(seconds)[1].length > 0; // Only to keep the score.
    let touches = this.overlapsAfter(seconds);
    if (touches.length === 0) {
      if (wouldHit) this.misses++;
      return [seconds, []];
    }
    let [clear, overlapping] = [0, seconds];
    for (let i = 0; i < BISECTIONS; i++) {
      const middle = (clear + overlapping) / 2;
      const found = this.overlapsAfter(middle);
      if (found.length === 0) clear = middle;
      else [overlapping, touches] = [middle, found];
    }
    return [clear, touches];
  }

  private overlapsAfter(seconds: number): Touch[] {
    this.world.setPoseBatch(...this.posesAfter(seconds));
    return this.inPlay.flatMap((ball) =>
      contacts(BALL.at({ position: after(ball, seconds) }), this.world, { exclude: [ball.id] }).map((contact) => ({
        ...contact,
        a: { body: ball.id, part: -1 },
      })),
    );
  }

  private posesAfter(seconds: number): [ids: number[], poses: number[]] {
    const balls = this.inPlay;
    return [balls.map(({ id }) => id), balls.flatMap((ball) => [...after(ball, seconds), 0])];
  }

  /** Equal balls swap their velocities along the normal, and a cushion reverses it. */
  private bounce({ a, b, normal: [nx, ny] }: Touch): void {
    const [first, second] = [a, b].map(({ body }) => this.inPlay.find(({ id }) => id === body));
    const ball = first ?? second;
    if (!ball) return;
    if (this.pockets.includes(a.body) || this.pockets.includes(b.body)) {
      this.pot(ball);
      return;
    }
    const along = (it?: Ball): number => (it ? it.velocity[0] * nx + it.velocity[1] * ny : 0);
    const change = (along(second) - along(first)) * (first && second ? 1 : 2);
    if (change <= 0) return;
    if (first) first.velocity = [first.velocity[0] + change * nx, first.velocity[1] + change * ny];
    if (second) second.velocity = [second.velocity[0] - change * nx, second.velocity[1] - change * ny];
    this.impacts++;
  }

  private place(position: Point): Ball {
    return { id: this.world.add(BALL.at({ position })), position, velocity: [0, 0], isPotted: false };
  }

  private pot(ball: Ball): void {
    ball.isPotted = true;
    this.world.remove(ball.id);
  }

  private returnCueBall(): void {
    const position: Point = [...CUE_SPOT];
    while (intersects(BALL.at({ position }), this.world)) position[0] += BALL_RADIUS;
    this.balls[0] = this.place(position);
  }
}
