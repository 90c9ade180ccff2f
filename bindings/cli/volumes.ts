// Measures the volume of each overlap, so that one pair that fails or takes too long costs only its own volume.
import { createContext, Script } from "node:vm";
import { overlapVolume } from "../index.js";
import { call } from "../runtime/runtime.js";
import { type Assembly, titleOf } from "./assembly.js";
import { areSolids, type Finding, isOverlap } from "./findings.js";
import { counted } from "./format.js";
import { startProgress } from "./terminal.js";

/** Triangles that all cross each other take cubic time. The limit halves each time that it is hit, down to the least. */
const FIRST_LIMIT_MILLISECONDS = 16_000;
const LEAST_LIMIT_MILLISECONDS = 1000;
/** A time limit starts a thread, so one serves all the pairs that begin within this time. */
const BATCH_MILLISECONDS = 100;

/** Only `vm` can stop a running kernel. That skips every `finally`, so an outer `call` frees the scratch space. */
function runWithLimit(work: () => void, timeout: number): void {
  call(() => new Script("work()").runInContext(createContext({ work }), { timeout }));
}

/** Sets `volume` where both parts are solids. As with `depth`, it is 0 for those that are near or touch. */
export function measureVolumes(findings: Finding[], assembly: Assembly): void {
  const solids = findings.filter(areSolids);
  for (const finding of solids) if (!isOverlap(finding)) finding.volume = 0;
  const overlaps = solids.filter(isOverlap);
  const draw = startProgress("Measuring volumes");
  const failures: string[] = [];
  let limit = FIRST_LIMIT_MILLISECONDS;
  let next = 0;
  const measureBatch = (): void => {
    const end = performance.now() + BATCH_MILLISECONDS;
    do overlaps[next].volume = overlapVolume(overlaps[next].a.body, overlaps[next].b.body);
    while (++next < overlaps.length && performance.now() < end);
  };
  while (next < overlaps.length) {
    try {
      runWithLimit(measureBatch, limit);
    } catch (error) {
      // The time may run out just as the last pair is done.
      if (next === overlaps.length) break;
      const { code, message } = error as NodeJS.ErrnoException;
      const isLate = code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      const { a, b } = overlaps[next++];
      const cause = isLate ? `it takes over ${limit / 1000} s` : message;
      failures.push(`${titleOf(a, assembly)} and ${titleOf(b, assembly)}: ${cause}`);
      if (isLate) limit = Math.max(limit / 2, LEAST_LIMIT_MILLISECONDS);
    }
    draw(next, overlaps.length);
  }
  if (failures.length > 0) {
    assembly.warnings.push(
      `the volume is missing for ${counted(failures.length, "overlap")}, first for ${failures[0]}`,
    );
  }
}
