import { readModel } from "carom/io";
import { describe, expect, test } from "vitest";
import { expectRefusal, facetsIn, facetsOf, obj, pyramid, readFacets, readNames } from "./writers.js";

const VERTICES = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
const FACE = "f 1 2 3\n";
const TRIANGLE = [
  [0, 0, 0],
  [1, 0, 0],
  [0, 1, 0],
];

test.each([
  ["textures and normals", `${VERTICES}vt 0 0\nvn nan nan nan\ns off\nf 1/1/1 2//1 3/1\n`],
  ["empty references", `${VERTICES}f 1// 2// 3//`],
  ["negative numbers", `v 9 9 9\n${VERTICES}f -3/-1/-1 -2/-1/-1 -1/-1/-1\nv 9 9 9\n`],
  ["a face before its vertices", FACE + VERTICES],
  ["weights and colours", `v 0 0 0 1\nv 1 0 0 0.5 0.5 0.5\nv 0 1 0 255 0 0 255\n${FACE}`],
  ["joined lines", "v 0 0 \\\r\n 0\nv 1 0 0\nvn 0 \\\n0 1\nv 0 1 0\\\n 1\nf 1\\\n2 \\ \n3\n"],
  ["comments", "#v 9 9 9\nv 0 0 0#a\nv 1 0 0 # b\nv 0 1 0\nf 1 2 3 # 4\n"],
  ["a backslash that ends a path", `# C:\\models\\\nv 0 0 0\nmtllib C:\\models\\\nv 1 0 0\nv 0 1 0\n${FACE}`],
  ["comments as in C", `// by hand\n${VERTICES}//v 9 9 9\nf 1 2 3 // 4\n`],
  ["libraries on joined lines", `mtllib a.mtl \\\nb.mtl\n${VERTICES}${FACE}`],
  ["a NUL after a name", `mtllib a.mtl\0\n${VERTICES}${FACE}`],
  ["the old word for a face", `${VERTICES}fo 1 2 3\n`],
])("a triangle is read with %s", async (_, text) => {
  expect(await readFacets(text)).toEqual([TRIANGLE]);
});

test.each([
  ["no name", "F", [""]],
  ["objects and groups", "o a|F|g b|F|o c|F|o unused", ["a", "b", "c"]],
  ["a layer before each object", "g layer|o a|F|g layer|o b|F", ["a", "b"]],
  ["a default group", "o a|g default|F|o b|g|F", ["a", "b"]],
  ["materials", "o a|usemtl red|F|usemtl blue|F", ["a"]],
  ["a group that goes on", "g a|F|g b|F|g a|F", ["a", "b"]],
  ["a name that returns with new vertices", "g Body1|F|v 0 0 1|g Body1|F", ["Body1", "Body1"]],
  ["one group name in two objects", "o a|g top|F|g leg|F|o b|g top|F", ["a/top", "leg", "b/top"]],
  ["several names on joined lines", "g a b \\|c|F", ["a b c"]],
])("parts are named with %s", async (_, lines, names) => {
  const model = await readModel(VERTICES + lines.replaceAll("F", FACE).replaceAll("|", "\n"));
  expect(model.parts.map(({ name }) => name)).toEqual(names);
  expect(model.parts.reduce((sum, { indices }) => sum + indices.length / 3, 0)).toBe(lines.split("F").length - 1);
});

test("a part has the vertices that it uses, in the order of the file", async () => {
  const vertices = Array.from({ length: 100 }, (_, i) => `v ${i + 1} 0 0\n`).join("");
  const { parts } = await readModel(`${vertices}g far\nf 100 2 30\ng near\nf 5 4 2\n`);
  expect(parts.map(({ positions, indices }) => [[...positions], [...indices]])).toEqual([
    [
      [2, 0, 0, 30, 0, 0, 100, 0, 0],
      [2, 0, 1],
    ],
    [
      [2, 0, 0, 4, 0, 0, 5, 0, 0],
      [2, 1, 0],
    ],
  ]);
  expect(await readNames(obj(pyramid("a"), pyramid("b", 3)))).toEqual(["a", "b"]);
});

test("what is left out is told once", async () => {
  const model = await readModel(`${VERTICES}l 1 2\np 1\ncstype bspline\nsurf 0 1 0 1 \\\n1 2 3\nend\ncall other.obj\n`);
  expect(model).toEqual({
    parts: [],
    points: Float64Array.from(TRIANGLE.flat()),
    warnings: [/lines .* line 4/, /surfaces .* line 7/, /Unknown .* line 10/, /no triangles/].map((text) =>
      expect.stringMatching(text),
    ),
  });
});

test.each([
  ["f 1 2 4\n", /vertex 4, but the file has 3/],
  ["f 1 2 4294967297\n", /vertex 4294967297/],
  ["f 0 1 2\n", /count from 1/],
  ["f -4 1 2\n", /vertex -4/],
  ["f 1 2", /ends within a face/],
  ["f 1 2 2.5\n", /"2.5"/],
  ["f 1/1/1 2/2/2 3", /ends within a face/],
  ["f 1//1 2//2 3//", /ends within a face/],
  ["f 1 2 3 \\\n", /file ends/],
  ["v 1 2\n3\n", /line ends/],
  ["v 1 2", /file ends/],
  ["v1 2 3\n", /no statement/],
  ["v 1 2 3 v 4 5 6\n", /two vertices/],
])("%j is refused with its line", async (line, message) => {
  await expectRefusal(readModel(VERTICES + line), new RegExp(`^OBJ, line 4: .*${message.source}`));
});

