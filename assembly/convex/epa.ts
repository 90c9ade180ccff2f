// EPA, the expanding polytope algorithm (van den Bergen, 2001): the penetration depth of two cores that overlap, which
// is the distance from the origin to the surface of their Minkowski difference. Reference: Jolt,
// Geometry/EPAPenetrationDepth.h.
// 1. Grow GJK's last simplex to a tetrahedron.
// 2. Take the face nearest to the origin, and the support point along its normal. Stop if it is in the face's plane.
// 3. Replace the faces that see the point (it is above them) by a fan from their boundary to it. Repeat from 2.
// On a rim, rim-newton.ts finds a local minimum of the depth, and an angle about it within which no depth is smaller.
// A vertex outside the difference then stands in for all that would be needed there: its height exceeds that depth
// just within the angle. Beyond, convexity keeps it below the support points, so it hides no smaller depth.
// The answer is the best direction that was tried, so moving A along it separates the cores even where rounding spoils
// the polytope or the vertices run out. Then epa-exact.ts starts again, and epa-refine.ts improves its answer.
// A core is a convex shape less its radius. A point's height is its dot product with a unit direction, in units of
// about the pair's size. The gap is the least height of the Minkowski difference, so the best one is minus the depth.
import { dot2, high2, low2, mul2, sub2 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { faceNormal, minus, perpendicularTo, unitAxis, Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { U32Array } from "../memory/u32-array";
import { orient3d } from "../predicates/orientation";
import { exactEpa, MAX_EXACT_VERTICES } from "./epa-exact";
import { isDepthConverged, refineDepth } from "./epa-refine";
import { HEIGHT_ERROR, MinkowskiDifference } from "./minkowski";
import { NEWTON_WIDTH, RimNewton, solveOnRims } from "./rim-newton";
import { Simplex, SimplexVertex, takeSimplex, weightOpposite } from "./simplex";

/** Where Newton's method fails, two curved surfaces need about 100 vertices to converge. */
const MAX_VERTICES: u32 = 192;
const MAX_FACES: u32 = 2 * MAX_VERTICES;
/** If the origin's projection on a face has a barycentric weight below this, rounding may put it outside. */
const MIN_INTERIOR_WEIGHT: f64 = 1e-6;
/** The cosine of 1e-4 radians. */
const COPLANAR_COSINE: f64 = 1 - 5e-9;
/** On a curved surface, bounds on the depth that are this close leave only the last digits to `refineDepth`. */
const NEARLY_CONVERGED: f64 = 1e-5;
const FACE_BYTES: u32 = 48;
/** A vertex is followed by a signed byte for each earlier vertex: the balance of the edge between the two. */
const BALANCES: u32 = 80;

/** A triangle of the polytope. The inherited vector is its outward unit normal. */
@unmanaged
class EpaFace extends Vec3 {
  /** The height of its plane along that normal. */
  height: f64;
  a: SimplexVertex;
  b: SimplexVertex;
  c: SimplexVertex;

  /** @inline */
  setCorners(a: SimplexVertex, b: SimplexVertex, c: SimplexVertex, height: f64): void {
    this.a = a;
    this.b = b;
    this.c = c;
    this.height = height;
  }

  /** The least barycentric weight of the origin's projection, which is negative if that falls outside the face. */
  leastWeight(): f64 {
    const first = weightOpposite(this.b, this.c, this);
    const second = weightOpposite(this.c, this.a, this);
    const third = weightOpposite(this.a, this.b, this);
    return lesser(lesser(first, second), third) / (first + second + third);
  }
}

/** An edge of a face that is being removed. */
@unmanaged
class EpaEdge {
  tail: SimplexVertex;
  head: SimplexVertex;
  /** The address of its balance, and what it added to that: 1 if it runs to the later vertex, and otherwise -1. */
  balance: usize;
  sign: i32;

  /** @inline */
  set(tail: SimplexVertex, head: SimplexVertex): void {
    this.tail = tail;
    this.head = head;
  }
}
const EDGE_BYTES: u32 = 16;

/** Lists an edge at `at`, and counts it in its balance. @inline */
function countEdge(at: usize, tail: SimplexVertex, head: SimplexVertex): void {
  const edge = changetype<EpaEdge>(at);
  const rises = changetype<usize>(tail) < changetype<usize>(head);
  const balance = changetype<usize>(select(head, tail, rises)) + BALANCES + indexOf(select(tail, head, rises));
  const sign = 2 * i32(rises) - 1;
  edge.set(tail, head);
  edge.balance = balance;
  edge.sign = sign;
  store<i8>(balance, load<i8>(balance) + sign);
}

/** A vertex of the polytope has no use for a weight, and keeps its index there. @inline */
function indexOf(vertex: SimplexVertex): u32 {
  return load<u32>(changetype<usize>(vertex), offsetof<SimplexVertex>("weight"));
}

/** Sets two faces at once, one in each lane: from each edge to the apex. Returns their heights. @inline */
function setFaces(first: EpaFace, second: EpaFace, edge: EpaEdge, other: EpaEdge, apex: SimplexVertex): v128 {
  const a = edge.tail;
  const b = edge.head;
  const otherA = other.tail;
  const otherB = other.head;
  const ax = f64x2(a.x, otherA.x);
  const ay = f64x2(a.y, otherA.y);
  const az = f64x2(a.z, otherA.z);
  // As `faceNormal`, times the first edge's squared length, which saves a division.
  const ex = sub2(f64x2(b.x, otherB.x), ax);
  const ey = sub2(f64x2(b.y, otherB.y), ay);
  const ez = sub2(f64x2(b.z, otherB.z), az);
  const cx = sub2(f64x2.splat(apex.x), ax);
  const cy = sub2(f64x2.splat(apex.y), ay);
  const cz = sub2(f64x2.splat(apex.z), az);
  const square = dot2(ex, ey, ez, ex, ey, ez);
  const along = dot2(cx, cy, cz, ex, ey, ez);
  const fx = sub2(mul2(square, cx), mul2(along, ex));
  const fy = sub2(mul2(square, cy), mul2(along, ey));
  const fz = sub2(mul2(square, cz), mul2(along, ez));
  const x = sub2(mul2(ey, fz), mul2(ez, fy));
  const y = sub2(mul2(ez, fx), mul2(ex, fz));
  const z = sub2(mul2(ex, fy), mul2(ey, fx));
  const inverse = f64x2.div(f64x2.splat(1), f64x2.sqrt(dot2(x, y, z, x, y, z)));
  const unitX = mul2(inverse, x);
  const unitY = mul2(inverse, y);
  const unitZ = mul2(inverse, z);
  // A face without area gives NaN, so it is never the nearest and never visible.
  const height = mul2(inverse, dot2(ax, ay, az, x, y, z));
  first.set(low2(unitX), low2(unitY), low2(unitZ));
  first.setCorners(a, b, apex, low2(height));
  second.set(high2(unitX), high2(unitY), high2(unitZ));
  second.setCorners(otherA, otherB, apex, high2(height));
  return height;
}

@unmanaged
class EpaPolytope {
  vertexCount: u32;
  faces: usize;
  faceCount: u32;
  /** The face of least height, and that height. It is Infinity if no face has an area. */
  nearest: EpaFace;
  least: f64;
  /** The addresses of the faces that see the new vertex, which the new faces overwrite. */
  visible: U32Array;
  /** The edges of those faces, and then the horizon: the ones on their boundary. */
  edges: usize;

  face(index: u32): EpaFace {
    return changetype<EpaFace>(this.faces + index * FACE_BYTES);
  }

  edge(index: u32): EpaEdge {
    return changetype<EpaEdge>(this.edges + index * EDGE_BYTES);
  }

  /** Call `addVertex` once its point has been written. */
  takeVertex(): SimplexVertex {
    return changetype<SimplexVertex>(takeBytes(BALANCES + this.vertexCount));
  }

  /** @inline */
  addVertex(vertex: SimplexVertex): void {
    const index = this.vertexCount++;
    store<u32>(changetype<usize>(vertex), index, offsetof<SimplexVertex>("weight"));
    for (let at: u32 = 0; at < index; at += 16) v128.store(changetype<usize>(vertex) + at, i32x4.splat(0), BALANCES);
  }

  /** @noinline */
  addCopy(from: SimplexVertex): SimplexVertex {
    const vertex = this.takeVertex();
    vertex.copyVertex(from);
    this.addVertex(vertex);
    return vertex;
  }

  /** Starts from a copy of a tetrahedron. Returns whether the origin is inside it by more than rounding. */
  start(simplex: Simplex): bool {
    const apex = minus(simplex.v3, simplex.v0);
    if (faceNormal(simplex.v0, simplex.v1, simplex.v2, simplex.normal).dot(apex) > 0) simplex.swap(0, 1);
    this.vertexCount = this.faceCount = 0;
    this.least = Infinity;
    this.edges = takeBytes(3 * EDGE_BYTES);
    const a = this.addCopy(simplex.v0);
    const b = this.addCopy(simplex.v1);
    const c = this.addCopy(simplex.v2);
    this.edge(0).set(a, b);
    this.addFan(0, 1, c);
    this.edge(0).set(b, a);
    this.edge(1).set(c, b);
    this.edge(2).set(a, c);
    this.addFan(0, 3, this.addCopy(simplex.v3));
    for (let i: u32 = 0; i < 4; i++) if (!(this.face(i).height > HEIGHT_ERROR)) return false;
    return true;
  }

  /** Adds a face from each of the first edges to the apex. They overwrite the visible faces, and then are appended. */
  addFan(visibleCount: u32, edgeCount: u32, apex: SimplexVertex): void {
    const places = this.visible;
    for (let i = visibleCount; i < edgeCount; i++) places.set(i, changetype<u32>(this.face(this.faceCount++)));
    for (let i = edgeCount; i < visibleCount; i++) changetype<EpaFace>(places.at(i)).height = NaN;
    let nearest = this.nearest;
    let least = this.least;
    for (let i: u32 = 0; i < edgeCount; i += 2) {
      const k = min(i + 1, edgeCount - 1);
      const first = changetype<EpaFace>(places.at(i));
      const second = changetype<EpaFace>(places.at(k));
      const heights = setFaces(first, second, this.edge(i), this.edge(k), apex);
      nearest = select(first, nearest, low2(heights) < least);
      least = lesser(least, low2(heights));
      nearest = select(second, nearest, high2(heights) < least);
      least = lesser(least, high2(heights));
    }
    this.nearest = nearest;
    this.least = least;
  }

  /** Replaces the faces that see a new vertex by a fan to it. Returns false if there is no room. */
  expandTo(apex: SimplexVertex): bool {
    this.addVertex(apex);
    const visible = this.visible;
    const x = apex.x;
    const y = apex.y;
    const z = apex.z;
    // Visibility is unpredictable, so faces and edges are listed without a branch.
    let visibleCount: u32 = 0;
    let nearest = this.nearest;
    let least: f64 = Infinity;
    for (let at = this.faces, end = at + this.faceCount * FACE_BYTES; at < end; at += FACE_BYTES) {
      const face = changetype<EpaFace>(at);
      visible.set(visibleCount, u32(at));
      const isVisible = face.dotXyz(x, y, z) - face.height > HEIGHT_ERROR / 2;
      visibleCount += u32(isVisible);
      // All bits set make a NaN, so a visible face is not the nearest.
      const height = reinterpret<f64>(reinterpret<i64>(face.height) | -i64(isVisible));
      nearest = select(face, nearest, height < least);
      least = lesser(least, height);
    }
    this.nearest = nearest;
    this.least = least;
    const mark = scratchMark();
    const edges = takeBytes(3 * visibleCount * EDGE_BYTES);
    this.edges = edges;
    let end = edges;
    for (let i: u32 = 0; i < visibleCount; i++, end += 3 * EDGE_BYTES) {
      const face = changetype<EpaFace>(visible.at(i));
      const a = face.a;
      const b = face.b;
      const c = face.c;
      countEdge(end, a, b);
      countEdge(end + EDGE_BYTES, b, c);
      countEdge(end + 2 * EDGE_BYTES, c, a);
    }
    // An edge between two visible faces has come both ways, and cancelled. The others return their balance to 0.
    let edgeCount: u32 = 0;
    for (let at = edges; at < end; at += EDGE_BYTES) {
      const edge = changetype<EpaEdge>(at);
      const balance = i32(load<i8>(edge.balance));
      const isHorizon = i32(balance * edge.sign > 0);
      store<i8>(edge.balance, balance - isHorizon * edge.sign);
      changetype<EpaEdge>(edges + edgeCount * EDGE_BYTES).set(edge.tail, edge.head);
      edgeCount += isHorizon;
    }
    const hasRoom = edgeCount > 0 && this.faceCount + edgeCount <= MAX_FACES + visibleCount;
    if (hasRoom) this.addFan(visibleCount, edgeCount, apex);
    rewind(mark);
    return hasRoom;
  }

  /** Of the faces that are coplanar with `nearest` to rounding, the one that best contains the origin's projection. */
  faceUnderOrigin(nearest: EpaFace): EpaFace {
    let best = nearest;
    let bestWeight = nearest.leastWeight();
    for (let i: u32 = 0; i < this.faceCount && bestWeight < 0; i++) {
      const face = this.face(i);
      if (!(face.height <= nearest.height + 4 * HEIGHT_ERROR && face.dot(nearest) > COPLANAR_COSINE)) continue;
      if (!(face.leastWeight() > bestWeight)) continue;
      best = face;
      bestWeight = face.leastWeight();
    }
    return best;
  }
}

/** Grows the simplex to a tetrahedron. Returns false if a support point shows that the cores only touch. */
function growToTetrahedron(difference: MinkowskiDifference): bool {
  const simplex = difference.simplex;
  simplex.setWeights(HEIGHT_ERROR / 4);
  for (; simplex.count < 4; simplex.count++) {
    let across = unitAxis(1);
    if (simplex.count === 2) across = perpendicularTo(minus(simplex.v1, simplex.v0));
    if (simplex.count === 3) faceNormal(simplex.v0, simplex.v1, simplex.v2, across).normalize();
    const next = simplex.vertex(simplex.count);
    const back = difference.support(-across.x, -across.y, -across.z, next);
    const front = difference.support(across.x, across.y, across.z, next);
    // The cores are not apart, so no gap can be wider than rounding.
    if (front >= -HEIGHT_ERROR || back >= -HEIGHT_ERROR) {
      difference.normal.setScaled(across, front >= -HEIGHT_ERROR ? 1 : -1);
      return false;
    }
  }
  return true;
}

/** For a simplex that contains the origin. Sets the gap and normal, and leaves the deepest points in the simplex. */
export function epa(difference: MinkowskiDifference): void {
  const mark = scratchMark();
  const simplex = difference.simplex;
  const polytope = take<EpaPolytope>();
  polytope.faces = takeBytes(MAX_FACES * FACE_BYTES);
  polytope.visible = changetype<U32Array>(takeBytes(MAX_FACES * sizeof<u32>()));
  let hasVolume = simplex.count === 4 && polytope.start(simplex);
  if (!hasVolume) {
    hasVolume = growToTetrahedron(difference);
    if (hasVolume) polytope.start(simplex);
  }
  if (hasVolume && !expand(difference, polytope, mark) && !isDepthConverged(difference)) refineDepth(difference);
  rewind(mark);
}

/**
 * Steps 2 and 3. Returns whether they clearly converged, on a face with the origin's projection well inside. `mark` is
 * where the polytope's scratch space starts.
 */
function expand(difference: MinkowskiDifference, polytope: EpaPolytope, mark: usize): bool {
  // The corners of the last face that was tried.
  let a = polytope.face(0).a;
  let b = polytope.face(0).b;
  let c = polytope.face(0).c;
  let hasConverged = false;
  let isOutermost = false;
  let leastDepth: f64 = 0;
  // The least local minimum of the depth that Newton's method has found.
  let local: RimNewton | null = null;
  let localGap: f64 = -Infinity;
  let newtonWidth: f64 = difference.isCurved ? NEWTON_WIDTH : -Infinity;
  while (polytope.least < Infinity) {
    let face = polytope.nearest;
    if (local && face.height >= -localGap - HEIGHT_ERROR) {
      local.writeTo(difference);
      return true;
    }
    leastDepth = greater(leastDepth, face.height);
    const apex = polytope.takeVertex();
    const width = -difference.gap - face.height;
    if (width < newtonWidth && difference.gap > localGap + HEIGHT_ERROR && polytope.vertexCount < MAX_VERTICES) {
      const found = solveOnRims(difference, face.a, face.b, face.c, face, -1, apex);
      const tangent = found && found.simplex.gap < 0 ? found.provenTangent() : 0;
      newtonWidth = tangent > 0 ? NEWTON_WIDTH : width / 2;
      if (found && tangent > 0) {
        local = found;
        localGap = found.simplex.gap;
        apex.setScaled(found.simplex.direction, localGap * sqrt(1 + tangent * tangent));
        if (polytope.expandTo(apex)) continue;
        break;
      }
    }
    const height = difference.support(-face.x, -face.y, -face.z, apex);
    isOutermost = -height - face.height <= HEIGHT_ERROR;
    const isDone = isOutermost || polytope.vertexCount === MAX_VERTICES;
    const isBest = isDone && height >= difference.gap - HEIGHT_ERROR;
    if (isBest) difference.normal.set(-face.x, -face.y, -face.z);
    hasConverged = isBest && isOutermost && face.leastWeight() > MIN_INTERIOR_WEIGHT;
    if (isDone && !hasConverged) face = polytope.faceUnderOrigin(face);
    a = face.a;
    b = face.b;
    c = face.c;
    if (isDone || !polytope.expandTo(apex)) break;
  }
  const simplex = difference.simplex;
  // Even a folded polytope encloses the origin, so a nearest face bounds the depth, and proves it if outermost.
  const mayRestart = !isOutermost && orient3d(simplex.v0, simplex.v1, simplex.v2, simplex.v3) < 0;
  if (mayRestart && !difference.isCurved) {
    rewind(mark);
    exactEpa(difference, MAX_EXACT_VERTICES);
    return false;
  }
  // A curved surface can use up any number of vertices, so it starts again only after an early fold.
  const restarts = mayRestart && polytope.vertexCount < MAX_VERTICES && -difference.gap - leastDepth > NEARLY_CONVERGED;
  const tetrahedron = restarts ? takeSimplex() : simplex;
  for (let k: u32 = 0; restarts && k < 4; k++) tetrahedron.vertex(k).copyVertex(simplex.vertex(k));
  simplex.v0.copyVertex(a);
  simplex.v1.copyVertex(b);
  simplex.v2.copyVertex(c);
  simplex.count = 3;
  return restarts ? refineOrRestart(difference, tetrahedron) : hasConverged;
}

/** Refines the depth so far, and returns true, unless a restart from the tetrahedron finds a clearly smaller one. */
function refineOrRestart(difference: MinkowskiDifference, tetrahedron: Simplex): bool {
  if (!isDepthConverged(difference)) refineDepth(difference);
  const simplex = difference.simplex;
  const gap = difference.gap;
  const normal = take<Vec3>().copy(difference.normal);
  difference.simplex = tetrahedron;
  exactEpa(difference, MAX_VERTICES);
  difference.simplex = simplex;
  if (difference.gap <= gap + NEARLY_CONVERGED) {
    difference.gap = gap;
    difference.normal.copy(normal);
    return true;
  }
  for (let k: u32 = 0; k < 3; k++) simplex.vertex(k).copyVertex(tetrahedron.vertex(k));
  simplex.count = 3;
  return false;
}
