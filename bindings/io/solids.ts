// Finds the groups of an OBJ object that are pieces of one solid, as when it has a group for each material.
// 1. Checksum each group's boundary: the sum of a hash of each directed edge, which an edge in reverse cancels. It is 0
//    for a closed surface, and for an open one with a chance of 2^-32. Edges are known by their ends' coordinates.
// 2. Join the open groups by union-find where they share a vertex number. A set whose checksums sum to 0 is a solid.
// 3. If the sets that are still open are closed together, join them where they share a position. In this order, solids
//    that merely touch stay apart.
import { newArray } from "../runtime/check.js";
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
function hashPositions(positions: Float64Array): Int32Array {
  const hashes = newArray(Int32Array, positions.length / 3);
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

/** Gives the vertex to the group if it has no owner yet, and returns its owner. */
type Claim = (vertex: number, group: number) => number;

/** Splits `groups` into the sets that are connected by their vertices. */
function connected<T extends Group>(groups: T[], indices: Uint32Array, claim: Claim): T[][] {
  const parents = groups.map((_, i) => i);
  const rootOf = (start: number): number => {
    let i = start;
    for (; parents[i] !== i; i = parents[i]) parents[i] = parents[parents[i]];
    return i;
  };
  groups.forEach(({ ranges }, group) => {
    for (let i = 0; i < ranges.length; i += 2) {
      for (let at = ranges[i], end = ranges[i + 1]; at < end; at++) {
        const owner = claim(indices[at], group);
        if (owner !== group) parents[rootOf(group)] = rootOf(owner);
      }
    }
  });
  const sets: T[][] = groups.map(() => []);
  for (const [i, group] of groups.entries()) sets[rootOf(i)].push(group);
  return sets.filter((set) => set.length > 0);
}

/** Serves all the objects of one file. */
export class SolidFinder {
  private readonly hashes: Int32Array;
  /** For each vertex, its owner plus `firstOwner`. Lower entries are from earlier objects, so none need clearing. */
  private readonly owners: Uint32Array;
  private firstOwner = 1;

  constructor(
    private readonly indices: Uint32Array,
    private readonly positions: Float64Array,
  ) {
    this.hashes = hashPositions(positions);
    this.owners = newArray(Uint32Array, this.hashes.length);
  }

  /** The sets of one object's groups that are closed together, and not each alone. */
  find<T extends Group>(groups: T[]): T[][] {
    const checksums = new Map(groups.map((group) => [group, boundaryChecksum(group, this.indices, this.hashes)]));
    const isClosed = (set: T[]): boolean =>
      set.reduce((sum, group) => (sum + (checksums.get(group) ?? 0)) | 0, 0) === 0;
    const sets = this.connectedByNumber(groups.filter((group) => !isClosed([group])));
    const stillOpen = sets.filter((set) => !isClosed(set)).flat();
    return sets.filter(isClosed).concat(isClosed(stillOpen) ? this.connectedByPosition(stillOpen) : []);
  }

  private connectedByNumber<T extends Group>(groups: T[]): T[][] {
    const { owners, firstOwner } = this;
    this.firstOwner += groups.length;
    return connected(groups, this.indices, (vertex, group) => {
      if (owners[vertex] < firstOwner) owners[vertex] = firstOwner + group;
      return owners[vertex] - firstOwner;
    });
  }

  private connectedByPosition<T extends Group>(groups: T[]): T[][] {
    const { positions, owners, firstOwner } = this;
    this.firstOwner += groups.length;
    // A Map holds at most 2^24 keys, so they are spread over several.
    const maps: Map<string, number>[] = [];
    return connected(groups, this.indices, (vertex, group) => {
      if (owners[vertex] >= firstOwner) return owners[vertex] - firstOwner;
      const hash = this.hashes[vertex];
      // Among many vertices some hashes are equal by chance, so the key is the position itself.
      const key = `${positions[3 * vertex]} ${positions[3 * vertex + 1]} ${positions[3 * vertex + 2]}`;
      maps[hash & 31] ??= new Map();
      const owner = maps[hash & 31].get(key);
      if (owner === undefined) maps[hash & 31].set(key, group);
      owners[vertex] = firstOwner + (owner ?? group);
      return owner ?? group;
    });
  }
}
