import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Row } from "./harness/row.js";
import { allRows } from "./rows/index.js";
import { DRAGONS, objModel } from "./workloads/meshes.js";

const USAGE = `Usage: npm run bench -- [filter...] [options]
  filter         run the rows whose names contain any of these; by default, all
  --mesh <file>  run the mesh rows on this OBJ file in place of the dragon
  --alone        run carom without its peers
  --help         print this, and the names of the rows`;

export interface Options {
  rows: Row[];
  alone: boolean;
}

const help = (rows: Row[]): string => [USAGE, "", "Rows:", ...rows.map(({ name }) => `  ${name}`)].join("\n");

/** Returns the help text if that was asked for, and throws if the command line is wrong. */
export function readOptions(args: string[]): Options | string {
  const { values, positionals: filters } = parseArgs({
    args,
    allowPositionals: true,
    options: { mesh: { type: "string" }, alone: { type: "boolean" }, help: { type: "boolean" } },
  });
  // npm runs this in the benchmark's folder, and leaves the one that it was called from in INIT_CWD.
  const models = values.mesh ? { main: objModel(resolve(process.env.INIT_CWD ?? "", values.mesh)) } : DRAGONS;
  const rows = allRows(models);
  if (values.help) return help(rows);
  const unmatched = filters.find((filter) => !rows.some(({ name }) => name.includes(filter)));
  if (unmatched !== undefined) throw new Error(`No row's name contains "${unmatched}".\n\n${help(rows)}`);
  const chosen = rows.filter(({ name }) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
  return { rows: chosen, alone: values.alone ?? false };
}
