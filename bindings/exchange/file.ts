// An exchange file whose syntax and references have been checked. Its instances are parsed on demand: the peers read
// the geometry, and carom only the names, the units and the structure.
import { decode, isWellFormed, singleByteText } from "../io/encoding.js";
import { badFile } from "../io/model.js";
import type { CaromError } from "../runtime/error.js";
import { decodeEscapes } from "./strings.js";
import { endOfString, lineAt, Syntax } from "./syntax.js";

/** An instance, or a typed value such as `IFCREAL(1.)`. A complex instance has the type "", and its records as values. */
export interface Entity {
  type: string;
  values: Value[];
}
export interface Reference {
  id: number;
}
/** An enumeration is a string with its points, such as ".METRE.". `$` and `*` are null. */
export type Value = string | number | null | Reference | Entity | Value[];

// A damaged file may have any value in any place, so each of these takes what is not of its kind as absent.
export const textOf = (value: Value | undefined): string => (typeof value === "string" ? value : "");
/** 0 is no instance. */
export const idOf = (value: Value | undefined): number => (value as Reference | null | undefined)?.id ?? 0;
export const idsOf = (value: Value | undefined): number[] => (Array.isArray(value) ? value.map(idOf) : []);

/** What only describes things, so that a hole in it changes no part. Tools that filter a model leave such holes. */
const DESCRIPTIONS =
  /^IFC(REL(DEFINES|ASSOCIATES|ASSIGNS|CONNECTS|SPACEBOUNDARY)|PROPERTY|(ELEMENT)?QUANTITY|PRESENTATIONLAYER|OWNERHISTORY|PERSON|ORGANIZATION|APPLICATION|MATERIAL|CLASSIFICATION|\w*STYLE|\w+TYPE$)/;
const [SPACE, QUOTE, OPEN, CLOSE, COMMA] = Array.from(" '(),", (mark) => mark.charCodeAt(0));
const FIBONACCI_HASH = 0x9e3779b1;

export class ExchangeFile {
  /** In upper case, such as "IFC4" or "AUTOMOTIVE_DESIGN". */
  readonly schema: string;
  readonly format: "IFC" | "STEP";
  /** The statements, without what is before and after them. */
  readonly content: Uint8Array;
  readonly warnings: string[] = [];
  private readonly ids: Uint32Array;
  private readonly starts: Uint32Array;
  /** Of all instances, and where those of each end. */
  private readonly references: Uint32Array;
  private readonly referenceEnds: Uint32Array;
  /** A hash table of each instance's place in `ids`, plus 1. A Map is too small for a large building. */
  private readonly places: Uint32Array;
  private hasGarbledText = false;
  private at = 0;

