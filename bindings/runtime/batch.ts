// Runs a kernel over a batch of items. A query describes its call as a Batch, which this thread or a worker pool runs.
// The arrays stream through scratch (per-call WebAssembly memory) in chunks: copy in, check, call, copy out. So memory
// does not grow with their size.
import { Space } from "#kernels";
import { NOT_FOUND } from "../../assembly/memory/results.js";
import type { ArrayType, TypedArray } from "./check.js";
import { badNumber, checkIntact, checkOut, countRecords, isObject, newArray, toTyped, typeName } from "./check.js";
import { invalid } from "./error.js";
import { invoke, type KernelCall } from "./module.js";
import { call } from "./runtime.js";
import type { Scratch } from "./scratch.js";
import type { Numbers } from "./types.js";

/** An array with `width` numbers for each item of a batch. */
interface Column {
  values: TypedArray;
  width: number;
}

export interface Output extends Column {
  type: ArrayType;
}

/** Throws unless the `count` items at `address` are valid. They are a copy of the input's, from item `first` on. */
export type ChunkCheck = (scratch: Scratch, input: Input, address: number, first: number, count: number) => void;

export interface Input extends Column {
  name: string;
  count: number;
  check: ChunkCheck;
  /** Items per chunk, for a kernel that sorts them. By default, as many as fit CHUNK_BYTES. */
  chunk?: number | undefined;
  /** Whether `values` is a pool's own copy. Workers read that, so a check that changes a chunk must change it too. */
  isCopy?: boolean;
}

/** The first input sets the number of items. Any other column may be absent: the kernel then gets the address 0. */
type Inputs = readonly [Input, ...(Input | undefined)[]];
type Outputs = readonly (Output | undefined)[];

export interface BatchOutput<Result> {
  outputs: Outputs;
  /** What the caller gets, once the outputs are full. */
  result: Result;
  /** Whether the outputs are the caller's `out`. If so, all input is checked before any output changes. */
  isReused: boolean;
}

/** A batch query whose arguments have been read. */
export interface Batch<Result> extends BatchOutput<Result> {
  inputs: Inputs;
  /** Writes what the items are tested against, if anything, and returns its address. */
  write?(scratch: Scratch): number;
  /** Whether `write` may build and cache data on a mesh. If so, all input is checked first. */
  derivesData?: boolean;
  workspaceBytes?(count: number): number;
  /** The call for one chunk of `count` items. The other arguments are addresses. */
  kernel(target: number, count: number, inputs: number[], outputs: number[], workspace: number): KernelCall;
  // The last two serve `EntryOptions`, which only 3D has.
  /** A call to make before each chunk's, on the same thread. */
  prelude?(target: number, inputs: number[], workspace: number): KernelCall;
  /** Amends the outputs of `count` items, once they are filled. */
  finish?(first: number, count: number): void;
}

/** Small enough for a chunk to stay in the L2 cache beside the BVH. */
const CHUNK_BYTES = 1 << 17;

const checkCoordinates: ChunkCheck = (scratch, { name, width }, address, first, count) => {
  const bad = scratch.kernels.findBadCoordinate(address, count * width);
  if (bad !== NOT_FOUND) throw badNumber(`${name}[${first * width + bad}]`, scratch.slot(address, bad));
};

export function input(name: string, value: Numbers, width: number, check: ChunkCheck = checkCoordinates): Input {
  const count = countRecords(name, value, width);
  return { name, values: toTyped(name, value, count * width), width, count, check };
}

/** Reads one number for all `items`, or an array of one for each. `check` must throw for values outside 0 to `max`. */
export function numberOrInput(
  items: Input,
  name: string,
  value: unknown,
  max: number,
  check: (name: string, value: unknown) => number,
): [forAll: number, forEach?: Input] {
  if (!isObject(value)) return [check(name, value)];
  const column = input(name, value as unknown as Numbers, 1, (scratch, _, address, first, count) => {
    for (let i = 0; i < count; i++) {
      const number = scratch.slot(address, i);
      if (!(number >= 0 && number <= max)) check(`${name}[${first + i}]`, number);
    }
  });
  if (column.count !== items.count) throw invalid(name, `a number, or ${items.count} numbers`, value);
  return [0, column];
}

function checkOutArray(name: string, type: ArrayType, length: number, given: unknown): TypedArray {
  if (typeName(given) === type.name && (given as TypedArray).length === length) return given as TypedArray;
  throw invalid(name, `a ${type.name} of length ${length}`, given);
}

