// Lists the features (vertices, edges and faces) of a BVH leaf's triangles, for feature-pairs.ts to pair up. Of the
// triangles that share a feature, only the one with the lowest id "owns" it and lists it, so it is listed once.
//
// Over a step, time runs from 0 to 1, and each vertex moves on a straight line. The "deadline" is the latest time still
// searched for an impact. A feature has f32 corners and AABBs at time 0 (first) and at the deadline (last).

import { ElementSet } from "../bvh/element-set";
import { WIDTH } from "../bvh/link";
import { MeshInstance } from "../bvh/mesh-instance";
import { BOX_SLACK } from "../bvh/node";
import { asMesh, inFrame } from "../bvh/sources/mesh";
import { SweptInstance } from "../bvh/swept-aabb";
import { add4, max4, min4, mul4, roundToLanes, sub4 } from "../math/lanes";
import { lesser, nextMod3 } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { take } from "../memory/scratch";
import { getSlot } from "../memory/slots";
import { EDGES_SHIFT } from "../mesh/adjacency";

export const FEATURE_BYTES: u32 = 96;
const CORNER_BYTES: u32 = 48;

/** A vertex of a triangle, as xyz vectors. */
@unmanaged
class Corner {
  first: v128;
  last: v128;
  vertex: u32;
  /** A number that two vertices of one mesh share only if they are at the same place at both ends of the step. */
  alias: u32;
  /** 4 × the triangle's id + the corner's number, 0 to 2. */
  owner: u32;
}

@unmanaged
class SweptAabb {
  // The low and high corners of the AABBs, as xyz vectors. The high side includes the margin.
  firstLow: v128;
  firstHigh: v128;
  lastLow: v128;
  lastHigh: v128;

  /** Not zero if one AABB is above the other on an axis at both time 0 and the deadline, and so in between. @inline */
  apartFrom(firstLow: v128, firstHigh: v128, lastLow: v128, lastHigh: v128): v128 {
    const above = v128.and(f32x4.gt(this.firstLow, firstHigh), f32x4.gt(this.lastLow, lastHigh));
    return v128.or(above, v128.and(f32x4.lt(this.firstHigh, firstLow), f32x4.lt(this.lastHigh, lastLow)));
  }
}

/** A vertex, an edge or a face. */
@unmanaged
export class Feature extends SweptAabb {
  /** The aliases of a, b, c and b again. */
  aliases: v128;
  /** A vertex or an edge repeats a, in place of the corners that it lacks. */
  a: Corner;
  b: Corner;
  c: Corner;
}

export function featureAt(address: usize): Feature {
  return changetype<Feature>(address);
}

/**
 * Three lists of Features, each ending where the next starts, and the AABBs around them all. In memory: this record,
 * the corners, the lists.
 */
@unmanaged
export class FeatureSet extends SweptAabb {
  vertices: usize;
  edges: usize;
  faces: usize;
  end: usize;
  /** The group that all of the triangles' vertices are in, or 0. */
  group: f64;
}
const HEADER_BYTES: u32 = 96;
/** Each of a leaf's WIDTH triangles has 3 corners and up to 7 features: 3 vertices, 3 edges and a face. */
export const MAX_SET_BYTES: u32 = HEADER_BYTES + WIDTH * (3 * CORNER_BYTES + 7 * FEATURE_BYTES);

/**
 * Builds sets in the frames of mesh A's BVHs at the two ends of the step, brought to one unit. A lies within ±1 there.
 * What overflows f32 gives Infinity, and culls nothing wrongly.
 */
@unmanaged
export class FeatureSetBuilder {
  a: SweptInstance;
  /** The frames' common scale, and what a length in each is multiplied by to have it. */
  unit: f64;
  startWeight: f32;
  endWeight: f32;
  /** The distance, in that unit, within which features count as touching. */
  margin: f32;
  /** It may be below 1 only for one mesh. */
  deadline: f64;
  /** An f64 for each vertex of A and then of B, or 0. */
  groups: usize;
  /** Whether A is tested against itself, and has so many vertices that its triangles seldom share them by index. */
  isWelded: bool;
  point: Vec3;
  otherPoint: Vec3;

  /** The group of a vertex of A or B, given that there are groups. */
  groupOf(swept: SweptInstance, vertex: u32): f64 {
    return getSlot(this.groups, vertex + (swept === this.a ? 0 : asMesh(this.a.start.shape).vertexCount));
  }

  /** The first vertex that starts where this one does, if it also ends there. */
  aliasOf(vertex: u32): u32 {
    const welded = asMesh(this.a.start.shape).weldedVertex(vertex);
    this.a.end.loadVertex(vertex, this.point);
    this.a.end.loadVertex(welded, this.otherPoint);
    return this.point.equals(this.otherPoint) ? welded : vertex;
  }

  mapVertex(mesh: MeshInstance, vertex: u32, frame: ElementSet): v128 {
    const point = this.point;
    const unit = this.unit;
    mesh.loadVertex(vertex, point);
    return roundToLanes(
      (point.x - frame.originX) * unit,
      (point.y - frame.originY) * unit,
      (point.z - frame.originZ) * unit,
    );
  }

