// The entry point `carom/parallel`.
export { createPool, type Pool, type PoolOptions } from "./pool.js";
export type { Progress } from "./progress.js";
