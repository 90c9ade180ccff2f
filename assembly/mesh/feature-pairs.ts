// The vertex-face and edge-edge pairs of an encounter. Each is met once: at the two triangles that own its features.
import { Features } from "../impact/features";
import { PATH_BYTES, Path, pathAt } from "../impact/path";
import { nextCorner, Vec3 } from "../math/vector";
import { pairKey } from "../memory/list";
import { take, takeBytes } from "../memory/scratch";
import { triangleId, triangleIn, vertexOf, WIDTH } from "../tree/node";
import { Track } from "../tree/sweep";
import { EDGES_SHIFT, OWNS_FACE } from "./adjacency";
import { Encounter } from "./encounter";

// The fifteen pairs of two triangles, as bits: A's edge i with B's edge j at i + 3j, then A's vertices, then B's.
const VERTICES_OF_A: u32 = 9;
const VERTICES_OF_B: u32 = 12;
const CORNERS: u32 = 0b111;

/** Moves bit j of three to bit 3j. @inline */
function rowsOf(edges: u32): u32 {
  return (edges & 1) | ((edges & 2) << 2) | ((edges & 4) << 4);
}

/** The edges that start or end at some corners. @inline */
function edgesAt(corners: u32): u32 {
  return (corners | (corners >> 1) | (corners << 2)) & CORNERS;
}

/** @inline */
function ownedPairs(ownedA: u32, ownedB: u32): u32 {
  const edges = ((ownedA >> EDGES_SHIFT) & CORNERS) * rowsOf(ownedB >> EDGES_SHIFT);
  const verticesA = select<u32>(ownedA & CORNERS, 0, (ownedB & OWNS_FACE) !== 0);
  const verticesB = select<u32>(ownedB & CORNERS, 0, (ownedA & OWNS_FACE) !== 0);
  return edges | (verticesA << VERTICES_OF_A) | (verticesB << VERTICES_OF_B);
}

/** The pairs that have a point in common, if some of A's corners are B's corner j. @inline */
function joinedPairs(cornersA: u32, j: u32): u32 {
  const vertices = (cornersA << VERTICES_OF_A) | (u32(cornersA !== 0) << (VERTICES_OF_B + j));
  return vertices | (edgesAt(cornersA) * rowsOf(edgesAt(1 << j)));
}

/** @inline */
function cornersNumbered(triangle: usize, vertex: u32): u32 {
  return i32x4.bitmask(i32x4.eq(v128.load(triangle), i32x4.splat(vertex))) & CORNERS;
}

/** Two features, and which vertices and triangles they are. */
@unmanaged
export class FeaturePair {
  features: Features;
  /** Four vertex numbers. An edge has its lower one first, and within one mesh the lower edge comes first. */
  vertices: usize;
  /** Whether the first feature is B's. */
  isSwapped: bool;
  /** A's triangle and B's. Within one mesh, A's is the lower. */
  key: u64;
  encounter: Encounter;
  // A's three corners, then B's.
  paths: usize;
  corners: usize;
  start: Vec3;
  end: Vec3;

  vertex(index: u32): u32 {
    return load<u32>(this.vertices + index * sizeof<u32>());
  }

  cornerVertex(corner: u32): u32 {
    return load<u32>(this.corners + corner * sizeof<u32>());
  }

  /** Makes a vertex one of the six corners. */
  loadCorner(corner: u32, track: Track, vertex: u32): void {
    track.start.loadVertex(vertex, this.start);
    track.end.loadVertex(vertex, this.end);
    pathAt(this.paths, corner).set(this.start, this.end);
    store<u32>(this.corners + corner * sizeof<u32>(), vertex);
  }

  /** Makes four of the corners the features. @inline */
  use(edgeEdge: bool, a: u32, b: u32, c: u32, d: u32): void {
    const paths = this.paths;
    this.features.edgeEdge = edgeEdge;
    this.features.set(pathAt(paths, a), pathAt(paths, b), pathAt(paths, c), pathAt(paths, d));
    v128.store(
      this.vertices,
      i32x4(this.cornerVertex(a), this.cornerVertex(b), this.cornerVertex(c), this.cornerVertex(d)),
    );
  }

  /** @inline */
  cornersOnPath(path: Path): u32 {
    const first = u32(pathAt(this.paths, 0).equals(path));
    return first | (u32(pathAt(this.paths, 1).equals(path)) << 1) | (u32(pathAt(this.paths, 2).equals(path)) << 2);
  }

