// Lower bounds on the distances between the AABBs, and between the triangles, of two mesh instances, in f32.
//
// A frame is a BVH's own coordinates. A slot is one child's place in a node, and a packet is a leaf's corners in lanes.
// Both frames are mapped to the world's axes, in a unit that makes neither larger than about 1. A bound is the gap
// along a separating axis, which is valid for any axis and any affine pose. Keys are gaps less a baseline, a lower
// bound on the distance between the whole frames, so that f32 can still rank pairs when the meshes are far apart.

import { abs4, add4, loadSplat, max4, mul4, sub4 } from "../math/lanes";
import { greater, lesser } from "../math/scalar";
import { takeVec3x4, Vec3x4, vec3x4At } from "../math/vec3x4";
import { cross, minus, times, Vec3 } from "../math/vector";
import { take, takeBytes } from "../memory/scratch";
import { HEIGHT_ERROR, longestUnit, lowestHeights, takeMetricMatrix } from "./distance-bounds";
import { CORNER_A, CORNER_B, CORNER_C, MAX_FRAME_COORDINATE, PACKET_BYTES } from "./element-set";
import { gather } from "./elements";
import { MAPPING_ERROR, MeshInstance } from "./mesh-instance";
import { centresOn, filledSlots, LANE_BYTES, ROW_BYTES, sizesOn } from "./node";
import { RelativeTransformF32 } from "./relative-transform";

/** No point of a frame is further than this from its origin, in the common unit. */
const FRAME_RADIUS: f64 = 3;

/** One mesh's part of the test. */
@unmanaged
class PairSide {
  instance: MeshInstance;
  forward: RelativeTransformF32;
  transposed: RelativeTransformF32;
  /** From this frame's origin to the other's. */
  shift: Vec3x4;
  /** The unit direction of `shift`. */
  heading: Vec3x4;
  /** The unit normals of the three pairs of an AABB's faces. */
  normals: usize;
  // The AABBs being tested: their centres in the common axes, and their half sizes in the frame.
  centres: Vec3x4;
  halves: Vec3x4;
  /** The leaf being tested, in the common axes. */
  packet: usize;

  normal(axis: u32): Vec3x4 {
    return vec3x4At(this.normals + axis * offsetof<Vec3x4>());
  }

  /** Loads a node's four AABBs or, if `isSlot`, one slot's AABB in every lane. @inline */
  loadAabbs(at: usize, isSlot: bool): void {
    const x = centresOn(at, 0, isSlot);
    const y = centresOn(at, 1, isSlot);
    const z = centresOn(at, 2, isSlot);
    const half = f32x4.splat(0.5);
    const forward = this.forward;
    this.halves.set(sizesOn(at, 0, isSlot), sizesOn(at, 1, isSlot), sizesOn(at, 2, isSlot)).scale(half);
    this.centres.set(forward.rowDot(0, x, y, z), forward.rowDot(1, x, y, z), forward.rowDot(2, x, y, z)).scale(half);
  }

  /** Half the lengths of the AABBs, projected onto a direction. @inline */
  radiiOn(direction: Vec3x4): v128 {
    const transposed = this.transposed;
    const x = mul4(abs4(transposed.rowDot(0, direction.x, direction.y, direction.z)), this.halves.x);
    const y = mul4(abs4(transposed.rowDot(1, direction.x, direction.y, direction.z)), this.halves.y);
    return add4(add4(x, y), mul4(abs4(transposed.rowDot(2, direction.x, direction.y, direction.z)), this.halves.z));
  }

  loadLeaf(link: u32): void {
    gather(this.instance.shape, link, this.packet);
    this.forward.transformPacket(this.packet);
  }
}

