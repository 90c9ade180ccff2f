// Runs the checks whose names contain any of the arguments, each in a process of its own: memory never shrinks.
import { spawnSync } from "node:child_process";
import { CHECKS } from "./checks.js";

const filters = process.argv.slice(2);
const names = Object.keys(CHECKS).filter((name) => filters.length === 0 || filters.some((word) => name.includes(word)));
if (names.length === 0) {
  console.error(`No check's name contains that. There are: ${Object.keys(CHECKS).join("; ")}`);
  process.exitCode = 2;
} else if (names.length === 1) {
  console.log(names[0]);
  await CHECKS[names[0]]();
} else {
  for (const name of names) {
    const { status } = spawnSync(process.execPath, [...process.execArgv, process.argv[1], name], { stdio: "inherit" });
    if (status !== 0) process.exitCode = 1;
  }
}
