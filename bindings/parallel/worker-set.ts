// A pool's workers: starts them, sends them the tasks of each group, and replaces those that die.
import { KERNEL_SCRATCH_BYTES } from "../../assembly/memory/limits.js";
import { CaromError } from "../runtime/error.js";
import type { PinnedBlock } from "../runtime/heap.js";
import { linkWholeModule } from "../runtime/module.js";
import { start } from "../runtime/runtime.js";
import { ARENA_BYTES } from "../runtime/scratch.js";
import { connect, type WorkerLike, type WorkerPort } from "./platform.js";
import type { Ack, Setup, TaskResult } from "./protocol.js";
import { isShared, type TaskGroup, type WorkerSlot } from "./task-group.js";

/** Without shared memory, each worker is sent this many tasks, to have the next while a result is in transit. */
const QUEUED_TASKS = 2;
/** How long a failed job's task may run on. A new worker, with new copies of the meshes, costs about as much. */
const ABANDON_MILLISECONDS = 200;

interface Assignment {
  group: TaskGroup;
  /** Absent with shared memory, where the worker claims tasks itself. */
  task?: number;
}

interface WorkerState extends WorkerSlot {
  port: WorkerPort;
  /** Present until the worker has started. */
  onStart?: (failure?: CaromError) => void;
  /** Its unacknowledged messages, oldest first. */
  assignments: Assignment[];
  /** The blocks of which it has a current copy, if memory is not shared. */
  sent: WeakSet<PinnedBlock>;
}

function workerFailed(what: string, reason: unknown): CaromError {
  return new CaromError("WORKER_FAILED", `a worker of the pool ${what}: ${reason}`, { cause: reason });
}

export class WorkerSet {
  readonly threads: number;
  readonly #createWorker: () => WorkerLike;
  readonly #workers: (WorkerState | undefined)[] = [];
  /** Oldest first. */
  readonly #groups = new Set<TaskGroup>();
  #isClosed = false;

  constructor(threads: number, createWorker: () => WorkerLike) {
    this.threads = threads;
    this.#createWorker = createWorker;
  }

  async start(): Promise<void> {
    const started = (_: unknown, index: number): Promise<void> =>
      new Promise((resolve, reject) => this.#spawn(index, (failure) => (failure ? reject(failure) : resolve())));
    await Promise.all(Array.from({ length: this.threads }, started));
  }

  async run(group: TaskGroup): Promise<void> {
    this.#groups.add(group);
    this.#dispatch();
    group.endIfFinished();
    await group.ended;
    this.#groups.delete(group);
    if (this.#isClosed) this.close();
  }

  /**
   * Frees the workers from a failed job's tasks. One without shared memory cannot see the stop flag, but neither can it
   * write to this thread's memory, so it is ended.
   */
  abandon(group: TaskGroup): void {
    if (isShared(start().heap)) return;
    const timer = setInterval(() => {
      for (const worker of this.#workers) {
        if (worker?.assignments[0]?.group === group) this.#handleDeath(worker, "its job has failed");
      }
    }, ABANDON_MILLISECONDS);
    group.ended.then(() => clearInterval(timer));
  }

  /** A Web Worker does not say when it has stopped writing to the memory, so workers are ended only when idle. */
  close(): void {
    this.#isClosed = true;
    for (const worker of this.#workers) if (worker) this.#releaseIfIdle(worker);
  }

  #spawn(index: number, onStart: WorkerState["onStart"]): WorkerState {
    const { memory, heap } = start();
    const module = linkWholeModule();
    const arena = heap.allocate(ARENA_BYTES + KERNEL_SCRATCH_BYTES);
    try {
      const port = connect<TaskResult | Ack>(
        this.#createWorker(),
        (reply) => this.#receive(worker, reply),
        (reason) => this.#handleDeath(worker, reason),
      );
      const worker: WorkerState = { index, arena, port, onStart, assignments: [], sent: new WeakSet() };
      const setup: Setup = { module, kernelScratch: arena + ARENA_BYTES };
      port.postMessage(isShared(heap) ? { ...setup, memory } : setup);
      this.#workers[index] = worker;
      return worker;
    } catch (error) {
      heap.free(arena);
      throw error instanceof CaromError ? error : workerFailed("could not start", error);
    }
  }

  /** With shared memory, every worker joins every group. Without it, the oldest group's tasks fill the queues first. */
  #dispatch(): void {
    const isMemoryShared = isShared(start().heap);
    for (const group of this.#groups) {
      for (let queued = 0; queued < (isMemoryShared ? 1 : QUEUED_TASKS); queued++) {
        for (let index = 0; index < this.threads && group.hasTasksLeft; index++) {
          const queue = this.#workers[index]?.assignments ?? [];
          const isBusy = isMemoryShared ? queue.some((other) => other.group === group) : queue.length > queued;
          if (!isBusy) this.#assign(index, group, isMemoryShared);
        }
      }
      if (!isMemoryShared && group.hasTasksLeft) return;
    }
  }

  #assign(index: number, group: TaskGroup, isMemoryShared: boolean): void {
    try {
      const worker = this.#workers[index] ?? this.#spawn(index, () => {});
      const task = isMemoryShared ? undefined : group.claim();
      const message = task === undefined ? group.messageForAll(worker) : group.messageForOne(worker, task, worker.sent);
      const copies = message.copiesIn.map(([, content]) => content.buffer as ArrayBuffer);
      worker.port.postMessage(message, copies);
      worker.port.ref?.();
      worker.assignments.push({ group, task });
      group.pendingMessages++;
    } catch (error) {
      group.fail(error);
    }
  }

