// npm run fuzz -- [--seed N] [--minutes M] [--episodes N] [--examples N] [--patience SECONDS] [--all-calls]
import { parseArgs } from "node:util";
import { Journal } from "./journal.js";
import { cpuSeconds, fuzz } from "./watchdog.js";

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: String(Date.now() % 2 ** 30) },
    minutes: { type: "string", default: "1" },
    episodes: { type: "string", default: "Infinity" },
    examples: { type: "string", default: "1" },
    patience: { type: "string", default: "10" },
    "all-calls": { type: "boolean", default: false },
  },
});

function numberOf(flag) {
  const number = Number(flags[flag]);
  if (number >= 0 && (flag !== "seed" || Number.isSafeInteger(number))) return number;
  console.error(`--${flag} must be a ${flag === "seed" ? "whole " : ""}number, 0 or more, but is "${flags[flag]}"`);
  process.exit(2);
}

const [seed, minutes, episodes, examples, patience] = ["seed", "minutes", "episodes", "examples", "patience"].map(
  numberOf,
);
const namesIn = (line) => line.match(/\b[a-z]{4,}\d+\b/g) ?? [];

/** The last call, and those before it that make or edit what it uses. */
function callsBehind(calls) {
  const needed = new Set();
  const isKept = (line, age) => {
    const subject = /^[a-z]+\d+/.exec(line)?.[0];
    if (age > 0 && !needed.has(subject)) return false;
    for (const name of namesIn(line)) needed.add(name);
    return true;
  };
  return calls.toReversed().filter(isKept).reverse();
}

function printFault({ kind, detail, seed, calls, count }) {
  if (count > examples) return;
  const shown = flags["all-calls"] ? calls : callsBehind(calls);
  console.log(`\nFAULT: ${kind}\nnpm run fuzz -- --seed ${seed} --episodes 1 --all-calls`);
  console.log(`${shown.map((line) => `  ${line}`).join("\n")}\n${detail}`);
}

const journal = new Journal();
function printProgress() {
  const [wall, cpu] = [process.uptime(), cpuSeconds()].map((seconds) => (seconds / 60).toFixed(2));
  console.log(`${wall} minutes, ${cpu} of processor time: seeds ${seed} to ${journal.seed}, ${journal.calls} calls`);
}
setInterval(printProgress, 10_000).unref();

const { faults } = await fuzz({ seed, episodes, seconds: 60 * minutes, patience, onFault: printFault, journal });
console.log(faults.map(({ count, kind, seed }) => `\n${count} times, first at seed ${seed}: ${kind}`).join(""));
printProgress();
console.log(`${faults.length} kinds of fault`);
process.exitCode = faults.length > 0 ? 1 : 0;
