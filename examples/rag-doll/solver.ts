import { World } from "carom";
import { Vector3 } from "three";
import type { RigidBody } from "./body.js";
import type { Constraint } from "./joints.js";
import { Row, STEP } from "./row.js";

const GRAVITY = 9.81;
const FRICTION = 0.35;
const AIR_DRAG = { velocity: 0.05, spin: 0.6 };
/** Contacts are asked for across this gap, so that a body is slowed before it touches and never has to be dug out. */
const MARGIN = 0.05;
const PASSES = { mending: 12, settling: 4 };

interface Touch {
  push: Row;
  slides: [Row, Row];
}

const [pointA, pointB, normal, tangent] = Array.from({ length: 4 }, () => new Vector3());

/** Sequential impulses over the contacts that a World finds. No body is ever put to sleep. */
export class Solver {
  readonly world = new World();
  /** By their ids in the world. */
  readonly bodies: RigidBody[] = [];
  readonly constraints = new Set<Constraint>();
  /** The pairs and contacts of the last step. */
  readonly detection = this.world.detect({ margin: MARGIN, include: ["contacts"] });
  /** What the last step took. */
  readonly milliseconds = { detect: 0, solve: 0 };
  private touches = new Map<string, Touch>();

  add(body: RigidBody): number {
    this.bodies.push(body);
    return this.world.add(body.shape.at(body.matrix), { fixed: body.inverseMass === 0 });
  }

  step(): void {
    const start = performance.now();
    this.bodies.forEach((body, id) => {
      if (body.inverseMass > 0) this.world.setPose(id, body.matrix);
    });
    this.world.detect({ margin: MARGIN, out: this.detection });
    const detected = performance.now();

    const moving = this.bodies.filter((body) => body.inverseMass > 0);
    for (const { velocity, spin } of moving) {
      velocity.y -= GRAVITY * STEP;
      velocity.multiplyScalar(1 - AIR_DRAG.velocity * STEP);
      spin.multiplyScalar(1 - AIR_DRAG.spin * STEP);
    }
    const rows: Row[] = [];
    for (const constraint of this.constraints) constraint.addRows(rows);
    this.addContactRows(rows);
    for (const row of rows) row.apply(row.impulse);
    for (let pass = 0; pass < PASSES.mending; pass++) this.pass(rows, true);
    for (const body of moving) body.move(STEP);
    for (let pass = 0; pass < PASSES.settling; pass++) this.pass(rows, false);

    this.milliseconds.detect = detected - start;
    this.milliseconds.solve = performance.now() - detected;
  }

  private pass(rows: Row[], mending: boolean): void {
    for (const { push, slides } of this.touches.values())
      for (const slide of slides) slide.limit(FRICTION * push.impulse);
    for (const row of rows) row.solve(mending);
  }

  private addContactRows(rows: Row[]): void {
    const { current, contacts } = this.detection;
    const touches = new Map<string, Touch>();
    for (let pair = 0; pair < current.count; pair++) {
      const idA = current.pairs[2 * pair];
      const idB = current.pairs[2 * pair + 1];
      const row = (): Row => new Row(this.bodies[idA], this.bodies[idB]);
      for (let k = contacts.offsets[pair]; k < contacts.offsets[pair + 1]; k++) {
        // A contact keeps its id while the same features touch, so it finds its rows and their impulses again.
        const key = `${idA} ${idB} ${contacts.id[k]}`;
        const touch: Touch = this.touches.get(key) ?? { push: row(), slides: [row(), row()] };
        touches.set(key, touch);
        pointA.fromArray(contacts.pointA, 3 * k);
        pointB.fromArray(contacts.pointB, 3 * k);
        normal.fromArray(contacts.normal, 3 * k);
        if (Math.abs(normal.x) < 0.6) tangent.set(0, normal.z, -normal.y).normalize();
        else tangent.set(normal.y, -normal.x, 0).normalize();
        rows.push(
          touch.slides[0].along(tangent, pointA, pointB),
          touch.slides[1].along(tangent.cross(normal), pointA, pointB),
          touch.push.along(normal, pointA, pointB).keepOpen(-contacts.depth[k]),
        );
      }
    }
    this.touches = touches;
  }
}
