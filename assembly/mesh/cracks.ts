// Closes the cracks of a mesh: the parts of its boundary (boundary.ts) that are there only through rounding or
// T-junctions. Only the list of edges changes, never the mesh. "To rounding" is within `roundingOf` (solidity.ts).
// 1. Merge the boundary's vertices that agree to rounding, and cancel edges again.
// 2. Split each edge that is left at the boundary's vertices that lie on it to rounding, and cancel once more.

import { Mesh } from "../bvh/sources/mesh";
import { greater, ROUNDOFF } from "../math/scalar";
import { cross, maxAbsDiff, minus, Triangle, times, Vec3 } from "../math/vector";
import { entryAt, orderedBits, sortEntries, takeList } from "../memory/list";
import { LIST_ENTRY_BYTES } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Arena, NO_INDEX, U32Array } from "../memory/u32-array";
import { Boundary, EdgeList, takeEdgeList } from "./boundary";
import { loadById } from "./shells";
import { roundingOf } from "./solidity";
import { VertexTree } from "./vertex-tree";

/** The room for split edges. A vertex splits one edge, or a few where shells meet. Beyond it, cracks stay open. */
export function splitCapacity(edgeCount: u32): u32 {
  return 3 * edgeCount + 1024;
}

/** What `closeCracks` takes from its arena: the tree with its two lists, and three arrays for the split edges. */
export function crackBytes(boundary: Boundary): f64 {
  const vertexCount = f64(min(boundary.count, boundary.vertexCount));
  return vertexCount * (5 + 2 * LIST_ENTRY_BYTES) + 12 * f64(splitCapacity(boundary.count)) + 64;
}

/** Every vertex of a boundary is the tail of some edge, since the edges form loops. */
function fillTree(tree: VertexTree, boundary: Boundary): void {
  const isListed = boundary.uses.zero(boundary.vertexCount);
  tree.count = 0;
  for (let i: u32 = 0; i < boundary.count; i++) {
    if (isListed.increment(boundary.tails.at(i)) === 0) tree.vertices.set(tree.count++, boundary.tails.at(i));
  }
  tree.build(0, tree.count);
}

/** Step 1. Each vertex that is not yet merged takes those near it, so none moves far. Returns the longest move. */
function mergeVertices(tree: VertexTree, boundary: Boundary): f64 {
  const merged = boundary.sums.clear(boundary.vertexCount);
  let longest: f64 = 0;
  for (let i: u32 = 0; i < boundary.count; i++) {
    const vertex = boundary.tails.at(i);
    if (merged.at(vertex) !== NO_INDEX) continue;
    const near = tree.findNear(vertex, vertex);
    for (let k: u32 = 0; k < near.count; k++) {
      const entry = entryAt(near.entries, k);
      if (merged.at(entry.first) !== NO_INDEX) continue;
      merged.set(entry.first, vertex);
      boundary.shells.join(entry.first, vertex);
      longest = greater(longest, reinterpret<f64>(entry.key));
    }
  }
  for (let i: u32 = 0; i < boundary.count; i++) {
    boundary.tails.set(i, merged.at(boundary.tails.at(i)));
    boundary.heads.set(i, merged.at(boundary.heads.at(i)));
  }
  return longest;
}

/** Step 2. Returns the greatest distance from an edge to a vertex that split it. */
function splitEdges(tree: VertexTree, boundary: Boundary, spare: usize, split: EdgeList, capacity: u32): f64 {
  const mark = scratchMark();
  let widest: f64 = 0;
  let room = capacity - boundary.count;
  for (let i: u32 = 0; i < boundary.count; i++, rewind(mark)) {
    let tail = boundary.tails.at(i);
    const head = boundary.heads.at(i);
    if (room > 0) {
      const near = tree.findNear(tail, head);
      const along = minus(tree.to, tree.from).toUnit();
      let count: u32 = 0;
      for (let k: u32 = 0; k < near.count && count < room; k++) {
        const vertex = entryAt(near.entries, k).first;
        if (vertex === tail || vertex === head) continue;
        widest = greater(widest, reinterpret<f64>(entryAt(near.entries, k).key));
        tree.mesh.loadVertex(vertex, tree.point);
        entryAt(near.entries, count).key = orderedBits(along.dot(tree.point.setDifference(tree.point, tree.from)));
        entryAt(near.entries, count++).first = vertex;
      }
      sortEntries(near.entries, count, spare);
      room -= count;
      for (let k: u32 = 0; k < count; tail = entryAt(near.entries, k++).first) {
        split.append(tail, entryAt(near.entries, k).first);
        boundary.shells.join(tail, entryAt(near.entries, k).first);
      }
    }
    split.append(tail, head);
  }
  return widest;
}

/** Whether every triangle is itself no wider than a crack. Such a mesh would close up into nothing. */
export function isAllSlivers(mesh: Mesh, indices: U32Array): bool {
  const mark = scratchMark();
  const corners = take<Triangle>();
  const loopMark = scratchMark();
  let isSliver = true;
  for (let i: u32 = 0; i < mesh.triangleCount && isSliver; i++, rewind(loopMark)) {
    loadById(mesh, indices, i, corners);
    const length = greater(maxAbsDiff(corners.b, corners.a), maxAbsDiff(corners.c, corners.a));
    const width = cross(times(minus(corners.b, corners.a), 1 / length), minus(corners.c, corners.a)).length();
    isSliver = !(width > 4 * roundingOf(mesh));
  }
  rewind(mark);
  return isSliver;
}

/** Returns a bound, above 0, on how far any point of an edge was moved. The boundary's edges are then in the arena. */
export function closeCracks(mesh: Mesh, boundary: Boundary, arena: Arena): f64 {
  const mark = scratchMark();
  const vertexCount = min(boundary.count, boundary.vertexCount);
  const capacity = splitCapacity(boundary.count);
  const tree = take<VertexTree>();
  tree.radius = roundingOf(mesh);
  tree.mesh = mesh;
  tree.vertices = arena.u32Array(vertexCount);
  tree.axes = arena.bytes(vertexCount);
  tree.point = take<Vec3>();
  tree.from = take<Vec3>();
  tree.to = take<Vec3>();
  tree.found = takeList(arena.bytes(vertexCount * LIST_ENTRY_BYTES), vertexCount);
  const spare = arena.bytes(vertexCount * LIST_ENTRY_BYTES);
  const sorted = arena.u32Array(capacity);
  const split = takeEdgeList(arena, capacity);
  fillTree(tree, boundary);
  let gap = mergeVertices(tree, boundary);
  boundary.cancel(sorted);
  fillTree(tree, boundary);
  gap += splitEdges(tree, boundary, spare, split, capacity);
  boundary.tails = split.tails;
  boundary.heads = split.heads;
  boundary.count = split.count;
  boundary.cancel(sorted);
  rewind(mark);
  // A distance errs by under 16 roundoffs of the offsets that it is computed from.
  return gap + 32 * ROUNDOFF * maxAbsDiff(mesh.max, mesh.min);
}
