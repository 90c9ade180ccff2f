// Encodes a WebAssembly module as printable text that gzip compresses well, for embedding in the bundle.
// assembly/unpack/ has the format, and decodes it. The text gzips to two thirds of what the binary does.
// 1. An instruction becomes a token, with its constants. The commonest tokens get the lowest numbers.
// 2. Locals, offsets and callees go to streams of their own, since code repeats far more without them.
// 3. A local is named by how recently it was used (move-to-front), so inlined copies of a function come out alike.
// 4. Byte pair encoding joins digits that often come together. gzip has no match shorter than three characters, and
//    more code then fits into the 32 kB that it looks back over.
// An arithmetic coder would save more, but take longer to run than the bytes that it saves take to arrive.
import * as format from "../assembly/unpack/format.js";
import { ALPHABET_SIZE, BASE, FIRST_PAIR, MAX_NUMBER, NEW_LOCAL } from "../assembly/unpack/format.js";
import type { Layout } from "./module-parts.js";
import type { WasmFunction, WasmModule } from "./wasm-binary.js";
import { exportSection, leb128, nameBytes, SECTION, section, vector } from "./wasm-binary.js";

/**
 * Characters that need no escape, with the commonest of minified JavaScript first. Where a block of gzip holds both this
 * text and the script around it, they share one Huffman code, which is shorter if the same characters are common in both.
 */
const CHARACTERS = "etrn(),i.os=a;lucf{dh[]p:mgb0y1w2v$`Ex+>?A-<&#*SkITRNMOCBDFLP3468 !%'/579@GHJKQUVWXYZ^_jqz|}~";
const MAGIC = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const LOCAL_GET = 0x20;
/** A function with this many calls gets a token of its own. */
const COMMON_CALLS = 20;
/** Tokens that are no commoner stay in the order of their first use, which keeps like constants together. */
const RARE_TOKEN_COUNT = 12;
/** A pair that is rarer does not pay for its definition. */
const MIN_PAIR_COUNT = 6;

/** The adjacent pair whose count times its pointwise mutual information is greatest: about the bits that it saves. */
function bestPair(texts: number[][]): number[] | undefined {
  const size = ALPHABET_SIZE;
  const counts = new Uint32Array(size);
  const pairCounts = new Uint32Array(size * size);
  let total = 0;
  for (const digits of texts) {
    total += digits.length;
    for (let i = 0; i < digits.length; i++) counts[digits[i]]++;
    for (let i = 1; i < digits.length; i++) pairCounts[digits[i - 1] * size + digits[i]]++;
  }
  let best: number[] | undefined;
  let bestSaving = 0;
  pairCounts.forEach((count, pair) => {
    if (count < MIN_PAIR_COUNT) return;
    const [first, second] = [Math.floor(pair / size), pair % size];
    const saving = count * Math.log((count * total) / (counts[first] * counts[second]));
    if (saving > bestSaving) [best, bestSaving] = [[first, second], saving];
  });
  return best;
}

function replacePair(digits: number[], [first, second]: number[], joined: number): number[] {
  const result: number[] = [];
  for (let i = 0; i < digits.length; i++) {
    const isPair = digits[i] === first && digits[i + 1] === second;
    result.push(isPair ? joined : digits[i]);
    if (isPair) i++;
  }
  return result;
}

function digitsOf(number: number): number[] {
  if (number > MAX_NUMBER) throw new Error(`the text of a module cannot hold the number ${number}`);
  const digits = [number % BASE];
  const highBase = FIRST_PAIR - BASE;
  for (let high = Math.floor(number / BASE); high > 0; high = Math.floor((high - 1) / highBase)) {
    digits.unshift(BASE + ((high - 1) % highBase));
  }
  return digits;
}

/** Step 4, for one stream of all parts. */
function digitsOfStream(parts: number[][]): number[][] {
  let texts = parts.map((numbers) => numbers.flatMap(digitsOf));
  const halves: number[] = [];
  for (let joined = FIRST_PAIR; joined < ALPHABET_SIZE; joined++) {
    const pair = bestPair(texts);
    halves.push(...(pair ?? [0, 0]));
    if (pair) texts = texts.map((digits) => replacePair(digits, pair, joined));
  }
  texts[0] = halves.concat(texts[0]);
  return texts;
}

/** The commoner a digit, the earlier in CHARACTERS its character. */
function alphabetFor(digits: number[]): string[] {
  const counts = new Uint32Array(ALPHABET_SIZE);
  for (const digit of digits) counts[digit]++;
  const ranked = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  return ranked.map((_, digit) => CHARACTERS[ranked.indexOf(digit)]);
}

/** A function's index in the encoded module, from its index in the compiler's. */
type IndexOf = (old: number) => number;