  #receive(worker: WorkerState, reply: TaskResult | Ack): void {
    if (this.#workers[worker.index] !== worker) return;
    if ("task" in reply) {
      const [assignment] = worker.assignments;
      assignment.group.accept({ ...reply, task: assignment.task ?? reply.task });
      return;
    }
    if (worker.onStart && reply.failure !== undefined) {
      this.#handleDeath(worker, reply.failure);
      return;
    }
    if (worker.onStart) {
      worker.onStart();
      worker.onStart = undefined;
    } else {
      const { group } = worker.assignments.shift() as Assignment;
      group.pendingMessages--;
      if (reply.failure !== undefined) this.#handleFailure(worker, group, workerFailed("failed", reply.failure));
      group.endIfFinished();
      if (!isShared(start().heap)) this.#dispatch();
    }
    this.#releaseIfIdle(worker);
  }

  /** A worker that failed may lack copies that its later messages rely on, so their groups fail too. */
  #handleFailure(worker: WorkerState, group: TaskGroup, error: CaromError): void {
    group.fail(error);
    worker.sent = new WeakSet();
    for (const later of worker.assignments) if (later.task !== undefined) later.group.fail(error);
  }

  #releaseIfIdle(worker: WorkerState): void {
    if (worker.assignments.length === 0 || this.#isClosed) worker.port.unref?.();
    if (this.#isClosed && !worker.assignments.some(({ group }) => this.#groups.has(group))) this.#terminate(worker);
  }

  #terminate(worker: WorkerState): void {
    if (this.#workers[worker.index] !== worker) return;
    this.#workers[worker.index] = undefined;
    worker.port.terminate();
    start().heap.free(worker.arena);
  }

  /** Only the job that the worker was running fails. A new worker starts when there is work for it. */
  #handleDeath(worker: WorkerState, reason: string): void {
    if (this.#workers[worker.index] !== worker) return;
    this.#terminate(worker);
    const error = workerFailed(worker.onStart ? "could not start" : "died", reason);
    worker.onStart?.(error);
    worker.assignments.forEach(({ group, task }, place) => {
      group.pendingMessages--;
      if (place === 0) group.fail(error);
      else if (task !== undefined) group.requeue(task);
      group.endIfFinished();
    });
    this.#dispatch();
  }
}
