import { readModel } from "carom/io";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { chunks, repeat } from "../support/vectors.js";
import {
  BINARY_WRITERS,
  expectRefusal,
  facetsIn,
  facetsOf,
  obj,
  pyramid,
  readFacets,
  readNames,
  TEXT_WRITERS,
  textStl,
} from "./writers.js";

const utf16 = (text) => Buffer.from(text, "utf16le");
const ENCODINGS = {
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "a string with a byte-order mark": (text) => `\ufeff${text}`,
  "UTF-16 LE": (text) => utf16(`\ufeff${text}`),
  "UTF-16 BE": (text) => utf16(`\ufeff${text}`).swap16(),
  "an ArrayBuffer": (text) => new TextEncoder().encode(text).buffer,
  "a view into a larger buffer": (text) => Buffer.from(`junk${text}junk`).subarray(4, -4),
};
const SPELLINGS = {
  ...ENCODINGS,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "bare CR": (text) => text.replaceAll("\n", "\r"),
  "CR CR LF": (text) => text.replaceAll("\n", "\r\r\n"),
  tabs: (text) => text.replaceAll(" ", "\t"),
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  "blank lines and blanks": (text) => `\n \n${text.replaceAll(" ", "  ").replaceAll("\n", " \n\t\n ")}`,
  "upper case": (text) => text.toUpperCase(),
  "no last line end": (text) => text.trimEnd(),
  "a DOS end-of-file mark": (text) => `${text}\x1a`,
  "padding with NUL": (text) => `${text}\0\0\0`,
};

/** Triangles whose coordinates are spelled so. */
const soupOf = (numbers) => ({
  name: "",
  vertices: chunks(numbers, 3),
  faces: chunks([...numbers.keys()].slice(0, numbers.length / 3), 3),
});
const withFirst = (...numbers) => soupOf(repeat(9, (i) => numbers[i] ?? i));

describe.each(TEXT_WRITERS)("%s", (_, write) => {
  const solid = pyramid("part");

  test.each(Object.entries(SPELLINGS))("is the same with %s", async (_, respell) => {
    const model = await readModel(respell(write(solid)));
    expect(facetsIn(model)).toEqual(facetsOf(solid));
    expect(model.warnings).toEqual([]);
  });

  test.each(["utf-16le", "utf-16be"])("in %s without a mark needs the option, and says so", async (encoding) => {
    const bytes = utf16(write(solid));
    if (encoding === "utf-16be") bytes.swap16();
    await expectRefusal(readModel(bytes), `option encoding to "${encoding}"`);
    expect(facetsIn(await readModel(bytes, { encoding }))).toEqual(facetsOf(solid));
  });

  test("gives the nearest f64 for every number", async () => {
    const random = seededRandom(1);
    const hard =
      "9007199254740993 9007199254740991e22 1e23 5e-324 1.7976931348623157e308 2.2250738585072011e-308 -0 +.5 5. 1E+002 1e-999 0e999 0.1 000.25 8.5e22 1e-22 1e-23";
    const justOverHalfway = `1.00000000000000011102230246251565404236316680908203125${"0".repeat(400)}1`;
    const numbers = [...hard.split(" "), justOverHalfway];
    while (numbers.length < 9000) {
      const value = random.between(-1, 1) * 10 ** random.integer(-25, 20);
      numbers.push(value[random.pick(["toFixed", "toExponential", "toPrecision"])](random.integer(1, 20)));
    }
    expect([...(await readModel(write(soupOf(numbers)))).parts[0].positions]).toEqual(numbers.map(Number));
  });

  test("reads Fortran's exponents", async () => {
    const [[first]] = await readFacets(write(withFirst("1.5D+02", "1.2345678901234567d-1")));
    expect(first).toEqual([150, 0.12345678901234566, 2]);
  });

  test("reads decimal commas, and says so", async () => {
    const model = await readModel(write(withFirst("1,250", "-0,5e1", "0,12345678901234567")));
    expect(facetsIn(model)[0][0]).toEqual([1.25, -5, 0.12345678901234566]);
    expect(model.warnings).toEqual([expect.stringMatching(/Commas .* line \d/)]);
  });

  test.each([["1,250", "-12,000"], ["1,25", "2.5"], ["1,234.5"], ["1.234,5"], ["1,2,3"], ["1,", "2,"]])(
    "refuses the comma in %s by name",
    (...numbers) => expectRefusal(readModel(write(withFirst(...numbers))), /line \d+: .*comma/),
  );

  test.each(["nan", "-inf", "1e999", "1.#INF00", "-1.#IND", "0x10", "1e", "1.2.3", "--1", ".", "1mm"])(
    "refuses the coordinate %s, and names its line under any line ends",
    async (number) => {
      const text = write(withFirst(0, 0, 0, 0, 0, number));
      const line = text.split("\n").findIndex((line) => line.endsWith(`0 0 ${number}`)) + 1;
      for (const end of ["\n", "\r\n", "\r"])
        await expectRefusal(readModel(text.replaceAll("\n", end)), `line ${line}:`);
    },
  );
});

