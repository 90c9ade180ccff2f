// FeatureTracker: keeps the closest features of two polyhedra between calls, as the start of the next Lin-Canny walk.
import { TRACKER_BYTES } from "../../assembly/memory/records.js";
import { TRACKED_DISTANCE, TRACKED_POINT_A, TRACKED_POINT_B, TRACKED_SLOTS } from "../../assembly/memory/results.js";
import { invalid } from "../runtime/error.js";
import { type OwnedBlocks, Resource, recordOf, STATE } from "../runtime/handle.js";
import { call } from "../runtime/runtime.js";
import type { Scratch } from "../runtime/scratch.js";
import type { Vec3 } from "../runtime/types.js";
import { writeBodyOfRecord } from "../shapes/body.js";
import { BoxShape } from "../shapes/convex.js";
import { HullShape } from "../shapes/hull.js";
import type { Pose } from "../shapes/pose.js";
import { poseFor } from "../shapes/shape.js";

export interface Feature {
  kind: "vertex" | "edge" | "face";
  /**
   * Indices into the hull's input points, the lowest first. A face's vertices run counter-clockwise from outside, in
   * the shape's local coordinates. For a box, bits 0, 1 and 2 of an index mean +x, +y and +z.
   */
  vertices: number[];
}

/** @inline */
export interface ClosestFeatures {
  distance: number;
  pointA: Vec3;
  pointB: Vec3;
  featureA: Feature;
  featureB: Feature;
}

/** In the order of the FEATURE codes. */
const KINDS = ["vertex", "edge", "face"] as const;

interface Tracked {
  shape: HullShape | BoxShape;
  /** The address of the hull, whose radius is ignored. A box gets a hull of its eight corners. */
  core: number;
  /** Room for its largest feature, as u32: the kind, the number of vertices, and the vertices. */
  featureBytes: number;
}

function hullOfBox({ halfExtents }: BoxShape): HullShape {
  const coordinate = (corner: number, axis: number): number => ((corner >> axis) & 1 ? 1 : -1) * halfExtents[axis];
  return new HullShape({ positions: Array.from({ length: 24 }, (_, i) => coordinate(Math.floor(i / 3), i % 3)) });
}

function track(owned: OwnedBlocks, name: string, shape: HullShape | BoxShape): Tracked {
  if (!(shape instanceof HullShape || shape instanceof BoxShape))
    throw invalid(name, "a HullShape or a BoxShape", shape);
  recordOf(name, shape);
  const hull = shape instanceof BoxShape ? hullOfBox(shape) : shape;
  const core = hull[STATE].record;
  owned.keep(shape[STATE].owned);
  if (hull !== shape) {
    owned.keep(hull[STATE].owned);
    hull.dispose();
  }
  const longest = call((_, kernels) => kernels.largestFeature(core));
  return { shape, core, featureBytes: (2 + longest) * Uint32Array.BYTES_PER_ELEMENT };
}

function readFeature(scratch: Scratch, address: number): Feature {
  const { u32 } = scratch.heap;
  const at = address >>> 2;
  const vertices: number[] = [];
  for (let i = 0; i < u32[at + 1]; i++) vertices.push(u32[at + 2 + i]);
  return { kind: KINDS[u32[at]], vertices };
}

/** Tracks the closest features of two convex polyhedra from call to call. It keeps disposed shapes alive. */
export class FeatureTracker extends Resource {
  readonly #a: Tracked;
  readonly #b: Tracked;

  constructor(a: HullShape | BoxShape, b: HullShape | BoxShape) {
    super();
    const state = this[STATE];
    const { owned } = state;
    [this.#a, this.#b] = owned.releaseOnError(() => [track(owned, "a", a), track(owned, "b", b)]);
    state.record = owned.releaseOnError(() => owned.allocate(TRACKER_BYTES));
    call((scratch) => scratch.view(Uint8Array, state.record, TRACKER_BYTES).fill(0));
  }

  /**
   * Null while the shapes intersect. The features ignore a hull's radius, and the points include it. Each feature is
   * the smallest that has its closest point.
   *
   * A small motion takes a few steps whatever the hulls' size, or more if a face with many corners is closest. Contact,
   * a long jump or a start behind a face costs as much as `distance`. Where rounding stops the walk, as among
   * near-equal points, it looks at every feature.
   */
  update(poseA: Pose, poseB: Pose): ClosestFeatures | null {
    const a = this.#a;
    const b = this.#b;
    const matrixA = poseFor(a.shape, "poseA", poseA);
    const matrixB = poseFor(b.shape, "poseB", poseB);
    const record = recordOf("the tracker", this);
    return call((scratch, kernels) => {
      const bodyA = writeBodyOfRecord(scratch, "a", a.shape[STATE].record, matrixA);
      const bodyB = writeBodyOfRecord(scratch, "b", b.shape[STATE].record, matrixB);
      const out = scratch.reserveSlots(TRACKED_SLOTS);
      const featureA = scratch.reserve(a.featureBytes);
      const featureB = scratch.reserve(b.featureBytes);
      if (!kernels.trackFeatures(record, bodyA, bodyB, a.core, b.core, out, featureA, featureB)) return null;
      return {
        distance: scratch.slot(out, TRACKED_DISTANCE),
        pointA: scratch.vector(out, TRACKED_POINT_A),
        pointB: scratch.vector(out, TRACKED_POINT_B),
        featureA: readFeature(scratch, featureA),
        featureB: readFeature(scratch, featureB),
      };
    });
  }
}