  /** A vertex at one end of the step, at which A is `a`. A has no pose, so its own BVH's frame serves. @inline */
  place(mesh: MeshInstance, vertex: u32, a: MeshInstance, weight: f32): v128 {
    const frame = asMesh(a.shape);
    let point: v128;
    if (mesh !== a) point = this.mapVertex(mesh, vertex, frame);
    else point = mul4(frame.isF64 ? inFrame<f64>(frame, vertex) : inFrame<f32>(frame, vertex), f32x4.splat(weight));
    return f32x4.replace_lane(point, 3, 0);
  }

  /** Lists what `count` successive triangles of one leaf own. `first` is an element: a leaf's offset plus a lane. */
  fill(set: FeatureSet, swept: SweptInstance, first: u32, count: u32): FeatureSet {
    const mesh = asMesh(swept.start.shape);
    const corners = changetype<usize>(set) + HEADER_BYTES;
    let next = corners;
    // For each triangle, its byte of `mesh.owners`: three bits for its vertices, three for its edges, one for its face.
    let owned: u32 = 0;
    for (let lane: u32 = 0; lane < count; lane++) {
      const id = mesh.triangleId(first + lane);
      const packed = mesh.packed(first + lane);
      owned |= u32(load<u8>(mesh.owners + id)) << (8 * lane);
      for (let k: u32 = 0; k < 3; k++, next += CORNER_BYTES) {
        const vertex = mesh.unpackVertex(packed, k);
        const start = this.place(swept.start, vertex, this.a.start, this.startWeight);
        let last = this.place(swept.end, vertex, this.a.end, this.endWeight);
        if (this.deadline < 1) last = add4(start, mul4(sub4(last, start), f32x4.splat(f32(this.deadline))));
        const corner = changetype<Corner>(next);
        corner.first = start;
        corner.last = last;
        corner.vertex = vertex;
        corner.alias = this.isWelded ? this.aliasOf(vertex) : vertex;
        corner.owner = 4 * id + k;
        const group = this.groups ? this.groupOf(swept, vertex) : 0;
        set.group = next === corners || group === set.group ? group : 0;
      }
    }
    const margin = f32x4.splat(this.margin);
    let firstLow = f32x4.splat(Infinity);
    let firstHigh = f32x4.splat(-Infinity);
    let lastLow = firstLow;
    let lastHigh = firstHigh;
    for (let dimension: u32 = 0; dimension < 3; dimension++, owned >>= EDGES_SHIFT) {
      store<usize>(changetype<usize>(set) + dimension * sizeof<usize>(), next, offsetof<FeatureSet>("vertices"));
      for (let bits = owned & (dimension < 2 ? 0x07070707 : 0x01010101); bits; bits &= bits - 1) {
        const lane = ctz(bits) / 8;
        const i = ctz(bits) % 8;
        const j = select(nextMod3(i), i, dimension > 0);
        const k = i + (dimension & 2);
        const a = changetype<Corner>(corners + (3 * lane + i) * CORNER_BYTES);
        const b = changetype<Corner>(corners + (3 * lane + j) * CORNER_BYTES);
        const c = changetype<Corner>(corners + (3 * lane + k) * CORNER_BYTES);
        const feature = featureAt(next);
        feature.firstLow = min4(min4(a.first, b.first), c.first);
        feature.firstHigh = add4(max4(max4(a.first, b.first), c.first), margin);
        feature.lastLow = min4(min4(a.last, b.last), c.last);
        feature.lastHigh = add4(max4(max4(a.last, b.last), c.last), margin);
        firstLow = min4(firstLow, feature.firstLow);
        firstHigh = max4(firstHigh, feature.firstHigh);
        lastLow = min4(lastLow, feature.lastLow);
        lastHigh = max4(lastHigh, feature.lastHigh);
        feature.aliases = i32x4(a.alias, b.alias, c.alias, b.alias);
        feature.a = a;
        feature.b = b;
        feature.c = c;
        next += FEATURE_BYTES;
      }
    }
    set.firstLow = firstLow;
    set.firstHigh = firstHigh;
    set.lastLow = lastLow;
    set.lastHigh = lastHigh;
    set.end = next;
    return set;
  }
}

/** AABBs overlap if their features are within `margin`: a world length, or Infinity. */
export function takeFeatureSetBuilder(a: SweptInstance, isSelf: bool, margin: f64, groups: usize): FeatureSetBuilder {
  const builder = take<FeatureSetBuilder>();
  const unit = lesser(a.start.shape.scale, a.end.shape.scale);
  builder.a = a;
  builder.unit = unit;
  builder.startWeight = f32(unit / a.start.shape.scale);
  builder.endWeight = f32(unit / a.end.shape.scale);
  // BOX_SLACK is 32U. A coordinate of A errs by U, or by 8U at a deadline, so a distance errs by under 16√3 U. One of
  // B errs by U times itself, and decides a test only if it is within the margin of ±1.
  builder.margin = (f32(margin * unit) + BOX_SLACK) * (1 + BOX_SLACK);
  // For such a mesh, the bindings have derived its welded vertices.
  builder.isWelded = isSelf && asMesh(a.start.shape).vertexCount > a.start.shape.elementCount;
  builder.deadline = 1;
  builder.groups = groups;
  builder.otherPoint = take<Vec3>();
  builder.point = take<Vec3>();
  return builder;
}
