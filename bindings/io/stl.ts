// Reads STL. A binary file has any 80 bytes, a u32 count, and 50 bytes per facet (triangle). A text file has
// `solid NAME`, then `facet normal ... outer loop, vertex x y z ..., endloop, endfacet` for each, then `endsolid`.
import { newArray } from "../runtime/check.js";
import type { EncodedText } from "./encoding.js";
import { addGroup, checkVertexCount, Faces, type Group } from "./faces.js";
import { NumberList } from "./list.js";
import { badFile, identityMatrix, MAX_FILE_BYTES, type Model, notAModel } from "./model.js";
import { END, Scanner, SPACE } from "./scanner.js";

const COUNT_OFFSET = 80;
const HEADER_BYTES = 84;
/** A normal and three corners, of three f32 each, and two spare bytes. */
const FACET_BYTES = 50;
const NORMAL_BYTES = 12;
/** Facets are copied in batches, since a JIT compiler swaps in its best code between calls. */
const FACETS_PER_CALL = 1024;

const NO_ENDING = 'A solid has no "endsolid", so it may be cut short';

const offsetOfCoordinate = (i: number): number =>
  HEADER_BYTES + FACET_BYTES * Math.floor(i / 9) + NORMAL_BYTES + 4 * (i % 9);

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The first 80 bytes may be anything, "solid" too, so a length that fits the count is the surest sign of binary. */
export function hasBinaryStlLength(bytes: Uint8Array): boolean {
  if (bytes.length < HEADER_BYTES) return false;
  return bytes.length === HEADER_BYTES + FACET_BYTES * viewOf(bytes).getUint32(COUNT_OFFSET, true);
}

function facetCount(bytes: Uint8Array, warnings: string[]): number {
  if (bytes.length < HEADER_BYTES) throw notAModel(`binary data of only ${bytes.length} bytes`);
  const claimed = viewOf(bytes).getUint32(COUNT_OFFSET, true);
  const capacity = (bytes.length - HEADER_BYTES) / FACET_BYTES;
  const held = Math.floor(capacity);
  if (claimed === held) return claimed;
  // A program that writes to a pipe cannot go back to fill in the count.
  if (claimed === 0 && capacity === held) {
    warnings.push(`The header counts no triangles, so the ${held} that the file holds were read.`);
    return held;
  }
  // Neither the count nor the length is that of an STL.
  if (FACET_BYTES * claimed > MAX_FILE_BYTES && capacity !== held) throw notAModel("binary data of some other kind");
  if (claimed > held || claimed === 0) {
    const problem = `the header counts ${claimed} triangles, but the file ends at byte ${bytes.length}, after ${held}`;
    throw badFile("binary STL", `byte ${COUNT_OFFSET}`, `${problem}: it is cut short, or of another format`);
  }
  const end = HEADER_BYTES + FACET_BYTES * claimed;
  warnings.push(`The ${bytes.length - end} bytes after the last triangle were left out, from byte ${end} on.`);
  return claimed;
}

/** Returns the sum of the coordinates, for the check in `copyFacets`. */
function copyCorner(view: DataView, at: number, positions: Float32Array, indices: Uint32Array, corner: number): number {
  const x = view.getFloat32(at, true);
  const y = view.getFloat32(at + 4, true);
  const z = view.getFloat32(at + 8, true);
  positions[3 * corner] = x;
  positions[3 * corner + 1] = y;
  positions[3 * corner + 2] = z;
  indices[corner] = corner;
  return x + y + z;
}

/** Returns whether every coordinate is finite. Their sum tells, since f32 values cannot overflow an f64. */
function copyFacets(view: DataView, from: number, to: number, positions: Float32Array, indices: Uint32Array): boolean {
  let sum = 0;
  for (let facet = from; facet < to; facet++) {
    const at = HEADER_BYTES + NORMAL_BYTES + FACET_BYTES * facet;
    sum +=
      copyCorner(view, at, positions, indices, 3 * facet) +
      copyCorner(view, at + 12, positions, indices, 3 * facet + 1) +
      copyCorner(view, at + 24, positions, indices, 3 * facet + 2);
  }
  return Number.isFinite(sum);
}

export function readBinaryStl(bytes: Uint8Array): Model {
  const warnings: string[] = [];
  const count = facetCount(bytes, warnings);
  const view = viewOf(bytes);
  const positions = newArray(Float32Array, 9 * count);
  const indices = newArray(Uint32Array, 3 * count);
  for (let from = 0; from < count; from += FACETS_PER_CALL) {
    if (copyFacets(view, from, Math.min(count, from + FACETS_PER_CALL), positions, indices)) continue;
    const i = positions.findIndex((value) => !Number.isFinite(value));
    throw badFile("binary STL", `byte ${offsetOfCoordinate(i)}`, `a coordinate is ${positions[i]}`);
  }
  return { parts: count > 0 ? [{ name: "", positions, indices, matrix: identityMatrix() }] : [], warnings };
}

