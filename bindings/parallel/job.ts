// One call of a pool's method: the memory that it holds, its progress, and how it ends.
import { checkCallback, checkOptions, isObject } from "../runtime/check.js";
import { invalid } from "../runtime/error.js";
import type { PinnedBlock } from "../runtime/heap.js";
import { invoke, type KernelCall } from "../runtime/module.js";
import { start } from "../runtime/runtime.js";
import { Scratch } from "../runtime/scratch.js";
import type { Progress, Signal } from "./progress.js";
import { isShared, PER_TASK, TaskGroup, type TaskSet } from "./task-group.js";
import type { WorkerSet } from "./worker-set.js";

function readProgress(options: Progress | undefined): Progress {
  const { signal, onProgress } = checkOptions(options, "signal onProgress");
  if (signal !== undefined && !(isObject(signal) && typeof signal.addEventListener === "function")) {
    throw invalid("signal", "an AbortSignal", signal);
  }
  checkCallback("onProgress", onProgress);
  return { signal, onProgress };
}

export class Job {
  /** Space that lasts as long as the job. Workers see a block as it was at the first `run` after it was reserved. */
  readonly scratch: Scratch;
  readonly threads: number;
  readonly #workers: WorkerSet;
  readonly #signal: Signal | undefined;
  readonly #onProgress: Progress["onProgress"];
  readonly #reject: (error: unknown) => void;
  /** Pinned blocks (see `pin`). Without shared memory, a worker gets these whole, or only the regions tasks read. */
  readonly #sentWhole: PinnedBlock[] = [];
  readonly #sentInParts: PinnedBlock[] = [];
  readonly #groups = new Set<TaskGroup>();
  /** The address of a word that workers with shared memory poll. */
  readonly #stopFlag: number;
  #failure: { error: unknown } | undefined;
  readonly #abort = (): void => this.fail(this.#signal?.reason);

  /** `reject` is called at once on a failure, though workers may not have stopped yet. */
  constructor(workers: WorkerSet, options: Progress | undefined, reject: (error: unknown) => void) {
    const { signal, onProgress } = readProgress(options);
    if (signal?.aborted) throw signal.reason;
    const { heap, kernels } = start();
    this.threads = workers.threads;
    this.#workers = workers;
    this.#signal = signal;
    this.#onProgress = onProgress;
    this.#reject = reject;
    // With no space of its own (size 0), each reservation is a heap block of its own, which can be pinned.
    this.scratch = new Scratch(heap, kernels, 0);
    // The heap gives even that empty space a block, which serves as the stop flag.
    this.#stopFlag = this.scratch.top;
    this.scratch.blocks.push(this.#stopFlag);
    heap.u32[this.#stopFlag >>> 2] = 0;
    signal?.addEventListener("abort", this.#abort);
  }

  /** Keeps a block from being freed or changed until the job ends. */
  pin(address: number): void {
    this.#sentWhole.push(this.scratch.heap.pin(address));
  }

  /** As `pin`, for a block of which each task names the regions that it reads and writes. */
  pinInParts(address: number): void {
    this.#sentInParts.push(this.scratch.heap.pin(address));
  }

  /** Allocates a block and pins it with `pinInParts`, so the `free` takes effect when the job ends. */
  reserveInParts(bytes: number): number {
    const address = this.scratch.heap.allocate(bytes);
    this.pinInParts(address);
    this.scratch.heap.free(address);
    return address;
  }

  /** Runs a set of tasks to its end. The scratch blocks so far become pinned blocks, freed when the job ends. */
  async run(taskSet: TaskSet): Promise<void> {
    this.check();
    const { heap, blocks } = this.scratch;
    for (const address of blocks.splice(0)) {
      this.pin(address);
      heap.free(address);
    }
    const onResult: TaskSet["onResult"] = (result) => !this.#failure && taskSet.onResult?.(result);
    const group = new TaskGroup(heap, { ...taskSet, onResult }, this.#sentWhole, this.#stopFlag, (error) =>
      this.fail(error),
    );
    this.#groups.add(group);
    await this.#workers.run(group);
    this.#groups.delete(group);
    this.check();
  }

  /**
   * For tasks that take less time than copying their data to a worker and back would: without shared memory, this thread
   * runs them. Each is a row of arguments for `callFor`. Resolves to what the kernel returned for each.
   */
  async runInPlace(rows: number[][], callFor: (...row: number[]) => KernelCall): Promise<number[]> {
    const { heap, kernels } = this.scratch;
    if (!isShared(heap)) return rows.map((row) => invoke(kernels, callFor(...row)));
    const returned: number[] = [];
    await this.run({
      tasks: rows.map((args) => ({ args })),
      callFor: () => ({ kernel: callFor(...rows[0].map(() => PER_TASK)) }),
      onResult(result) {
        returned[result.task] = result.returned;
      },
    });
    return returned;
  }

  report(done: number, total: number): void {
    this.#onProgress?.(done, total);
  }

  /** Throws if the job has failed. */
  check(): void {
    if (this.#failure) throw this.#failure.error;
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#reject(error);
    for (const group of this.#groups) {
      Atomics.store(this.scratch.heap.u32, this.#stopFlag >>> 2, 1);
      group.stop();
      this.#workers.abandon(group);
    }
  }

  /** Waits for the tasks that are still running, and frees the job's memory. */
  async close(): Promise<void> {
    this.#signal?.removeEventListener("abort", this.#abort);
    for (const group of [...this.#groups]) await group.ended;
    this.scratch.rewind(0, 0);
    for (const block of [...this.#sentWhole, ...this.#sentInParts]) this.scratch.heap.unpin(block);
  }
}
