// A hash set of numbers that stand for things kept elsewhere, such as vertices or edges.
import { take } from "./scratch";

const VACANT: u32 = 0xffffffff;

/** The table is compiled anew for each class that has these members. */
export interface Keys {
  hash(id: u32): u64;
  same(id: u32, other: u32): bool;
}

/** Folds a word into a hash. The last word still reaches the top bits, which are the ones that count. @inline */
export function mix(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15);
  return product ^ (product >> 29);
}

/** At most two thirds of the places are ever taken. */
export function idTableBytes(count: u32): u32 {
  return (count + count / 2 + 1) * sizeof<u32>();
}

@unmanaged
export class IdTable {
  start: usize;
  bytes: u32;

  /** The first number that was added with the same key. That is `id` itself if the key is new. */
  add<K extends Keys>(keys: K, id: u32): u32 {
    let offset = u32(((mix(keys.hash(id), 0) >> 32) * u64(this.bytes)) >> 32) & ~3;
    let other = load<u32>(this.start + offset);
    while (other !== VACANT) {
      if (keys.same(id, other)) return other;
      offset = select<u32>(0, offset + 4, offset + 4 === this.bytes);
      other = load<u32>(this.start + offset);
    }
    store<u32>(this.start + offset, id);
    return id;
  }
}

/** An empty table for `count` numbers, in the `idTableBytes` at `start`. */
export function takeIdTable(start: usize, count: u32): IdTable {
  const table = take<IdTable>();
  table.start = start;
  table.bytes = idTableBytes(count);
  memory.fill(start, 0xff, table.bytes);
  return table;
}
