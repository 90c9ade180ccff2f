import { gzipSync } from "node:zlib";
import { readModel } from "carom/io";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";

const random = seededRandom(19);
/** Survey coordinates to the millimetre, which f32 would round to half a metre. */
const POINTS = repeat(6, () => random.point(50).map((value, axis) => (value + [665187, 5648349, -2][axis]).toFixed(4)));
const EXPECTED = Float64Array.from(POINTS.flat(), Number);
const ONLY_POINTS = "The file has no triangles, only points.";

const rows = (write, points = POINTS) => points.map((point, i) => `${write(point, i)}\n`).join("");
const joined = (delimiter, points) => rows((point) => point.join(delimiter), points);
const PLAIN = joined(" ");
const [FIRST, REST] = [POINTS.slice(0, 2), POINTS.slice(2)];

test.each([
  ["blanks", PLAIN],
  ["aligned columns and CRLF", rows((point) => `${point.map((value) => value.padStart(16)).join("")} \r`)],
  ["commas", joined(",")],
  ["commas and blanks", joined(", ")],
  ["semicolons, and empty rows", `;;\n${joined(";")};;\n`],
  ["tabs, some of them spaces", joined("\t", FIRST) + joined(" ", REST)],
  ["runs of tabs", joined("\t\t")],
  ["bars", joined(" | ")],
  ["a delimiter at each end", rows((point) => `,${point.join()},`)],
  ["quotes", rows((point) => `"${point.join('","')}"`)],
  ["colours and normals", rows((point) => `${point.join(" ")} 117.0 73 49 0.6 0 -0.8`)],
  ["descriptions", rows((point, i) => `${point.join(" ")} ${["tree", "top of kerb", ""][i % 3]}`)],
  ["names", rows((point, i) => `P${i} ${point.join(" ")}`)],
  ["comments", `# y z x are in metres\n// a\n% b\n${rows((point) => `${point.join(" ")} # 1 2 3\n\n#`)}`],
  ["CloudCompare's header and count", `//X,Y,Z,R\n6\n${rows((point) => `${point.join()},9`)}`],
  ["NumPy's header", `# id z y x\n${rows(([x, y, z]) => `7 ${z} ${y} ${x}`)}`],
  ["pandas's header", `,x,y,z\n${rows((point, i) => `${i},${point.join()}`)}`],
  ["an unnamed column and tabs", `\tx\ty\tz\n${rows((point) => `5\t${point.join("\t")}`)}`],
  ["ParaView's header", `"t","Points:0","Points:1","Points:2"\n${rows((point) => `0.5,${point.join()}`)}`],
  ["a surveyor's header", `Point,Northing,Easting,Elevation,Code\n${rows(([x, y, z], i) => `${i},${y},${x},${z},`)}`],
  ["units in the header", `t [s] X [m] Y [m] Z [m]\n${rows((point) => `0.5 ${point.join(" ")}`)}`],
  ["columns that the header does not name", `t x y z\n${rows((point) => `0.5 ${point.join(" ")} 7 8`)}`],
  ["a name of two words", `Point ID Y X Z\n${rows(([x, y, z], i) => `${9 - i} ${y} ${x} ${z}`)}`, /point numbers/],
  ["two files with headers", `x,y,z\n${joined(",", FIRST)}\ufeffx,y,z\n${joined(",", REST)}`],
  ["PTS of several scans", `2\n${rows((point) => `${point.join(" ")} -1200 1 2 3`, FIRST)}0\n4\n${joined(" ", REST)}`],
  ["gzip", gzipSync(PLAIN)],
  ["UTF-16", Buffer.from(`\ufeff${joined("\t")}`, "utf16le")],
  ["an OBJ without faces", `${rows((point) => `v ${point.join(" ")}`)}p 1 2\n`],
  ["decimal commas and semicolons", joined(";").replaceAll(".", ","), /Commas were read as decimal points/],
  ["decimal commas and blanks", PLAIN.replaceAll(".", ","), /Commas were read/],
  ["decimal commas in quotes", rows((point) => `"${point.join('","')}"`).replaceAll(".", ","), /Commas were read/],
  ["a title with a date, and a last word", `Scan of 12 03 2024\n3D export\n${PLAIN}END\n`, /text .* line 1/],
  ["point numbers", rows((point, i) => `${100 + 2 * i},${point.join()},EP`), /Column 1 was taken for point numbers/],
  ["a row of totals", `id,x,y,z\n${rows((point, i) => `${i},${point.join()}`)}Total,1,2,3\n`, /text .* line 8/],
  ["holes", `nan,nan,nan\n${joined(",")}1,-inf,1.#QNAN\n`, /not finite were left out, 2 in all/],
  ["a count that is too low", `5\n${PLAIN}`, /count on line 1 is 5, but 6 points follow/],
])("points with %s are read to the last digit", async (_, content, ...warnings) => {
  expect(await readModel(content)).toEqual({
    parts: [],
    points: EXPECTED,
    warnings: [...warnings.map((warning) => expect.stringMatching(warning)), ONLY_POINTS],
  });
});

test.each([
  ["one point", "1 2 3", [1, 2, 3]],
  ["whole numbers between commas", "1,500,3\n4,5,6\n", [1, 500, 3, 4, 5, 6]],
  ["a grid, whose x counts upward", "0 0 1.5 0.1\n1 0 2.5 0.2\n", [0, 0, 1.5, 1, 0, 2.5]],
  ["signs and exponents", "+1,.5,-2E-1\n.5,+3.,1d2\n", [1, 0.5, -0.2, 0.5, 3, 100]],
])("%s", async (_, text, points) => {
  expect((await readModel(text)).points).toEqual(Float64Array.from(points));
});

test.each([
  ["3\n1 2 3\n4 5 6\n", /line 1: .*counts 3 points, but only 2/],
  ["2\n1 2 3\n1\n4 5 6\n", /line 1: .*counts 2 points, but only 1/],
  ["1 2 3\n4 5", /line 2: z is missing/],
  ["1 2 3\n4", /line 2: .*one number/],
  ["1 2 3\n4.5", /line 2: expected a point/],
  ["1,2,3,9\n4,,6,9\n", /line 2: y is missing/],
  ["1\t2\t3\t9\n4\t\t6\t9\n", /line 2: y is missing/],
  ["1 2 3 9\n4 6 9\n", /line 2: .*3 columns, but .* 4/],
  ["1 2 3\n4 5x 6\n", /line 2: .*"5x"/],
  ["1 2x 3\n4 5 6\n", /line 1: expected a point/],
  ["1;2;3\n1 000;5;6\n", /line 2: .*one number in a field/],
  ["1 2 3\n4,5,6\n", /line 2: expected a point/],
  ["1 2 3\nfaces\n0 1 2\n", /line 2: expected a point, but found "faces"/],
  ["1,500;2,250;3\n", /line 1: .*between thousands/],
  ["1,5;2.5;3\n", /line 1: .*other coordinates have a decimal point/],
  ["x,y,z\n1,5,2,5,3,5\n", /line 2: .*both delimiters and decimal points/],
  ["x y z\n1 2 3\nz y x\n4 5 6\n", /line 3: .*other columns/],
  ["id,x,y,z\n1,#N/A,2,3\n2,4,5,6\n", /line 2: .*"#N\/A/],
  ["x;y;z\n1.234,5;2;3\n", /line 2: .*comma may only stand for the decimal point/],
  ["GPS time x y z\n0.5 1 2 3\n0.6 4 5 6\n", /line 2: .*each name as one word/],
  ["1 2\n3 4\n", /not a 3D model/],
  ["newmtl a\nKa 1 1 1\nKd 1 0 0\nillum 2\n", /not a 3D model/],
  ["OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", /OFF, not a 3D model/],
])("%j is refused", async (text, message) => {
  await expect(readModel(text)).rejects.toMatchObject({ code: "BAD_FILE", message: expect.stringMatching(message) });
});

test.each([
  ["float", Float32Array],
  ["double", Float64Array],
])("a binary PLY of %s keeps its type, and loses its holes", async (name, type) => {
  const properties = [..."xyz"].map((axis) => `property ${name} ${axis}\n`).join("");
  const header = `ply\nformat binary_little_endian 1.0\nelement vertex 7\n${properties}end_header\n`;
  const model = await readModel(
    Buffer.concat([Buffer.from(header), Buffer.from(type.of(0, NaN, 0, ...EXPECTED).buffer)]),
  );
  expect(model.points).toEqual(type.from(EXPECTED));
  expect(model.warnings).toEqual([expect.stringMatching(/not finite .* 1 in all/), ONLY_POINTS]);
});

test("whole numbers between commas that could be decimal ones give a warning", async () => {
  const { points, warnings } = await readModel("1,5,2,25,-3,5\n");
  expect([[...points], warnings]).toEqual([
    [1, 5, 2],
    [expect.stringMatching(/could be decimal commas/), ONLY_POINTS],
  ]);
});

test("a file with faces has no points", async () => {
  expect(await readModel("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 9 9 9\nf 1 2 3\n")).not.toHaveProperty("points");
});

test.each([", ", " ,", " , ", ",\t"])("whole numbers may have %j between them", async (delimiter) => {
  for (const first of [
    [0, 0, 0],
    [1, -2, 3.5],
  ]) {
    const { points, warnings } = await readModel(joined(delimiter, [first, ...POINTS]));
    expect([[...points], warnings]).toEqual([[...first, ...EXPECTED], [ONLY_POINTS]]);
  }
});
