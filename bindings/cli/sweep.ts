// `carom sweep`: whether a part can travel along a line.
import type { Vec3 } from "../index.js";
import { type Assembly, type CommonOptions, loadAssembly, titleOf } from "./assembly.js";
import { smallerSizeOf } from "./findings.js";
import { formatLength, formatPoint } from "./format.js";
import { describeFrame } from "./frame.js";
import { printJson, printLines, printWarnings } from "./terminal.js";
import { defaultTolerance, type Stop, type Travel, travel } from "./travel.js";

interface Options extends CommonOptions {
  by: Vec3;
  tolerance?: number;
}

function describe({ stop, touches }: Travel, length: number, assembly: Assembly): string[] {
  const whole = formatLength(length);
  if (!stop) {
    const manner = touches ? "touching on the way" : "without touching";
    return [`Clear: ${assembly.models[0].file} can travel the whole ${whole}, ${manner}.`];
  }
  const size = smallerSizeOf(stop.moving, stop.fixed);
  const [moving, fixed] = [stop.moving, stop.fixed].map((part) => titleOf(part, assembly));
  const place = `at (${formatPoint(stop.point, size)})`;
  const progress = `after ${formatPoint([stop.time * length], Math.min(size, length))} of ${whole}`;
  if (stop.outcome === "blocked") return [`Blocked ${progress}.`, `${moving} hits ${fixed} ${place}.`];
  if (stop.outcome === "undecided") {
    return [`Undecided ${progress}.`, `${moving} touches ${fixed} ${place}, and may or may not slide along it.`];
  }
  return [
    `Overlapping at the start, by ${formatLength(stop.depth ?? 0, 4)} or more.`,
    `${moving} overlaps ${fixed} ${place}. If they are meant to fit, raise --tolerance.`,
  ];
}

/** In JSON, a field that does not apply is null. */
function hitOf({ moving, fixed, point, normal, depth }: Stop): object {
  return { moving: moving.id, fixed: fixed.id, point, normal: normal ?? null, depth: depth ?? null };
}

export async function runSweep(movingFile: string, fixedFile: string, options: Options): Promise<boolean> {
  const { by } = options;
  const length = Math.hypot(...by);
  if (length === 0) throw new Error("--by is 0,0,0, which is no move: carom clash tests parts where they stand");
  const assembly = await loadAssembly([movingFile, fixedFile], options);
  const { models, frame, warnings } = assembly;
  for (const { file, parts } of models) if (parts.length === 0) throw new Error(`${file} has no triangles to test`);
  const tolerance = options.tolerance ?? defaultTolerance(assembly);
  const result = await travel(assembly, by, tolerance);
  const { stop, touches } = result;

  printWarnings(warnings);
  if (options.json) {
    const { outcome, time } = stop ?? { outcome: "clear", time: 1 };
    const [hit, unit, up] = [stop && hitOf(stop), frame.unit ?? null, frame.up ?? null];
    printJson({ outcome, by, tolerance, time, distance: time * length, touches, hit, unit, up, warnings });
  } else
    printLines([
      ...describe(result, length, assembly),
      `Tolerance ${options.tolerance ?? formatLength(tolerance, 2)}.`,
      ...describeFrame(frame),
    ]);
  return stop !== null;
}
