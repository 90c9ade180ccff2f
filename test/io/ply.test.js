import { readModel } from "carom/io";
import { describe, expect, test } from "vitest";
import {
  expectRefusal,
  faceElement,
  facetsIn,
  facetsOf,
  ply,
  plyOf,
  pyramid,
  readFacets,
  vertexElement,
} from "./writers.js";

const solid = pyramid();
const { vertices, faces } = solid;

describe.each(["ascii", "binary_little_endian", "binary_big_endian"])("%s", (format) => {
  test.each(["char", "uchar", "short", "ushort", "int", "uint", "int64", "uint64", "float", "double"])(
    "takes %s for every value",
    async (type) => {
      const scale = type.startsWith("u") ? 8 : -8;
      const whole = vertices.map((vertex) => vertex.map((value) => Math.abs(value) * scale + 1));
      const model = await readModel(plyOf(format, [vertexElement(whole, type), faceElement(faces, `${type} ${type}`)]));
      expect(facetsIn(model)).toEqual(facetsOf({ vertices: whole, faces }));
      expect(model.parts[0].positions).toBeInstanceOf(
        type === "float" && format !== "ascii" ? Float32Array : Float64Array,
      );
    },
  );

  test("skips other properties and elements, in any order", async () => {
    const model = await readModel(
      plyOf(format, [
        ["camera", ["float x", "list uchar short lens"], [[1, [1, 2]]]],
        [
          "face",
          ["list uchar float texcoord", "list uchar uint vertex_index", "uchar red"],
          faces.map((face) => [[0.5], face, 9]),
        ],
        [
          "vertex",
          ["double z", "float nx", "list int int links", "float y", "float x"],
          vertices.map(([x, y, z]) => [z, Number.NaN, [], y, x]),
        ],
        ["edge", ["int vertex1", "int vertex2"], [[0, 1]]],
      ]),
    );
    expect(facetsIn(model)).toEqual(facetsOf(solid));
    expect(model.warnings).toEqual(["Points and lines were left out, 1 in all."]);
  });

  test.each([Number.NaN, -Infinity])("takes a vertex of %d only if no face uses it", async (lost) => {
    const scan = (first) =>
      plyOf(format, [faceElement([[first, 2, 3]]), vertexElement([[1, lost, 2], ...vertices], "float")]);
    const model = await readModel(scan(1));
    expect(facetsIn(model)).toEqual(facetsOf({ vertices, faces: [[0, 1, 2]] }));
    await expectRefusal(readModel(scan(0)), /(line|byte) \d+: a face uses this vertex, but it is not finite/);
  });

  test("reads strips with their winding", async () => {
    const strips = ["tristrips", ["list int int vertex_indices"], [[[0, 1, 3, 2, 2, -1, 1, 0, 4]]]];
    const expected = facetsOf({
      vertices,
      faces: [
        [0, 1, 3],
        [3, 1, 2],
        [1, 0, 4],
      ],
    });
    expect(await readFacets(plyOf(format, [vertexElement(vertices), strips]))).toEqual(expected);
  });

  test("gives no part for a cloud of points", async () => {
    const model = await readModel(plyOf(format, [vertexElement(vertices), ["face", [], []]]));
    expect({ ...model, points: [...model.points] }).toEqual({
      parts: [],
      points: vertices.flat(),
      warnings: ["The file has no triangles, only points."],
    });
  });

  test.each([5, -1])("refuses the vertex number %d", (vertex) =>
    expectRefusal(
      readModel(ply({ vertices, faces: [[0, 1, vertex]] }, format)),
      `(line 15|byte 2\\d\\d): .* vertex ${vertex},`,
    ),
  );

  test.each(["vertex", "face"])("refuses a count of %s that the file cannot hold", (element) => {
    const text = Buffer.from(ply(solid, format)).toString("latin1").replace(`${element} 5`, `${element} 4000000000`);
    return expectRefusal(readModel(Buffer.from(text, "latin1")), /line \d: the header counts 4000000000/);
  });
});

test.each(["\n", "\r\n", "\r"])("binary data may start with a line feed after the line end %j", async (lineEnd) => {
  const odd = vertices.map((_, i) => [10 + i, i * i, 13]);
  const content = plyOf("binary_little_endian", [vertexElement(odd, "uchar"), faceElement([[0, 1, 2]])], lineEnd);
  expect(await readFacets(content)).toEqual([odd.slice(0, 3)]);
});

const text = ply(solid);

test.each([
  ["comments", text.replace("element vertex", "comment end_header ü\nobj_info x\nMade by hand\nelement vertex")],
  ["sized names of types", text.replaceAll("float", "float32").replace("uchar int", "uint8 int32")],
  ["an element without properties", text.replace("end_header", "element void 99999999999999\nend_header")],
  ["whole numbers written as floats", text.replace("3 1 0 4", "3.0 1.0 0.000 4.")],
])("a header may have %s", async (_, content) => {
  expect(await readFacets(content)).toEqual(facetsOf(solid));
});

test("values that the header does not declare are left out, with a warning", async () => {
  const model = await readModel(text.replace("3 1 0 4", "3 1 0 4 9 1 1").replace("3 2 1 4", "3 2 1 4 0.5"));
  expect([facetsIn(model), model.warnings]).toEqual([
    facetsOf(solid),
    [expect.stringMatching(/not declare.* line 16/)],
  ]);
});

test.each([
  ["ascii", "ebcdic", /line 2: "ebcdic" is no format/],
  ["float y", "real y", /line 5: "real" is no type/],
  ["float y", "float w", /line 3: the vertices have no y/],
  ["vertex 5", "vertex -5", /line 3: .* count/],
  ["vertex_indices", "colours", /line 7: .* vertex_indices/],
  ["end_header\n", "", /line 9: .* "end_header"/],
  ["vertex 5", "vertex 4", /line 14: /],
  ["vertex 5", "vertex 6", /line 19: .* file ends/],
  ["face 5", "face 4", /line 19: .* more records/],
  ["3 1 0 4", "4 1 0 4", /line 16: .* line ends/],
  ["3 1 0 4", "-3 1 0 4", /line 16: .* length -3/],
  ["3 1 0 4", "3 1 0.5 4", /line 16: .* "0.5"/],
])("%j changed to %j is refused with its line", (from, to, message) =>
  expectRefusal(readModel(text.replace(from, to)), message),
);
