// Writes a zip archive that can be told from its first bytes to be carom's own. It uses fflate, since zip.js takes
// milliseconds for each entry, and a BCF has thousands.
import { type Zippable, zipSync } from "fflate";

/** An extra field of the first entry. Readers pass over it, and a program that saves the archive anew drops it. */
const MARK = { id: 0x6d63, text: "carom" };

/** Matches the start of such an archive, decoded as UTF-8. The header has 30 bytes before the first entry's name. */
export const markedZipStart = (firstName: string): RegExp =>
  new RegExp(`^PK.{1,28}${firstName.replaceAll(".", "\\.")}.{4}${MARK.text}`, "s");

/** From names and texts, in order. A name that ends with a slash is a folder. */
export function markedZipOf(entries: [name: string, text: string][]): Uint8Array {
  const files: Zippable = {};
  for (const [i, [name, text]] of entries.entries()) {
    const extra = i === 0 ? { [MARK.id]: Buffer.from(MARK.text) } : undefined;
    files[name] = [Buffer.from(text), { level: text ? 6 : 0, extra }];
  }
  return zipSync(files);
}
