// The allocator that owns the linear memory. Its records are in JavaScript, where no kernel or thread can touch them.
import { CaromError } from "./error.js";

/** Every block is aligned to this, and is a multiple of it: the size of a tree's node. */
const GRANULE = 128;
const PAGE_BYTES = 65536;
/** The last page stays unused, so that no address in a kernel, one past an end included, wraps round to 0. */
const ADDRESS_LIMIT = 2 ** 32 - PAGE_BYTES;
/** A block from the request's own size class may be too small. After this many such, a larger class is quicker. */
const MAX_MISFITS = 16;

function sizeClass(bytes: number): number {
  return 31 - Math.clz32(bytes / GRANULE);
}

/** A block that threads read. It is the same object for as long as the block holds the same data. */
export interface Loan {
  address: number;
  bytes: number;
  borrowers: number;
  isFreed: boolean;
}

export class Heap {
  /** Views of the whole memory. Growth replaces them, so keep addresses, never views. */
  f64!: Float64Array;
  u32!: Uint32Array;
  buffer!: ArrayBufferLike;
  usedBytes = 0;

  readonly #memory: WebAssembly.Memory;
  /** Everything from here up is free. */
  #top: number;
  readonly #liveSizes = new Map<number, number>();
  readonly #loans = new Map<number, Loan>();
  // The gaps below the top. No two are adjacent.
  readonly #gapSizes = new Map<number, number>();
  readonly #gapEndingAt = new Map<number, number>();
  readonly #gapsByClass = Array.from({ length: sizeClass(ADDRESS_LIMIT) + 1 }, () => new Set<number>());

  constructor(memory: WebAssembly.Memory, start: number) {
    this.#memory = memory;
    this.#top = Math.ceil(start / GRANULE) * GRANULE;
    this.#renewViews();
  }

  /** The block is not cleared. */
  allocate(bytes: number): number {
    const size = Math.max(1, Math.ceil(bytes / GRANULE)) * GRANULE;
    const address = this.#takeGap(size) ?? this.#takeTop(size);
    this.#liveSizes.set(address, size);
    this.usedBytes += size;
    return address;
  }

  /** The block is not freed until it has been given back. */
  borrow(address: number): Loan {
    const bytes = this.#liveSizes.get(address) as number;
    const loan = this.#loans.get(address) ?? { address, bytes, borrowers: 0, isFreed: false };
    this.#loans.set(address, loan);
    loan.borrowers++;
    return loan;
  }

  giveBack(loan: Loan): void {
    if (--loan.borrowers === 0 && loan.isFreed) this.free(loan.address);
  }

  /** Asks to change a block in place, which is refused while it is borrowed. */
  reclaim(address: number): boolean {
    if (this.#loans.get(address)?.borrowers) return false;
    this.#loans.delete(address);
    return true;
  }

  free(address: number): void {
    if (!this.reclaim(address)) {
      (this.#loans.get(address) as Loan).isFreed = true;
      return;
    }
    const size = this.#liveSizes.get(address) as number;
    this.#liveSizes.delete(address);
    this.usedBytes -= size;
    const start = this.#gapEndingAt.get(address) ?? address;
    if (start !== address) this.#removeGap(start);
    let end = address + size;
    if (this.#gapSizes.has(end)) end += this.#removeGap(end);
    if (end === this.#top) this.#top = start;
    else this.#addGap(start, end - start);
  }

  #takeGap(size: number): number | undefined {
    for (let index = sizeClass(size); index < this.#gapsByClass.length; index++) {
      let misfits = 0;
      for (const address of this.#gapsByClass[index]) {
        if ((this.#gapSizes.get(address) as number) >= size) {
          const rest = this.#removeGap(address) - size;
          if (rest > 0) this.#addGap(address + size, rest);
          return address;
        }
        if (++misfits === MAX_MISFITS) break;
      }
    }
    return undefined;
  }

  #takeTop(size: number): number {
    const address = this.#top;
    const missing = address + size - this.buffer.byteLength;
    // A grow can cost a garbage collection, so take half as much again, or as much of that as is to be had.
    for (let wanted = this.buffer.byteLength / 2; missing > 0 && !this.#grow(Math.max(missing, wanted)); wanted /= 2) {
      if (wanted > Math.max(missing, PAGE_BYTES)) continue;
      throw new CaromError("TOO_LARGE", `out of memory: ${size} more bytes are needed, with ${this.usedBytes} in use`);
    }
    this.#top = address + size;
    return address;
  }

  #grow(bytes: number): boolean {
    const pages = Math.ceil(bytes / PAGE_BYTES);
    if (this.buffer.byteLength + pages * PAGE_BYTES > ADDRESS_LIMIT) return false;
    try {
      this.#memory.grow(pages);
    } catch {
      return false;
    }
    this.#renewViews();
    return true;
  }

  #addGap(address: number, size: number): void {
    this.#gapSizes.set(address, size);
    this.#gapEndingAt.set(address + size, address);
    this.#gapsByClass[sizeClass(size)].add(address);
  }

  /** Returns its size. */
  #removeGap(address: number): number {
    const size = this.#gapSizes.get(address) as number;
    this.#gapSizes.delete(address);
    this.#gapEndingAt.delete(address + size);
    this.#gapsByClass[sizeClass(size)].delete(address);
    return size;
  }

  #renewViews(): void {
    this.buffer = this.#memory.buffer;
    this.f64 = new Float64Array(this.buffer);
    this.u32 = new Uint32Array(this.buffer);
  }
}
