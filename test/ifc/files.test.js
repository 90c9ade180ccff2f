// The forms that a file comes in, and its damage. STEP goes through the same code.
import { gzipSync } from "node:zlib";
import { readIfc } from "carom/ifc";
import { zipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { zipOf } from "../io/3mf-files.js";
import { blockFile } from "../step/step-writer.js";
import { bytesOf, expectRefusal, extentOf } from "../support/exchange-writer.js";
import { IfcWriter, wallFile } from "./ifc-writer.js";

const { text, bytes } = wallFile("Wand /* ü */");
const edited = (...change) => bytesOf(text.replace(...change));

test.each(
  Object.entries({
    "an ArrayBuffer": bytes.buffer,
    gzip: gzipSync(bytes),
    "a zip from macOS": zipSync({
      "a/M.IFC": bytes,
      "__MACOSX/a/._M.IFC": bytesOf("x"),
      "a/texture.png": bytesOf("x"),
    }),
    "a BOM, a comment first, CRLF and padding": bytesOf(`\ufeff/* it's */\n${text}\0\x1a`.replaceAll("\n", "\r\n")),
    "UTF-16": Buffer.from(`\ufeff${text}`, "utf16le"),
    "one line, spaces, comments and small letters": bytesOf(
      text.replaceAll("\n", "").replace(/=(\w+)\(/g, (_, type) => ` = /* #9; ' */ ${type.toLowerCase()}\t( `),
    ),
  }),
)("a file is read from %s, and is not changed", async (_, content) => {
  const before = new Uint8Array(content).slice();
  const { parts, warnings } = await readIfc(content);
  expect([parts.map(({ name }) => name), extentOf(parts[0]), warnings]).toEqual([
    ["Wand /* ü */"],
    [0, 0, 0, 4, 0.25, 3],
    [],
  ]);
  expect(new Uint8Array(content)).toEqual(before);
});

test("the escapes in names are decoded", async () => {
  const names = {
    "Tr\\X2\\00E4\\X0\\ger \\X2\\67F1D83DDE00\\X0\\": "Träger 柱😀",
    "\\X4\\0001F600\\X0\\ \\X\\E9 \\S\\d \\S\\' \\PE\\\\S\\d": "😀 é ä § ф",
    "6'' \\\\X2\\\\ C:\\new;#1=(": "6' \\X2\\ C:\\new;#1=(",
    "bro\r\nken": "broken",
  };
  const ifc = new IfcWriter();
  for (const name of Object.keys(names)) ifc.element("IFCBEAM", name, [ifc.box([1, 1, 1])]);
  expect((await readIfc(ifc.bytes)).parts.map(({ name }) => name)).toEqual(Object.values(names));
});

test("names in another encoding are read with the option, and bring a warning without it", async () => {
  const content = Buffer.from(text, "latin1");
  expect(await readIfc(content, { encoding: "windows-1252" })).toMatchObject({
    parts: [{ name: "Wand /* ü */" }],
    warnings: [],
  });
  expect((await readIfc(content)).warnings).toEqual([expect.stringContaining("set the option encoding")]);
});

test("a file that is cut at any byte is refused", async () => {
  for (let length = 13; length < bytes.length - 1; length++) {
    await expectRefusal(readIfc(bytes.subarray(0, length)), "BAD_FILE", /^IFC, line \d+: the file is cut short/);
  }
});

test.each([
  ["nothing", new Uint8Array(), /the file is empty/],
  ["STEP", blockFile().bytes, /this is STEP, of the schema "AUTOMOTIVE_DESIGN": use readStep/],
  ["zipped STEP", zipSync({ "a.stp": blockFile().bytes }), /this is STEP/],
  ["ifcXML", bytesOf('<?xml version="1.0"?>\n<ifc:ifcXML xmlns:ifc="a"/>'), /ifcXML/],
  ["OBJ", bytesOf("v 0 0 0"), /no IFC file: it starts with "v 0 0 0"/],
  ["a zip of no model", zipSync({ "a.txt": bytes }), /the zip: it holds no IFC file/],
  ["a zip of two", zipSync({ "a.ifc": bytes, "b.ifc": bytes }), /it holds 2 models \("a.ifc", "b.ifc"\)/],
  ["a cut zip", zipSync({ "a.ifc": bytes }).subarray(0, 300), /cut short/],
  ["a cut gzip", gzipSync(bytes).subarray(0, 300), /^gzip/],
  ["a file without its start", bytes.subarray(300), /its start.* is missing/],
  ["two files in one", bytesOf(text + text), /the end of the file should come here/],
  ["a lost line", edited(/#2=.*\n/, ""), /line 10: .*#4 refers to #2, which is missing/],
  ["a repeated number", edited("#3=", "#2="), /line 10: .*#2 is defined twice/],
  ["a block of zeros", edited("IFCDIRECTION", "IFCDIR\0\0\0\0\0\0"), /line 9: the file is damaged/],
  ["a lost quote", edited("'Model'", "'Model"), /line \d+: the file is damaged/],
  ["a bad number", edited("3.E+0", "1.#INF"), /line \d+: .*"#INF/],
  ["lists without end", edited("(0.E", `${"(".repeat(1e5)}0.E`), /nested more than 64 deep/],
  ["no schema", edited(/FILE_SCHEMA.*/, ""), /names no schema/],
  ["an unknown schema", edited("IFC4", "IFC9"), /the schema "IFC9" is not read/],
  ["a unit that is no length", edited(".METRE.", ".GRAM."), /cannot be converted to metres/],
])("%s is refused with the cause, and nothing is printed", async (_, content, message) => {
  const spies = ["log", "warn", "error"].map((method) => vi.spyOn(console, method));
  await expectRefusal(readIfc(content), "BAD_FILE", message);
  expect([console.log, console.warn, console.error]).toEqual(spies);
  expect(spies.flatMap(({ mock }) => mock.calls)).toEqual([]);
  vi.restoreAllMocks();
});

test("a missing property only brings a warning", async () => {
  const ifc = wallFile();
  const set = ifc.rooted("IFCPROPERTYSET", "Filtered", "(#999)");
  const { parts, warnings } = await readIfc(ifc.bytes);
  expect([parts.length, warnings]).toEqual([1, [expect.stringContaining(`${set} refers to #999`)]]);
});

test("bad arguments are named", async () => {
  await expectRefusal(readIfc("model.ifc"), "INVALID_INPUT", /^content must be/);
  await expectRefusal(readIfc(bytes, { wasm: 1 }), "INVALID_INPUT", /^wasm must be/);
  await expectRefusal(readIfc(bytes, { onProgress: 1 }), "INVALID_INPUT", /^onProgress must be/);
  const wasm = new URL("absent.wasm", import.meta.url);
  await expectRefusal(readIfc(bytes, { wasm }), "INVALID_INPUT", /could not be loaded from .*absent.wasm/);
});

test("the limit on a zip's expansion goes by the size of the file before gzip", () => {
  const zip = zipOf({ "a.ifc": "" }, { size: 2 ** 28 + 1, data: Buffer.alloc(2 ** 22) });
  return expectRefusal(readIfc(gzipSync(zip)), "TOO_LARGE", /the limit is 268435456/);
});
