// Turns the triangles that a ray intersects into the hits that the caller sees. A ray through an edge or a vertex
// intersects every triangle there, and those are merged into one hit.
import { Triangle, Vec3 } from "../math/vector";
import { copyEntry, Entry, entryAt, sortEntriesFully } from "../memory/list";
import { HIT_BARYCENTRIC, HIT_NORMAL, HIT_POINT } from "../memory/results";
import { rewind, scratchMark, take } from "../memory/scratch";
import { slotAddress } from "../memory/slots";
import { areCollinear, unitNormal } from "../predicates/orientation";
import { INTERIOR, writeHitPoint } from "../primitives/ray-triangle";
import { Ray } from "./ray";
import { RayQuery } from "./ray-query";

/** Writes the point, normal and barycentric weights of the query's last hit, each unless its address is 0. */
export function describeHit(query: RayQuery, ray: Ray, point: usize, normal: usize, weights: usize): void {
  if (point) writeHitPoint(ray.line, query.triangle, query.hit, changetype<Vec3>(point));
  if (normal) {
    const out = changetype<Vec3>(normal);
    unitNormal(query.triangle, out);
    // Adding 0 turns -0 into 0.
    const sign: f64 = query.instance.isMirrored ? -1 : 1;
    out.set(sign * out.x + 0, sign * out.y + 0, sign * out.z + 0);
  }
  if (weights) v128.store(weights, f64x2(query.hit.u, query.hit.v));
}

/** Writes the point, normal and barycentric weights of the ray's hit on an element to a record of HIT slots. */
export function writeTriangleHit(query: RayQuery, ray: Ray, element: u32, hit: usize): void {
  if (query.testedElement !== element) query.intersects(ray.line, element);
  describeHit(query, ray, slotAddress(hit, HIT_POINT), slotAddress(hit, HIT_NORMAL), slotAddress(hit, HIT_BARYCENTRIC));
}

/** Sets `out.a` and `out.b` to the ends of a hit's edge, or both to its vertex. False for a hit inside its triangle. */
function loadHitEdge(query: RayQuery, ray: Ray, entry: Entry, out: Triangle): bool {
  // An entry's key is the distance's bits, `first` is the triangle's id, and `second` is its place in the BVH.
  query.intersects(ray.line, entry.second);
  const corners = query.hit.cornerMask;
  out.a.copy(query.triangle.corner(ctz(corners)));
  out.b.copy(query.triangle.corner(31 - clz(corners)));
  return corners !== INTERIOR;
}

/** Whether `other` is on the line of `edge`, or is the same vertex. */
function liesOn(other: Triangle, edge: Triangle): bool {
  if (edge.a.equals(edge.b)) return other.a.equals(edge.a) && other.b.equals(edge.a);
  return areCollinear(edge.a, edge.b, other.a) && areCollinear(edge.a, edge.b, other.b);
}

/** Sorts a FIND_ALL list, and keeps each hit's lowest triangle id. Returns how many entries are left. */
export function mergeHits(query: RayQuery, ray: Ray, entries: usize, count: u32, spare: usize): u32 {
  sortEntriesFully(entries, count, spare);
  const mark = scratchMark();
  const edge = take<Triangle>();
  const earlier = take<Triangle>();
  let kept: u32 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const entry = entryAt(entries, i);
    let isNew = true;
    // Hits at one point of an edge have the same distance, bit for bit.
    if (kept > 0 && entryAt(entries, kept - 1).key === entry.key && loadHitEdge(query, ray, entry, edge)) {
      for (let k = kept; isNew && k > 0 && entryAt(entries, k - 1).key === entry.key; k--) {
        if (!loadHitEdge(query, ray, entryAt(entries, k - 1), earlier)) continue;
        // A ray crosses a line only once, so hits on one line are one hit. That covers soups and T-junctions too.
        isNew = !liesOn(edge, earlier) && !liesOn(earlier, edge);
      }
    }
    if (isNew) copyEntry(entryAt(entries, kept++), entry);
  }
  rewind(mark);
  return kept;
}