/** The stream SECTIONS. The module ends in an empty custom section with the name `version`. */
function sectionsStream(module: WasmModule, layout: Layout, indexOf: IndexOf, version: string): number[] {
  const { sections, types, functions, exports, names, start, table } = module;
  const order = layout.parts.flat();
  const asItIs = (id: number): number[] => (sections.has(id) ? section(id, sections.get(id) as number[]) : []);
  const typeIndices = order.map((old) => leb128((functions.get(old) as WasmFunction).type));
  const numbered = new Map([...layout.kernels].map(([name, { number }]) => [number, exports.get(name) as number]));
  const upToTypes = MAGIC.concat(asItIs(SECTION.type));
  const upToFunctions = upToTypes.concat(asItIs(SECTION.import), section(SECTION.function, vector(typeIndices)));
  const before = upToFunctions.concat(
    // The table, the memory and the globals.
    [4, 5, 6].flatMap(asItIs),
    exportSection([...numbered].sort(([a], [b]) => a - b).map(([number, old]) => [`${number}`, indexOf(old)])),
    start === undefined ? [] : section(SECTION.start, leb128(indexOf(start))),
    table ? section(SECTION.element, table.head.concat(vector(table.functions.map(indexOf).map(leb128)))) : [],
    // Room for the size, and the count of bodies, padded to three bytes each.
    [SECTION.code, 0, 0, 0, (order.length & 127) | 128, (order.length >> 7) | 128, 0],
  );
  const named = order.map((old) => leb128(indexOf(old)).concat(nameBytes(names.get(old) ?? "")));
  const head = [upToTypes.length - types.flat().length, upToFunctions.length - typeIndices.flat().length];
  return [...head, before.length, order.length].concat(
    before,
    asItIs(SECTION.data),
    names.size > 0 ? section(SECTION.custom, nameBytes("name").concat(section(1, vector(named)))) : [],
    section(SECTION.custom, nameBytes(version)),
  );
}

function commonCallees({ functions }: WasmModule): Set<number> {
  const counts = new Map<number, number>();
  for (const { instructions } of functions.values()) {
    for (const { kind, operand } of instructions)
      if (kind === "call") counts.set(operand, (counts.get(operand) ?? 0) + 1);
  }
  return new Set([...counts].filter(([, count]) => count >= COMMON_CALLS).map(([callee]) => callee));
}

/** Steps 2 and 3: appends a function's operands to the streams, and returns the definitions of its tokens, as text. */
function tokenize(
  module: WasmModule,
  old: number,
  indexOf: IndexOf,
  common: Set<number>,
  streams: number[][],
): string[] {
  const { type, locals, instructions } = module.functions.get(old) as WasmFunction;
  const recent = [...Array(module.types[type][1]).keys()];
  return instructions.map(({ bytes, kind, operand }, i) => {
    const token = (stream: number, parameter: number, all = bytes): string =>
      `${stream},${parameter},${all.length},${all}`;
    const withOperand = (stream: number, parameter: number, number: number): string => {
      streams[stream].push(number);
      return token(stream, parameter);
    };
    const whole = (number: number): string => token(format.SECTIONS, 0, bytes.concat(leb128(number)));
    if (!kind) return token(i === instructions.length - 1 ? format.DEFINITIONS : format.SECTIONS, 0);
    if (kind === "local") {
      const place = recent.indexOf(operand);
      const rank =
        place < 0 ? NEW_LOCAL : recent.slice(place).filter((local) => locals[local] === locals[operand]).length;
      if (place >= 0) recent.splice(place, 1);
      recent.push(operand);
      if (rank === 1 && bytes[0] === LOCAL_GET) return token(format.LAST_LOCAL, locals[operand]);
      if (rank === NEW_LOCAL && bytes[0] !== LOCAL_GET) return token(format.FIRST_SET, locals[operand]);
      return withOperand(bytes[0] === LOCAL_GET ? format.GETS : format.SETS, locals[operand], rank);
    }
    if (kind === "call") {
      return common.has(operand) ? whole(indexOf(operand)) : withOperand(format.CALLS, 0, indexOf(operand));
    }
    if (operand > MAX_NUMBER) return whole(operand);
    // The byte before an offset is the logarithm of the access's alignment.
    const alignment = bytes[bytes.length - 1];
    const shift = operand % 2 ** alignment === 0 ? alignment : 0;
    const stream = shift === 3 ? format.OFFSETS_64 : shift === 4 ? format.OFFSETS_128 : format.OFFSETS;
    return withOperand(stream, shift, operand >> shift);
  });
}

/** For each part, its piece of each stream's line. */
export function encode(module: WasmModule, layout: Layout, version: string): string[][] {
  const indices = new Map(
    [...Array(module.importCount).keys(), ...layout.parts.flat()].map((old, index) => [old, index]),
  );
  const indexOf = (old: number): number => indices.get(old) as number;
  const common = commonCallees(module);
  const tokens = new Map<string, number>();
  const parts = layout.parts.map((part) => {
    const streams = Array.from({ length: format.LAST_LOCAL }, (): number[] => []);
    const definitions = part.flatMap((old) => tokenize(module, old, indexOf, common, streams));
    const counts = new Map<string, number>();
    for (const text of definitions) if (!tokens.has(text)) counts.set(text, (counts.get(text) ?? 0) + 1);
    const weight = (count: number): number => Math.max(count, RARE_TOKEN_COUNT);
    const added = [...counts].sort((a, b) => weight(b[1]) - weight(a[1])).map(([text]) => text);
    for (const text of added) tokens.set(text, tokens.size);
    streams[format.DEFINITIONS] = added.flatMap((text) => text.split(",").map(Number));
    streams[format.TOKENS] = definitions.map((text) => tokens.get(text) as number);
    return streams;
  });
  parts[0][format.SECTIONS] = sectionsStream(module, layout, indexOf, version);
  const lines = parts[0].map((_, stream) => digitsOfStream(parts.map((streams) => streams[stream])));
  const alphabet = alphabetFor(lines.flat(2));
  lines[0][0] = [...alphabet.keys()].concat(lines[0][0]);
  return parts.map((_, part) => lines.map((line) => line[part].map((digit) => alphabet[digit]).join("")));
}