/** For a result that is `width` numbers for each item: a new array, or the caller's `out`. */
export function arrayOutput<Result>(type: ArrayType, { count }: Input, out: unknown, width = 1): BatchOutput<Result> {
  const isReused = out !== undefined;
  const values = isReused ? checkOutArray("out", type, width * count, out) : newArray(type, width * count);
  return { outputs: [{ values, type, width }], result: values as Result, isReused };
}

/** The type of each array of a result, and its numbers for each item, in the order in which the kernel takes them. */
export type Fields<Field extends string> = Readonly<Record<Field, readonly [type: ArrayType, width: number]>>;

/** For a result that is an object of arrays: a new one, or the caller's `out`. Only the `wanted` fields are filled. */
export function fieldOutputs<Result, Field extends string>(
  fields: Fields<Field>,
  { count }: Input,
  out: unknown,
  wanted: readonly Field[] = Object.keys(fields) as Field[],
): BatchOutput<Result> {
  const given = checkOut(out);
  const arrays: Record<string, TypedArray> = {};
  for (const field of wanted) {
    const [type, width] = fields[field];
    const length = width * count;
    arrays[field] = given ? checkOutArray(`out.${field}`, type, length, given[field]) : newArray(type, length);
  }
  const outputs = Object.entries<Fields<Field>[Field]>(fields).map(
    ([field, [type, width]]) => arrays[field] && { values: arrays[field], type, width },
  );
  return { outputs, result: (given ?? arrays) as Result, isReused: !!given };
}

function copyIn(scratch: Scratch, column: Input, first: number, count: number): number {
  const { name, values, width } = column;
  checkIntact(name, values, column.count * width);
  const address = scratch.writeFloats(values.subarray(first * width, (first + count) * width));
  column.check(scratch, column, address, first, count);
  return address;
}

type ChunkCall = (count: number, inputs: number[], outputs: number[]) => void;

/** The number of items in a chunk. */
export function chunkOf({ chunk, width }: Input): number {
  return chunk ?? Math.floor(CHUNK_BYTES / (width * Float64Array.BYTES_PER_ELEMENT));
}

/** Runs the chunks from number `firstChunk` on, up to item `end`. Without `run`, it only checks their input. */
function runChunks(inputs: Inputs, outputs: Outputs, firstChunk: number, run?: ChunkCall, end = inputs[0].count): void {
  const chunk = chunkOf(inputs[0]);
  for (let first = firstChunk * chunk; first < end; first += chunk) {
    const count = Math.min(chunk, end - first);
    call((scratch) => {
      const from = inputs.map((column) => (column ? copyIn(scratch, column, first, count) : 0));
      const to = outputs.map((column) =>
        column ? scratch.reserve(count * column.width * column.type.BYTES_PER_ELEMENT) : 0,
      );
      run?.(count, from, to);
      outputs.forEach((column, i) => {
        column?.values.set(scratch.view(column.type, to[i], count * column.width), first * column.width);
      });
    });
  }
}

export function checkBatch(inputs: Inputs, firstChunk = 0, end?: number): void {
  runChunks(inputs, [], firstChunk, undefined, end);
}

/** Runs a batch on this thread. */
export function runPlannedBatch<Result>(batch: Batch<Result>): Result {
  const { inputs, outputs, isReused, write, kernel } = batch;
  // Tests of the dimension leave out of carom/2d what its one batch does not use.
  if (Space.Dimensions > 2 && batch.derivesData) checkBatch(inputs);
  call((scratch, kernels) => {
    const target = write?.(scratch) ?? 0;
    for (const column of outputs) if (column) checkIntact("out", column.values, inputs[0].count * column.width);
    // Chunk 0 is checked as it runs, which is before any output changes.
    if (isReused && !(Space.Dimensions > 2 && batch.derivesData)) runChunks(inputs, [], 1);
    runChunks(inputs, outputs, 0, (count, from, to) => {
      const workspace = Space.Dimensions > 2 ? scratch.reserve(batch.workspaceBytes?.(count) ?? 0) : 0;
      if (Space.Dimensions > 2 && batch.prelude) invoke(kernels, batch.prelude(target, from, workspace));
      invoke(kernels, kernel(target, count, from, to, workspace));
    });
  });
  if (Space.Dimensions > 2) batch.finish?.(0, inputs[0].count);
  return batch.result;
}
