// Runs episodes one after another, from a first seed, and reports each to the watchdog.

import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import * as carom from "carom";
import * as carom2d from "carom/2d";
import { createPool } from "carom/parallel";
import { ELEMENT_ACTIONS } from "./element-sets.js";
import { Episode, Fault, Refusal } from "./episode.js";
import { featurePairs } from "./features.js";
import { Journal } from "./journal.js";
import { MESH_ACTIONS } from "./meshes.js";
import { ACTIONS_2D, PRIMITIVE_ACTIONS } from "./primitives.js";
import { PROMISE_ACTIONS } from "./promises.js";
import { COMMON_ACTIONS } from "./queries.js";
import { REGION_ACTIONS } from "./regions.js";
import { validate } from "./validate.js";
import { valuesFor } from "./values.js";
import { voxelsAgainstMesh } from "./voxels.js";
import { WORLD_ACTIONS } from "./worlds.js";

const ACTIONS = {
  carom: [
    ...COMMON_ACTIONS,
    ...WORLD_ACTIONS,
    ...MESH_ACTIONS,
    ...ELEMENT_ACTIONS,
    voxelsAgainstMesh,
    featurePairs,
    ...REGION_ACTIONS,
    ...PRIMITIVE_ACTIONS,
    ...PROMISE_ACTIONS,
  ],
  carom2d: [...COMMON_ACTIONS, ...WORLD_ACTIONS, ...ACTIONS_2D],
};
const ACTIONS_PER_EPISODE = 12;

const journal = new Journal(workerData.memory);
const pool = await createPool({ threads: 2 });
const usedBytes = () => carom.memoryUsage().usedBytes + carom2d.memoryUsage().usedBytes;
/** An abort may end a worker, whose space is then free until the next job replaces it. That is no leak. */
const poolBytes = usedBytes();

async function act(episode, action) {
  try {
    await action(episode);
  } catch (error) {
    if (error instanceof Fault) throw error;
    const fault = !(error instanceof Refusal) && episode.faultOf(action.name, error);
    if (fault) throw fault;
  }
  // A query may have brought a tree up to date.
  episode.validate();
}

async function faultOfEpisode(seed) {
  const before = Math.max(poolBytes, usedBytes());
  const episode = new Episode(seed, journal, pool, validate);
  episode.api = episode.chance(0.7) ? "carom" : "carom2d";
  episode.values = valuesFor(episode, episode.api === "carom" ? 3 : 2);
  try {
    for (let i = 0; i < ACTIONS_PER_EPISODE; i++) await act(episode, episode.random.pick(ACTIONS[episode.api]));
  } catch (error) {
    if (!episode.values.isTame) error.kind += ", at extreme sizes";
    return error;
  } finally {
    episode.disposeAll();
  }
  // What an aborted job has lent to the pool is freed once the threads have stopped.
  for (let turn = 0; turn < 500 && usedBytes() > before; turn++) await sleep(10);
  if (usedBytes() > before) return new Fault("memory leaks", `${usedBytes() - before} bytes`);
}

for (let seed = workerData.seed; seed < workerData.endSeed && Date.now() < workerData.deadline; seed++) {
  journal.begin(seed);
  const fault = await faultOfEpisode(seed);
  if (fault) parentPort.postMessage({ kind: fault.kind, detail: fault.message, seed, calls: journal.read() });
}
pool.dispose();
