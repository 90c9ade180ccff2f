// The shapes that stand for meshes in a mirrored World, by the option `shapeOf`.
import type { Object3D } from "three";
import { invalid } from "../runtime/error.js";
import type { Numbers, Vec3 } from "../runtime/types.js";
import { Shape } from "../shapes/any-shape.js";
import { BoxShape } from "../shapes/convex.js";
import { HullShape } from "../shapes/hull.js";
import type { Matrix } from "../shapes/pose.js";
import type { TrackedShape } from "./tracked-shape.js";

/** What `shapeOf` has chosen. Undefined is the mesh itself. */
export type Choice = "hull" | "box" | Shape | undefined;

export interface StandIn {
  shape: Shape;
  /** Where the shape's origin lies in the mesh's frame, if not at 0. */
  centre?: Vec3;
}

export function readChoice(object: Object3D, shapeOf: ((object: Object3D) => unknown) | undefined): Choice {
  const choice = shapeOf?.(object);
  if (choice === undefined || choice === "mesh") return undefined;
  if (choice === "hull" || choice === "box" || choice instanceof Shape) return choice;
  throw invalid("the result of shapeOf", '"mesh", "hull", "box", a shape without a pose, or undefined', choice);
}

/** The pose of the body for a mesh that has the pose `m`. */
export function poseOf(standIn: StandIn | undefined, m: Matrix): Matrix {
  if (!standIn?.centre) return m;
  const [x, y, z] = standIn.centre;
  return m.map((value, i) => (i < 12 || i === 15 ? value : m[i - 12] * x + m[i - 8] * y + m[i - 4] * z + value));
}

function boxAround(positions: Numbers): StandIn {
  const min = [Infinity, Infinity, Infinity];
  const max = [-Infinity, -Infinity, -Infinity];
  for (let i = 0; i < positions.length; i++) {
    min[i % 3] = Math.min(min[i % 3], positions[i]);
    max[i % 3] = Math.max(max[i % 3], positions[i]);
  }
  const centre = min.map((low, axis) => 0.5 * (low + max[axis])) as Vec3;
  const halfExtents = centre.map((middle, axis) => Math.max(middle - min[axis], max[axis] - middle));
  return { shape: new BoxShape({ halfExtents }), centre };
}

/** The hulls and boxes of one `sync`. Meshes that share their triangles share these too. */
export class StandIns {
  readonly #made = { hull: new Map<TrackedShape, StandIn>(), box: new Map<TrackedShape, StandIn>() };

  /** Takes the one of the `previous` sync, unless the vertices have moved. A mesh without triangles has none. */
  get(choice: Choice, tracked: TrackedShape, hasMoved: boolean, previous: StandIns): StandIn | undefined {
    if (typeof choice !== "string") return choice && { shape: choice };
    if (tracked.shape.triangleCount === 0) return undefined;
    let standIn = this.#made[choice].get(tracked) ?? (hasMoved ? undefined : previous.#made[choice].get(tracked));
    if (!standIn) {
      const positions = tracked.readUsedVertices();
      standIn = choice === "box" ? boxAround(positions) : { shape: new HullShape({ positions }) };
    }
    this.#made[choice].set(tracked, standIn);
    return standIn;
  }

  /** Frees those that `kept` does not have too. */
  dispose(kept?: StandIns): void {
    for (const kind of ["hull", "box"] as const) {
      for (const [tracked, standIn] of this.#made[kind]) {
        if (!kept || kept.#made[kind].get(tracked) !== standIn) standIn.shape.dispose();
      }
      this.#made[kind].clear();
    }
  }
}
