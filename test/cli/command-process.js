// Runs the command many times in one process. Each run gets a fresh copy of the command's module.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

class Exit extends Error {}
const home = process.cwd();
let count = 0;

async function run(command, args) {
  const result = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) process[name].write = (text) => (result[name] += text);
  const [, saved] = args.at(-2) === ">" ? args.splice(-2) : [];
  process.argv = ["node", "carom", ...args];
  process.exitCode = 0;
  await import(`${pathToFileURL(command)}?${count++}`).catch((error) => {
    if (!(error instanceof Exit)) throw error;
  });
  if (saved) writeFileSync(saved, result.stdout);
  return { ...result, status: process.exitCode };
}

for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);
process.exit = (status) => {
  process.exitCode = status;
  throw new Exit();
};
process.on("message", async ({ command, folder, runs }) => {
  const results = [];
  process.chdir(folder);
  for (const args of runs) results.push(await run(command, args));
  // Windows cannot remove a folder that a process is in.
  process.chdir(home);
  process.send(results);
});