/** Consumes a keyword of two words, which exporters write with or without a blank. */
function takePair(text: Scanner, first: string, second: string): boolean {
  text.skipBlankLines();
  const start = text.at;
  if (text.takeLetters(first)) {
    text.skipBlanks();
    if (text.takeLetters(second)) return true;
  }
  text.at = start;
  return false;
}

function take(text: Scanner, word: string): boolean {
  text.skipBlankLines();
  return text.takeWord(word);
}

/** The rest of the line, or up to "facet normal" in a file that has no line ends. */
function readName(text: Scanner): string {
  const start = text.at;
  for (let end = start; text.skipBlanks() > SPACE; end = text.at) {
    if (text.takeWord("facet") && text.skipBlanks() > SPACE && text.takeWord("normal") && text.skipBlanks() > SPACE) {
      text.at = end;
      break;
    }
    text.skipWord();
  }
  return text.trimmedFrom(start);
}

/** The normal is not read: the winding implies it, and a facet without area often has NaN for its normal. */
function readFacet(text: Scanner, positions: NumberList<Float64Array>, faces: Faces): void {
  take(text, "normal");
  for (let skipped = 0; !takePair(text, "outer", "loop"); skipped++) {
    if (skipped === 3) throw text.expected('"outer loop"');
    text.skipWord();
  }
  while (take(text, "vertex")) {
    faces.addCorner(positions.length / 3);
    for (let axis = 0; axis < 3; axis++) {
      text.skipBlanks();
      const { at } = text;
      const value = text.coordinate();
      if (Number.isNaN(value)) throw text.expected("a finite number", at);
      positions.push(value);
    }
  }
  checkVertexCount(positions.length / 3);
  if (faces.endFace() < 3) throw text.expected('"vertex"');
  if (!takePair(text, "end", "loop")) throw text.expected('"endloop"');
  if (!takePair(text, "end", "facet")) throw text.expected('"endfacet"');
}

/** Whether "solid" and a name are followed by text STL, and not by the rest of a binary header. */
export function startsAsTextStl(source: EncodedText): boolean {
  const text = new Scanner(source, "STL");
  text.skipBlankLines();
  if (!text.takeLetters("solid")) return false;
  text.skipLine();
  return take(text, "facet") || takePair(text, "end", "solid");
}

export function readTextStl(source: EncodedText): Model {
  const text = new Scanner(source, "STL");
  const positions = new NumberList<Float64Array>(Float64Array);
  const faces = new Faces(() => text.lineAt(text.at));
  const solids: Group[] = [];
  /** For each flaw that is passed over, the byte offset of the first. */
  const flaws = new Map<string, number>();
  const note = (flaw: string): unknown => flaws.has(flaw) || flaws.set(flaw, text.at);
  /** The solid that has begun and not ended. */
  let solid: { name: string; start: number } | undefined;
  const hasFacets = (): boolean => solid !== undefined && faces.indices.length > solid.start;
  const endSolid = (): void => {
    if (solid && hasFacets()) addGroup(solids, { name: solid.name, ranges: [solid.start, faces.indices.length] });
    solid = undefined;
  };
  while (text.skipBlankLines() !== END) {
    if (solid && text.takeWord("facet")) readFacet(text, positions, faces);
    else if (solid && text.takeWord("color")) text.skipLine();
    else if (takePair(text, "end", "solid")) {
      if (!solid) note('A repeated "endsolid" was left out');
      endSolid();
      skipClosingName(text);
    } else if (text.takeLetters("solid")) {
      if (solid) note(hasFacets() ? NO_ENDING : 'A repeated "solid" was left out');
      if (hasFacets()) endSolid();
      const { at } = text;
      const name = readName(text);
      text.noteName(name, at);
      solid = { name: solid?.name || name, start: faces.indices.length };
    } else throw text.expected(solid ? '"facet" or "endsolid"' : '"solid" or the end of the file');
  }
  if (hasFacets()) note(NO_ENDING);
  else if (solid) throw text.expected('"facet" or "endsolid"');
  endSolid();
  const warnings = [...flaws].map(([flaw, at]) => `${flaw}, first on ${text.lineAt(at)}.`);
  text.checkNames(warnings);
  text.checkCommas(warnings);
  return { parts: faces.toParts(positions.view(), solids), warnings };
}

/** Skips the name after "endsolid". In files joined without a line end, it stops at the next "solid" on that line. */
function skipClosingName(text: Scanner): void {
  const start = text.at;
  readName(text);
  const end = text.at;
  if (!take(text, "facet")) return;
  for (text.at = end; text.at >= start; text.at--) {
    if (!text.takeLetters("solid")) continue;
    text.at -= "solid".length;
    return;
  }
  text.at = end;
}
