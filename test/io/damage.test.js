import { CaromError } from "carom";
import { readModel } from "carom/io";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { componentsOf, modelOf, objectOf, threeMf } from "./3mf-files.js";
import { BINARY_WRITERS, pyramid, TEXT_WRITERS } from "./writers.js";

const solid = pyramid("part");
solid.faces.unshift([0, 2, 1, 4, 3, 2, 1]);
const FILES = [...TEXT_WRITERS, ...BINARY_WRITERS].map(([name, write]) => [name, Buffer.from(write(solid))]);
const POINTS = ["1.5 -2 3e1", "4 5.25 6", "665187.522 5648349.895 241.767", "0 0 0"];
const rowsOf = (write) => POINTS.map((point, i) => `${write(point, i)}\n`).join("");
const CLOUDS = Object.entries({
  XYZ: `# scan\n${rowsOf((point) => `${point} 10 20 30`)}`,
  CSV: `Survey\nname,"x",y,z\n${rowsOf((point, i) => `"p ${i}",${point.replaceAll(" ", ",")}`)}`,
  "CSV with decimal commas": rowsOf((point) => point.replaceAll(" ", ";").replaceAll(".", ",")),
  PTS: `4\n${rowsOf((point) => `${point} -120`)}4\n${rowsOf((point) => point)}`,
  "PLY without faces": `ply\nformat ascii 1.0\nelement vertex 4\n${[..."xyz"].map((axis) => `property float ${axis}\n`).join("")}end_header\n${rowsOf((point) => point)}`,
}).map(([name, text]) => [name, Buffer.from(text)]);
const INSERTIONS = [
  ";",
  "\t",
  '"',
  "-",
  "\n",
  "\r",
  " ",
  "\\\n",
  "/",
  ",",
  "#",
  "e400",
  "99999999999",
  "\0",
  "\xff\xfe",
  "\xff\xff\xff\x7f",
  "nan",
  "g x\n",
  "solid",
  "list ",
];

function mutated(random, bytes) {
  const at = random.integer(0, bytes.length);
  const from = random.integer(0, bytes.length);
  const [inserted, removed] = random.pick([
    [Buffer.of(random.integer(0, 255)), 1],
    [Buffer.from(`${random.integer(0, 9)}`), 1],
    [Buffer.from(random.pick(INSERTIONS), "latin1"), random.integer(0, 4)],
    [bytes.subarray(from, from + random.integer(1, 60)), 0],
    [Buffer.of(), random.integer(1, 30)],
  ]);
  return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
}

const isSound = ({ positions, indices }) =>
  indices.length > 0 &&
  indices.length % 3 === 0 &&
  positions.every(Number.isFinite) &&
  indices.every((vertex) => 3 * vertex < positions.length);

const isCloud = (points) => points.length > 0 && points.length % 3 === 0 && points.every(Number.isFinite);

/** "read", "refused", or what else happened. */
const outcomeOf = (bytes) =>
  readModel(bytes).then(
    ({ parts, points }) =>
      parts.every(isSound) && (!points || isCloud(points)) ? "read" : `unsound: ${bytes.toString("hex")}`,
    (error) => {
      const isRefusal =
        error instanceof CaromError && error.code === "BAD_FILE" && /(line|byte) \d+/.test(error.message);
      return isRefusal ? "refused" : `${error.stack}: ${bytes.toString("hex")}`;
    },
  );

test.each([...FILES, ...CLOUDS])("mutated %s is read soundly, or refused with its place", async (_, original) => {
  const random = seededRandom(6);
  const outcomes = new Set();
  for (let trial = 0; trial < 1500; trial++) {
    let bytes = original;
    for (let changes = random.integer(1, 3); changes > 0; changes--) bytes = mutated(random, bytes);
    outcomes.add(await outcomeOf(bytes));
  }
  expect([...outcomes].sort()).toEqual(["read", "refused"]);
});

// OBJ has no count and no closing word, so a cut between its statements cannot be seen.
test.each(FILES.slice(1))(
  "%s is refused wherever it is cut, or warns of a cut after a whole facet",
  async (name, bytes) => {
    const end = bytes.length - ({ "text STL": " part\n", "text PLY": "\n" }[name] ?? "").length;
    const outcomes = new Set();
    for (let length = 0; length < end; length++) {
      const cut = bytes.subarray(0, length);
      if (/endfacet\s*$/.test(cut))
        expect((await readModel(cut)).warnings).toEqual([expect.stringMatching(/cut short/)]);
      else outcomes.add(await outcomeOf(cut));
    }
    expect([...outcomes]).toEqual(["refused"]);
  },
);

const MODEL_XML = modelOf(
  objectOf(1, pyramid("part")) + componentsOf(2, ['objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 6 7"']),
  ['objectid="2"'],
);
const ZIP_LAYOUTS = [{}, { method: 0 }, { isZip64: true, hasDescriptors: true }];

test("the mutated XML of a 3MF is read soundly, or refused with its place", async () => {
  const random = seededRandom(6);
  const outcomes = new Set();
  for (let trial = 0; trial < 400; trial++)
    outcomes.add(await outcomeOf(threeMf(mutated(random, Buffer.from(MODEL_XML)), {}, { method: 0 })));
  expect([...outcomes].sort()).toEqual(["read", "refused"]);
});

test.each(ZIP_LAYOUTS)("a damaged 3MF, zipped with %j, is refused or gives the same model", async (layout) => {
  const random = seededRandom(6);
  const original = threeMf(MODEL_XML, {}, layout);
  const expected = await readModel(original);
  const outcomes = new Set();
  for (let trial = 0; trial < 400; trial++) {
    const outcome = await readModel(mutated(random, original)).then(
      (model) => expect(model).toEqual(expected) && "same",
      (error) => error.code,
    );
    outcomes.add(outcome);
  }
  expect([...outcomes].sort()).toEqual(["BAD_FILE", "same"]);
});

test("a 3MF is refused wherever it is cut", async () => {
  const bytes = threeMf(MODEL_XML);
  for (let length = 4; length < bytes.length; length++)
    await expect(readModel(bytes.subarray(0, length))).rejects.toThrow(/^zip, byte \d+: the file is cut short/);
});
