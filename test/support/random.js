import { repeat, unit } from "./vectors.js";

/** A generator (mulberry32) that gives the same values on every run. */
export function seededRandom(seed) {
  let state = seed;
  function bits() {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return (mixed ^ (mixed >>> 14)) >>> 0;
  }
  // All 53 bits are used, so that sums of these numbers round.
  const fraction = () => ((bits() >>> 5) * 2 ** 26 + (bits() >>> 6)) / 2 ** 53;
  const between = (low, high) => low + (high - low) * fraction();
  /** Both ends are included. */
  const integer = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  const point = (extent = 1) => [between(-extent, extent), between(-extent, extent), between(-extent, extent)];

  return {
    between,
    integer,
    point,
    /** A point with whole coordinates. */
    gridPoint: (extent) => repeat(3, () => integer(-extent, extent)),
    /** A point of many bits, yet few enough that sums and products with small numbers are exact. */
    finePoint: (extent = 1, fractionBits = 24) =>
      point(extent).map((value) => Math.round(value * 2 ** fractionBits) / 2 ** fractionBits),
    direction: () => unit(point()),
    /** Positive sixteenths that add up to 1. */
    weights(count) {
      const counts = repeat(count, () => 1);
      for (let given = count; given < 16; given++) counts[integer(0, count - 1)]++;
      return counts.map((sixteenths) => sixteenths / 16);
    },
    pick: (items) => items[integer(0, items.length - 1)],
    shuffled(items) {
      const result = [...items];
      for (let i = result.length - 1; i > 0; i--) {
        const other = integer(0, i);
        [result[i], result[other]] = [result[other], result[i]];
      }
      return result;
    },
  };
}
