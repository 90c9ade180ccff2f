// Every double is an integer times a power of two, so BigInts can do geometry on doubles without rounding.

const view = new DataView(new ArrayBuffer(8));
const trailingZeros = (word) => 31 - Math.clz32(word & -word);

/** The odd integer and the exponent of a double. Zero fits any exponent, and gets Infinity. */
function split(value) {
  if (value === 0) return { odd: 0, exponent: Infinity };
  if (!Number.isFinite(value)) throw new RangeError(`${value} has no exact value`);
  view.setFloat64(0, value);
  const biased = (view.getUint32(0) >>> 20) & 0x7ff;
  const high = (view.getUint32(0) & 0xfffff) | (biased === 0 ? 0 : 0x100000);
  const low = view.getUint32(4);
  const zeros = low === 0 ? 32 + trailingZeros(high) : trailingZeros(low);
  return {
    odd: (Math.sign(value) * (high * 2 ** 32 + low)) / 2 ** zeros,
    exponent: Math.max(biased, 1) - 1075 + zeros,
  };
}

/** Rows of doubles as rows of BigInts, all in units of 2^exponent. The exponent is Infinity only if all are zero. */
export function toIntegers(rows) {
  const parts = rows.map((row) => row.map(split));
  let exponent = Infinity;
  for (const row of parts) for (const part of row) exponent = Math.min(exponent, part.exponent);
  const toInteger = (part) => (part.odd === 0 ? 0n : BigInt(part.odd) << BigInt(part.exponent - exponent));
  return { integers: parts.map((row) => row.map(toInteger)), exponent };
}

/** The quotient of two BigInts, to at least 64 bits, as value * 2^exponent with an even exponent. */
function divide(numerator, denominator) {
  const shift = 80 + 4 * (denominator.toString(16).length - numerator.toString(16).length);
  const [top, bottom] = [numerator << BigInt(Math.max(shift, 0)), denominator << BigInt(Math.max(-shift, 0))];
  // A remainder adds a last bit, so that what was cut off cannot pass for a tie between two doubles.
  const rest = top % bottom === 0n ? 0n : top < 0n === bottom < 0n ? 1n : -1n;
  return { value: Number(4n * (top / bottom) + rest), exponent: -shift - 2 };
}

/** In two steps, because 2^exponent alone may be out of range. */
const timesPowerOfTwo = (value, exponent) => value * 2 ** (exponent >> 1) * 2 ** (exponent - (exponent >> 1));

/** numerator / denominator * 2^exponent, as a double. */
export function quotient(numerator, denominator, exponent = 0) {
  if (numerator === 0n) return 0;
  const result = divide(numerator, denominator);
  return timesPowerOfTwo(result.value, result.exponent + exponent);
}

/** sqrt(numerator / denominator) * 2^exponent, as a double. */
export function rootOfQuotient(numerator, denominator, exponent = 0) {
  if (numerator === 0n) return 0;
  const result = divide(numerator, denominator);
  return timesPowerOfTwo(Math.sqrt(result.value), result.exponent / 2 + exponent);
}

/** The next double above (+1) or below (-1). Next to 0 that is a subnormal. */
export function nudge(value, direction) {
  if (value === 0) return direction * Number.MIN_VALUE;
  view.setFloat64(0, value);
  view.setBigInt64(0, view.getBigInt64(0) + BigInt(direction * Math.sign(value)));
  return view.getFloat64(0);
}

/** A copy of the rows with one number moved by one unit in the last place. */
export function oneUlpOff(random, rows) {
  const copy = rows.map((row) => [...row]);
  const row = random.pick(copy);
  const column = random.integer(0, row.length - 1);
  row[column] = nudge(row[column], random.pick([-1, 1]));
  return copy;
}
