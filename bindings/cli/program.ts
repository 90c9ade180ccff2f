// The commands, their flags and their help.
import { createRequire } from "node:module";
import { Command, InvalidArgumentError } from "commander";
import type { Vec3 } from "../index.js";
import { runClash } from "./clash.js";
import { type Assignment, UNITS } from "./frame.js";
import { runInspect } from "./inspect.js";
import { runSweep } from "./sweep.js";

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const MAX_THREADS = 256;
const UNIT_SYMBOLS = UNITS.map(({ symbol }) => symbol).join(", ");
const TOLERANCE = "--tolerance <length>";

/** NaN unless the text is a decimal number. `Number` alone would take an empty text and hexadecimal. */
function decimalOf(text: string): number {
  return DECIMAL.test(text.trim()) ? Number(text) : NaN;
}

function parseLength(text: string): number {
  const length = decimalOf(text);
  if (length >= 0 && length < Infinity) return length;
  throw new InvalidArgumentError("It must be a length of 0 or more in the model's units, such as 0.01.");
}

function parseVector(text: string): Vec3 {
  const numbers = text.split(",").map(decimalOf);
  if (numbers.length === 3 && Number.isFinite(Math.hypot(...numbers))) return numbers as Vec3;
  throw new InvalidArgumentError("It must be three numbers with commas between them, such as 0,-2.5,0.");
}

function parseThreads(text: string): number {
  const count = decimalOf(text);
  if (Number.isInteger(count) && count >= 1 && count <= MAX_THREADS) return count;
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_THREADS}.`);
}

function parseOutput(text: string): string {
  if (!/^-./.test(text)) return text;
  throw new InvalidArgumentError("It must be a file's name, or - to print. Put ./ before a name that starts with -.");
}

function parseUnit(text: string): number {
  const metres = UNITS.find(({ symbol }) => symbol === text.toLowerCase())?.metres;
  if (metres) return metres;
  throw new InvalidArgumentError(`It must be one of ${UNIT_SYMBOLS}, alone or after a file's name and =.`);
}

function parseAxis(text: string): string {
  if (/^[yz]$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("It must be y or z, alone or after a file's name and =.");
}

/** For a flag that may be repeated, and takes VALUE or FILE=VALUE. */
function assignments<Value>(parse: (text: string) => Value) {
  return (text: string, earlier: Assignment<Value>[] = []): Assignment<Value>[] => {
    const at = text.lastIndexOf("=");
    return [...earlier, { file: at < 0 ? undefined : text.slice(0, at), value: parse(text.slice(at + 1)) }];
  };
}

function addType(text: string, earlier: string[] = []): string[] {
  if (/^[^-]/.test(text)) return [...earlier, text];
  throw new InvalidArgumentError("It must be a type, such as IfcWall.");
}

const EXAMPLES = {
  inspect: ["carom inspect bracket.stl", "carom inspect parts/*.obj --json"],
  clash: [
    "carom clash assembly.glb",
    "carom clash walls.glb pipes.glb --tolerance 0.001 --clearance 0.05 --html report.html",
    "carom clash frame.ifc ducts.ifc --between --baseline last-week.json --bcf issues.bcf",
  ],
  sweep: ["carom sweep pin.stl housing.stl --by 0,0,40", "carom sweep drawer.obj desk.obj --by -0.5,0,0 --json"],
};

function helpEnding(examples: string[], findings: string): string {
  return `
Examples:
${examples.map((example) => `  ${example}`).join("\n")}

Files are IFC, STEP, 3MF, glTF, GLB, OBJ, STL or PLY, gzipped or not.
Lengths are in the first unit that a file or --unit tells: metres for IFC and glTF.
Only inspect takes point clouds: XYZ, PTS, or PLY without faces.

Exit status:
  0  nothing found
  1  ${findings}
  2  an error`;
}

export function createProgram(finish: (hasFindings: boolean) => void): Command {
  // The path is relative to dist/cli.js.
  const { version } = createRequire(import.meta.url)("../package.json") as { version: string };
  const program = new Command("carom")
    .description("Check 3D models for flaws, clashes and blocked paths.")
    .version(version)
    .exitOverride()
    .configureOutput({ writeErr() {} })
    .addHelpText("after", helpEnding([EXAMPLES.inspect[0], EXAMPLES.clash[0], EXAMPLES.sweep[0]], "findings"));

  program
    .command("inspect")
    .summary("list each file's parts and their flaws")
    .description("List each part's triangles, whether it is a solid, its degenerate triangles and self-intersections.")
    .argument("<file...>", "model files")
    .addHelpText(
      "after",
      helpEnding(EXAMPLES.inspect, "a part is no solid, has degenerate triangles or intersects itself"),
    )
    .action(async (files, options) => finish(await runInspect(files, options)));

  program
    .command("clash")
    .summary("find the parts that overlap or are too near")
    .description("Test all parts of the files against each other, and list the clashes, worst first.")
    .argument("<file...>", "model files")
    .option(TOLERANCE, "a gap or overlap up to this is touching (default: by size and precision)", parseLength)
    .option("--clearance <length>", "also report gaps below this", parseLength, 0)
    .option("--touching", "list the touching pairs too, which are otherwise only counted")
    .option("--between", "test only pairs of parts from different files")
    .option("--skip-type <type>", "leave out parts of this type, such as IfcDoor (repeatable)", addType)
    .option("--only-type <type>", "leave out parts of any other type (repeatable)", addType)
    .option("--baseline <json>", "mark pairs new, still there or resolved since an earlier --json")
    .option("--csv <out>", "write the list as CSV, or print it for -", parseOutput)
    .option("--html <out>", "write a page with the list and a 3D view, or print it for -", parseOutput)
    .option("--bcf <out>", "write BCF 2.1, with a topic for each clash", parseOutput)
    .addHelpText(
      "after",
      helpEnding(EXAMPLES.clash, "parts overlap or are nearer than the clearance, and did not in the baseline"),
    )
    .action(async (files, options) => finish(await runClash(files, options)));

  program
    .command("sweep")
    .summary("tell whether a part can travel along a line")
    .description("Move a model along a line, and tell where another first stops it. Sliding along a face is allowed.")
    .argument("<moving>", "the model that moves")
    .argument("<fixed>", "the model that stands still")
    .requiredOption("--by <x,y,z>", "the whole move", parseVector)
    .option(TOLERANCE, "an overlap up to this is sliding (default: by size and precision)", parseLength)
    .addHelpText("after", helpEnding(EXAMPLES.sweep, "it is blocked, or overlaps at the start, or that is undecided"))
    .action(async (moving, fixed, options) => finish(await runSweep(moving, fixed, options)));

  for (const command of program.commands) {
    command
      .option("--json", "print the result as JSON")
      .option(
        "--unit <[file=]unit>",
        `of files that do not tell, or of one file: ${UNIT_SYMBOLS}`,
        assignments(parseUnit),
      )
      .option("--up <[file=]axis>", "their upward axis: y or z", assignments(parseAxis))
      .option("--encoding <label>", "of text with no byte-order mark, such as windows-1252 (default: utf-8)")
      .option("--threads <count>", "how many threads to use (default: all cores for long work)", parseThreads);
  }
  return program;
}
