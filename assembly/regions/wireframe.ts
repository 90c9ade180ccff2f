// `debugLines`: the edges of a target's shapes, or of the AABBs at one depth of their BVHs, in f32 and each once.
//
// A hull has its facets' edges. Any other convex shape has its outline as seen along each of its axes, traced by its
// support points. Tilting the directions slightly to either side gives both the near and the far outline. That is
// a box's edges, a sphere's great circles, and a cylinder's two rims with four lines between them.

import { EMPTY, elementAt, isLeaf } from "../bvh/link";
import { LANE_BYTES, LINKS, ROOT_SLOT, ROW_BYTES } from "../bvh/node";
import { CORNERS, Piece, signOf } from "../convex/piece";
import { clampSymmetric, nextMod3 } from "../math/scalar";
import { minus, plusScaled, unitAxis, Vec3, vectorAt } from "../math/vector";
import { hashCombine, takeIdTable } from "../memory/id-table";
import { KIND_BOX, KIND_HALF_SPACE, KIND_HULL } from "../memory/records";
import { LINE_BYTES } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Body } from "../shape/shape";
import { HEIGHT_ERROR } from "./polyhedron";
import { INSIDE, OUTSIDE, takeRegion, takeSolidPiece } from "./region";
import { RegionTraversal, takeBoundsPiece } from "./traversal";

/** The directions of an outline, which go round a square of 8 steps a side. */
const STEPS = 32;
/** It breaks ties between support points, and is lost in rounding otherwise. Its square breaks those that are left. */
const TILT: f64 = 1e-100;

/** The cosine of a step's direction, to a factor. @noinline */
function squareCosine(step: i32): f64 {
  return clampSymmetric(f64(abs((step % STEPS) - STEPS / 2) - STEPS / 4), STEPS / 8);
}

@unmanaged
class Wireframe extends RegionTraversal {
  /** -1 for the shapes themselves. */
  depth: i32;
  lines: usize;
  capacity: u32;
  count: u32;

  /** Stores the ends in their order along a skew direction, so that a repeat has the same bits. @noinline */
  addLine(from: Vec3, to: Vec3): void {
    if (this.count++ >= this.capacity) return;
    const line = this.lines + (this.count - 1) * LINE_BYTES;
    const isForward = minus(to, from).dotXyz(0.31, 0.53, 0.79) > 0;
    for (let k: u32 = 0; k < 6; k++)
      store<f32>(line + k * sizeof<f32>(), f32((k < 3 === isForward ? from : to).at(k % 3)) + 0);
  }

  /** `axes` is the pose of the shape, which has directions also where the piece has no size. @noinline */
  addOutlines(piece: Piece, axes: Body): void {
    const last = take<Vec3>();
    const mark = scratchMark();
    const isRound = piece.kind !== KIND_BOX;
    const rounding = HEIGHT_ERROR * piece.coordinateBound();
    for (let side: u32 = 0; side < 6; side++) {
      // Each direction comes twice, tilted back and then forward. A box needs only the diagonals.
      for (let half = STEPS / 4; half <= 2 * STEPS + STEPS / 4; half += isRound ? 1 : STEPS / 2, rewind(mark)) {
        const x = squareCosine(half / 2);
        const y = squareCosine(half / 2 + STEPS / 4);
        const turn = signOf(half % 2 === 0) * TILT;
        const local = take<Vec3>();
        local.setAt(side % 3, x - turn * y);
        local.setAt(nextMod3(side % 3), y + turn * x);
        local.setAt(nextMod3(nextMod3(side % 3)), signOf(side < 3) * TILT * TILT);
        const outward = axes.pose.transformVector(local).toUnit();
        if (piece.kind === CORNERS) local.set(f64(local.y < 0), f64(local.y > 0), 0);
        else piece.localSupport(local.x, local.y, local.z, local);
        const point = plusScaled(
          plusScaled(piece.pose.transformVector(local), piece.pose.translation, 1),
          outward,
          piece.radius,
        );
        if (half > STEPS / 4 && minus(point, last).length() > rounding) this.addLine(last, point);
        last.copy(point);
      }
    }
  }

  /** A hull's facets, moved out by its radius. */
  addFacets(piece: Piece): void {
    const mark = scratchMark();
    const polytope = piece.polytope;
    const facets = polytope.facetBoundaries;
    for (let facet: u32 = 0; facet < polytope.facetCount; facet++) {
      for (let slot = facets.first(facet); slot < facets.first(facet + 1); slot++, rewind(mark))
        this.addLine(takeFacetCorner(piece, facet, slot), takeFacetCorner(piece, facet, facets.after(facet, slot)));
    }
  }

