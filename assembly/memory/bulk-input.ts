// Checks and converts bulk input once it is in linear memory, several times faster than JavaScript could.
import { MAX_COORDINATE } from "./limits";
import { NOT_FOUND } from "./results";
import { getSlot } from "./slots";

/** Converts `count` f32 to f64. It works in pairs, so for an odd count it reads and writes one more. */
export function widenFloats(from: usize, to: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i += 2) {
    v128.store(to + i * sizeof<f64>(), f64x2.promote_low_f32x4(v128.load64_zero(from + i * sizeof<f32>())));
  }
}

/** The index of the first f64 that is NaN or beyond ±MAX_COORDINATE, or NOT_FOUND. */
export function findBadCoordinate(numbers: usize, count: i32): i32 {
  // Without its sign, the high word of an f64 orders as its magnitude does, and that of NaN is above all.
  let largest = i32x4.splat(0);
  let index = count & ~3;
  for (let at = numbers, end = numbers + index * sizeof<f64>(); at < end; at += 32) {
    largest = i32x4.max_u(largest, i32x4.shl(v128.shuffle<u32>(v128.load(at), v128.load(at, 16), 1, 3, 5, 7), 1));
  }
  // The second loop takes the last few numbers, or all if one is near the limit or beyond it.
  if (v128.any_true(i32x4.ge_u(largest, i32x4.splat(i32(reinterpret<u64>(MAX_COORDINATE) >> 32) << 1)))) index = 0;
  for (; index < count; index++) {
    if (!(abs(getSlot(numbers, index)) <= MAX_COORDINATE)) return index;
  }
  return NOT_FOUND;
}
