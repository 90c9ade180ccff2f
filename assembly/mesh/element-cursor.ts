// Iterates over the elements (such as triangles) of a posed mesh that a point, a triangle or a translating convex piece
// may touch, lowest key first within each node and leaf. A key is a lower bound on the time of impact or the distance.
// The culler sees the shape as a rounded box with up to three half axes.

import { elementId } from "../bvh/elements";
import { EMPTY, elementAt } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { KEY_ERROR, leastLane, nextLeaf } from "../bvh/traversal-stack";
import { GAP_ERROR } from "../ccd/solver";
import { CORNERS, Piece, takePiece } from "../convex/piece";
import { minus, plus, Triangle, times, unitAxis, Vec3, vector } from "../math/vector";
import { KIND_HULL } from "../memory/records";
import { rewind, scratchMark } from "../memory/scratch";
import { trianglesIntersect } from "../primitives/triangle-triangle";
import { ShapeCastTraversal, takeShapeCastTraversal } from "./shape-cast-traversal";

@unmanaged
export class ElementCursor extends ShapeCastTraversal {
  // What `next` found. `candidates` has the lanes of its leaf that are still to come.
  element: u32;
  id: u32;
  key: f32;
  /** How many leaves it has opened since it was taken. `next` gives up once that is above `maxLeaves`. */
  leafCount: u32;
  maxLeaves: u32;

  /** Starts on the elements within `margin` of a point in the world. */
  aroundPoint(point: Vec3, margin: f64): ElementCursor {
    return this.aroundSegment(point, point, margin);
  }

  /** Starts on the elements within `margin` of a segment in the world. */
  aroundSegment(from: Vec3, to: Vec3, margin: f64): ElementCursor {
    this.culler.axisCount = 0;
    this.beginCast(from, to, margin, false);
    return this;
  }

  /** Starts on the elements near a piece, given relative to `origin`, moving by `travel`. `grows` keys by distance. */
  aroundPiece(piece: Piece, origin: Vec3, travel: Vec3, margin: f64, grows: bool): ElementCursor {
    const mark = scratchMark();
    const isHull = piece.kind === KIND_HULL;
    const middle = isHull ? times(plus(piece.solid.min, piece.solid.max), 0.5) : vector(0, 0, 0);
    const pose = piece.pose;
    this.culler.axisCount = 0;
    if (piece.kind === CORNERS) {
      // A triangle is half of a parallelogram. That, or a segment, is centred between the last two corners.
      const last = piece.cornerCount - 1;
      for (let k: u32 = 1; k <= last; k++) this.culler.addAxis(times(minus(pose.column(k), pose.column(0)), 0.5));
      middle.addScaled(unitAxis(last), 0.5).addScaled(unitAxis(max(last, 1) - 1), 0.5);
    } else {
      for (let axis: u32 = 0; axis < 3; axis++) {
        const halfExtent = isHull ? piece.solid.max.at(axis) - middle.at(axis) - piece.solid.radius : 1;
        this.culler.addAxis(times(pose.column(axis), halfExtent));
      }
    }
    const from = plus(pose.transformPoint(middle), origin);
    const size = piece.coordinateBound() + origin.maxAbs() + travel.maxAbs() + this.instance.coordinateBound;
    this.beginCast(from, plus(from, travel), piece.radius + margin + GAP_ERROR * size, grows);
    rewind(mark);
    return this;
  }

  /** Starts on the elements near a triangle in the world. */
  aroundTriangle(triangle: Triangle): ElementCursor {
    const mark = scratchMark();
    const zero = vector(0, 0, 0);
    this.aroundPiece(takePiece().setCorners(triangle, 3, zero), zero, zero, 0, false);
    // A test of two triangles costs less than the fine culling that might spare it.
    this.culler.steps = 0;
    rewind(mark);
    return this;
  }

  /** Moves on to the next triangle that intersects a given one, if there is one, and loads it. */
  nextIntersecting(given: Triangle, out: Triangle): bool {
    while (this.next()) {
      this.instance.loadTriangle(this.element, out);
      if (trianglesIntersect(given, out)) return true;
    }
    return false;
  }

  /** @inline */
  isCulled(key: f32): bool {
    return key * (1 - KEY_ERROR) > f32x4.extract_lane(this.culler.bound, 0);
  }

  /** Moves on to the next element, if there is one. The caller may lower the culler's bound between calls. */
  next(): bool {
    const culler = this.culler;
    const set = this.instance.shape;
    this.candidates &= i32x4.bitmask(f32x4.le(culler.keys, culler.bound));
    while (!this.candidates) {
      this.link = nextLeaf<ElementCursor>(this, set.nodes);
      if (this.link === EMPTY || ++this.leafCount > this.maxLeaves) return false;
      const key = this.poppedKey();
      culler.gatherLeaf(this.link, key);
      this.candidates = culler.cullLeafFine(culler.cullLeafCoarse(this.link, key), key, culler.steps);
    }
    const lane = leastLane(culler.keys, this.candidates);
    this.candidates &= ~(1 << lane);
    this.element = elementAt(this.link, lane);
    this.id = elementId(set, this.element);
    this.key = culler.key(lane);
    return true;
  }
}

export function takeElementCursor(instance: MeshInstance): ElementCursor {
  const cursor = takeShapeCastTraversal<ElementCursor>(instance);
  cursor.leafCount = 0;
  cursor.maxLeaves = u32.MAX_VALUE;
  return cursor;
}
