// Runs the chosen rows. The exit status is 1 if any answers disagree, and 2 for a wrong command line.
import { printScores, printSetting } from "./harness/report.js";
import { Disagreement } from "./harness/row.js";
import { loadLibrary, SOURCES } from "./libraries/index.js";
import type { Library } from "./libraries/library.js";
import { type Options, readOptions } from "./options.js";

async function runRows({ rows, alone }: Options): Promise<number> {
  printSetting(!alone);
  const libraries: Library[] = [];
  for (const name of alone ? ["carom"] : Object.keys(SOURCES)) libraries.push(await loadLibrary(name));
  const failed: string[] = [];
  for (const row of rows) {
    console.log(`\n${row.name}`);
    try {
      printScores(await row.run({ libraries, note: (text) => console.log(`  - ${text}`) }), row.unit);
    } catch (error) {
      if (!(error instanceof Disagreement)) throw error;
      console.log(`  DISAGREEMENT: ${error.message}`);
      failed.push(row.name);
    }
  }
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
  if (typeof options !== "string") return runRows(options);
  console.log(options);
  return 0;
}

const status = await main();
// Jolt's idle threads would keep the process alive. The empty write waits for the output to drain.
process.stdout.write("", () => process.exit(status));
