// Manifold reduction: of the contacts that share a normal, chooses up to four that lie far apart and include the
// deepest. It reorders the entries of their index, and leaves the records where they are.
import { greater, lesser } from "../math/scalar";
import { cross, minus, perpendicularTo, Vec3 } from "../math/vector";
import { entryAt } from "../memory/list";
import { rewind, scratchMark } from "../memory/scratch";
import { IndexedContacts } from "./contact";

/** A point replaces an earlier choice only if it is better by this fraction, so that rounding does not decide ties. */
const HYSTERESIS: f64 = 1e-6;

/** Of the entries from `from` to `to`, the one that is furthest along a direction. */
function extremeEntry(list: IndexedContacts, from: u32, to: u32, direction: Vec3, error: f64): u32 {
  const base = direction.dot(list.listed(from).point);
  let best = from;
  let furthest: f64 = 0;
  for (let i = from + 1; i < to; i++) {
    const height = direction.dot(list.listed(i).point) - base;
    if (height <= furthest + HYSTERESIS * furthest + error) continue;
    best = i;
    furthest = height;
  }
  return best;
}

/** Moves an entry to an earlier index. The others keep their order. */
function moveUp(list: IndexedContacts, from: u32, to: u32): void {
  const index = entryAt(list.entries, from).first;
  for (let i = from; i > to; i--) entryAt(list.entries, i).first = entryAt(list.entries, i - 1).first;
  entryAt(list.entries, to).first = index;
}

/** How far a point is outside the polygon of the entries from `from` to `to`, of which there are up to three. */
function distanceOutside(list: IndexedContacts, point: Vec3, from: u32, to: u32, normal: Vec3): f64 {
  const first = list.listed(from).point;
  if (to === from + 1) return cross(minus(point, first), normal).length();
  let furthest: f64 = -Infinity;
  for (let i = from; i < to; i++) {
    const tail = list.listed(i).point;
    const across = cross(minus(list.listed(i + 1 === to ? from : i + 1).point, tail), normal).toUnit();
    const inner = across.dot(minus(list.listed(i === from ? to - 1 : i - 1).point, tail));
    furthest = greater(furthest, (to === from + 3 && inner > 0 ? -1 : 1) * across.dot(minus(point, tail)));
  }
  return furthest;
}

/**
 * Moves up to four of the entries to the front, and returns the index after them. It takes an
 * extreme point, then each time the point furthest outside the polygon so far. If that leaves out the deepest point,
 * the deepest is added, or replaces the chosen point nearest to it.
 */
export function reduceManifold(list: IndexedContacts, from: u32, to: u32, error: f64): u32 {
  const normal = list.listed(from).normal;
  const tangent = perpendicularTo(normal);
  // An oblique direction, so that the corners of an aligned box do not tie.
  moveUp(list, extremeEntry(list, from, to, cross(tangent, normal).addScaled(tangent, 0.618), error), from);
  const mark = scratchMark();
  let end = from + 1;
  for (; end < min(from + 4, to); end++) {
    let best = to;
    let furthest = error;
    for (let i = end; i < to; i++) {
      const height = distanceOutside(list, list.listed(i).point, from, end, normal);
      rewind(mark);
      if (height <= furthest) continue;
      best = i;
      furthest = height * (1 + HYSTERESIS) + error;
    }
    if (best === to) break;
    moveUp(list, best, end);
  }
  let deepest = from;
  for (let i = from + 1; i < to; i++)
    if (list.listed(i).depth > list.listed(deepest).depth + (i < end ? 0 : error)) deepest = i;
  if (deepest < end) return end;
  let closest = from;
  let least: f64 = Infinity;
  for (let i = from; i < end; i++) {
    const distance = cross(minus(list.listed(i).point, list.listed(deepest).point), normal).length();
    if (distance < least) closest = i;
    least = lesser(least, distance);
  }
  if (end < from + 4 && least > error) closest = end++;
  entryAt(list.entries, closest).first = entryAt(list.entries, deepest).first;
  return end;
}
