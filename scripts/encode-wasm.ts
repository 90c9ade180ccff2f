// Encodes a WebAssembly binary as printable text that gzip compresses well, for embedding in the bundle.
// bindings/runtime/wasm-text.ts has the format, and decodes it.
//
// Base64 would hide repeated byte sequences, which costs a third more after gzip. Instead:
// 1. The indices of locals are moved out, since code repeats far more without them. That saves another sixth.
// 2. Byte pair encoding joins bytes that mostly come together, such as a load and its alignment. gzip has no match
//    shorter than three characters, and more code then fits into the 32 kB that it looks back over.
// 3. The commonest symbols get one character, and the others two.
// Unpacking LZMA would save little more, and double the start-up time.
import {
  ALPHABET_SIZE,
  type Encoded,
  FIRST_CHARACTER,
  LOCAL,
  OPCODE,
  SYMBOLS,
  stateAfter,
} from "../bindings/runtime/wasm-text.js";

/**
 * The characters of minified JavaScript, commonest first. Where a block of gzip holds both this text and the script
 * around it, they share one Huffman code, which is shorter if the same characters are common in both.
 */
const SCRIPT_CHARACTERS = "etrn(),i.os=a;lucf{dh[]p:mgb0y1w2v$`Ex+>?A-<&#*SkITRNMOCBDFLP3468";

/** A pair must be this many times commoner than by chance. Joining looser ones spoils more matches than it saves. */
const MIN_PAIR_RATIO = 2.25;

const characterOf = (code: number): string => String.fromCharCode(FIRST_CHARACTER + code);

function countsOf(symbols: number[]): Uint32Array {
  const counts = new Uint32Array(SYMBOLS);
  for (const symbol of symbols) counts[symbol]++;
  return counts;
}

/** The adjacent pair whose count times its pointwise mutual information is greatest: about the bits that it saves. */
function bestPair(symbols: number[]): number[] {
  const counts = countsOf(symbols);
  const pairCounts = new Uint32Array(SYMBOLS * SYMBOLS);
  for (let i = 1; i < symbols.length; i++) pairCounts[symbols[i - 1] * SYMBOLS + symbols[i]]++;
  let [best, bestSaving] = [[0, 0], 0];
  for (let pair = 0; pair < pairCounts.length; pair++) {
    const count = pairCounts[pair];
    if (count === 0) continue;
    const [first, second] = [Math.floor(pair / SYMBOLS), pair % SYMBOLS];
    const saving = count * Math.log((count * symbols.length) / (counts[first] * counts[second]) / MIN_PAIR_RATIO);
    if (saving > bestSaving) [best, bestSaving] = [[first, second], saving];
  }
  return best;
}

function replacePair(symbols: number[], [first, second]: number[], joined: number): number[] {
  const result: number[] = [];
  for (let i = 0; i < symbols.length; i++) {
    const isPair = symbols[i] === first && symbols[i + 1] === second;
    result.push(isPair ? joined : symbols[i]);
    if (isPair) i++;
  }
  return result;
}

/** Step 3. The backslash comes last, as a string literal doubles it. */
function codesFor(counts: Uint32Array): string[] {
  const characters = new Set([
    ...SCRIPT_CHARACTERS,
    ...Array.from({ length: ALPHABET_SIZE }, (_, i) => characterOf(i)),
  ]);
  characters.delete("\\");
  const alphabet = [...characters, "\\"];
  const codes: string[] = [];
  const ranked = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  ranked.forEach((symbol, rank) => {
    const page = Math.floor(rank / ALPHABET_SIZE);
    codes[symbol] = (page > 0 ? characterOf(ALPHABET_SIZE + page - 1) : "") + alphabet[rank % ALPHABET_SIZE];
  });
  return codes;
}

/** With `isQuick` it joins no pairs, which takes most of the time. */
export function encode(bytes: Uint8Array, isQuick = false): Encoded {
  const locals: number[] = [];
  let rest: number[] = [];
  let state = OPCODE;
  for (const byte of bytes) {
    (state === LOCAL ? locals : rest).push(byte);
    state = stateAfter(state, byte);
  }
  // The decoder reads an index after each opcode that takes one, and the last byte may look like such an opcode.
  if (state === LOCAL) locals.push(0);
  const halves: number[] = [];
  for (let symbol = 256; symbol < SYMBOLS; symbol++) {
    const pair = isQuick ? [0, 0] : bestPair(rest);
    halves.push(...pair);
    if (!isQuick) rest = replacePair(rest, pair, symbol);
  }
  const codes = codesFor(countsOf(rest.concat(locals)));
  const head = [...codes.keys()].concat(halves, locals);
  const text = head.concat(rest).map((symbol) => codes[symbol]);
  return { text: text.join(""), restStart: head.length, byteLength: bytes.length };
}
