/// <reference lib="esnext.disposable" preserve="true" />
// Ownership of WebAssembly memory by public objects: disposal, reference counts, and a finalizer as the fallback.
import { CaromError } from "./error.js";
import { reportCollectedBytes, reportUsedBytes } from "./gc-pressure.js";
import { start } from "./runtime.js";

/** An object that holds WebAssembly memory. If it is not disposed, garbage collection frees the memory eventually. */
export interface Handle {
  /** Frees the memory now. Calling it again does nothing; any other use throws DISPOSED. */
  dispose(): void;
  /** Calls `dispose`, for `using`. */
  [Symbol.dispose](): void;
}

/** Where an engine has no `Symbol.dispose`, transpiled `using` looks for the registered symbol. @internal */
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/** The key of a public object's internal state. @internal */
export const STATE: unique symbol = Symbol("carom");

/** The key of the internal factory of a class with a private constructor. It checks nothing. @internal */
export const CREATE: unique symbol = Symbol("create");

/** Plain JavaScript can call a private constructor, so each one demands CREATE as an argument. @internal */
export function checkCreation(key: unknown, factory: string): void {
  if (key !== CREATE) throw new CaromError("INVALID_INPUT", `this class has no public constructor: use ${factory}`);
}

/** On a host that has none, only `dispose` frees memory. */
const finalizer: FinalizationRegistry<OwnedBlocks> | undefined =
  globalThis.FinalizationRegistry && new FinalizationRegistry((owned) => owned.releaseCollected());

/** A handle's heap blocks. They are freed once the handle is disposed and no other handle keeps them. @internal */
export class OwnedBlocks {
  #blocks: number[] = [];
  #kept: Set<OwnedBlocks> | undefined;
  #isDisposed = false;
  /** One for the handle until it is disposed, and one for each handle that keeps these blocks. */
  #references = 1;

  constructor(owner: object) {
    finalizer?.register(owner, this, this);
  }

  check(name: string): void {
    if (this.#isDisposed) throw new CaromError("DISPOSED", `${name} has been disposed`);
  }

  /** Makes another handle's blocks last as long as these do. */
  keep(other: OwnedBlocks): void {
    this.#kept ??= new Set();
    if (!this.#kept.has(other)) other.#references++;
    this.#kept.add(other);
  }

  drop(other: OwnedBlocks): void {
    if (this.#kept?.delete(other)) other.#dropReference();
  }

  allocate(bytes: number): number {
    const { heap } = start();
    const address = heap.allocate(bytes);
    this.#blocks.push(address);
    reportUsedBytes(heap.usedBytes);
    return address;
  }

  free(address: number): void {
    this.#blocks = this.#blocks.filter((block) => block !== address);
    start().heap.free(address);
  }

  /** Allocates a block and calls `fill` on it. If that throws, the block is freed. */
  allocateFilled(bytes: number, fill: (address: number) => void): number {
    const address = this.allocate(bytes);
    try {
      fill(address);
    } catch (error) {
      this.free(address);
      throw error;
    }
    return address;
  }

  /** Runs a constructor's work. If that throws, nobody gets the handle, so its blocks are freed at once. */
  releaseOnError<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      this.release();
      throw error;
    }
  }

  /** Disposes of the handle. */
  release(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    // The registry would hold this object until its callback has run, which needs the program to yield.
    finalizer?.unregister(this);
    this.#dropReference();
  }

  /** As `release`, for a handle that was forgotten. */
  releaseCollected(): void {
    // A constructor that refused its arguments has no memory, and may not have started the module.
    if (this.#blocks.length === 0 && !this.#kept) return;
    const { heap } = start();
    const before = heap.usedBytes;
    this.release();
    reportCollectedBytes(before - heap.usedBytes);
  }

  #dropReference(): void {
    if (--this.#references > 0) return;
    for (const address of this.#blocks.splice(0)) start().heap.free(address);
    for (const other of this.#kept ?? []) this.drop(other);
  }
}

/** A handle on a record: a struct in WebAssembly memory that the kernels read. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: Symbol.dispose is set below, under the engine's own key
export abstract class Resource {
  /** `record` is the record's address. A shape's record starts with its AABB. @internal */
  readonly [STATE]: { owned: OwnedBlocks; record: number } = { owned: new OwnedBlocks(this), record: 0 };

  /** Frees the memory now. Calling it again does nothing; any other use throws DISPOSED. */
  dispose(): void {
    this[STATE].owned.release();
  }
}
export interface Resource extends Handle {}
Resource.prototype[DISPOSE] = function (this: Resource): void {
  this.dispose();
};

/** The address of a resource's record. Throws if it has been disposed. @internal */
export function recordOf(name: string, resource: Resource): number {
  const { owned, record } = resource[STATE];
  owned.check(name);
  return record;
}
