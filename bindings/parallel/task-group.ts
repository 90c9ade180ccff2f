// A task group: one kernel, called for many independent tasks. It makes the workers' messages and collects the results.
// With shared memory, each worker gets one message and claims tasks from an atomic counter. Without it, this thread
// claims the tasks, and sends each in its own message with copies of the memory that it needs.
import type { Heap, PinnedBlock } from "../runtime/heap.js";
import type { Copy, Region, TaskCall, TaskMessage, TaskResult } from "./protocol.js";

/** A placeholder among a kernel's arguments, which the next of a task's `args` replaces. */
export const PER_TASK = NaN;

export interface Task {
  args: number[];
  // For workers without shared memory: what the task reads beyond the blocks sent whole, and what it writes.
  reads?: Region[];
  writes?: Region[];
}

/** What a worker has to itself. */
export interface WorkerSlot {
  /** From 0, and below the number of threads. */
  index: number;
  /** The address of its ARENA_BYTES of scratch space. */
  arena: number;
}

export interface TaskSet {
  tasks: Task[];
  callFor(slot: WorkerSlot): TaskCall;
  /** Returns true if the tasks that have not begun can be left out. */
  onResult?(result: TaskResult): unknown;
}

export function isShared(heap: Heap): boolean {
  return heap.buffer[Symbol.toStringTag] === "SharedArrayBuffer";
}

/** A buffer that is shared with the workers if the heap is. */
export function workerBuffer(heap: Heap, bytes: number): ArrayBufferLike {
  return isShared(heap) ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes);
}

export class TaskGroup {
  /** Settles once no worker can touch the job's memory any more. */
  readonly ended: Promise<void>;
  /** The messages that workers have yet to acknowledge. */
  pendingMessages = 0;
  readonly #heap: Heap;
  readonly #taskSet: TaskSet;
  readonly #pinned: readonly PinnedBlock[];
  /** How many of those each worker is known to have, so that a task does not look at them all again. */
  readonly #sentCounts = new Map<WeakSet<PinnedBlock>, number>();
  readonly #stopFlag: number;
  readonly #onFailure: (error: unknown) => void;
  readonly #counter: Int32Array;
  readonly #taskArgs: Float64Array;
  /** Tasks whose worker died before it began them. */
  #requeued: number[] = [];
  #unfinished: number;
  #isStopped = false;
  #end!: () => void;

  constructor(
    heap: Heap,
    taskSet: TaskSet,
    pinned: readonly PinnedBlock[],
    stopFlag: number,
    onFailure: (error: unknown) => void,
  ) {
    this.#heap = heap;
    this.#taskSet = taskSet;
    this.#pinned = pinned;
    this.#stopFlag = isShared(heap) ? stopFlag : 0;
    this.#onFailure = onFailure;
    this.#unfinished = taskSet.tasks.length;
    this.#counter = new Int32Array(workerBuffer(heap, Int32Array.BYTES_PER_ELEMENT));
    const numbers = taskSet.tasks.flatMap(({ args }) => args);
    this.#taskArgs = new Float64Array(workerBuffer(heap, numbers.length * Float64Array.BYTES_PER_ELEMENT));
    this.#taskArgs.set(numbers);
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  get hasTasksLeft(): boolean {
    return this.#requeued.length > 0 || Atomics.load(this.#counter, 0) < this.#taskSet.tasks.length;
  }

  /** A message to claim and run tasks until none is left. */
  messageForAll(slot: WorkerSlot): TaskMessage {
    return {
      ...this.#taskSet.callFor(slot),
      taskArgs: this.#taskArgs,
      taskCount: this.#taskSet.tasks.length,
      counter: this.#counter,
      stopFlag: this.#stopFlag,
      memoryBytes: this.#heap.buffer.byteLength,
      copiesIn: [],
      copiesOut: [],
    };
  }

  claim(): number {
    return this.#requeued.pop() ?? this.#counter[0]++;
  }

  /** A message for one task, with copies of its `reads`, and of the job's pinned blocks that are not in `sent`. */
  messageForOne(slot: WorkerSlot, task: number, sent: WeakSet<PinnedBlock>): TaskMessage {
    const message = this.messageForAll(slot);
    const { args, reads = [], writes = [] } = this.#taskSet.tasks[task];
    const unsent = this.#pinned.slice(this.#sentCounts.get(sent)).filter((block) => !sent.has(block));
    this.#sentCounts.set(sent, this.#pinned.length);
    const copiesIn = [...unsent.map(({ address, bytes }): Region => [address, bytes]), ...reads].map(
      ([address, bytes]): Copy => [address, new Uint8Array(this.#heap.buffer, address, bytes).slice()],
    );
    const inputs = message.inputs?.map((input) => ({
      ...input,
      values: input.values.slice(task * input.stride, (task + 1) * input.stride),
    }));
    for (const block of unsent) sent.add(block);
    const taskArgs = Float64Array.from(args);
    return { ...message, taskArgs, taskCount: 1, counter: new Int32Array(1), inputs, copiesIn, copiesOut: writes };
  }

  requeue(task: number): void {
    if (this.#isStopped) this.#unfinished--;
    else this.#requeued.push(task);
  }

  accept(result: TaskResult): void {
    this.#unfinished--;
    try {
      const { writes = [] } = this.#taskSet.tasks[result.task];
      result.written.forEach((content, i) => {
        new Uint8Array(this.#heap.buffer, ...writes[i]).set(new Uint8Array(content));
      });
      if (this.#taskSet.onResult?.(result) === true) this.stop();
    } catch (error) {
      this.fail(error);
    }
    this.endIfFinished();
  }

  fail(error: unknown): void {
    this.#onFailure(error);
    this.stop();
  }

  /** Cancels the unclaimed tasks. Those that have begun run to their end. */
  stop(): void {
    const { length } = this.#taskSet.tasks;
    this.#isStopped = true;
    this.#unfinished -= Math.max(0, length - Atomics.exchange(this.#counter, 0, length)) + this.#requeued.length;
    this.#requeued = [];
    this.endIfFinished();
  }

  /** After a failure, some task may never give a result, so a stopped group also ends with the last acknowledgement. */
  endIfFinished(): void {
    if (this.#unfinished === 0 || (this.#isStopped && this.pendingMessages === 0)) this.#end();
  }
}
