export type Vector = [x: number, y: number, z: number];

/** Uniform numbers in [0, 1). Published figures rest on this exact sequence. */
export function seededRandom(seed: number): () => number {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x7feb352d);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
}

/** A vector of the given length, in any direction with equal chance. */
export function randomVector(random: () => number, length: number): Vector {
  const z = 2 * random() - 1;
  const angle = 2 * Math.PI * random();
  const radius = Math.sqrt(1 - z * z);
  return [radius * Math.cos(angle) * length, radius * Math.sin(angle) * length, z * length];
}