function takeSide(instance: MeshInstance, unit: f64, shift: Vec3): PairSide {
  const side = take<PairSide>();
  const matrix = takeMetricMatrix(instance, unit);
  side.instance = instance;
  side.normals = takeBytes(3 * offsetof<Vec3x4>());
  for (let axis: u32 = 0; axis < 3; axis++) {
    const normal = cross(matrix.column((axis + 1) % 3), matrix.column((axis + 2) % 3));
    normal.normalize();
    side.normal(axis).splat(normal);
  }
  side.forward = take<RelativeTransformF32>().setLinear(matrix);
  side.transposed = take<RelativeTransformF32>().setLinear(matrix.transpose());
  const heading = take<Vec3>().copy(shift);
  heading.normalize();
  side.heading = takeVec3x4().splat(heading);
  // Any shorter shift still gives valid bounds, as long as the margin is that of the real one.
  side.shift = takeVec3x4().splat(shift.maxAbs() < MAX_FRAME_COORDINATE ? shift : heading);
  side.centres = takeVec3x4();
  side.halves = takeVec3x4();
  side.packet = takeBytes(PACKET_BYTES);
  return side;
}

/** The greatest projection onto a direction of each of a packet's triangles. @inline */
function highestHeights(packet: usize, direction: Vec3x4): v128 {
  const highest = max4(direction.dot(vec3x4At(packet + CORNER_A)), direction.dot(vec3x4At(packet + CORNER_B)));
  return max4(highest, direction.dot(vec3x4At(packet + CORNER_C)));
}

@unmanaged
export class PairDistanceBounds {
  /** Added to a gap along the heading, between offsets from the two frames' own origins, to make it a key. */
  headingBias: v128;
  /** Added to a gap along any other direction, to make it a key. Its allowance for rounding grows with the shift. */
  bias: v128;
  a: PairSide;
  b: PairSide;
  unit: f64;
  /** A length in the world, as `padding` is. */
  baseline: f64;
  /** The elements' two radii, which the BVHs leave out, plus the f64 rounding error of posing and measuring a pair. */
  padding: f64;
  offset: Vec3x4;
  direction: Vec3x4;
  /** One triangle of B's leaf, in every lane. */
  single: usize;

  /** The largest key that a pair at this distance can have. */
  keyFor(distance: f64): f32 {
    const excess = (distance - this.baseline + this.padding) / this.unit;
    return f32(lesser(f64(f32.MAX_VALUE), greater(-f64(f32.MAX_VALUE), excess + HEIGHT_ERROR * abs(excess))));
  }

  /** The gap along a unit direction, or its opposite, between the AABBs of the two sides. */
  aabbGaps(direction: Vec3x4): v128 {
    return sub4(abs4(direction.dot(this.offset)), add4(this.a.radiiOn(direction), this.b.radiiOn(direction)));
  }

  /** A bit for each child of `node` whose key, against the AABB in `slot`, is at most `bound`. Writes all the keys. */
  children(nodeIsA: bool, slot: usize, node: usize, bound: f32, keys: usize): u32 {
    const one = select(this.b, this.a, nodeIsA);
    const four = select(this.a, this.b, nodeIsA);
    one.loadAabbs(slot, true);
    four.loadAabbs(node, false);
    const offset = this.offset.setDifference(four.centres, one.centres);
    let best = f32x4.splat(-Infinity);
    if (this.baseline > 0) {
      const heading = one.heading;
      best = add4(sub4(heading.dot(offset), add4(one.radiiOn(heading), four.radiiOn(heading))), this.headingBias);
    }
    offset.setAlong(offset, one.shift, f32x4.splat(1));
    const direction = this.direction.copy(offset).normalize();
    const gaps = this.aabbGaps(direction);
    best = max4(best, add4(gaps, this.bias));
    const limit = f32x4.splat(bound);
    const wanted = v128.and(filledSlots(node), f32x4.le(best, limit));
    // The axis through the centres is nearly the best, unless the AABBs are large beside their gap: then try the faces.
    if (v128.any_true(v128.and(wanted, f32x4.lt(add4(gaps, gaps), direction.dot(offset))))) {
      for (let axis: u32 = 0; axis < 3; axis++) {
        best = max4(best, add4(max4(this.aabbGaps(one.normal(axis)), this.aabbGaps(four.normal(axis))), this.bias));
      }
    }
    v128.store(keys, best);
    return i32x4.bitmask(v128.and(wanted, f32x4.le(best, limit)));
  }

