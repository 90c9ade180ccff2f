// Finds the groups of an OBJ object that are pieces of one solid, as when it has a group for each material.
// 1. Checksum each group's boundary: the sum of a hash of each directed edge, which an edge in reverse cancels. It is 0
//    for a closed surface, and for an open one with a chance of 2^-32. Edges are known by their ends' coordinates.
// 2. Go on only if the checksums of the open groups sum to 0, so that together they are closed.
// 3. Join them by union-find where they share a vertex number. Join those still open where they share a position.
//    In that order, solids that merely touch stay apart.
import type { Group } from "./faces.js";

/** A bijection of 32-bit integers in which each bit affects all others. The constants are MurmurHash3's. */
function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

const coordinate = /* @__PURE__ */ new Float64Array(1);
const words = /* @__PURE__ */ new Int32Array(coordinate.buffer);

/** A hash of each vertex's position. */
export function hashPositions(positions: Float64Array): Int32Array {
  const hashes = new Int32Array(positions.length / 3);
  for (let vertex = 0; vertex < hashes.length; vertex++) {
    let hash = 1;
    for (let axis = 0; axis < 3; axis++) {
      // Adding 0 turns -0 into 0.
      coordinate[0] = positions[3 * vertex + axis] + 0;
      hash = mix(mix(hash ^ words[0]) ^ words[1]);
    }
    hashes[vertex] = hash;
  }
  return hashes;
}

/** Changes its sign with the edge's direction. The odd factor loses no bits. */
const edgeHash = (from: number, to: number): number => Math.imul(mix(from ^ to) | 1, from - to);

function boundaryChecksum({ ranges }: Group, indices: Uint32Array, hashes: Int32Array): number {
  let sum = 0;
  for (let i = 0; i < ranges.length; i += 2) {
    for (let at = ranges[i], end = ranges[i + 1]; at < end; at += 3) {
      const a = hashes[indices[at]];
      const b = hashes[indices[at + 1]];
      const c = hashes[indices[at + 2]];
      sum = (sum + edgeHash(a, b) + edgeHash(b, c) + edgeHash(c, a)) | 0;
    }
  }
  return sum;
}

/** Splits `groups` into the sets that are connected by vertices of equal key. */
function connected<T extends Group>(groups: T[], indices: Uint32Array, keyOf: (vertex: number) => number): T[][] {
  const parents = groups.map((_, i) => i);
  const rootOf = (start: number): number => {
    let i = start;
    for (; parents[i] !== i; i = parents[i]) parents[i] = parents[parents[i]];
    return i;
  };
  // A Map holds at most 2^24 keys, so they are spread over several.
  const owners: Map<number, number>[] = [];
  groups.forEach(({ ranges }, group) => {
    for (let i = 0; i < ranges.length; i += 2) {
      for (let at = ranges[i]; at < ranges[i + 1]; at++) {
        const key = keyOf(indices[at]);
        owners[key & 31] ??= new Map();
        const owner = owners[key & 31].get(key);
        if (owner === undefined) owners[key & 31].set(key, group);
        else if (owner !== group) parents[rootOf(group)] = rootOf(owner);
      }
    }
  });
  const sets: T[][] = groups.map(() => []);
  for (const [i, group] of groups.entries()) sets[rootOf(i)].push(group);
  return sets.filter((set) => set.length > 0);
}

/** The sets of one object's groups that are closed together, and not each alone. */
export function splitSolids<T extends Group>(groups: T[], indices: Uint32Array, hashes: Int32Array): T[][] {
  const checksums = new Map(groups.map((group) => [group, boundaryChecksum(group, indices, hashes)]));
  const isClosed = (set: T[]): boolean => set.reduce((sum, group) => (sum + (checksums.get(group) ?? 0)) | 0, 0) === 0;
  const open = groups.filter((group) => checksums.get(group) !== 0);
  if (!isClosed(open)) return [];
  const byNumber = connected(open, indices, (vertex) => vertex);
  const stillOpen = byNumber.filter((set) => !isClosed(set)).flat();
  return [...byNumber.filter(isClosed), ...connected(stillOpen, indices, (vertex) => hashes[vertex])];
}
