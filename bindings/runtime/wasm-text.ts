// Decodes the WebAssembly binary from the text that is embedded in the bundle. scripts/encode-wasm.ts writes that text,
// and says why it has this form.
//
// The text is a list of codes, each one character, or a prefix and one character. A code stands for a symbol: a byte,
// or from 256 up, a pair of earlier symbols. The list has four parts:
// 1. The code of each symbol, in order.
// 2. The two halves of each pair.
// 3. The indices of locals, as a rough instruction parser finds them.
// 4. All the other bytes.
export const FIRST_CHARACTER = 35;
/** The characters from # to {. The next three are the prefixes. */
export const ALPHABET_SIZE = 89;
export const SYMBOLS = 320;

// Parser states: what the next byte is. 1 and 2 count the LEB128 operands to come. A wrong guess only costs space.
export const OPCODE = 0;
const SIMD_OPCODE = 3;
export const LOCAL = 4;

export function stateAfter(state: number, byte: number): number {
  if (state === LOCAL) return OPCODE;
  if (state === OPCODE) {
    // local.get, set and tee; loads and stores; the SIMD prefix; call and i32.const.
    if (byte >= 0x20 && byte <= 0x22) return LOCAL;
    if (byte >= 0x28 && byte <= 0x3e) return 2;
    return byte === 0xfd ? SIMD_OPCODE : byte === 0x10 || byte === 0x41 ? 1 : OPCODE;
  }
  // In LEB128, the top bit means that another byte of the number follows.
  const continues = byte >= 0x80;
  // The first twelve SIMD opcodes are loads and stores.
  if (state === SIMD_OPCODE) return continues ? 1 : byte < 12 ? 2 : OPCODE;
  return continues ? state : state - 1;
}

export interface Encoded {
  text: string;
  /** How many codes come before part 4. */
  restStart: number;
  byteLength: number;
}

function readCodes(text: string): Uint16Array {
  const codes = new Uint16Array(text.length);
  for (let at = 0, i = 0; at < text.length; i++) {
    const code = text.charCodeAt(at++) - FIRST_CHARACTER;
    if (code < ALPHABET_SIZE) codes[i] = code;
    else codes[i] = (code - ALPHABET_SIZE + 1) * ALPHABET_SIZE + text.charCodeAt(at++) - FIRST_CHARACTER;
  }
  return codes;
}

export function decode({ text, restStart, byteLength }: Encoded): Uint8Array<ArrayBuffer> {
  const codes = readCodes(text);
  // The bytes that each code stands for.
  const spellings: number[][] = [];
  let at = SYMBOLS;
  for (let symbol = 0; symbol < SYMBOLS; symbol++) {
    spellings[codes[symbol]] = symbol < 256 ? [symbol] : spellings[codes[at++]].concat(spellings[codes[at++]]);
  }
  // A table of `stateAfter`, indexed by state << 8 | byte. Decoding runs once, much of it before the engine has
  // compiled it, where a look-up is far cheaper than a call.
  const states = new Uint8Array(LOCAL << 8).map((_, i) => stateAfter(i >> 8, i & 0xff));
  const bytes = new Uint8Array(byteLength);
  for (let i = 0, rest = restStart, state = OPCODE; i < byteLength; ) {
    const spelling = spellings[codes[rest++]];
    for (let k = 0; k < spelling.length; k++) {
      const byte = spelling[k];
      bytes[i++] = byte;
      state = states[(state << 8) | byte];
      if (state !== LOCAL) continue;
      bytes[i++] = spellings[codes[at++]][0];
      state = OPCODE;
    }
  }
  return bytes;
}
