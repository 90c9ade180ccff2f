// Lists the features (vertices, edges and faces) of a BVH leaf's triangles, for feature-pairs.ts to pair up. Of the
// triangles that share a feature, only the one with the lowest id "owns" it and lists it, so it is listed once.
//
// Over a step, time runs from 0 to 1, and each vertex moves on a "path": a straight line from a start to an end point.
// The "deadline" is the latest time still searched for an impact. A feature has f32 AABBs at time 0 and the deadline.

import { elementId } from "../bvh/elements";
import { WIDTH } from "../bvh/link";
import { centreOf, MIN_FRAME_ERROR, sizeOf } from "../bvh/mesh-instance";
import { BOX_SLACK, LANE_BYTES, slackFor } from "../bvh/node";
import { asMesh } from "../bvh/sources/mesh";
import { SweptInstance } from "../bvh/swept-aabb";
import { PATH_BYTES, Path, pathAt } from "../ccd/path";
import { add2, add4, highHalves, lowHalves, max4, min4, mul2, sub2, swapHalves, zipLow4 } from "../math/lanes";
import { greater, nextMod3, unitScale } from "../math/scalar";
import { Vec3 } from "../math/vector";
import { rewind, scratchMark, take, takeBytes } from "../memory/scratch";
import { EDGES_SHIFT, OWNS_FACE } from "../mesh/adjacency";

export const FEATURE_BYTES: u32 = 96;
/**
 * `mesh.owners` has a byte of flags for what each triangle owns: bits 0 to 2 for its corners, 3 to 5 for its edges, and
 * 6 for its face. This masks the corners' bits in four such bytes.
 */
const OWNED_CORNERS: u32 = 0x07070707;

/** A vertex, an edge or a face. */
@unmanaged
export class Feature {
  // The low and high corners of the AABBs at time 0 (first) and at the deadline (last), as xyz vectors.
  firstLow: v128;
  firstHigh: v128;
  lastLow: v128;
  lastHigh: v128;
  /** Vertex numbers by lane: a, a, a, a for a vertex; a, b, a, b for an edge, with a < b; a, b, c, c for a face. */
  vertices: v128;
  /** The paths of vertices a and b. For a face, the path of c follows that of b in memory. */
  a: Path;
  b: Path;
  /** 4 × the owning triangle's id + the corner, 0 to 2, that is the vertex or starts the edge. A face adds 0. */
  owner: u32;

  vertex(index: u32): u32 {
    return load<u32>(changetype<usize>(this) + index * LANE_BYTES, offsetof<Feature>("vertices"));
  }

  /** @inline */
  setAabbs(a: Feature, b: Feature): void {
    this.firstLow = min4(a.firstLow, b.firstLow);
    this.firstHigh = max4(a.firstHigh, b.firstHigh);
    this.lastLow = min4(a.lastLow, b.lastLow);
    this.lastHigh = max4(a.lastHigh, b.lastHigh);
  }

  /** Becomes the edge between two vertices, or a vertex if `a` is `b`. @inline */
  join(a: Feature, b: Feature, owner: u32): void {
    this.setAabbs(a, b);
    this.vertices = zipLow4(a.vertices, b.vertices);
    this.a = a.a;
    this.b = b.a;
    this.owner = owner;
  }

  /** Not zero if one AABB is above the other on an axis at both time 0 and the deadline, and so in between. @inline */
  apartFrom(other: Feature): v128 {
    const above = v128.and(f32x4.gt(this.firstLow, other.firstHigh), f32x4.gt(this.lastLow, other.lastHigh));
    return v128.or(above, v128.and(f32x4.lt(this.firstHigh, other.firstLow), f32x4.lt(this.lastHigh, other.lastLow)));
  }
}

export function featureAt(features: usize, index: u32 = 0): Feature {
  return changetype<Feature>(features + index * FEATURE_BYTES);
}

/** Three lists of Features, each ending where the next starts. In memory: this record, `bounds`, paths, the lists. */
@unmanaged
export class FeatureSet {
  vertices: usize;
  edges: usize;
  faces: usize;
  end: usize;

  /** The AABBs around all of the triangles. */
  get bounds(): Feature {
    return changetype<Feature>(changetype<usize>(this) + offsetof<FeatureSet>());
  }
}
const HEADER_BYTES: u32 = u32(offsetof<FeatureSet>()) + FEATURE_BYTES;
/** Each of a leaf's WIDTH triangles has 3 paths and up to 7 features: 3 vertices, 3 edges and a face. */
export const MAX_SET_BYTES: u32 = HEADER_BYTES + WIDTH * (3 * PATH_BYTES + 7 * FEATURE_BYTES);

/** @inline */
export function loadPath(swept: SweptInstance, vertex: u32, out: Path): void {
  const mark = scratchMark();
  const start = take<Vec3>();
  const end = take<Vec3>();
  swept.start.loadVertex(vertex, start);
  swept.end.loadVertex(vertex, end);
  out.set(start, end);
  rewind(mark);
}

/**
 * Builds sets whose AABBs share a frame: the coordinates (point - origin) × scale, in which the mesh is about 1 across.
 * What overflows f32 there gives Infinity or NaN, and culls nothing wrongly.
 */
@unmanaged
export class FeatureSetBuilder {
  /** (start, end) × directWeights + (end, start) × crossWeights is `scale` × (start, the value at the deadline). */
  directWeights: v128;
  crossWeights: v128;
  /** The distance, in the frame, within which features count as touching. It is added to each AABB's high side. */
  margin: v128;
  /** The frame's origin moves with the mesh's centre. */
  origin: Path;
  scale: f64;

