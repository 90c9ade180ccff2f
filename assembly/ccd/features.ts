// A moving vertex-face or edge-edge pair: its time of impact, and its closest points and normal at a given time.
// The step runs from time 0 to 1. The first feature is the vertex a or the edge ab, and the second is bcd or cd.
import { greatest2, high2, low2, max2, sub2 } from "../math/lanes";
import { greater, lerp, unitScale } from "../math/scalar";
import { cross, lerpPoint, maxOffset, minus, plus, Triangle, takeCentred, times, Vec3 } from "../math/vector";
import { rewind, scratchMark, take } from "../memory/scratch";
import { ClosestPair, closestOfEdges } from "../primitives/closest";
import { NearestPoint, nearestOnTriangle, ON_FACE } from "../primitives/point-triangle";
import { describeContact } from "./contact";
import { Path, takeMovingTriangles } from "./path";
import { edgeEdgeImpact, GAP_ERROR, ImpactSearch, vertexFaceImpact } from "./solver";

/** @inline */
function maxOffsets(path: Path, from: Path): v128 {
  const onXY = max2(f64x2.abs(sub2(path.x, from.x)), f64x2.abs(sub2(path.y, from.y)));
  return max2(onXY, f64x2.abs(sub2(path.z, from.z)));
}

/** The vertex a and the face bcd, or the edges ab and cd. */
@unmanaged
export class MovingFeatures {
  a: Path;
  b: Path;
  c: Path;
  d: Path;
  edgeEdge: bool;

  path(index: u32): Path {
    return load<Path>(changetype<usize>(this) + index * sizeof<usize>());
  }

  /** Whether a point of one feature is where a point of the other is, at both ends of the step. */
  sharesPath(): bool {
    const a = this.a;
    const b = this.b;
    return a.equals(this.c) || a.equals(this.d) || (this.edgeEdge ? b.equals(this.c) || b.equals(this.d) : a.equals(b));
  }

  impact(search: ImpactSearch): f64 {
    if (this.edgeEdge) return edgeEdgeImpact(this.a, this.b, this.c, this.d, search);
    return vertexFaceImpact(this.a, this.b, this.c, this.d, search);
  }

  /** A point at `time`, relative to a. Subtracting first keeps precision far from the origin. */
  offsetAt(path: Path, time: f64, out: Vec3): void {
    const x = sub2(path.x, this.a.x);
    const y = sub2(path.y, this.a.y);
    const z = sub2(path.z, this.a.z);
    out.set(lerp(low2(x), high2(x), time), lerp(low2(y), high2(y), time), lerp(low2(z), high2(z), time));
  }

  /** The first feature at `time`, relative to a, as a degenerate triangle. */
  takeFirst(time: f64): Triangle {
    const triangle = take<Triangle>();
    triangle.a.set(0, 0, 0);
    this.offsetAt(this.edgeEdge ? this.b : this.a, time, triangle.b);
    triangle.c.copy(triangle.b);
    return triangle;
  }

  takeSecond(time: f64): Triangle {
    const triangle = take<Triangle>();
    this.offsetAt(this.edgeEdge ? this.c : this.b, time, triangle.a);
    this.offsetAt(this.edgeEdge ? this.d : this.c, time, triangle.b);
    this.offsetAt(this.d, time, triangle.c);
    return triangle;
  }

  /** The largest coordinate of an offset from a, during the step. The solver's own size is at most twice this. */
  size(): f64 {
    return greatest2(max2(max2(maxOffsets(this.b, this.a), maxOffsets(this.c, this.a)), maxOffsets(this.d, this.a)));
  }
}

/** Also takes the four paths, one after another, for the caller to fill. */
export function takeMovingFeatures(edgeEdge: bool): MovingFeatures {
  const features = take<MovingFeatures>();
  features.a = take<Path>();
  features.b = take<Path>();
  features.c = take<Path>();
  features.d = take<Path>();
  features.edgeEdge = edgeEdge;
  return features;
}

/** Two edges whose angle has a smaller sine give no accurate normal. */
const MIN_SINE: f64 = 1e-5;
/** 2^20. The direction between two points that are this many rounding errors apart is good to about 1e-6. */
const CLEAR_GAP: f64 = 1048576;

/** The closest points of two features at one time, as weights on `takeFirst` and `takeSecond`. */
@unmanaged
export class FeatureContact {
  distance: f64;
  closest: ClosestPair;
  /** Whether the points lie inside the face, or inside both edges, so that the edges' cross product joins them. */
  isInterior: bool;
  /** From the second point to the first. */
  offset: Vec3;
  /** From the second feature to the first. Valid once `findNormal` has run. */
  normal: Vec3;