  /** It changes `bytes`. `expected` is what errors call the file until its header tells. */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly encoding: string,
    expected: string,
  ) {
    const syntax = new Syntax(bytes, expected);
    this.content = bytes.subarray(syntax.start, syntax.end);
    this.at = syntax.schemaStart;
    const [schemas] = this.at < 0 ? [] : (this.parseValue() as Entity).values;
    this.schema = textOf(Array.isArray(schemas) ? schemas[0] : null)
      .replace(/\{.*/, "")
      .trim()
      .toUpperCase();
    if (!this.schema) throw badFile(expected, "the header", "it names no schema in FILE_SCHEMA");
    this.format = this.schema.startsWith("IFC") ? "IFC" : "STEP";
    this.ids = syntax.ids.view();
    this.starts = syntax.starts.view();
    this.references = syntax.references.view();
    this.referenceEnds = syntax.referenceEnds.view();
    this.places = new Uint32Array(2 ** (33 - Math.clz32(this.ids.length)));
    this.ids.forEach((id, place) => {
      const slot = this.slotOf(id);
      const isRepeated = this.places[slot] > 0;
      this.places[slot] = place + 1;
      if (isRepeated) throw this.error(id, `the file is damaged: #${id} is defined twice`);
    });
    this.checkReferences();
  }

  private slotOf(id: number): number {
    const { places, ids } = this;
    let slot = Math.imul(id, FIBONACCI_HASH) >>> (Math.clz32(places.length) + 1);
    while (places[slot] > 0 && ids[places[slot] - 1] !== id) slot = (slot + 1) % places.length;
    return slot;
  }

  private checkReferences(): void {
    const { references, referenceEnds: ends } = this;
    let harmless = "";
    for (let place = 0, at = 0; place < ends.length; place++) {
      for (; at < ends[place]; at++) {
        // Some exporters write #0 for $.
        if (references[at] === 0 || this.places[this.slotOf(references[at])] > 0) continue;
        const id = this.ids[place];
        const problem = `#${id} refers to #${references[at]}, which is missing`;
        if (!DESCRIPTIONS.test(this.get(id).type)) throw this.error(id, `the file is damaged: ${problem}`);
        harmless ||= problem;
        at = ends[place] - 1;
      }
    }
    if (harmless) this.warnings.push(`Some properties or relations are incomplete: ${harmless}.`);
  }

  /** A `BAD_FILE` at the line of an instance. */
  error(id: number, problem: string, options?: { cause: unknown }): CaromError {
    return badFile(this.format, lineAt(this.bytes, this.starts[this.places[this.slotOf(id)] - 1]), problem, options);
  }

  /** An instance that is not there has no type and no values. */
  get(id: number): Entity {
    const place = this.places[this.slotOf(id)];
    if (place === 0) return { type: "", values: [] };
    this.at = this.starts[place - 1];
    const value = this.parseValue();
    return Array.isArray(value) ? { type: "", values: value } : (value as Entity);
  }

  /** The numbers of the instances of just this type, in the order of the file. */
  idsOfType(type: string): number[] {
    const { bytes, starts, ids } = this;
    const found: number[] = [];
    for (let place = 0; place < starts.length; place++) {
      const start = starts[place];
      if (bytes[start + type.length] > OPEN) continue;
      let length = 0;
      while (length < type.length && bytes[start + length] === type.charCodeAt(length)) length++;
      if (length === type.length) found.push(ids[place]);
    }
    return found;
  }

  /** The instances that refer to one of the type. */
  usersOfType(type: string): number[] {
    const { references, referenceEnds: ends } = this;
    const used = new Set(this.idsOfType(type));
    const users: number[] = [];
    for (let place = 0, at = 0; place < ends.length; at = ends[place++]) {
      while (at < ends[place] && !used.has(references[at])) at++;
      if (at < ends[place]) users.push(this.ids[place]);
    }
    return users;
  }

  /** Sorts instances into the order of the file. */
  inOrder(ids: number[]): number[] {
    const places = Uint32Array.from(ids, (id) => this.places[this.slotOf(id)] - 1).sort();
    return Array.from(places, (place) => this.ids[place]);
  }

  /** The values of each instance of the type. */
  all(type: string): Value[][] {
    return this.idsOfType(type).map((id) => this.get(id).values);
  }

  private peek(): number {
    while (this.bytes[this.at] <= SPACE || this.bytes[this.at] === COMMA) this.at++;
    return this.bytes[this.at];
  }

  private parseValue(): Value {
    const { bytes } = this;
    const first = this.peek();
    if (first === OPEN) return this.parseList();
    if (first === QUOTE) return this.parseString();
    let word = "";
    for (let byte = first; byte > SPACE && byte !== OPEN && byte !== CLOSE && byte !== COMMA; byte = bytes[++this.at]) {
      word += String.fromCharCode(byte);
    }
    if (word[0] === "#") return { id: Number(word.slice(1)) };
    if (word === "$" || word === "*") return null;
    if (word[0] === "." || word[0] === '"') return word;
    return this.isAtList() ? { type: word, values: this.parseList() } : Number(word);
  }

  private isAtList(): boolean {
    while (this.bytes[this.at] <= SPACE) this.at++;
    return this.bytes[this.at] === OPEN;
  }

  private parseList(): Value[] {
    const values: Value[] = [];
    for (this.at++; this.peek() !== CLOSE; ) values.push(this.parseValue());
    this.at++;
    return values;
  }

  private parseString(): string {
    const start = this.at + 1;
    const written = this.bytes.subarray(start, endOfString(this.bytes, start));
    this.at = start + written.length + 1;
    if (written.every((byte) => byte < 128)) return decodeEscapes(singleByteText(written));
    if (!this.hasGarbledText && !isWellFormed(written, this.encoding)) {
      this.hasGarbledText = true;
      const problem = `Names are garbled, as on ${lineAt(this.bytes, start)}, since they are not ${this.encoding}`;
      this.warnings.push(`${problem}: set the option encoding to the file's, such as "windows-1252" or "shift_jis".`);
    }
    return decodeEscapes(decode(written, this.encoding));
  }
}
