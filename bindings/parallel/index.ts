/**
 * Batches, pair lists and builds on all cores.
 * @module carom/parallel
 */
export { createPool, type Pool } from "./pool.js";
export type { Progress } from "./progress.js";
