// The module as printable text. Base64 would hide its repeats from gzip, which costs a third more. Here a byte is always
// the same one or two characters: the commonest have one, and the others follow a prefix.
const FIRST_CHARACTER = 35;
/** From # to ~, of which the last two are the prefixes. */
const ALPHABET_SIZE = 90;

export function encode(bytes: Uint8Array): { ranks: number[]; text: string } {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const ranks = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const codes: string[] = [];
  ranks.forEach((byte, rank) => {
    const page = Math.floor(rank / ALPHABET_SIZE);
    const prefix = page > 0 ? String.fromCharCode(FIRST_CHARACTER + ALPHABET_SIZE + page - 1) : "";
    codes[byte] = prefix + String.fromCharCode(FIRST_CHARACTER + (rank % ALPHABET_SIZE));
  });
  return { ranks, text: Array.from(bytes, (byte) => codes[byte]).join("") };
}

export function decode(ranks: readonly number[], text: string, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  for (let i = 0, at = 0; i < length; i++) {
    let rank = text.charCodeAt(at++) - FIRST_CHARACTER;
    if (rank >= ALPHABET_SIZE)
      rank = (rank - ALPHABET_SIZE + 1) * ALPHABET_SIZE + text.charCodeAt(at++) - FIRST_CHARACTER;
    bytes[i] = ranks[rank];
  }
  return bytes;
}