  /** Finds the closest points, and returns their distance. */
  measure(features: MovingFeatures, time: f64): f64 {
    const mark = scratchMark();
    const first = features.takeFirst(time);
    const second = features.takeSecond(time);
    const closest = this.closest;
    const edge = minus(second.b, second.a);
    const otherEdge = features.edgeEdge ? take<Vec3>().copy(first.b) : minus(second.c, second.a);
    if (features.edgeEdge) {
      const scale = unitScale(greater(first.b.maxAbs(), maxOffset(first.a, second)));
      closest.distanceSquared = Infinity;
      closestOfEdges(takeCentred(first.a, first, scale), 0, takeCentred(first.a, second, scale), 0, closest);
      this.distance = sqrt(closest.distanceSquared) / scale;
      this.isInterior = closest.uA > 0 && closest.uA < 1 && closest.uB > 0 && closest.uB < 1;
    } else {
      const nearest = take<NearestPoint>();
      nearestOnTriangle(first.a, second, nearest);
      closest.set(0, 0, 0, nearest.u, nearest.v);
      this.distance = nearest.distance;
      this.isInterior = nearest.edge === ON_FACE;
    }
    const scale = unitScale(greater(edge.maxAbs(), otherEdge.maxAbs()));
    const normal = this.normal.copy(cross(edge.copy(times(edge, scale)), otherEdge.copy(times(otherEdge, scale))));
    this.isInterior = this.isInterior && normal.maxAbs() > MIN_SINE * edge.maxAbs() * otherEdge.maxAbs();
    this.offset.copy(minus(first.pointAt(closest.uA, 0), second.pointAt(closest.uB, closest.vB)));
    rewind(mark);
    return this.distance;
  }

  /** The offset at another time, with both points held at their weights. */
  offsetAt(features: MovingFeatures, time: f64): Vec3 {
    const first = features.takeFirst(time).pointAt(this.closest.uA, 0);
    return minus(first, features.takeSecond(time).pointAt(this.closest.uB, this.closest.vB));
  }

  /** For features that touch, to rounding, at an edge or a corner: searches all separating directions. */
  searchNormal(features: MovingFeatures, time: f64, approach: Vec3): void {
    const moving = takeMovingTriangles();
    for (let k: u32 = 0; k < 3; k++) {
      moving.startA.corner(k).copy(features.takeFirst(0).corner(k));
      moving.endA.corner(k).copy(features.takeFirst(1).corner(k));
      moving.startB.corner(k).copy(features.takeSecond(0).corner(k));
      moving.endB.corner(k).copy(features.takeSecond(1).corner(k));
    }
    describeContact(moving, time, approach, 0, take<Vec3>(), this.normal);
  }

  /** Calls `measure` too. If the features touch to rounding, the normal opposes their relative motion. */
  findNormal(features: MovingFeatures, time: f64): Vec3 {
    const mark = scratchMark();
    const normal = this.normal;
    const distance = this.measure(features, time);
    // The rounding error of a distance: 32 × 2^-53 of the size.
    const rounding = (GAP_ERROR / 32) * features.size();
    const offset = this.offset;
    if (this.isInterior) {
      normal.normalize();
      let side = normal.dot(offset);
      if (abs(side) <= rounding) side = normal.dot(minus(this.offsetAt(features, 0), this.offsetAt(features, 1)));
      if (side < 0) normal.copy(times(normal, -1));
    } else if (distance > CLEAR_GAP * rounding) {
      normal.copy(offset).normalize();
    } else {
      this.searchNormal(features, time, minus(this.offsetAt(features, 1), this.offsetAt(features, 0)));
    }
    rewind(mark);
    // Adding 0 turns -0 into 0.
    return normal.set(normal.x + 0, normal.y + 0, normal.z + 0);
  }

  /** The barycentric weight of point `index`, of a, b, c and d, in its feature's closest point. */
  weight(features: MovingFeatures, index: u32): f64 {
    const closest = this.closest;
    if (features.edgeEdge) {
      const along = index < 2 ? closest.uA : closest.uB;
      return index % 2 === 0 ? 1 - along : along;
    }
    if (index < 2) return index === 0 ? 1 : greater(0, 1 - closest.uB - closest.vB);
    return index === 2 ? closest.uB : closest.vB;
  }

  /** The closest point of the first or of the second feature, in the world. */
  point(features: MovingFeatures, time: f64, isFirst: bool): Vec3 {
    const closest = this.closest;
    const triangle = isFirst ? features.takeFirst(time) : features.takeSecond(time);
    const anchor = isFirst ? features.a : features.edgeEdge ? features.c : features.b;
    const start = lerpPoint(anchor.start(), anchor.end(), time);
    const local = takeCentred(triangle.a, triangle, 1);
    return plus(start, isFirst ? local.pointAt(closest.uA, 0) : local.pointAt(closest.uB, closest.vB));
  }
}

export function takeFeatureContact(): FeatureContact {
  const contact = take<FeatureContact>();
  contact.closest = take<ClosestPair>();
  contact.offset = take<Vec3>();
  contact.normal = take<Vec3>();
  return contact;
}
