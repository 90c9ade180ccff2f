// What the commonest pairs allow without a search.
import { clampToUnit, lengthSquared, lesser, nextAxis } from "../math/scalar";
import { minus, Vec3 } from "../math/vector";
import { KIND_BOX } from "../memory/layout";
import { Difference, HEIGHT_NOISE } from "./difference";
import { CORNERS, Piece } from "./piece";

/** Takes from an offset from a box's or a segment's middle what that piece reaches of it. */
function shorten(offset: Vec3, piece: Piece): void {
  const axes: u32 = piece.kind === KIND_BOX ? 3 : u32(piece.kind === CORNERS && piece.cornerCount === 2);
  for (let axis: u32 = 0; axis < axes; axis++) {
    const half = piece.pose.column(axis);
    offset.addScaled(half, 1 - 2 * clampToUnit(0.5 + (0.5 * offset.dot(half)) / half.dot(half)));
  }
}

/**
 * A first direction for the search. For a sphere and a sphere, a capsule or an unsheared box, it is the answer, which the
 * search only has to confirm.
 */
export function guessDirection(a: Piece, b: Piece): Vec3 {
  const direction = minus(a.centre(), b.centre());
  if (a.isBall) shorten(direction, b);
  else if (b.isBall) shorten(direction, a);
  return direction.normalize() ? direction : direction.set(0, 1, 0);
}

/** Below this sine, two edges count as parallel: a face normal then comes within as much of their axis. */
const MIN_SINE_SQUARED: f64 = 1e-24;

/** @inline */
function reachAlong(box: Piece, x: f64, y: f64, z: f64): f64 {
  return abs(box.pose.pull(0, x, y, z)) + abs(box.pose.pull(1, x, y, z)) + abs(box.pose.pull(2, x, y, z));
}

/** Tries the axis across two half edges. It must beat the best by more than rounding, so faces win ties. */
function tryAxis(difference: Difference, e: Vec3, f: Vec3): void {
  const a = difference.a;
  const b = difference.b;
  const scale = difference.scale * difference.scale;
  const x = scale * (e.y * f.z - e.z * f.y);
  const y = scale * (e.z * f.x - e.x * f.z);
  const z = scale * (e.x * f.y - e.y * f.x);
  const squared = lengthSquared(x, y, z);
  if (!(squared > MIN_SINE_SQUARED * (scale * e.dot(e)) * (scale * f.dot(f)))) return;
  const from = b.pose.translation;
  const to = a.pose.translation;
  const offset = x * (to.x - from.x) + y * (to.y - from.y) + z * (to.z - from.z);
  const inverse = 1 / sqrt(squared);
  const gap = (abs(offset) - reachAlong(a, x, y, z) - reachAlong(b, x, y, z)) * inverse * difference.scale;
  if (gap <= difference.gap + HEIGHT_NOISE) return;
  const signed = offset < 0 ? -inverse : inverse;
  difference.gap = gap;
  difference.normal.set(signed * x, signed * y, signed * z);
}

function hasVolume(box: Piece): bool {
  const pose = box.pose;
  return (
    box.kind === KIND_BOX &&
    lesser(lesser(pose.column(0).magnitude(), pose.column(1).magnitude()), pose.column(2).magnitude()) > 0
  );
}

/** The depth of two boxes, by their fifteen separating axes. Returns false for other pieces, and for boxes that are apart. */
export function boxesDepth(difference: Difference, a: Piece, b: Piece): bool {
  if (!hasVolume(a) || !hasVolume(b)) return false;
  difference.start(a, b);
  for (let i: u32 = 0; i < 6; i++) {
    const pose = i < 3 ? b.pose : a.pose;
    tryAxis(difference, pose.column(nextAxis(i < 3 ? i : i - 3)), pose.column(nextAxis(nextAxis(i < 3 ? i : i - 3))));
    if (difference.gap > HEIGHT_NOISE) return false;
  }
  for (let i: u32 = 0; i < 9; i++) tryAxis(difference, a.pose.column(i % 3), b.pose.column(i / 3));
  return abs(difference.gap) < Infinity && difference.gap <= HEIGHT_NOISE;
}
