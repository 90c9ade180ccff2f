// Streams the XML of a zip entry through saxes, so that no string holds more than a piece of it. A DTD is refused, as
// the 3MF specification asks, so no entity is expanded but XML's own five.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import saxes, { type SaxesTagNS } from "saxes";
import { type CaromError, describe, tooLarge } from "../../runtime/error.js";
import { UTF8 } from "../encoding.js";
import { badFile } from "../model.js";
import { streamEntry, type ZipEntry } from "../zip.js";

/** saxes looks a prefix up through all open elements. 3MF itself nests 7 deep. */
const MAX_NESTING = 64;
/** From one start tag to the next. saxes holds a whole tag or comment in memory. */
const MAX_TOKEN_CHARACTERS = 2 ** 24;
/** saxes quotes names of any length. */
const MAX_MESSAGE_LENGTH = 100;
/** The namespace of a prefix that is not declared, as in PrusaSlicer's settings and the 3MF Consortium's own samples. */
const UNDECLARED = "undeclared";
const DECIMAL = /^\s*[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\s*$/i;
const WHOLE = /^\s*\+?\d+\s*$/;

/** Is called for each child of an element. Returns the reader of that child's children, or nothing to skip them. */
export type ChildReader = (element: XmlElement) => ChildReader | undefined;

export const badXml = (entry: ZipEntry, line: number, problem: string): CaromError =>
  badFile("3MF", `line ${line} of ${describe(entry.filename)}`, problem);

/** The nearest f64, or NaN. `Number` alone would take "", "0x10" and "Infinity". */
export const parseDecimal = (text: string): number => (DECIMAL.test(text) ? Number(text) : Number.NaN);

/** A start tag, with checked access to its attributes. */
export class XmlElement {
  constructor(
    readonly tag: SaxesTagNS,
    private readonly entry: ZipEntry,
    readonly line: number,
  ) {}

  error(problem: string): CaromError {
    return badXml(this.entry, this.line, problem);
  }

  badAttribute(name: string, expected: string): CaromError {
    const value = this.tag.attributes[name]?.value;
    const found = value === undefined ? "missing" : describe(value);
    return this.error(`${name} of <${this.tag.local}> must be ${expected}, but is ${found}`);
  }

  /** Empty if it is missing. It is a copy, since a substring would keep its whole piece of the XML in memory. */
  text(name: string, namespace?: string): string {
    const { attributes } = this.tag;
    const attribute = namespace
      ? Object.values(attributes).find(({ local, uri }) => local === name && (uri === namespace || uri === UNDECLARED))
      : attributes[name];
    return attribute ? JSON.parse(JSON.stringify(attribute.value)) : "";
  }

  number(name: string): number {
    const value = parseDecimal(this.tag.attributes[name]?.value ?? "");
    if (!Number.isFinite(value)) throw this.badAttribute(name, "a finite number such as -1.5");
    return value;
  }

  wholeNumber(name: string): number {
    const text = this.tag.attributes[name]?.value ?? "";
    if (!WHOLE.test(text)) throw this.badAttribute(name, "a whole number");
    return Number(text);
  }
}

export async function readXml(entry: ZipEntry, readRoot: ChildReader): Promise<void> {
  const parser = new saxes.SaxesParser({ xmlns: true, resolvePrefix: (prefix: string) => (prefix ? UNDECLARED : "") });
  const readers: (ChildReader | undefined)[] = [readRoot];
  let lastTagAt = 0;
  parser.on("error", ({ message }) => {
    const problem = message.replace(/^\d+:\d+: |\.$/g, "").slice(0, MAX_MESSAGE_LENGTH);
    throw badXml(entry, parser.line, `the XML is malformed: ${problem}`);
  });
  parser.on("doctype", () => {
    throw badXml(entry, parser.line, "it has a DOCTYPE, which 3MF forbids");
  });
  parser.on("opentag", (tag) => {
    if (readers.length > MAX_NESTING) throw tooLarge("the 3MF", readers.length, MAX_NESTING, "levels of XML or more");
    lastTagAt = parser.position;
    readers.push(readers[readers.length - 1]?.(new XmlElement(tag, entry, parser.line)));
  });
  parser.on("closetag", () => void readers.pop());

  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let length = 0;
  await streamEntry(entry, (piece) => {
    decoder ??= new TextDecoder(getBOMEncoding(piece) ?? UTF8);
    const text = decoder.decode(piece, { stream: true });
    parser.write(text);
    length += text.length;
    if (length - lastTagAt > MAX_TOKEN_CHARACTERS)
      throw tooLarge("the 3MF", length - lastTagAt, MAX_TOKEN_CHARACTERS, "characters or more between two tags");
  });
  parser.close();
}
