// The options for cancelling a pool's job and following its progress.
/** An `AbortSignal`. (The type does not name it, since a project without the DOM's declarations lacks it.) @inline */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  /** Called when a job starts. */
  addEventListener(type: "abort", listener: () => void): void;
  /** Called when the job ends. */
  removeEventListener(type: "abort", listener: () => void): void;
}

/** The options that every job of a pool takes. */
export interface Progress {
  /**
   * An abort rejects the job at once with `signal.reason`, and frees the workers, also in the middle of a chunk. A
   * worker without shared memory that is still busy after 0.2 s is replaced.
   */
  signal?: Signal;
  /**
   * Called on the calling thread as chunks finish. If it throws, the job is rejected with that error. The counts are
   * items for a batch, triangles for a build, pairs for `clashes`, and tasks for the rest.
   */
  onProgress?: (done: number, total: number) => void;
}
