import type { Library } from "../libraries/library.js";
import { printScores } from "./report.js";
import { Disagreement, type Row } from "./row.js";

/** Prints each row, and returns the names of those whose answers disagree. */
export async function runRows(rows: Row[], libraries: Library[]): Promise<string[]> {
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
  return failed;
}
