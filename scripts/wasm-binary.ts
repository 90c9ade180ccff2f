// Reads a WebAssembly binary down to its instructions, as far as the build needs to cut it into parts and encode them.
// An instruction or a section that it does not know fails the build.
import { NOT_FOR_MESHES } from "./kernel-modules.js";

export const SECTION = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
  data: 11,
};
const DATA_COUNT_SECTION = 12;
const FUNCTION_KIND = 0;
export const CALL_INDIRECT = 0x11;

export interface Instruction {
  /** All its bytes, but for `operand`. */
  bytes: number[];
  /** What its last immediate is, if that is the index of a local or a function, or the offset of a memory access. */
  kind?: "local" | "call" | "offset";
  operand: number;
}

export interface WasmFunction {
  type: number;
  /** The types of its parameters, and then of its other locals. */
  locals: number[];
  instructions: Instruction[];
}

export interface WasmModule {
  /** The content of each section that is not custom, by id. */
  sections: Map<number, number[]>;
  /** Each type's bytes. */
  types: number[][];
  /** How many functions are imported. They come first among the indices. */
  importCount: number;
  /** These three name functions by their index. */
  functions: Map<number, WasmFunction>;
  exports: Map<string, number>;
  names: Map<number, string>;
  /** The functions with that tag. They are not among `exports`. */
  notForMeshes: number[];
  start?: number;
  /** The table's one segment: its bytes up to the list of functions, and that list. */
  table?: { head: number[]; functions: number[] };
}

export function leb128(value: number): number[] {
  return value > 127 ? [(value & 127) | 128, ...leb128(value >> 7)] : [value];
}

const sized = (bytes: number[]): number[] => leb128(bytes.length).concat(bytes);
export const vector = (entries: number[][]): number[] => leb128(entries.length).concat(...entries);
export const section = (id: number, content: number[]): number[] => [id].concat(sized(content));
export const nameBytes = (name: string): number[] => sized([...Buffer.from(name)]);

export function exportSection(exports: [name: string, index: number][]): number[] {
  const entries = exports.map(([name, index]) => [...nameBytes(name), FUNCTION_KIND, ...leb128(index)]);
  return section(SECTION.export, vector(entries));
}

class Reader {
  at = 0;
  constructor(readonly bytes: Uint8Array) {}

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  /** An unsigned LEB128. It skips a signed one too. */
  number(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * weight;
      if (!(byte & 128)) return value;
    }
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.number() }, read);
  }

  numbers(): number[] {
    return this.list(() => this.number());
  }

  /** What follows a length in bytes. */
  sized(): Reader {
    const length = this.number();
    this.at += length;
    return new Reader(this.bytes.subarray(this.at - length, this.at));
  }

  text(): string {
    return Buffer.from(this.sized().bytes).toString();
  }

  since(start: number): number[] {
    const bytes: number[] = [];
    for (let i = start; i < this.at; i++) bytes.push(this.bytes[i]);
    return bytes;
  }
}

/** Opcodes after a prefix are the prefix times 0x1000, plus their own number. */
const IMMEDIATES: [first: number, last: number, kind: Instruction["kind"], lebs: number, bytes: number][] = [
  [0x20, 0x22, "local", 0, 0],
  [0x28, 0x3e, "offset", 1, 0],
  [0x45, 0xc4, undefined, 0, 0],
  [0x41, 0x42, undefined, 1, 0], // Integer constants
  [0x00, 0x01, undefined, 0, 0],
  [0x02, 0x04, undefined, 1, 0], // block, loop, if
  [0x05, 0x05, undefined, 0, 0],
  [0x0b, 0x0b, undefined, 0, 0],
  [0x0c, 0x0d, undefined, 1, 0], // br, br_if
  [0x0f, 0x0f, undefined, 0, 0],
  [0x10, 0x10, "call", 0, 0],
  [0x11, 0x11, undefined, 2, 0], // call_indirect
  [0x1a, 0x1b, undefined, 0, 0],
  [0x23, 0x24, undefined, 1, 0], // Globals
  [0x3f, 0x40, undefined, 1, 0], // memory.size, memory.grow
  [0x43, 0x43, undefined, 0, 4],
  [0x44, 0x44, undefined, 0, 8],
  [0xfc000, 0xfc007, undefined, 0, 0],
  [0xfc00a, 0xfc00a, undefined, 2, 0], // memory.copy
  [0xfc00b, 0xfc00b, undefined, 1, 0], // memory.fill
  [0xfd000, 0xfd00b, "offset", 1, 0],
  [0xfd00c, 0xfd00d, undefined, 0, 16], // v128.const, i8x16.shuffle
  [0xfd015, 0xfd022, undefined, 0, 1], // Lanes
  [0xfd054, 0xfd05b, undefined, 2, 1], // Loads and stores of a lane
  [0xfd05c, 0xfd05d, "offset", 1, 0],
  [0xfd00e, 0xfd0ff, undefined, 0, 0],
  [0xfe010, 0xfe04e, "offset", 1, 0], // Atomics
];
const BR_TABLE = 0x0e;

