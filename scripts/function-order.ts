// Orders functions so that like code lies close together, within the 32 kB that gzip looks back over. It is greedy: next
// comes the function of which the greatest fraction has been seen lately, counted in runs of a few instructions.
import type { WasmFunction } from "./wasm-binary.js";

const RUN_LENGTH = 6;
/** A run in more functions than this is never far away. */
const MAX_HOLDERS = 60;
/** What a function still counts for after each later one. */
const DECAY = 0.99;

/** Hashes of its runs, without the operands that the encoder moves to other streams. */
function runsOf({ instructions, locals }: WasmFunction): Set<number> {
  const mix = (hash: number, value: number): number => (Math.imul(hash, 0x01000193) ^ value) >> 1;
  const hashes = instructions.map(({ bytes, kind, operand }) =>
    bytes.reduce(
      (hash, byte) => mix(hash, 2 * byte),
      kind === "call" ? operand : kind === "local" ? locals[operand] : 1,
    ),
  );
  return new Set(hashes.slice(RUN_LENGTH).map((_, i) => hashes.slice(i, i + RUN_LENGTH).reduce(mix)));
}

/** Returns places in `functions`. Of equals, the earliest comes first. */
export function orderByLikeness(functions: WasmFunction[]): number[] {
  const runs = functions.map(runsOf);
  const holders = new Map<number, number[]>();
  for (const [place, own] of runs.entries()) {
    for (const run of own) holders.get(run)?.push(place) ?? holders.set(run, [place]);
  }
  const scores = new Float64Array(functions.length);
  const left = new Set(functions.keys());
  const order: number[] = [];
  while (left.size > 0) {
    let best = -1;
    for (const place of left) {
      scores[place] *= DECAY;
      if (best < 0 || scores[place] > scores[best]) best = place;
    }
    left.delete(best);
    order.push(best);
    for (const run of runs[best]) {
      const places = holders.get(run) as number[];
      if (places.length > MAX_HOLDERS) continue;
      // A rare run counts for more. Tiny functions are not to win on one run.
      for (const place of places) scores[place] += 1 / (places.length * (runs[place].size + 10));
    }
  }
  return order;
}
