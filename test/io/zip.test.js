import { deflateRawSync, gzipSync } from "node:zlib";
import { readModel } from "carom/io";
import { expect, test } from "vitest";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { modelOf, objectOf, START, threeMf, zipOf } from "./3mf-files.js";
import { expectRefusal, facetsOf, pyramid, readFacets } from "./writers.js";

const MODEL = modelOf(objectOf(1, pyramid()));
const withEntry = (fields, model = MODEL) => threeMf(model, {}, { only: START, ...fields });

test.each([
  { method: 0 },
  { isZip64: true },
  { hasDescriptors: true },
  { isZip64: true, hasDescriptors: true },
  { comment: "x".repeat(0xffff) },
])("a zip of layout %# is read, also gzipped and under any encoding", async (layout) => {
  const zip = threeMf(MODEL, { "3D/": "", "Metadata/empty.txt": "" }, layout);
  expect(await readFacets(zip)).toEqual(facetsOf(pyramid()));
  expect(await readModel(gzipSync(zip), { encoding: "utf-16le" })).toEqual(await readModel(zip));
});

test("an entry of many pieces is read whole, wherever they cut its characters and numbers", async () => {
  const random = seededRandom(1);
  const vertices = repeat(1500, () => random.point(100));
  const solid = { name: "€😀".repeat(9000), vertices, faces: repeat(500, (i) => [3 * i, 3 * i + 1, 3 * i + 2]) };
  for (const method of [0, 8]) {
    const [{ name, positions }] = (await readModel(withEntry({ method }, modelOf(objectOf(1, solid))))).parts;
    expect([name, [...positions]]).toEqual([solid.name, vertices.flat()]);
  }
});

test("the caller may reuse its bytes at once", async () => {
  const zip = threeMf(MODEL);
  const reading = readFacets(zip);
  zip.fill(0);
  expect(await reading).toEqual(facetsOf(pyramid()));
});

test.each([
  [/it is encrypted/, { flags: 1 }],
  [/compressed with LZMA/, { method: 14 }],
  [/Invalid CRC32/, { method: 0, data: Buffer.from(MODEL.replace("2.25", "2.26")) }],
  [/Invalid CRC32/, { method: 0, data: Buffer.from(MODEL.replace("<mesh>", "<mesh<")) }],
  [/Invalid uncompressed size/, { size: 100 }],
  [/it is damaged/, { size: 9999 }],
  [/it is damaged/, { data: deflateRawSync(MODEL).subarray(0, 200) }],
  [/it is damaged/, { data: Buffer.concat([deflateRawSync(MODEL), Buffer.alloc(2 ** 19)]) }],
])("an entry is refused with its name and %s", (cause, fields) =>
  expectRefusal(readModel(withEntry(fields)), RegExp(`^zip, the entry "${START}": .*${cause.source}`)),
);

test("entries that share their data are refused", () => {
  const zip = zipOf({ a: "", b: "x".repeat(999) }, { method: 0 });
  // The compressed size of the first entry, in its header and in the directory.
  for (const at of [18, zip.indexOf("PK\x01\x02") + 20]) zip.writeUint32LE(999, at);
  return expectRefusal(readModel(zip), /the directory: it is damaged \(Overlapping/);
});

test("damage that would hide an entry which a 3MF may lack is refused", async () => {
  const [renamed, uncounted] = repeat(2, () => threeMf(MODEL, { "Metadata/model_settings.config": "<config/>" }));
  renamed.write("x", renamed.lastIndexOf("settings"));
  await expectRefusal(readModel(renamed), /the directory: it is damaged .*filename/);
  for (const fromEnd of [14, 12]) uncounted.writeUint16LE(2, uncounted.length - fromEnd);
  await expectRefusal(readModel(uncounted), /the directory: it is damaged/);
});

test("a zip of too many entries is refused at the first", () => {
  const zip = threeMf(MODEL, { padding: Buffer.alloc(2 ** 22) }, { isZip64: true, method: 0 });
  zip.writeUint32LE(2 ** 16 + 1, zip.lastIndexOf("PK\x06\x06") + 32);
  return expectRefusal(readModel(zip), /65537 entries, but the limit is 65536/, "TOO_LARGE");
});

test("the limit on expansion is for all entries together, and for the size of the file before gzip", async () => {
  const claiming = (count, bytes) => {
    const files = Object.fromEntries(repeat(count, (i) => [`3D/${i}.model`, ""]));
    return zipOf(files, { size: 2 ** 27, data: Buffer.alloc(bytes) });
  };
  await expectRefusal(readModel(claiming(2, 2 ** 17)), /_rels\/.rels: it is missing/);
  await expectRefusal(readModel(claiming(3, 2 ** 17)), /402653184 bytes, but the limit is 268435456/, "TOO_LARGE");
  await expectRefusal(readModel(claiming(3, 2 ** 21)), /_rels\/.rels: it is missing/);
  await expectRefusal(readModel(gzipSync(claiming(3, 2 ** 21))), /the limit is 268435456/, "TOO_LARGE");
});

test.each([
  [{ "a/Steel.IFC": "ISO-10303-21;" }, /ZIP archive with IFC .* "carom\/ifc"/],
  [{ "arm.stp": "ISO-10303-21;" }, /ZIP archive with STEP .* "carom\/step"/],
  [{ "scene.usdc": "" }, /ZIP archive that is no 3MF, not a 3D model/],
  [{}, /ZIP archive that is no 3MF/],
])("a zip of %j is refused for what it is", (files, message) => expectRefusal(readModel(zipOf(files)), message));