  setDeadline(time: f64): void {
    this.directWeights = f64x2(this.scale, this.scale * time);
    this.crossWeights = f64x2(0, this.scale * (1 - time));
  }

  /** One coordinate of a path, in the frame: at time 0 in f32 lane 0, and at the deadline in lane 1. @inline */
  inFrame(coordinate: v128, origin: v128): v128 {
    const offset = sub2(coordinate, origin);
    return f32x4.demote_f64x2_zero(add2(mul2(offset, this.directWeights), mul2(swapHalves(offset), this.crossWeights)));
  }

  /**
   * Gives a vertex its path and AABBs. Only the high side needs slack, a relative allowance for rounding: tests compare
   * a low x with a high y, and rounding keeps order, so x ≤ y + margin gives f32(x) ≤ f32(y + margin), which is within
   * f32(y) + margin + slack.
   * @inline
   */
  setCorner(corner: Feature, path: Path): void {
    const xy = zipLow4(this.inFrame(path.x, this.origin.x), this.inFrame(path.y, this.origin.y));
    const z = zipLow4(this.inFrame(path.z, this.origin.z), f32x4.splat(0));
    const first = lowHalves(xy, z);
    const last = highHalves(xy, z);
    corner.firstLow = first;
    corner.firstHigh = add4(add4(first, this.margin), slackFor(first, first));
    corner.lastLow = last;
    corner.lastHigh = add4(add4(last, this.margin), slackFor(last, last));
    corner.a = path;
  }

  /** Lists what `count` successive triangles of one leaf own. `first` is an element: a leaf's offset plus a lane. */
  fill(set: FeatureSet, swept: SweptInstance, first: u32, count: u32): FeatureSet {
    const mark = scratchMark();
    const mesh = asMesh(swept.start.shape);
    let owned: u32 = 0;
    for (let lane: u32 = 0; lane < count; lane++) {
      owned |= u32(load<u8>(mesh.owners + elementId(mesh, first + lane))) << (8 * lane);
    }
    let paths = changetype<usize>(set) + HEADER_BYTES;
    let vertices = paths + 3 * count * PATH_BYTES;
    let edges = vertices + popcnt(owned & OWNED_CORNERS) * FEATURE_BYTES;
    let faces = edges + popcnt(owned & (OWNED_CORNERS << EDGES_SHIFT)) * FEATURE_BYTES;
    set.vertices = vertices;
    set.edges = edges;
    set.faces = faces;
    // Three records for the triangle's corners, and a fourth that takes any vertex or edge that is not owned, since a
    // branch would be unpredictable. A face is always written at `faces`, which moves on only if the face is owned.
    const spare = takeBytes(4 * FEATURE_BYTES);
    for (let lane: u32 = 0; lane < count; lane++, owned >>= 8, paths += 3 * PATH_BYTES) {
      const packed = mesh.packed(first + lane);
      const owner = 4 * elementId(mesh, first + lane);
      for (let k: u32 = 0; k < 3; k++) {
        const corner = featureAt(spare, k);
        const vertex = mesh.unpackVertex(packed, k);
        loadPath(swept, vertex, pathAt(paths, k));
        this.setCorner(corner, pathAt(paths, k));
        corner.vertices = i32x4.splat(vertex);
      }
      for (let k: u32 = 0; k < 3; k++) {
        const tail = featureAt(spare, k);
        const head = featureAt(spare, nextMod3(k));
        const isForward = tail.vertex(0) < head.vertex(0);
        const vertexBytes = ((owned >> k) & 1) * FEATURE_BYTES;
        const edgeBytes = ((owned >> (EDGES_SHIFT + k)) & 1) * FEATURE_BYTES;
        const unowned = spare + 3 * FEATURE_BYTES;
        featureAt(select(vertices, unowned, vertexBytes !== 0)).join(tail, tail, owner + k);
        const edge = featureAt(select(edges, unowned, edgeBytes !== 0));
        edge.join(select(tail, head, isForward), select(head, tail, isForward), owner + k);
        vertices += vertexBytes;
        edges += edgeBytes;
      }
      const face = featureAt(faces);
      face.join(featureAt(spare, 0), featureAt(spare, 1), owner);
      face.setAabbs(face, featureAt(spare, 2));
      face.vertices = lowHalves(face.vertices, featureAt(spare, 2).vertices);
      set.bounds.setAabbs(face, select(set.bounds, face, lane > 0));
      if (owned & OWNS_FACE) faces += FEATURE_BYTES;
    }
    set.end = faces;
    rewind(mark);
    return set;
  }
}

/** The frame follows `swept`. AABBs overlap if their features are within `margin`: a world length, or Infinity. */
export function takeFeatureSetBuilder(swept: SweptInstance, margin: f64): FeatureSetBuilder {
  const builder = take<FeatureSetBuilder>();
  builder.origin = take<Path>();
  builder.origin.set(centreOf(swept.start), centreOf(swept.end));
  builder.scale = unitScale(greater(sizeOf(swept.start), sizeOf(swept.end)));
  builder.margin = f32x4.splat(f32(margin * builder.scale + MIN_FRAME_ERROR) * (1 + BOX_SLACK));
  builder.setDeadline(1);
  return builder;
}
