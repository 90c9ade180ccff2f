// Reads the baseline, which is the JSON of an earlier run of any version, and compares its settings with this run's.
import { readFile } from "node:fs/promises";
import type { Vec3 } from "../index.js";
import { decode, UTF8 } from "../io/encoding.js";
import type { PartId } from "./assembly.js";
import { cannot } from "./files.js";
import { RELATIONS, type Relation, type ResolvedPair } from "./findings.js";
import { formatLength } from "./format.js";
import { type Frame, scaleBetween } from "./frame.js";
import { type Bounds, boundsOfPoints } from "./measure.js";

/** What decides which pairs are findings. */
export interface Settings {
  /** Undefined for the default. */
  tolerance?: number;
  clearance: number;
  between: boolean;
  skipTypes: string[];
  onlyTypes: string[];
}

/** A finding of the baseline, in the baseline's frame. */
export interface EarlierFinding extends ResolvedPair {
  distance: number;
  pointA: Vec3;
  pointB: Vec3;
  bounds: Bounds;
  /** Earlier versions wrote none. */
  topic: string | null;
}

export interface Baseline {
  files: string[];
  frame: Frame;
  settings: Settings;
  findings: EarlierFinding[];
}

type Check<Value> = (value: unknown) => value is Value;
type Fields = Record<string, unknown>;

const isText = (value: unknown): value is string => typeof value === "string";
const isFlag = (value: unknown): value is boolean => typeof value === "boolean";
const isLength = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0;
const isList = (value: unknown): value is unknown[] => Array.isArray(value);
const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const isTexts = (value: unknown): value is string[] => isList(value) && value.every(isText);
const isPoint = (value: unknown): value is Vec3 => isList(value) && value.length === 3 && value.every(Number.isFinite);
const isBounds = (value: unknown): value is Bounds => isObject(value) && isPoint(value.min) && isPoint(value.max);
const isRelation = (value: unknown): value is Relation => RELATIONS.includes(value as Relation);
const isAxis = (value: unknown): value is "y" | "z" => value === "y" || value === "z";
/** A topic becomes a folder's name in the BCF. */
const isUuid = (value: unknown): value is string =>
  isText(value) && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(value);

/** Gives checked fields of `object`, which is at the path `prefix` in the JSON. */
function fieldsOf(object: unknown, prefix: string) {
  const fields = isObject(object) ? object : {};
  const required = <Value>(key: string, check: Check<Value>): Value => {
    const value = fields[key];
    if (check(value)) return value;
    throw new Error(
      `it is not what carom clash --json prints: ${prefix}${key} is ${value === undefined ? "missing" : "wrong"}`,
    );
  };
  const optional = <Value>(key: string, check: Check<Value>): Value | undefined =>
    (fields[key] ?? null) === null ? undefined : required(key, check);
  return { required, optional };
}

function readPart(part: Fields, prefix: string): PartId {
  const { required, optional } = fieldsOf(part, prefix);
  return {
    file: required("file", isText),
    index: required("index", isLength),
    name: required("name", isText),
    id: optional("id", isText) ?? null,
    type: optional("type", isText) ?? null,
    path: optional("path", isTexts) ?? [],
  };
}

function readFinding(clash: unknown, index: number): EarlierFinding {
  const { required, optional } = fieldsOf(clash, `clashes[${index}].`);
  const relation = required("relation", isRelation);
  const [a, b] = ["a", "b"].map((key) => readPart(required(key, isObject), `clashes[${index}].${key}.`));
  const [pointA, pointB] = [required("pointA", isPoint), required("pointB", isPoint)];
  const bounds = optional("bounds", isBounds) ?? boundsOfPoints([...pointA, ...pointB]);
  return {
    relation,
    a,
    b,
    distance: required("distance", isLength),
    pointA,
    pointB,
    bounds,
    topic: optional("topic", isUuid) ?? null,
  };
}

function parse(text: string): Baseline {
  if (text.trim() === "") {
    throw new Error("it is empty. If the output is redirected to it, the shell has emptied it: print to another file");
  }
  const { required, optional } = fieldsOf(JSON.parse(text), "");
  const findings = required("clashes", isList).map(readFinding);
  const settings = {
    // Earlier versions tell the default by null.
    tolerance: optional("defaultTolerance", isFlag) ? undefined : optional("tolerance", isLength),
    clearance: required("clearance", isLength),
    between: optional("between", isFlag) ?? false,
    skipTypes: optional("skipTypes", isTexts) ?? [],
    onlyTypes: optional("onlyTypes", isTexts) ?? [],
  };
  const frame = { unit: optional("unit", isLength), up: optional("up", isAxis) };
  return {
    files: required("files", isTexts),
    frame,
    settings,
    findings: findings.filter(({ relation }) => relation !== "touching"),
  };
}

export async function readBaseline(file: string): Promise<Baseline> {
  try {
    return parse(decode(await readFile(file), UTF8));
  } catch (error) {
    const cause = error instanceof SyntaxError ? new Error(`it is no JSON, or is cut short (${error.message})`) : error;
    throw cannot(`read the baseline ${file}`, cause);
  }
}

/** The settings as text that is the same if they mean the same. `scale` takes lengths to this run's unit. */
function spell(
  { tolerance, clearance, between, skipTypes, onlyTypes }: Settings,
  scale: number,
): Record<string, string> {
  const list = (types: string[]): string =>
    [...new Set(types)].sort(new Intl.Collator("en").compare).join(" ") || "none";
  return {
    "--tolerance": tolerance === undefined ? "the default" : formatLength(tolerance * scale, 12),
    "--clearance": formatLength(clearance * scale, 12),
    "--between": between ? "on" : "off",
    "--skip-type": list(skipTypes),
    "--only-type": list(onlyTypes),
  };
}

/** A warning if the settings differ, since pairs then come and go though no part has changed. */
export function compareSettings(baseline: Baseline, settings: Settings, frame: Frame): string[] {
  const [before, now] = [spell(baseline.settings, scaleBetween(baseline.frame, frame)), spell(settings, 1)];
  const changes = Object.keys(now)
    .filter((flag) => before[flag].toLowerCase() !== now[flag].toLowerCase())
    .map((flag) => `${flag} was ${before[flag]} and is ${now[flag]}`);
  return changes.length > 0 ? [`the baseline was made with other settings: ${changes.join(", ")}`] : [];
}
