// Units and upward axes: which of them each file has, and the map from one frame to another.
import { basename, resolve } from "node:path";
import type { Vec3 } from "../index.js";
import type { Model } from "../io/index.js";
import { formatLength } from "./format.js";
import { type Bounds, boundsOfPoints } from "./measure.js";

/** Either may be unknown. */
export type Frame = Pick<Model, "unit" | "up">;

/** The value of a flag, for one file or else for all that do not tell their own. */
export interface Assignment<Value> {
  file?: string;
  value: Value;
}

export type FrameFlags = { [Key in keyof Frame]?: Assignment<Frame[Key]>[] };

export const UNITS = [
  { symbol: "um", name: "micrometres", metres: 1e-6 },
  { symbol: "mm", name: "millimetres", metres: 0.001 },
  { symbol: "cm", name: "centimetres", metres: 0.01 },
  { symbol: "m", name: "metres", metres: 1 },
  { symbol: "in", name: "inches", metres: 0.0254 },
  { symbol: "ft", name: "feet", metres: 0.3048 },
];

const NOUNS = { unit: "unit", up: "upward axis" };

const unitName = (unit: number): string =>
  UNITS.find(({ metres }) => metres === unit)?.name ?? `units of ${formatLength(unit)} m`;

/** A sentence for people, or none if the unit is unknown. */
export function describeFrame({ unit, up }: Frame): string[] {
  return unit === undefined ? [] : [`Lengths are in ${unitName(unit)}${up ? `, with ${up} up` : ""}.`];
}

const isNamed = (file: string, name: string): boolean => name === basename(file) || resolve(name) === resolve(file);

/** Throws if a flag names a file that is not given. */
export function checkFrameFlags(files: string[], flags: FrameFlags): void {
  for (const key of ["unit", "up"] as const) {
    for (const { file: name } of flags[key] ?? []) {
      if (name === undefined || files.some((file) => isNamed(file, name))) continue;
      throw new Error(`--${key} names ${name}, which is none of the files`);
    }
  }
}

/**
 * Each file's frame, and the common one: that of the first file whose unit, or axis, is known. A flag that names a file
 * overrides what it tells. What stays unknown is not converted, so it is taken to be as in the common frame.
 */
export function chooseFrames(
  files: (Frame & { file: string; shortName: string })[],
  flags: FrameFlags,
  warnings: string[],
): { frames: Frame[]; common: Frame } {
  const frames = files.map((): Frame => ({}));
  const common: Frame = {};
  const choose = <Key extends keyof Frame>(key: Key, describe: (value: NonNullable<Frame[Key]>) => string): void => {
    const given = [...((flags[key] ?? []) as Assignment<Frame[Key]>[])].reverse();
    const general = given.find(({ file }) => file === undefined)?.value;
    for (const [i, told] of files.entries()) {
      const own = given.find(({ file }) => file !== undefined && isNamed(told.file, file))?.value;
      frames[i][key] = own ?? (told as Frame)[key] ?? general;
      common[key] ??= frames[i][key];
    }
    if (general !== undefined && files.every((told) => told[key] !== undefined)) {
      warnings.push(
        `--${key} changes nothing, since every file tells its own. To overrule one, give --${key} FILE=...`,
      );
    }
    const value = common[key];
    const silent = files.filter((_, i) => frames[i][key] === undefined).map(({ shortName }) => shortName);
    if (value === undefined || silent.length === 0) return;
    const source = files[frames.findIndex((frame) => frame[key] !== undefined)].shortName;
    const subject = silent.length > 1 ? "do not tell their" : "does not tell its";
    warnings.push(
      `${silent.join(", ")} ${subject} ${NOUNS[key]}, so that of ${source} is taken: ${describe(value)}. ` +
        `If that is wrong, give --${key}`,
    );
  };
  choose("unit", unitName);
  choose("up", String);
  return { frames, common };
}

/** Files that put different coordinates at one place on the map may not line up, and would then show no clashes. */
export function compareMapConversions(files: { shortName: string; mapConversion?: string }[]): string[] {
  if (new Set(files.map(({ mapConversion }) => mapConversion)).size < 2) return [];
  const each = files.map(({ shortName, mapConversion }) => `${shortName} has ${mapConversion ?? "none"}`);
  return [`the files may not line up, since an IfcMapConversion is not applied, and theirs differ: ${each.join("; ")}`];
}

/** What lengths are multiplied by. */
export const scaleBetween = (from: Frame, to: Frame): number => (from.unit && to.unit ? from.unit / to.unit : 1);

/** Scales, and makes a quarter turn about x, so a coordinate is rounded once. `0 - y` keeps a zero positive. */
export function convertPoint([x, y, z]: readonly number[], from: Frame, to: Frame): Vec3 {
  const scale = scaleBetween(from, to);
  if (from.up === "y" && to.up === "z") return [scale * x, 0 - scale * z, scale * y];
  if (from.up === "z" && to.up === "y") return [scale * x, scale * z, 0 - scale * y];
  return [scale * x, scale * y, scale * z];
}

export function convertBounds({ min, max }: Bounds, from: Frame, to: Frame): Bounds {
  return boundsOfPoints([min, max].flatMap((corner) => convertPoint(corner, from, to)));
}

/** Only poses are converted. Vertices keep the file's numbers, and instances keep sharing them. */
export function convertMatrix(matrix: Float64Array, from: Frame, to: Frame): Float64Array {
  const converted = matrix.slice();
  for (let at = 0; at < 16; at += 4)
    converted.set(convertPoint([matrix[at], matrix[at + 1], matrix[at + 2]], from, to), at);
  return converted;
}
