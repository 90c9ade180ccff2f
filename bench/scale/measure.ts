import assert from "node:assert/strict";
import * as carom from "carom";
import { formatCount } from "../harness/report.js";
import { millisecondsOf } from "../harness/timing.js";

const MIB = 2 ** 20;

/** Prints the processor time of a job for each of its items. */
export function timed<T>(what: string, items: number, job: () => T): T {
  const start = process.cpuUsage();
  const result = job();
  const { user, system } = process.cpuUsage(start);
  const each = formatCount(Math.round((1000 * (user + system)) / items));
  console.log(`  ${what.padEnd(44)}${((user + system) / 1e6).toFixed(2).padStart(7)} s${each.padStart(10)} ns each`);
  return result;
}

export function printMemory(items: number): void {
  const { usedBytes, reservedBytes } = carom.memoryUsage();
  const [used, reserved] = [usedBytes, reservedBytes].map(
    (bytes) => `${formatCount(Math.round(bytes / MIB))} MiB (${(bytes / items).toFixed(1)} bytes each)`,
  );
  console.log(`  memory: ${used} in use, ${reserved} reserved`);
}

export function near(actual: number | undefined, expected: number): void {
  if (!(Math.abs(Number(actual) - expected) < 1e-9)) throw new Error(`${actual} should be ${expected}`);
}

export function refuses(what: string, job: () => unknown): void {
  const time = millisecondsOf(() => assert.throws(job, { code: "TOO_LARGE" }));
  console.log(`  TOO_LARGE for ${what}, after ${time.toFixed(1)} ms`);
}