  /** Returns a bit for each pair of features that two triangles stand for, and loads them if there is any. */
  openTriangles(a: usize, idA: u32, b: usize, idB: u32): u32 {
    const encounter = this.encounter;
    let pairs = ownedPairs(
      load<u8>(encounter.a.start.mesh.owners + idA),
      load<u8>(encounter.b.start.mesh.owners + idB),
    );
    if (encounter.isSelf) {
      pairs &= ~joinedPairs(cornersNumbered(a, vertexOf(b, 0)), 0);
      pairs &= ~joinedPairs(cornersNumbered(a, vertexOf(b, 1)), 1);
      pairs &= ~joinedPairs(cornersNumbered(a, vertexOf(b, 2)), 2);
    }
    if (!pairs) return 0;
    this.key = pairKey(idA, idB);
    for (let k: u32 = 0; k < 3; k++) {
      this.loadCorner(k, encounter.a, vertexOf(a, k));
      this.loadCorner(3 + k, encounter.b, vertexOf(b, k));
    }
    for (let j: u32 = 0; j < 3 && encounter.isSelf; j++) {
      pairs &= ~joinedPairs(this.cornersOnPath(pathAt(this.paths, 3 + j)), j);
    }
    return pairs;
  }

  /** The same for one bit of `trianglePairs`. @inline */
  open(linkA: u32, linkB: u32, bit: u32): u32 {
    const leafA = this.encounter.a.start.mesh.leaf(linkA);
    const leafB = this.encounter.b.start.mesh.leaf(linkB);
    const a = triangleIn(leafA, bit % WIDTH);
    const b = triangleIn(leafB, bit / WIDTH);
    const idA = triangleId(leafA, bit % WIDTH);
    const idB = triangleId(leafB, bit / WIDTH);
    const swap = this.encounter.isSelf && idB < idA;
    return this.openTriangles(select(b, a, swap), select(idB, idA, swap), select(a, b, swap), select(idA, idB, swap));
  }

  /** An edge's two corners, that of the lower vertex in the high half. @inline */
  edge(first: u32, tail: u32): u32 {
    const from = first + tail;
    const to = first + nextCorner(tail);
    return select((from << 16) | to, (to << 16) | from, this.cornerVertex(from) < this.cornerVertex(to));
  }

  /** @inline */
  edgeKey(edge: u32): u64 {
    return pairKey(this.cornerVertex(edge >> 16), this.cornerVertex(edge & 0xffff));
  }

  /** Makes one of the fifteen pairs the current one. */
  choose(bit: u32): void {
    if (bit >= VERTICES_OF_A) {
      this.isSwapped = bit >= VERTICES_OF_B;
      const face: u32 = this.isSwapped ? 0 : 3;
      this.use(false, bit - VERTICES_OF_A, face, face + 1, face + 2);
      return;
    }
    const edgeA = this.edge(0, bit % 3);
    const edgeB = this.edge(3, bit / 3);
    this.isSwapped = this.encounter.isSelf && this.edgeKey(edgeB) < this.edgeKey(edgeA);
    const first = select(edgeB, edgeA, this.isSwapped);
    const second = select(edgeA, edgeB, this.isSwapped);
    this.use(true, first >> 16, first & 0xffff, second >> 16, second & 0xffff);
  }
}

export function takeFeaturePair(encounter: Encounter): FeaturePair {
  const pair = take<FeaturePair>();
  pair.encounter = encounter;
  pair.features = take<Features>();
  pair.vertices = takeBytes(4 * sizeof<u32>());
  pair.paths = takeBytes(6 * PATH_BYTES);
  pair.corners = takeBytes(6 * sizeof<u32>());
  pair.start = take<Vec3>();
  pair.end = take<Vec3>();
  return pair;
}

/** The walk is compiled anew for each class that has these members. */
export interface FeatureVisitor {
  isDone(): bool;
  visit(pair: FeaturePair): void;
}

@unmanaged
class FeatureWalk<V extends FeatureVisitor> {
  visitor: V;
  encounter: Encounter;
  pair: FeaturePair;

  /** @inline */
  isOrdered(): bool {
    return true;
  }

  isDone(): bool {
    return this.visitor.isDone();
  }

  bound(): f32 {
    return this.encounter.bound;
  }

  children(nodeIsA: bool, slot: u32, node: u32, keys: usize): u32 {
    return this.encounter.children(nodeIsA, slot, node, keys);
  }

  visitLeaves(linkA: u32, linkB: u32): void {
    const pair = this.pair;
    for (let triangles = this.encounter.trianglePairs(linkA, linkB); triangles; triangles &= triangles - 1) {
      for (let features = pair.open(linkA, linkB, ctz(triangles)); features; features &= features - 1) {
        pair.choose(ctz(features));
        this.visitor.visit(pair);
      }
    }
  }
}

/** Both meshes must have their owners. Within one mesh, pairs that share a position at both times are left out. */
export function walkFeatures<V extends FeatureVisitor>(visitor: V, encounter: Encounter): void {
  const walk = take<FeatureWalk<V>>();
  walk.visitor = visitor;
  walk.encounter = encounter;
  walk.pair = takeFeaturePair(encounter);
  encounter.walk<FeatureWalk<V>>(walk);
}