function readInstruction(code: Reader): Instruction {
  const start = code.at;
  const first = code.bytes[code.at++];
  if (first === BR_TABLE) {
    code.numbers();
    code.number();
    return { bytes: code.since(start), operand: 0 };
  }
  const opcode = first >= 0xfc ? first * 0x1000 + code.number() : first;
  const immediates = IMMEDIATES.find((row) => opcode >= row[0] && opcode <= row[1]);
  if (!immediates) throw new Error(`the build does not know the opcode 0x${opcode.toString(16)}`);
  const [, , kind, lebs, bytes] = immediates;
  for (let i = 0; i < lebs; i++) code.number();
  code.at += bytes;
  return { bytes: code.since(start), kind, operand: kind ? code.number() : 0 };
}

function readFunction(code: Reader, type: number, signature: number[]): WasmFunction {
  const declared = code.list(() => new Array<number>(code.number()).fill(code.number()));
  const instructions: Instruction[] = [];
  while (!code.isDone) instructions.push(readInstruction(code));
  return { type, locals: signature.slice(2, 2 + signature[1]).concat(...declared), instructions };
}

/** Whether the import is a function. The only other kind is the memory, which has a minimum and a maximum. */
function readImport(reader: Reader): boolean {
  reader.text();
  reader.text();
  const isFunction = reader.number() === FUNCTION_KIND;
  for (let i = isFunction ? 1 : 3; i > 0; i--) reader.number();
  return isFunction;
}

function readTable(reader: Reader): WasmModule["table"] {
  // One active segment, at an `i32.const`.
  const [segments, flags] = Array.from({ length: 5 }, () => reader.number());
  if (segments !== 1 || flags !== 0) throw new Error("the build knows only tables of one segment");
  return { head: reader.since(0), functions: reader.numbers() };
}

function readNames(reader: Reader, names: Map<number, string>): void {
  while (!reader.isDone) {
    const [isOfFunctions, content] = [reader.number() === 1, reader.sized()];
    if (isOfFunctions) content.list(() => names.set(content.number(), content.text()));
  }
}

function* sectionsOf(binary: Uint8Array): Generator<{ id: number; reader: Reader; start: number; end: number }> {
  const file = new Reader(binary);
  for (file.at = 8; !file.isDone; ) {
    const start = file.at;
    yield { id: file.number(), reader: file.sized(), start, end: file.at };
  }
}

function readExports(reader: Reader): Map<string, number> {
  const entries = reader.list(() => ({ name: reader.text(), kind: reader.number(), index: reader.number() }));
  return new Map(entries.filter(({ kind }) => kind === FUNCTION_KIND).map(({ name, index }) => [name, index]));
}

export function readModule(binary: Uint8Array): WasmModule {
  const [sections, functions, exports, names] = [new Map(), new Map(), new Map(), new Map()];
  const module: WasmModule = { sections, types: [], importCount: 0, functions, exports, names, notForMeshes: [] };
  let functionTypes: number[] = [];
  for (const { id, reader } of sectionsOf(binary)) {
    if (id > DATA_COUNT_SECTION) throw new Error(`the build does not know section ${id}`);
    // Only instructions that are not in IMMEDIATES need the count of data segments.
    if (id !== SECTION.custom && id !== DATA_COUNT_SECTION) sections.set(id, [...reader.bytes]);
    if (id === SECTION.custom && reader.text() === "name") readNames(reader, names);
    if (id === SECTION.type) {
      module.types = reader.list(() => [reader.number(), ...[0, 1].flatMap(() => sized(reader.numbers()))]);
    }
    if (id === SECTION.import) module.importCount = reader.list(() => readImport(reader)).filter(Boolean).length;
    if (id === SECTION.function) functionTypes = reader.numbers();
    if (id === SECTION.export) module.exports = readExports(reader);
    if (id === SECTION.start) module.start = reader.number();
    if (id === SECTION.element) module.table = readTable(reader);
    if (id === SECTION.code) {
      reader.number();
      functionTypes.forEach((type, i) => {
        functions.set(module.importCount + i, readFunction(reader.sized(), type, module.types[type]));
      });
    }
  }
  for (const [name, index] of module.exports) {
    if (!name.startsWith(NOT_FOR_MESHES)) continue;
    module.exports.delete(name);
    module.notForMeshes.push(index);
  }
  return module;
}

/** The binary with each function that has a number exported under that too. */
export function withNumberedExports(binary: Uint8Array, numbers: ReadonlyMap<string, number>): Buffer {
  const { reader, start, end } = [...sectionsOf(binary)].filter(({ id }) => id === SECTION.export)[0];
  const exports = readExports(reader);
  for (const [name, number] of numbers) exports.set(`${number}`, exports.get(name) as number);
  const replacement = Uint8Array.from(exportSection([...exports]));
  return Buffer.concat([binary.subarray(0, start), replacement, binary.subarray(end)]);
}