test("a face of two corners is left out, with a warning", async () => {
  const model = await readModel(`${VERTICES}f 1 2\n${FACE}`);
  expect([facetsIn(model), model.warnings]).toEqual([[TRIANGLE], [expect.stringMatching(/three corners.* line 4/)]]);
});

test.each(["# nothing\n", "# Blender\nmtllib a.mtl\no Empty\n"])("%j is an empty scene", async (text) => {
  expect(await readModel(text)).toEqual({ parts: [], warnings: ["The file has no triangles."] });
});

test("files that were joined end to end are refused, unless they count backwards", async () => {
  const files = [VERTICES + FACE, obj(pyramid("a")), obj(pyramid("b", 2), pyramid("c", 4))];
  for (const first of files)
    for (const second of files) {
      await expectRefusal(readModel(first + second), /joined end to end/);
      await expectRefusal(readModel(first + second + first), /joined end to end/);
    }
  const { warnings } = await readModel(`${files[1]}${files[1]}v 9 9 9\n`);
  expect(warnings).toEqual([expect.stringMatching(/line 13 .* joined end to end/)]);
  expect(await readFacets(`${VERTICES}f -3 -2 -1\n`.repeat(2))).toEqual([TRIANGLE, TRIANGLE]);
  expect((await readModel(`${files[2]}v 9 9 9\n`)).warnings).toEqual([]);
});

test("groups whose names decode alike are told apart by their bytes", async () => {
  const { parts } = await readModel(Buffer.from(`${VERTICES}g \xe4\n${FACE}g \xf6\n${FACE}g \xe4 \n${FACE}`, "latin1"));
  expect(parts.map(({ indices }) => indices.length / 3)).toEqual([2, 1]);
});

describe.each([
  [
    "shared vertices",
    ({ vertices, faces }, groupOf) => [
      vertices.map((vertex) => `v ${vertex.join(" ")}`),
      faces.map((face, i) => `g ${groupOf(i)}\nf ${face.map((v) => v - vertices.length).join(" ")}`),
    ],
  ],
  [
    "vertices of its own for each face",
    ({ vertices, faces }, groupOf) =>
      faces.map((face, i) => [
        `g ${groupOf(i)}`,
        face.map((v) => `v ${vertices[v].map((x) => (x === 0 && i % 2 ? "-0" : x)).join(" ")}`),
        `f ${face.map((_, k) => k - face.length).join(" ")}`,
      ]),
  ],
])("a solid in several groups, with %s,", (_, linesOf) => {
  const split = (solid, prefix = "") =>
    `${linesOf(solid, (i) => `${prefix}${i % 3}`)
      .flat(3)
      .join("\n")}\n`;

  test("is one part, with the name of its object and the order of the file", async () => {
    const model = await readModel(`o wall\n${split(pyramid())}o door\n${split(pyramid("", 1))}`);
    expect(model.parts.map(({ name }) => name)).toEqual(["wall", "door"]);
    expect(facetsIn(model)).toEqual([0, 1].flatMap((x) => facetsOf(pyramid("", x))));
  });

  test("stays apart from other solids of its object", async () => {
    const whole = obj(pyramid("whole", 0.25)).replace("o ", "g ");
    expect(await readNames(whole + split(pyramid(), "a") + split(pyramid("", 1), "b"))).toEqual(["whole", "a0", "b0"]);
  });

  test("stays in groups if a face is missing", async () => {
    const open = { ...pyramid(), faces: pyramid().faces.slice(0, 3) };
    expect(await readNames(`o wall\n${split(open)}`)).toEqual(["0", "1", "2"]);
  });
});

test("a solid in several groups is one part beside a surface, too", async () => {
  const solid = obj(pyramid()).replace("o ", "g base").replace("f 2 1 5", "g sides\nf 2 1 5");
  expect(await readNames(`${solid}g ground\n${VERTICES}f -3 -2 -1\n`)).toEqual(["base", "ground"]);
});

test("a face has a limit of corners", () =>
  expectRefusal(readModel(`${VERTICES}f${" 1 2 3".repeat(22_000)}`), /line 4 .* 65536/, "TOO_LARGE"));

test.each(["nan", "-NaN", "-nan(ind)", "inf", "-Infinity", "1.#INF00", "-1.#IND", "1.#QNAN"])(
  "a vertex of %s is taken only if no face uses it",
  async (word) => {
    const scan = (first) => `f ${first} 3 4\nv 0 0 0\nv 7 ${word} ${word}\nv 1 0 0\nv 0 1 0\n`;
    const { parts, warnings } = await readModel(scan(1));
    expect([[...parts[0].positions], [...parts[0].indices], warnings]).toEqual([
      [0, 0, 0, 1, 0, 0, 0, 1, 0],
      [0, 1, 2],
      [],
    ]);
    await expectRefusal(readModel(scan(2)), /line 3: a face uses this vertex, but it is not finite/);
  },
);

test.each(["na", "nano", "1.#", ""])("an unused vertex that ends in %j is still malformed", (word) =>
  expectRefusal(readModel(`v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nv 0 0 ${word}`), /line 5: expected a finite number/),
);
