// A tiny module of its own, which turns the text of format.ts into a WebAssembly binary. JavaScript would take five times
// as long, since this runs once, before an engine has optimised it. Every program downloads it, so it is built for size.
// 1. Expand each line into its numbers.
// 2. Copy the sections before the code.
// 3. Write each function's body from its tokens. One whose part was left out traps, and is never called.
// 4. Copy the sections after the code.
import {
  ALPHABET_SIZE,
  BASE,
  DEFINITIONS,
  FIRST_PAIR,
  FIRST_SET,
  GETS,
  LAST_LOCAL,
  NEW_LOCAL,
  TEXT_ADDRESS,
  TOKENS,
} from "./format";

// The memory, which starts as zeros and has 4 MiB.
/** For each stream, the address of its next number. */
const CURSORS = 128;
/** For each token, the address of its definition. */
const TOKEN_TABLE = 256;
/** A body's instructions, until it is known which locals are to be declared before them. */
const INSTRUCTIONS = 1 << 16;
/** Each stream's numbers, as i16, and then -1. */
const NUMBERS = 1 << 21;
/** The stream SECTIONS comes first, and has four other numbers before its bytes. */
const SECTION_BYTES = NUMBERS + 8;
const LINE_FEED: u8 = 10;
/** Its size, no locals, `unreachable` and `end`. */
const EMPTY_BODY = 0x0b000003;

let out = 0;
let pairs = 0;
let high = 0;

/** The digit of a character is at the address of its code. */
function expand(at: i32): void {
  const digit = i32(load<u8>(load<u8>(at)));
  if (digit < BASE) {
    store<i16>(out, high * BASE + digit);
    out += 2;
    high = 0;
  } else if (digit < FIRST_PAIR) {
    high = high * (FIRST_PAIR - BASE) + digit - (BASE - 1);
  } else {
    const halves = pairs + 2 * (digit - FIRST_PAIR);
    expand(halves);
    expand(halves + 1);
  }
}

function read(stream: i32): i32 {
  const at = load<i32>(4 * stream, CURSORS);
  store<i32>(4 * stream, at + 2, CURSORS);
  return load<i16>(at);
}

/** Writes `count` numbers as bytes, and up to 15 bytes of no meaning after them. Returns the end. */
function copyBytes(to: i32, numbers: i32, count: i32): i32 {
  const end = to + count;
  for (; to < end; to += 8, numbers += 16) v128.store(to, i8x16.narrow_i16x8_u(v128.load(numbers), v128.load(numbers)));
  return end;
}

/** An LEB128 that is padded to three bytes. */
function setPadded(at: i32, value: i32): void {
  store<u8>(at, value | 128);
  store<u8>(at, (value >> 7) | 128, 1);
  store<u8>(at, value >> 14, 2);
}

/**
 * Each type has a stack of its locals, the last used on top, in the 64 KiB that its low three bits (3 to 7) number.
 * Those start with its size. It is never emptied, since no function looks below its own locals.
 */
function topOf(type: i32, growth: i32): i32 {
  const stack = (type & 7) << 16;
  const size = load<u16>(stack) + growth;
  store<u16>(stack, size);
  return stack + size;
}

export function unpack(): i32 {
  let at = TEXT_ADDRESS;
  for (let digit = 0; digit < ALPHABET_SIZE; digit++) store<u8>(load<u8>(at++), digit);
  out = NUMBERS;
  for (let stream = 0; stream < LAST_LOCAL; stream++) {
    store<i32>(4 * stream, out, CURSORS);
    pairs = at;
    for (at += 2 * (ALPHABET_SIZE - FIRST_PAIR); load<u8>(at++) > LINE_FEED; ) expand(at - 1);
    store<i16>(out, -1);
    out += 2;
  }
  const definitions = load<i32>(4 * DEFINITIONS, CURSORS);
  at = definitions;
  for (let entry = 0; load<i16>(at) >= 0; entry += 4) {
    store<i32>(entry, at, TOKEN_TABLE);
    at += 6 + 2 * load<i16>(at, 4);
  }

  let functionTypes = TEXT_ADDRESS + load<u16>(NUMBERS, 2);
  const lengthBefore = i32(load<u16>(NUMBERS, 4));
  let bodiesLeft = i32(load<u16>(NUMBERS, 6));
  const bodies = copyBytes(TEXT_ADDRESS, SECTION_BYTES, lengthBefore);
  out = bodies;

  for (let next = read(TOKENS); next >= 0; bodiesLeft--) {
    // A type is 0x60, and then its parameters and its results, each after their count.
    let skipped = i32(load<u8>(functionTypes++));
    if (skipped > 127) skipped += (i32(load<u8>(functionTypes++)) - 1) << 7;
    for (at = TEXT_ADDRESS + load<u16>(NUMBERS); skipped--; at += 1 + load<u8>(at)) at += 2 + load<u8>(at, 1);
    let localCount = 0;
    const parameterCount = i32(load<u8>(at, 1));
    while (localCount < parameterCount) store<u16>(topOf(load<u8>(at + localCount, 2), 2), localCount++);

    // The body's size and its count of declarations come first.
    const body = out;
    out += 6;
    let end = INSTRUCTIONS;
    let stream: i32;
    do {
      const token = load<i32>(4 * next, TOKEN_TABLE);
      const parameter = i32(load<i16>(token, 2));
      stream = load<i16>(token);
      next = read(TOKENS);
      end = copyBytes(end, token + 6, load<i16>(token, 4));
      if (stream <= DEFINITIONS) continue;
      let operand = stream === LAST_LOCAL ? 1 : stream === FIRST_SET ? NEW_LOCAL : read(stream);
      if (stream < GETS) operand <<= parameter;
      else if (operand === NEW_LOCAL) {
        store<u16>(out, 1 | (parameter << 8));
        out += 2;
        operand = localCount++;
        store<u16>(topOf(parameter, 2), operand);
      } else {
        const top = topOf(parameter, 0);
        at = top + 2 - 2 * operand;
        for (operand = load<u16>(at); at < top; at += 2) store<u16>(at, load<u16>(at, 2));
        store<u16>(at, operand);
      }
      for (; operand > 127; operand >>= 7) store<u8>(end++, operand | 128);
      store<u8>(end++, operand);
    } while (stream !== DEFINITIONS);
    memory.copy(out, INSTRUCTIONS, end - INSTRUCTIONS);
    out += end - INSTRUCTIONS;
    setPadded(body, out - body - 3);
    setPadded(body + 3, localCount - parameterCount);
  }
  for (; bodiesLeft--; out += 4) store<u32>(out, EMPTY_BODY);
  // The code section's size, and its count of bodies, are the last before the bodies.
  setPadded(bodies - 6, out - bodies + 3);
  // They end at the -1 before the next stream.
  at = SECTION_BYTES + 2 * lengthBefore;
  return copyBytes(out, at, (definitions - 2 - at) >> 1);
}
