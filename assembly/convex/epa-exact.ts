// EPA with exact orientation tests, for when epa.ts has not proved its depth. There, rounding decides which faces see a
// point that is coplanar with them, as many are on two aligned prisms, and a wrong choice folds the polytope. Here the
// polytope is always the exact convex hull of its vertices, so the faces that see a point form one patch.
// 1. Take the face nearest to the origin, and the support point along its normal. Stop if it is not above the face.
// 2. Find the faces that see the point, by a breadth-first search from that one, and their boundary, the horizon.
// 3. Replace them by a fan from the horizon to the point. Repeat from 1.
// A point's height is its dot product with a unit direction, in units of about the pair's size.
import { lesser, nextMod3 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { scratchLeft, take, takeBytes } from "../memory/scratch";
import { orient3d, unitNormalThrough, VALUE_ACCURACY } from "../predicates/orientation";
import { HEIGHT_ERROR, MinkowskiDifference } from "./minkowski";
import { SimplexVertex, weightOpposite } from "./simplex";

/** Only round hulls that nearly share a centre need so many: a prism in itself takes about three for each side. */
export const MAX_EXACT_VERTICES: u32 = 1024;
/** The scratch space of a vertex and its two faces, and what must be left for exact arithmetic. */
const BYTES_PER_VERTEX: u32 = 128;
const RESERVED_BYTES: u32 = 16384;

/** Face f has the half-edges 3f to 3f + 2. `twin` is the half-edge that runs the other way. */
@unmanaged
class HalfEdge {
  tail: u16;
  twin: u16;
}

@unmanaged
class ExactPolytope {
  vertices: usize;
  edges: usize;
  /** Each face's height along its normal, or Infinity once it is removed. */
  heights: usize;
  faceCount: u32;
  /** The faces that see the new vertex. */
  visible: usize;
  /** The half-edges that stay, and whose twins go. */
  horizon: usize;
  /** For each vertex of the horizon, the new face whose first half-edge leaves it. */
  fan: usize;
  normal: Vec3;

  vertex(index: u32): SimplexVertex {
    return changetype<SimplexVertex>(this.vertices + index * offsetof<SimplexVertex>());
  }

  edge(index: u32): HalfEdge {
    return changetype<HalfEdge>(this.edges + index * offsetof<HalfEdge>());
  }

  /** @noinline */
  corner(face: u32, k: u32): SimplexVertex {
    return this.vertex(this.edge(3 * face + k).tail);
  }

  height(face: u32): f64 {
    return load<f64>(this.heights + face * sizeof<f64>());
  }

  setHeight(face: u32, height: f64): void {
    store<f64>(this.heights + face * sizeof<f64>(), height);
  }

  /** Sets `normal` to the face's, and returns its height. @noinline */
  measure(face: u32): f64 {
    unitNormalThrough(this.corner(face, 0), this.corner(face, 1), this.corner(face, 2), this.normal);
    return this.normal.dot(this.corner(face, 0));
  }

  /** @noinline */
  sees(face: u32, point: Vec3): bool {
    return orient3d(this.corner(face, 0), this.corner(face, 1), this.corner(face, 2), point) > 0;
  }

  /** @noinline */
  join(edge: u32, twin: u32): void {
    this.edge(edge).twin = u16(twin);
    this.edge(twin).twin = u16(edge);
  }

  /** Steps 2 and 3, from a face that sees the apex. It appends at most two faces, by Euler's formula. */
  expandTo(apex: u32, first: u32): void {
    let visibleCount: u32 = 1;
    let edgeCount: u32 = 0;
    setIndex(this.visible, 0, first);
    this.setHeight(first, Infinity);
    for (let i: u32 = 0; i < 3 * visibleCount; i++) {
      const twin: u32 = this.edge(3 * indexAt(this.visible, i / 3) + (i % 3)).twin;
      const face = twin / 3;
      if (this.height(face) === Infinity) continue;
      if (this.sees(face, this.vertex(apex))) {
        this.setHeight(face, Infinity);
        setIndex(this.visible, visibleCount++, face);
      } else setIndex(this.horizon, edgeCount++, twin);
    }
    this.addFan(visibleCount, edgeCount, apex);
  }

  /** The new faces overwrite the visible ones, and then are appended. @noinline */
  addFan(visibleCount: u32, edgeCount: u32, apex: u32): void {
    for (let i: u32 = 0; i < edgeCount; i++) {
      if (i >= visibleCount) setIndex(this.visible, i, this.faceCount++);
      const face = indexAt(this.visible, i);
      const twin = indexAt(this.horizon, i);
      const tail = this.edge(twin - (twin % 3) + nextMod3(twin % 3)).tail;
      this.edge(3 * face).tail = tail;
      this.edge(3 * face + 1).tail = this.edge(twin).tail;
      this.edge(3 * face + 2).tail = u16(apex);
      this.join(3 * face, twin);
      this.setHeight(face, this.measure(face));
      setIndex(this.fan, tail, face);
    }
    for (let i: u32 = 0; i < edgeCount; i++) {
      const rising = 3 * indexAt(this.visible, i) + 1;
      this.join(rising, 3 * indexAt(this.fan, this.edge(rising).tail) + 2);
    }
  }

  nearestFace(): u32 {
    let nearest: u32 = 0;
    for (let face: u32 = 1; face < this.faceCount; face++) if (this.height(face) < this.height(nearest)) nearest = face;
    return nearest;
  }

  /** Of the faces as near as `nearest`, the one that best contains the origin's projection along `normal`. */
  faceUnderOrigin(nearest: u32): u32 {
    let best = nearest;
    let bestWeight: f64 = -Infinity;
    for (let face: u32 = 0; face < this.faceCount; face++) {
      if (this.height(face) > this.height(nearest) + VALUE_ACCURACY) continue;
      let weight: f64 = Infinity;
      for (let k: u32 = 0; k < 3; k++)
        weight = lesser(weight, weightOpposite(this.corner(face, k), this.corner(face, nextMod3(k)), this.normal));
      if (weight <= bestWeight) continue;
      best = face;
      bestWeight = weight;
    }
    return best;
  }
}

function indexAt(list: usize, at: u32): u32 {
  return load<u16>(list + at * sizeof<u16>());
}

function setIndex(list: usize, at: u32, index: u32): void {
  store<u16>(list + at * sizeof<u16>(), index);
}

/**
 * Starts from the simplex, a tetrahedron whose last vertex is below the first three. Widens the gap, and leaves the
 * deepest points in the simplex. The caller frees the scratch space.
 */
export function exactEpa(difference: MinkowskiDifference, limit: u32): void {
  const maxVertices = min(limit, (scratchLeft() - RESERVED_BYTES) / BYTES_PER_VERTEX);
  const simplex = difference.simplex;
  const polytope = take<ExactPolytope>();
  const normal = take<Vec3>();
  polytope.normal = normal;
  polytope.vertices = takeBytes((maxVertices + 1) * offsetof<SimplexVertex>());
  polytope.edges = takeBytes(6 * maxVertices * offsetof<HalfEdge>());
  polytope.heights = takeBytes(2 * maxVertices * sizeof<f64>());
  polytope.visible = takeBytes(2 * maxVertices * sizeof<u16>());
  polytope.horizon = takeBytes(maxVertices * sizeof<u16>());
  polytope.fan = takeBytes(maxVertices * sizeof<u16>());
  for (let k: u32 = 0; k < 4; k++) polytope.vertex(k).copyVertex(simplex.vertex(k));
  for (let k: u32 = 0; k < 3; k++) {
    polytope.edge(k).tail = u16(k);
    setIndex(polytope.horizon, k, k);
  }
  polytope.faceCount = 1;
  polytope.setHeight(0, polytope.measure(0));
  polytope.addFan(0, 3, 3);
  let face: u32 = 0;
  for (let count: u32 = 4; ; count++) {
    face = polytope.nearestFace();
    const least = polytope.measure(face);
    const apex = polytope.vertex(count);
    const height = difference.support(-normal.x, -normal.y, -normal.z, apex);
    if (-height - least > HEIGHT_ERROR && count < maxVertices && polytope.sees(face, apex)) {
      polytope.expandTo(count, face);
      continue;
    }
    // Where directions tie, the normal must be that of the face which gives the points.
    if (height >= difference.gap - VALUE_ACCURACY) {
      difference.gap = height;
      difference.normal.setScaled(normal, -1);
    }
    break;
  }
  face = polytope.faceUnderOrigin(face);
  for (let k: u32 = 0; k < 3; k++) simplex.vertex(k).copyVertex(polytope.corner(face, k));
  simplex.count = 3;
}
