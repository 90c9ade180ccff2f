// Runs the chosen rows. The exit status is 1 if any answers disagree, and 2 for a wrong command line.
import { runRows } from "./harness/run.js";
import { printSetting } from "./harness/setting.js";
import { loadLibrary, SOURCES } from "./libraries/index.js";
import type { Library } from "./libraries/library.js";
import { type Options, readOptions } from "./options.js";

async function runInNode({ rows, alone }: Options, names: string[]): Promise<string[]> {
  printSetting(!alone);
  const libraries: Library[] = [];
  for (const name of names) libraries.push(await loadLibrary(name));
  return runRows(rows, libraries);
}

async function run(options: Options): Promise<number> {
  const runner = options.chromium ? (await import("./browser/chromium.js")).runInChromium : runInNode;
  const failed = await runner(options, options.alone ? ["carom"] : Object.keys(SOURCES));
  if (failed.length > 0) console.error(`\nThe answers disagree in: ${failed.join("; ")}`);
  return failed.length > 0 ? 1 : 0;
}

async function main(): Promise<number> {
  let options: Options | string;
  try {
    options = readOptions(process.argv.slice(2));
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    return 2;
  }
  if (typeof options !== "string") return run(options);
  console.log(options);
  return 0;
}

const status = await main();
// Jolt's idle threads would keep the process alive. The empty write waits for the output to drain.
process.stdout.write("", () => process.exit(status));
