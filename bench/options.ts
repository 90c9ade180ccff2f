import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Row } from "./harness/row.js";
import { allRows } from "./rows/index.js";
import { portableRows } from "./rows/portable.js";
import { DRAGONS, inDoublePrecision, type Models, NEEDLES, objModel } from "./workloads/meshes.js";

const USAGE = `Usage: npm run bench -- [filter...] [options]
  filter         run the rows whose names contain any of these; by default, all
  --mesh <file>  run the mesh rows on this OBJ file in place of the dragon
  --needles      run them on a scene of long thin triangles
  --f64          run them on positions in a Float64Array
  --chromium     run in Chromium those rows that need nothing of Node
  --alone        run carom without its peers
  --help         print this, and the names of the rows`;

export interface Options {
  rows: Row[];
  models: Models;
  alone: boolean;
  chromium: boolean;
}

const help = (rows: Row[]): string => [USAGE, "", "Rows:", ...rows.map(({ name }) => `  ${name}`)].join("\n");

const FLAG = { type: "boolean", default: false } as const;

function chooseModels(file: string | undefined, needles: boolean): Models {
  if (file && needles) throw new Error("Give either --mesh or --needles.");
  // npm runs this in the benchmark's folder, and leaves the one that it was called from in INIT_CWD.
  if (file) return { main: objModel(resolve(process.env.INIT_CWD ?? "", file)) };
  return needles ? NEEDLES : DRAGONS;
}

/** Returns the help text if that was asked for, and throws if the command line is wrong. */
export function readOptions(args: string[]): Options | string {
  const { values, positionals: filters } = parseArgs({
    args,
    allowPositionals: true,
    options: { mesh: { type: "string" }, needles: FLAG, f64: FLAG, chromium: FLAG, alone: FLAG, help: FLAG },
  });
  const { chromium, alone } = values;
  const chosenModels = chooseModels(values.mesh, values.needles);
  const models = values.f64 ? inDoublePrecision(chosenModels) : chosenModels;
  const rows = chromium ? portableRows(models) : allRows(models);
  if (values.help) return help(rows);
  const unmatched = filters.find((filter) => !rows.some(({ name }) => name.includes(filter)));
  if (unmatched !== undefined) throw new Error(`No row's name contains "${unmatched}".\n\n${help(rows)}`);
  const chosen = rows.filter(({ name }) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
  return { rows: chosen, models, alone, chromium };
}
