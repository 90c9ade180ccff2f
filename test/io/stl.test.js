import { readModel } from "carom/io";
import { expect, test } from "vitest";
import { binaryStl, expectRefusal, facetsIn, facetsOf, pyramid, readFacets, readNames, textStl } from "./writers.js";

const solid = pyramid("part");
const text = textStl(solid);

function withCount(count, bytes = binaryStl(solid)) {
  bytes.writeUInt32LE(count, 80);
  return bytes;
}

test.each([
  "",
  "solid part",
  "solid".padEnd(80),
  "solid part\n",
  "{1234}",
  "# v 1 2 3",
  "S\0T\0L\0".repeat(13),
  "COLOR=\xff\0\0\xff",
])("binary STL is read under the header %j, also with a line end after it", async (header) => {
  for (const tail of ["", "\r\n"]) {
    const model = await readModel(Buffer.concat([binaryStl(solid, header), Buffer.from(tail)]));
    expect(facetsIn(model)).toEqual(facetsOf(solid));
    expect(model.parts[0].positions).toBeInstanceOf(Float32Array);
    expect(model.warnings).toEqual([]);
  }
});

test("a count that is too low is told", async () => {
  const streamed = await readModel(withCount(0));
  expect([facetsIn(streamed), streamed.warnings]).toEqual([facetsOf(solid), [expect.stringMatching(/counts no/)]]);
  const short = await readModel(withCount(4));
  expect([facetsIn(short).length, short.warnings]).toEqual([4, [expect.stringMatching(/100 bytes .* byte 284/)]]);
});

test.each([7, 40_000_000, 2 ** 32 - 1])("a count of %d is refused", (count) =>
  expectRefusal(readModel(withCount(count, binaryStl(solid, "solid part"))), `byte 80: the header counts ${count} `),
);

test("a coordinate must be finite, but a normal need not be", async () => {
  const bytes = binaryStl(solid);
  bytes.writeFloatLE(Number.NaN, 84);
  expect(await readFacets(bytes)).toEqual(facetsOf(solid));
  bytes.writeFloatLE(Infinity, 150);
  await expectRefusal(readModel(bytes), /byte 150: a coordinate is Infinity/);
});

test.each([
  ["normals that are no numbers", text.replaceAll("normal 0 0 0", "normal -1.#IND00 nan 1,5")],
  ["no normals", text.replaceAll(" normal 0 0 0", "")],
  ["keywords split and joined", text.replaceAll("end", "end ").replaceAll("outer loop", "outerloop")],
  ["no line ends", text.replaceAll("\n", " ")],
  ["a colour", text.replace("\n", "\ncolor 1 0 0\n")],
  ["a name padded with NUL", text.replace("\n", "\0\0\0\n")],
  ["an empty solid", `solid none\nendsolid none\n${text}`],
])("text STL is read with %s", async (_, content) => {
  expect(await readFacets(content)).toEqual(facetsOf(solid));
  expect(await readNames(content)).toEqual(["part"]);
});

test.each([
  [`solid\n${text}endsolid\n`, ["part"], [/repeated "solid".* line 2/, /repeated "endsolid".* line 46/]],
  [text.replace("endsolid part\n", ""), ["part"], [/no "endsolid".* cut short.* line 43/]],
  [text.replace("endsolid part\n", "") + textStl(pyramid("b")), ["part", "b"], [/no "endsolid".* line 44/]],
  [withCount(0, binaryStl(solid, "<stl unit=MM>")), [""], [/counts no/]],
])("loose STL %# is read, with a warning", async (content, names, warnings) => {
  const model = await readModel(content);
  expect(model.parts.map(({ name }) => name)).toEqual(names);
  expect(facetsIn(model)).toEqual(names.flatMap(() => facetsOf(solid)));
  expect(model.warnings).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
});

test("files that were joined keep all their solids", async () => {
  const other = textStl(pyramid("facet 2"));
  for (const joined of [`${text}\ufeff${other}`, text.trimEnd() + other, (text + other).replaceAll("\n", " ")]) {
    expect(await readNames(joined)).toEqual(["part", "facet 2"]);
  }
});

test("a name may be a keyword", async () => {
  const names = ["facet", "solid", "endsolid", "facet normal"];
  expect(await readNames(textStl(...names.map(pyramid)))).toEqual(names);
});

test("a loop may be a polygon", async () => {
  const vertices = ["2 0 0", "1 1 0", "2 2 0", "0 1 0"].map((vertex) => `vertex ${vertex}\n`).join("");
  const [{ indices }] = (await readModel(`solid\nfacet\nouter loop\n${vertices}endloop\nendfacet\nendsolid`)).parts;
  expect([...indices]).toEqual([1, 2, 3, 1, 3, 0]);
});

test.each([
  [text.replace("  vertex 0 0 0\n", ""), /line 6: expected "vertex"/],
  [text.replace("vertex 0 0 0", "vertex 0 0 0 0"), /line 4: /],
  [text.replace("endfacet\n", ""), /line 8: expected "endfacet"/],
  ["solid part\n", /line 1: expected "facet"/],
  [`${text}more`, /line 45: expected "solid"/],
])("malformed text STL %# is refused with its line", (content, message) => expectRefusal(readModel(content), message));
