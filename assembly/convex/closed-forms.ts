// What the commonest pairs allow without a search.
import { add2, dot2, high2, low2 } from "../math/lanes";
import { clampToUnit, dot, lengthSquared } from "../math/scalar";
import { minus, times, Vec3 } from "../math/vector";
import { KIND_BOX } from "../memory/layout";
import { rewind, scratchMark, take } from "../memory/scratch";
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

/** Below this sine, two edges count as parallel: a face's normal then comes within as much of their axis. */
const MIN_SINE: f64 = 1e-12;

/** Two boxes' half edges, scaled, as rows with A's in the low lane and B's in the high one. */
@unmanaged
class Edges {
  x0: v128;
  y0: v128;
  z0: v128;
  x1: v128;
  y1: v128;
  z1: v128;
  x2: v128;
  y2: v128;
  z2: v128;

  /** The address of the x of an edge: A's three, and then B's. @inline */
  edge(index: u32): usize {
    return changetype<usize>(this) + select<u32>(index * 48, index * 48 - 136, index < 3);
  }

  /** How far the two boxes together reach along a direction. @inline */
  reach(x: v128, y: v128, z: v128): f64 {
    const firstTwo = add2(
      f64x2.abs(dot2(x, y, z, this.x0, this.y0, this.z0)),
      f64x2.abs(dot2(x, y, z, this.x1, this.y1, this.z1)),
    );
    const both = add2(firstTwo, f64x2.abs(dot2(x, y, z, this.x2, this.y2, this.z2)));
    return low2(both) + high2(both);
  }
}

/** The two edges that each axis is across: B's faces, A's faces, and then the pairs of edges. */
const AXES = memory.data<u8>([
  0x45, 0x53, 0x34, 0x12, 0x20, 0x01, 0x03, 0x13, 0x23, 0x04, 0x14, 0x24, 0x05, 0x15, 0x25,
]);
const AXIS_COUNT: u32 = 15;

/** The depth of two boxes, by their separating axes. Returns false for other pieces, and for boxes that are apart or flat. */
export function boxesDepth(difference: Difference, a: Piece, b: Piece): bool {
  if (a.kind !== KIND_BOX || b.kind !== KIND_BOX) return false;
  difference.start(a, b);
  const mark = scratchMark();
  const scale = difference.scale;
  const edges = take<Edges>();
  const offset = times(minus(a.pose.translation, b.pose.translation), scale);
  for (let column: u32 = 0, at = changetype<usize>(edges); column < 3; column++) {
    for (let row: u32 = 0; row < 3; row++, at += 16)
      v128.store(at, f64x2(scale * a.pose.at(row, column), scale * b.pose.at(row, column)));
  }
  let best: f64 = -Infinity;
  for (let axis: u32 = 0; axis < AXIS_COUNT && best <= HEIGHT_NOISE; axis++) {
    const e = edges.edge(load<u8>(AXES + axis) >> 4);
    const f = edges.edge(load<u8>(AXES + axis) & 15);
    const x = load<f64>(e, 16) * load<f64>(f, 32) - load<f64>(e, 32) * load<f64>(f, 16);
    const y = load<f64>(e, 32) * load<f64>(f) - load<f64>(e) * load<f64>(f, 32);
    const z = load<f64>(e) * load<f64>(f, 16) - load<f64>(e, 16) * load<f64>(f);
    const squared = lengthSquared(x, y, z);
    const along = dot(
      load<f64>(e),
      load<f64>(e, 16),
      load<f64>(e, 32),
      load<f64>(f),
      load<f64>(f, 16),
      load<f64>(f, 32),
    );
    if (!(squared > MIN_SINE * MIN_SINE * along * along)) {
      if (axis < 6) best = Infinity;
      continue;
    }
    const inverse = 1 / sqrt(squared);
    const height = dot(x, y, z, offset.x, offset.y, offset.z);
    const gap = (abs(height) - edges.reach(f64x2.splat(x), f64x2.splat(y), f64x2.splat(z))) * inverse;
    // An axis must win by more than rounding, so faces win ties.
    if (gap <= best + HEIGHT_NOISE) continue;
    const signed = copysign<f64>(inverse, height);
    best = gap;
    difference.normal.set(signed * x, signed * y, signed * z);
  }
  rewind(mark);
  difference.gap = best;
  return best <= HEIGHT_NOISE;
}