describe.each([
  ["OBJ", obj],
  ["STL", textStl],
])("names in %s", (_, write) => {
  test.each(Object.entries(ENCODINGS))("survive %s", async (_, encode) => {
    const names = ["Träger #1", "歯車 🔩", "__proto__", "Träger #1"];
    expect(await readNames(encode(write(...names.map(pyramid))))).toEqual(names);
  });

  /** A file whose names are these bytes, given in hex. */
  const named = (...names) =>
    Buffer.from(write(...names.map((hex, i) => pyramid(Buffer.from(hex, "hex").toString("latin1"), 2 * i))), "latin1");

  test.each([
    ["Tür\ufffd", "54c3bc72efbfbd", undefined],
    ["Стена", "d1f2e5ede0", "windows-1251"],
    ["5€", "3580", "windows-1252"],
    ["Träger", "5472e4676572", " Latin1"],
    ["表", "955c", "shift_jis"],
    ["墙聽", "c7bdc2a0", "gbk"],
    ["벽", "baae", "euc-kr"],
  ])("are read as written: %s", async (name, hex, encoding) => {
    const { parts, warnings } = await readModel(named(hex, "61"), { encoding });
    expect([parts.map((part) => part.name), warnings]).toEqual([[name, "a"], []]);
  });

  test("in another encoding leave the geometry whole, and a warning names the option", async () => {
    const model = await readModel(named("d1f2", "d2f3"));
    expect(facetsIn(model)).toEqual([0, 2].flatMap((x) => facetsOf(pyramid("", x))));
    expect(model.warnings).toEqual([expect.stringMatching(/line 1, .* option encoding/)]);
  });

  test.each(Object.entries(ENCODINGS).slice(0, 4))("follow %s, whatever the option says", async (_, encode) => {
    const { parts } = await readModel(encode(write(pyramid("Tür"))), { encoding: "windows-1251" });
    expect(parts[0].name).toBe("Tür");
  });

  test("have a limit", () => expectRefusal(readModel(write(pyramid("x".repeat(70_000)))), /line 1: .* 65536 bytes/));
});

test.each([
  ["", /empty/],
  [" \n", /empty/],
  ["hello\nworld\n", /not a 3D model .* OBJ, STL, PLY, glTF, GLB, 3MF, IFC, STEP, XYZ and PTS/],
  ['{ "name": "chair" }\n', /JSON .* not a 3D model/],
  ["[1, 2]", /not a 3D model/],
  [Buffer.from("89504e470d0a1a0a".padEnd(400, "0"), "hex"), /PNG image, not a 3D model/],
  [Buffer.from("ffd8ffe00010".padEnd(400, "7"), "hex"), /JPEG image, not a 3D model/],
  [Buffer.alloc(999, "\x01\x02\x7f"), /binary data .* not a 3D model/],
  ["PK\x03\x04\0\0\0", /zip, byte 7: the file is cut short/],
  ["ISO-10303-21;\nHEADER;", /is STEP, .* readStep from "carom\/step"/],
  ["ISO-10303-21;\nHEADER;\nFILE_SCHEMA (( 'IFC2X3' ));", /is IFC, .* readIfc from "carom\/ifc"/],
  ["<!doctype html>", /HTML/],
  ["version https://git-lfs.github.com/spec/v1", /LFS/],
  [Uint8Array.of(0x1f, 0x8b, 8, 0), /gzip/],
])("%j is refused for what it is", (content, message) => expectRefusal(readModel(content), message));

test.each(BINARY_WRITERS)("%s is the same under any encoding", async (_, write) => {
  for (const encoding of ["utf-16le", "shift_jis"])
    expect(facetsIn(await readModel(write(pyramid()), { encoding }))).toEqual(facetsOf(pyramid()));
});

test("wrong arguments are named", async () => {
  for (const encoding of ["utf-32", "iso-2022-kr", 8, null])
    await expectRefusal(readModel("v 0 0 0", { encoding }), /^encoding must be/, "INVALID_INPUT");
  await expectRefusal(readModel([1, 2]), /^content must be/, "INVALID_INPUT");
  await expectRefusal(readModel("v 0 0 0", { resolve: "." }), /^resolve must be/, "INVALID_INPUT");
  await expectRefusal(readModel("v 0 0 0", { onProgress: 1 }), /^onProgress must be/, "INVALID_INPUT");
});

test("onProgress follows the reading of a long text", async () => {
  const fractions = [];
  const text = `${"v 0.5 0.25 0.125\n".repeat(300_000)}f 1 2 3\n`;
  await readModel(text, { onProgress: (done, total) => fractions.push(done / total) });
  expect(new Set(fractions).size).toBeGreaterThan(2);
  expect(fractions).toEqual([...fractions].sort((a, b) => a - b));
  expect(fractions.filter((fraction) => !(fraction >= 0 && fraction <= 1))).toEqual([]);
});
