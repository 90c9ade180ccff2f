import type { Score } from "./row.js";

/** After its least number of rounds, a race goes on while it is within both of these. */
const BUDGET_MS = 5000;
const MOST_ROUNDS = 30;

export function millisecondsOf(job: () => unknown): number {
  const start = performance.now();
  job();
  return performance.now() - start;
}

/**
 * The best time of each entrant. They take turns, for the same number of rounds, so that a busy spell on the machine
 * falls on all alike. The run that checked their answers has already warmed them up.
 */
export function race<Entrant extends { name: string }>(
  entrants: Entrant[],
  time: (entrant: Entrant) => number,
  leastRounds = 3,
): Score[] {
  const scores = entrants.map(({ name }) => ({ name, value: Infinity }));
  const deadline = performance.now() + BUDGET_MS;
  for (let round = 0; round < leastRounds || (round < MOST_ROUNDS && performance.now() < deadline); round++) {
    entrants.forEach((entrant, i) => {
      scores[i].value = Math.min(scores[i].value, time(entrant));
    });
  }
  return scores;
}
