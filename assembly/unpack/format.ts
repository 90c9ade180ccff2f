// The text in which the package embeds a WebAssembly module. scripts/encode-wasm.ts writes it, and says why it has this
// form. index.ts reads it.
//
// The text is the alphabet, and then a line for each stream of numbers. A line starts with the halves of its pairs.
// A module's functions are cut into parts, each with a piece of every line. Any number of last parts may be left out.

/** How many digits there are. */
export const ALPHABET_SIZE = 93;
/** A number ends in a digit below BASE. Before that come its higher digits, up to FIRST_PAIR. */
export const BASE = 56;
/** From here on, a digit stands for two others. */
export const FIRST_PAIR = 62;
export const MAX_NUMBER = 32767;

/**
 * Four numbers: the places in the file of the first type, of the first function's type and of the first body, and the
 * count of bodies. Then all the bytes of the file that are not in a body.
 */
export const SECTIONS = 0;
/**
 * The definitions of the tokens. A token is an instruction but for its last operand: the stream that has the operand,
 * a parameter, a length, and that many bytes. SECTIONS there means no operand, and DEFINITIONS the end of a function.
 */
export const DEFINITIONS = 1;
/** A token for each instruction. */
export const TOKENS = 2;
// These four hold an operand shifted right by the token's parameter.
export const CALLS = 3;
export const OFFSETS = 4;
export const OFFSETS_64 = 5;
export const OFFSETS_128 = 6;
// These hold locals whose type is the token's parameter. NEW_LOCAL declares one, and any other number n is the one that
// has had n - 1 others used since.
export const GETS = 7;
export const SETS = 8;
/** Not a stream: it stands for a 1 in GETS. */
export const LAST_LOCAL = 9;
/** Not a stream: it stands for NEW_LOCAL in SETS. */
export const FIRST_SET = 10;

export const NEW_LOCAL = 0;

/** Where the text is put in the unpacker's memory, and where the binary then takes its place. */
export const TEXT_ADDRESS = 1 << 19;
