/** An `AbortSignal`. (The type does not name it, since a project without the DOM's declarations lacks it.) */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** The options that every job of a pool takes. */
export interface Progress {
  /** An abort rejects the job with `signal.reason`. */
  signal?: Signal;
  /** Called on the calling thread as chunks finish. If it throws, the job is rejected with that. */
  onProgress?: (done: number, total: number) => void;
}
