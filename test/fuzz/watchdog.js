// Runs the episodes in a worker, which it replaces when a call never returns.
import { Worker } from "node:worker_threads";
import { Journal } from "./journal.js";

/** A call hangs once it has used `patience` seconds of processor time, which a busy machine does not inflate, or waited this long. */
const IDLE_SECONDS = 90;

export function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Resolves to a fault if the worker had to be stopped or died. */
function watch(worker, journal, patience) {
  return new Promise((resolve) => {
    let last = {};
    const timer = setInterval(() => {
      const now = { calls: journal.calls, cpu: cpuSeconds(), wall: Date.now() / 1000 };
      if (now.calls !== last.calls) last = now;
      if (now.cpu - last.cpu < patience && now.wall - last.wall < IDLE_SECONDS) return;
      const [, name] = /([\w.]+)\(/.exec(journal.read().at(-1)) ?? [];
      resolve({ kind: `${name?.replace(/\d+\./, ".")} hangs`, detail: "" });
      worker.terminate();
    }, 250);
    worker.on("error", (error) => resolve({ kind: `the worker died: ${error.message}`, detail: error.stack }));
    worker.on("exit", () => {
      clearInterval(timer);
      resolve();
    });
  });
}

/** Runs `episodes` seeds from `seed` on, for at most `seconds`. Gives the faults by kind, each with its count. */
export async function fuzz({
  seed,
  episodes = Infinity,
  seconds = Infinity,
  patience = 10,
  onFault,
  journal = new Journal(),
}) {
  const faults = new Map();
  function record(fault) {
    if (!faults.has(fault.kind)) faults.set(fault.kind, { ...fault, count: 0 });
    const count = ++faults.get(fault.kind).count;
    onFault?.({ ...fault, count });
  }
  const limits = { endSeed: seed + episodes, deadline: Date.now() + 1000 * seconds };
  for (let next = seed; next < limits.endSeed && Date.now() < limits.deadline; next = journal.seed + 1) {
    journal.begin(next);
    const workerData = { ...limits, seed: next, memory: journal.memory };
    const worker = new Worker(new URL("worker.js", import.meta.url), { workerData });
    worker.on("message", record);
    const fault = await watch(worker, journal, patience);
    if (fault) record({ ...fault, seed: journal.seed, calls: journal.read() });
  }
  return { faults: [...faults.values()], calls: journal.calls, episodes: journal.seed + 1 - seed };
}