  loadLeaves(linkA: u32, linkB: u32): void {
    this.a.loadLeaf(linkA);
    this.b.loadLeaf(linkB);
  }

  /** How far B's triangle lies beyond each of A's along a unit direction, not counting the shift. */
  triangleGaps(direction: Vec3x4): v128 {
    return sub4(lowestHeights(this.single, direction), highestHeights(this.a.packet, direction));
  }

  /** A bit for each of A's triangles that a direction does not put beyond `bound`. */
  nearAlong(direction: Vec3x4, bound: f32): u32 {
    const gaps = add4(this.triangleGaps(direction.normalize()), direction.dot(this.a.shift));
    return i32x4.bitmask(f32x4.le(add4(gaps, this.bias), f32x4.splat(bound)));
  }

  /** `nearAlong` for the normals of a packet's triangles, flipped to agree with `offset`. */
  nearAlongNormals(packet: usize, bound: f32): u32 {
    const first = vec3x4At(packet + CORNER_A);
    const normal = this.direction.setDifference(vec3x4At(packet + CORNER_B), first);
    normal.setCross(normal, this.a.centres.setDifference(vec3x4At(packet + CORNER_C), first));
    return this.nearAlong(normal.flipTowards(this.offset), bound);
  }

  /** Those of the `lanes` of A's leaf whose key, against one triangle of B's, may be at most `bound`. */
  nearTriangles(laneB: u32, lanes: u32, bound: f32): u32 {
    const packetA = this.a.packet;
    const single = this.single;
    for (let row: u32 = 0; row < PACKET_BYTES; row += ROW_BYTES) {
      v128.store(single + row, loadSplat(this.b.packet + row + laneB * LANE_BYTES));
    }
    const offset = this.offset.copy(this.a.shift);
    for (let corner: u32 = 0; corner < PACKET_BYTES; corner += CORNER_B) {
      const step = this.direction.setDifference(vec3x4At(single + corner), vec3x4At(packetA + corner));
      offset.setAlong(offset, step, f32x4.splat(1.0 / 3));
    }
    let near = lanes & this.nearAlong(offset, bound);
    if (near && this.baseline > 0) {
      near &= i32x4.bitmask(f32x4.le(add4(this.triangleGaps(this.a.heading), this.headingBias), f32x4.splat(bound)));
    }
    if (near) near &= this.nearAlongNormals(packetA, bound);
    return near ? near & this.nearAlongNormals(single, bound) : 0;
  }
}

export function takePairDistanceBounds(a: MeshInstance, b: MeshInstance): PairDistanceBounds {
  const bounds = take<PairDistanceBounds>();
  const unit = greater(longestUnit(a), longestUnit(b));
  const shift = times(minus(b.loadOrigin(take<Vec3>()), a.loadOrigin(take<Vec3>())), 1 / unit);
  const length = shift.length();
  const baseline = greater(0, length - 2 * FRAME_RADIUS);
  bounds.unit = unit;
  bounds.baseline = baseline * unit;
  bounds.padding = a.radius + b.radius + 4 * MAPPING_ERROR * (a.coordinateBound + b.coordinateBound);
  bounds.headingBias = f32x4.splat(f32(lesser(length, 2 * FRAME_RADIUS) - 2 * HEIGHT_ERROR));
  bounds.bias = f32x4.splat(f32(-baseline - HEIGHT_ERROR * (2 + length)));
  bounds.a = takeSide(a, unit, shift);
  bounds.b = takeSide(b, unit, times(shift, -1));
  bounds.offset = takeVec3x4();
  bounds.direction = takeVec3x4();
  bounds.single = takeBytes(PACKET_BYTES);
  return bounds;
}
