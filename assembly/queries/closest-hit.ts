// The closest hit so far of a ray or a point query, over the children of a target.
import { Body } from "../shape/shape";

@unmanaged
export class ClosestHit {
  /** Until there is a hit, the query's limit. */
  distance: f64;
  /** Orders the children by body id, and then by part. */
  rank: u64;
  triangle: u32;
  part: i32;
  id: i32;

  get isFound(): bool {
    return this.rank !== u64.MAX_VALUE;
  }

  start(maxDistance: f64): void {
    this.distance = maxDistance;
    this.rank = u64.MAX_VALUE;
    this.triangle = u32.MAX_VALUE;
    this.part = -1;
    this.id = -1;
  }

  /** Keeps a hit and returns true if it is the best. Ties go to the lowest rank, then triangle (-1, or none, first). */
  offer(distance: f64, child: Body, triangle: u32): bool {
    const rank = child.rank;
    const winsTie = rank < this.rank || (rank === this.rank && i32(triangle) < i32(this.triangle));
    if (!(distance < this.distance || (distance === this.distance && winsTie))) return false;
    this.set(distance, child, triangle);
    return true;
  }

  /** @inline */
  set(distance: f64, child: Body, triangle: u32): void {
    this.distance = distance;
    this.rank = child.rank;
    this.triangle = triangle;
    this.part = child.part;
    this.id = child.id;
  }

  /** Writes the hit at one index of a batch's arrays. The addresses after `distances` may be 0. */
  write(index: u32, distances: usize, triangles: usize, parts: usize, bodies: usize): void {
    store<f64>(distances + index * sizeof<f64>(), this.isFound ? this.distance : Infinity);
    if (triangles) store<u32>(triangles + index * sizeof<u32>(), this.triangle);
    if (parts) store<i32>(parts + index * sizeof<i32>(), this.part);
    if (bodies) store<i32>(bodies + index * sizeof<i32>(), this.id);
  }
}

/** Writes -1 for every part and body, as for a target that is one mesh. Either array may be 0. */
export function writeNoChildren(count: u32, parts: usize, bodies: usize): void {
  if (parts) memory.fill(parts, 0xff, count * sizeof<i32>());
  if (bodies) memory.fill(bodies, 0xff, count * sizeof<i32>());
}