  /** The AABBs `depth` levels below a slot, and the leaves above that level. */
  addBoxes(body: Body, slot: u32, depth: i32): void {
    const mark = scratchMark();
    const link = load<u32>(this.instance.shape.nodes + slot, LINKS);
    if (link === EMPTY) return;
    if (depth === 0 || isLeaf(link)) {
      this.instance.radius = 0;
      this.addOutlines(this.takeSlotPiece(slot), body);
    } else for (let child = link; child < link + ROW_BYTES; child += LANE_BYTES) this.addBoxes(body, child, depth - 1);
    rewind(mark);
  }

  /** @inline */
  hash(line: u32): u64 {
    const at = this.lines + line * LINE_BYTES;
    return hashCombine(hashCombine(hashCombine(0, load<u64>(at)), load<u64>(at, 8)), load<u64>(at, 16));
  }

  /** @inline */
  same(line: u32, other: u32): bool {
    const a = this.lines + line * LINE_BYTES;
    const b = this.lines + other * LINE_BYTES;
    return !v128.any_true(v128.xor(v128.load(a), v128.load(b))) && load<u64>(a, 16) === load<u64>(b, 16);
  }
}

/** @noinline */
function takeFacetCorner(piece: Piece, facet: u32, slot: u32): Vec3 {
  const polytope = piece.polytope;
  const vertex = polytope.vertex(polytope.facetBoundaries.item(slot));
  const corner = plusScaled(vertex, vectorAt(polytope.facetNormals, facet), piece.solid.radius);
  return plusScaled(piece.pose.transformVector(corner), piece.pose.translation, 1);
}

/** A point is a cross as wide as its ball, and a segment is its core. */
function drawLeaf(traversal: RegionTraversal, link: u32, lanes: u32, _states: u32): void {
  const self = changetype<Wireframe>(traversal);
  const instance = self.instance;
  const corners = self.corners;
  const cornerCount = u32(instance.shape.cornerCount);
  for (; lanes; lanes &= lanes - 1) {
    instance.loadCorners(elementAt(link, ctz(lanes)), corners);
    for (let k: u32 = 0; k < 3; k++) {
      const reach = cornerCount > 1 ? 0 : instance.radius;
      const from = plusScaled(corners.corner(k % cornerCount), unitAxis(k), -reach);
      self.addLine(from, plusScaled(corners.corner((k + 1) % cornerCount), unitAxis(k), reach));
      if (cornerCount < 3 && reach === 0) break;
    }
  }
}

function drawBody(traversal: RegionTraversal, body: Body, _state: u32): void {
  const self = changetype<Wireframe>(traversal);
  const shape = body.shape;
  if (shape.isComposite) self.visitChildren(body, INSIDE);
  else if (shape.isElementSet) {
    self.startElements(body);
    if (self.depth < 0) self.visitElements(INSIDE);
    else self.addBoxes(body, ROOT_SLOT, self.depth);
  } else if (shape.kind !== KIND_HALF_SPACE) {
    const piece = self.depth < 0 ? takeSolidPiece(body) : takeBoundsPiece(body.pose, shape);
    const hasFacets = piece.kind === KIND_HULL && piece.polytope.facetCount > 0;
    if (hasFacets) self.addFacets(piece);
    if (!hasFacets || piece.radius > 0) self.addOutlines(piece, body);
  }
}

/**
 * `lines` has LINE_BYTES and 12 more for each of `capacity`. If that is enough, it gets the lines, and this returns
 * their number. If not, this returns the capacity that it needs.
 */
export function writeWireframe(target: Body, depth: i32, lines: usize, capacity: u32): u32 {
  const mark = scratchMark();
  const self = take<Wireframe>();
  self.region = takeRegion(0);
  self.onBody = drawBody;
  self.onLeaf = drawLeaf;
  self.skipped = OUTSIDE;
  self.depth = depth;
  self.lines = lines;
  self.capacity = capacity;
  self.count = 0;
  self.visitBody(target, INSIDE);
  let count = self.count;
  if (count <= capacity) {
    const seen = takeIdTable(lines + capacity * LINE_BYTES, count);
    count = 0;
    for (let line: u32 = 0; line < self.count; line++) {
      memory.copy(lines + count * LINE_BYTES, lines + line * LINE_BYTES, LINE_BYTES);
      count += u32(seen.add<Wireframe>(self, count) === count);
    }
  }
  rewind(mark);
  return count;
}
