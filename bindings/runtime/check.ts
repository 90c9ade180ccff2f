// Checks of the caller's arguments. Most return the value that they have checked, so that a getter is read only once.

import { Space } from "#kernels";
import { MAX_COORDINATE } from "../../assembly/memory/limits.js";
import { CaromError, detachedBuffer, invalid } from "./error.js";
import { checkKeys, type KeyList, type Listed } from "./keys.js";
import type { Numbers } from "./types.js";

export type FloatArray = Float32Array | Float64Array;
export type TypedArray = FloatArray | Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array | Uint8Array;
export interface ArrayType<T extends TypedArray = TypedArray> {
  new (length: number): T;
  new (buffer: ArrayBufferLike, offset: number, length: number): T;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

/** "Float32Array" and so on, also for an array from another realm, such as an iframe. */
export function typeName(value: unknown): string | undefined {
  return ArrayBuffer.isView(value) ? (value as Uint8Array)[Symbol.toStringTag] : undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** It sees every type in the program, which makes it slow. Code that runs in each small call tests `length` itself. */
export function isArrayLike(value: unknown): value is Numbers {
  return isObject(value) && typeof value.length === "number";
}

export function isWithin(value: unknown, limit: number): value is number {
  return typeof value === "number" && Math.abs(value) <= limit;
}

/** The error for a value that is not a finite number, or is too large for a coordinate. */
export function badNumber(name: string, value: unknown): CaromError {
  if (!Number.isFinite(value)) return invalid(name, "a finite number", value);
  return new CaromError("TOO_LARGE", `${name} is ${value}, but the limit is ±${MAX_COORDINATE}`);
}

export function checkSize(name: string, value: unknown): number {
  if (!isWithin(value, MAX_COORDINATE)) throw badNumber(name, value);
  if (value < 0) throw invalid(name, "0 or more", value);
  return value;
}

/** A size that may be left out. */
export function checkOptionalSize(name: string, value: unknown, fallback: number): number {
  return value === undefined ? fallback : checkSize(name, value);
}

export function checkPositive(name: string, value: unknown): number {
  if (!Number.isFinite(value) || (value as number) <= 0) throw invalid(name, "a finite number above 0", value);
  return value as number;
}

/** A limit on a query's distance, which may be Infinity. */
export function checkDistance(name: string, value: unknown, fallback: number = Infinity): number {
  if (value === undefined) return fallback;
  if (typeof value !== "number" || !(value >= 0)) throw invalid(name, "a number, 0 or more", value);
  return value;
}

export function checkCount(name: string, value: unknown, least: number, fallback: number): number {
  if (value === undefined) return fallback;
  if (!Number.isInteger(value) || (value as number) < least)
    throw invalid(name, `a whole number, ${least} or more`, value);
  return value as number;
}

/** The option `limit`: the most entries that a list may have. */
export function checkLimit(value: unknown): number {
  return value === Infinity ? value : checkCount("limit", value, 0, Infinity);
}

export function checkFlag(name: string, value: unknown, fallback: boolean): boolean {
  if (value !== undefined && typeof value !== "boolean") throw invalid(name, "true or false", value);
  return value ?? fallback;
}

/** A bit mask, given as a signed or an unsigned 32-bit number. */
export function checkBits(name: string, value: unknown, fallback: number): number {
  if (value === undefined) return fallback;
  if (typeof value !== "number" || (value !== (value | 0) && value !== value >>> 0))
    throw invalid(name, "a whole number of 32 bits", value);
  return value | 0;
}

const NO_OPTIONS = Object.freeze({});

/** `keys` are those that the caller reads. */
export function checkOptions<T extends object, List extends string>(
  options: T | undefined,
  keys: KeyList<T, List>,
): Listed<T, List> {
  if (options === undefined) return NO_OPTIONS;
  if (!isObject(options) || typeof options.length === "number") throw invalid("options", "an object", options);
  checkKeys<T, List>("options", options, keys);
  return options;
}

/** An object that is required. `fields` names its fields for the message. */
export function checkObject<T extends object>(name: string, value: T, fields: string): T {
  if (!isObject(value) || isArrayLike(value)) throw invalid(name, `an object with ${fields}`, value);
  return value;
}

export function checkChoice<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  if (!choices.includes(value as T)) throw invalid(name, `one of "${choices.join('", "')}"`, value);
  return value as T;
}

/** The option `out`: an earlier result, whose arrays the query fills again. */
export function checkOut(out: unknown, name = "out"): Record<string, unknown> | undefined {
  if (out !== undefined && (!isObject(out) || typeof out.length === "number" || ArrayBuffer.isView(out)))
    throw invalid(name, "an earlier result", out);
  return out;
}

/** As `checkOut`, for a result whose own fields are written, such as a list's `count`, so it must not be frozen. */
export function checkListOut(out: unknown, name = "out"): Record<string, unknown> | undefined {
  const result = checkOut(out, name);
  if (result && Object.isFrozen(result)) throw invalid(name, "an earlier result that can be changed", out);
  return result;
}

/** As `checkListOut`, for a result whose fields are named as those of a shape or a World are, such as `closed`. */
export function checkPlainOut(out: unknown): Record<string, unknown> | undefined {
  const result = checkListOut(out);
  if (result?.dispose) throw invalid("out", "an earlier result", out);
  return result;
}

/** The `out` of a single call. It may be null, which is the earlier result of a miss. */
export function checkSingleOut<T>(out: T | null | undefined): T | undefined {
  return checkListOut(out ?? undefined) as T | undefined;
}

function Result(): void {}
Result.prototype = Object.prototype;

/**
 * A plain `{}` for the result of a single call, but with a hidden class of its own. V8 updates a number in place only
 * if no object of the class has had anything else in that field, as a batch's result has in `distance`.
 */
export function newResult<T>(): T {
  return new (Result as unknown as new () => T)();
}

/** The optional fields to fill: those that are asked for, and those that `out` has, which would otherwise go stale. */
export function checkInclude<T extends string>(include: unknown, out: unknown, fields: readonly T[]): T[] {
  if (include !== undefined && !Array.isArray(include)) throw invalid("include", "an array of field names", include);
  const given = checkOut(out);
  const asked = Array.from(include ?? [], (field, i) => checkChoice(`include[${i}]`, field, fields));
  return fields.filter((field) => asked.includes(field) || given?.[field] !== undefined);
}

/** An array of zeros, given its length, or a copy of a typed array. */
export function newArray<T extends TypedArray>(type: ArrayType<T>, source: number | TypedArray): T {
  try {
    return new type(source as number);
  } catch (cause) {
    const length = typeof source === "number" ? source : source.length;
    throw new CaromError("TOO_LARGE", `there is no memory for a ${type.name} of length ${length}`, { cause });
  }
}

/** The number of records in a flat array with `width` numbers for each. */
export function countRecords(name: string, value: unknown, width: number): number {
  if (!isArrayLike(value)) throw invalid(name, "an array of numbers", value);
  const { length } = value;
  if (!isWithin(length, Infinity) || length < 0 || length % width !== 0) {
    throw invalid(`${name}.length`, `a multiple of ${width}`, length);
  }
  return length / width;
}

/** Throws if a typed array's buffer is detached, or if a getter has resized it since its `length` was read. */
export function checkIntact<T extends TypedArray>(name: string, array: T, length: number): T {
  try {
    // A detached array looks empty, but its methods throw.
    if (length === 0) array.at(0);
    if (array.length === length) return array;
  } catch {}
  throw detachedBuffer(name);
}

/**
 * Returns a typed array of numbers as it is, and copies anything else. `length` must already be checked. Reading the
 * result runs none of the caller's code, such as a getter that could call carom.
 */
export function toTyped(name: string, value: Numbers, length: number): TypedArray {
  if (typeName(value)?.startsWith("Big") === false) return checkIntact(name, value as TypedArray, length);
  const copy = newArray(Float64Array, length);
  for (let i = 0; i < copy.length; i++) {
    const number = value[i];
    if (typeof number !== "number") throw badNumber(`${name}[${i}]`, number);
    copy[i] = number;
  }
  return copy;
}

const AXES = ["x", "y", "z", "w"] as const;

/**
 * Reads a vector or a quaternion, given as an array or as { x, y, z, w }, into `out`. In 2D, z is 0. An error calls it
 * `name + field`, which is too slow to join on every call.
 */
export function readVector(
  name: string,
  value: unknown,
  length: 2 | 3 | 4,
  limit: number,
  out: Float64Array,
  field = "",
): Float64Array {
  // Plain arrays are read apart from the rest. An engine is quick only where a line sees few types.
  const isPlain = Array.isArray(value);
  const vector = value as Record<string, unknown>;
  const size = isPlain ? value.length : isObject(value) ? vector.length : NaN;
  const isArray = typeof size === "number";
  if (isArray && size !== length) {
    throw invalid(name + field, `${length} numbers or { ${AXES.slice(0, length).join(", ")} }`, value);
  }
  const x = isPlain ? value[0] : isArray ? vector[0] : vector.x;
  const y = isPlain ? value[1] : isArray ? vector[1] : vector.y;
  const z = Space.Dimensions < 3 ? 0 : isPlain ? value[2] : isArray ? vector[2] : vector.z;
  const w = length < 4 ? 0 : isPlain ? value[3] : isArray ? vector[3] : vector.w;
  if (isWithin(x, limit) && isWithin(y, limit) && isWithin(z, limit) && isWithin(w, limit)) {
    out[0] = x;
    out[1] = y;
    out[2] = z;
    out[3] = w;
    return out;
  }
  throw badVector(name + field, [x, y, z, w], limit, isArray);
}

function badVector(name: string, numbers: unknown[], limit: number, isArray: boolean): CaromError {
  const bad = numbers.findIndex((number) => !isWithin(number, limit));
  return badNumber(name + (isArray ? `[${bad}]` : `.${AXES[bad]}`), numbers[bad]);
}

/** The number that another library's plane has on the left of n · p + constant = 0. */
function planeConstant(plane: Record<string, unknown>): unknown {
  // Elsewhere `d` and `distance` have either sign, so Babylon.js's and PlayCanvas's planes are known by their methods.
  if (typeof plane.signedDistanceTo === "function") return plane.d;
  return plane.constant ?? (typeof plane.intersectsRay === "function" ? plane.distance : undefined);
}

/** The plane n · p = d as [nx, ny, nz, d]: four finite numbers, with n not zero. */
export function readPlane(plane: unknown): Float64Array {
  const numbers = new Float64Array(4);
  if (isArrayLike(plane) && plane.length === 4) {
    readVector("plane", plane, 4, Number.MAX_VALUE, numbers);
  } else {
    const constant = isObject(plane) ? planeConstant(plane) : undefined;
    if (constant === undefined) throw invalid("plane", "4 numbers or { normal, constant }", plane);
    if (!isWithin(constant, Number.MAX_VALUE)) throw badNumber("the constant of plane", constant);
    readVector("plane.normal", (plane as Record<string, unknown>).normal, 3, Number.MAX_VALUE, numbers);
    numbers[3] = 0 - constant;
  }
  if (numbers[0] !== 0 || numbers[1] !== 0 || numbers[2] !== 0) return numbers;
  throw new CaromError("INVALID_INPUT", "the normal of plane, its first three numbers, is zero");
}

/** For an option that is a function, or is left out. */
export function checkCallback(name: string, value: unknown): void {
  if (value !== undefined && typeof value !== "function") throw invalid(name, "a function", value);
}
