import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { readModel, readModelFile } from "carom/io";
import { afterAll, expect, test } from "vitest";
import { BINARY_WRITERS, expectRefusal, facetsIn, facetsOf, obj, pyramid, TEXT_WRITERS } from "./writers.js";

const root = mkdtempSync(join(tmpdir(), "carom-files-"));
afterAll(() => rmSync(root, { recursive: true }));

function saved(name, content) {
  const path = join(root, name);
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const solid = pyramid();
const facetsAt = async (path) => facetsIn(await readModelFile(path));

test.each([...TEXT_WRITERS, ...BINARY_WRITERS])("%s is read under any name, by URL, and gzipped", async (_, write) => {
  expect(await facetsAt(pathToFileURL(saved("ü #1.glb", write(solid))))).toEqual(facetsOf(solid));
  expect(facetsIn(await readModel(gzipSync(write(solid))))).toEqual(facetsOf(solid));
  expect(await facetsAt(saved("zipped", gzipSync(write(solid))))).toEqual(facetsOf(solid));
});

test("a file is read in the given encoding", async () => {
  const path = saved("latin.obj.gz", gzipSync(Buffer.from(obj(pyramid("T\xfcr")), "latin1")));
  expect((await readModelFile(path, { encoding: "windows-1252" })).parts[0].name).toBe("Tür");
});

test("a file that cannot be opened is named", async () => {
  await expectRefusal(
    readModelFile(join(root, "none.obj")),
    /none.obj could not be read: no such file or directory$/,
    "INVALID_INPUT",
  );
  await expectRefusal(readModelFile(root), /could not be read: illegal operation on a directory$/, "INVALID_INPUT");
  for (const path of [undefined, 0, new URL("data:,v")])
    await expectRefusal(readModelFile(path), /^path must/, "INVALID_INPUT");
});

test("a file past the limit is refused unread", async () => {
  const path = saved("sparse.stl", "");
  truncateSync(path, 2 ** 31);
  await expectRefusal(readModelFile(path), /limit is 2147483647/, "TOO_LARGE");
});

const blanks = gzipSync(Buffer.alloc(2 ** 20, " "));
const paddedBy = (megabytes) =>
  Buffer.concat([gzipSync(obj(solid)), ...Array(megabytes).fill(blanks), gzipSync("\nf 1 2 5\n")]);

test("gzip is read to its end, and refused if it is cut or expands past the limit", async () => {
  expect((await facetsAt(saved("large.gz", paddedBy(33)))).length).toBe(7);
  await expectRefusal(
    readModelFile(saved("cut.gz", paddedBy(0).subarray(0, 40))),
    /^gzip, the compressed data: unexpected end of file$/,
  );
  await expectRefusal(readModelFile(saved("bomb.gz", paddedBy(4000))), /limit is \d+/, "TOO_LARGE");
});

const TRIANGLE = [
  [0, 0, 0],
  [1, 0, 0],
  [0, 1, 0],
];
const corners = Float32Array.from(TRIANGLE.flat());
const gltfWith = (uri) =>
  JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 } }] }],
    accessors: [{ bufferView: 0, componentType: 5126, count: 3, type: "VEC3" }],
    bufferViews: [{ buffer: 0, byteLength: 36 }],
    buffers: [{ uri, byteLength: 36 }],
  });

for (const name of [
  "secret.bin",
  "model-2/a.bin",
  "model/a b.bin",
  "model/100%.bin",
  "model/ü 5%.bin",
  "model/c%20d.bin",
  "model/..e",
  "model/sub/f.bin",
]) {
  saved(name, corners);
}
for (const [link, target] of [
  ["model/out.bin", "secret.bin"],
  ["model/up", "."],
  ["model/in.bin", "model/sub/f.bin"],
  ["alias", "model"],
]) {
  symlinkSync(join(root, target), join(root, link));
}

test.each([
  "a b.bin",
  "a%20b.bin",
  "100%.bin",
  "ü 5%.bin",
  "%C3%BC%205%25.bin",
  "c%2520d.bin",
  "..e",
  "./sub/../sub/f.bin",
  "sub\\f.bin",
  "in.bin",
])("a glTF reaches %s in its folder", async (uri) => {
  saved("model/scene.gltf", gzipSync(`\ufeff${gltfWith(uri)}`));
  expect(await facetsAt(join(root, "alias/scene.gltf"))).toEqual([TRIANGLE]);
});

test.each([
  "../secret.bin",
  "../none.bin",
  "..\\secret.bin",
  "%2e%2e%2fsecret.bin",
  "sub/../../secret.bin",
  "../model-2/a.bin",
  "out.bin",
  "up/secret.bin",
  join(root, "secret.bin"),
  encodeURIComponent(join(root, "secret.bin")),
  pathToFileURL(join(root, "secret.bin")).href,
])("a glTF's reference %# does not leave its folder", (uri) =>
  expectRefusal(readModelFile(saved("model/scene.gltf", gltfWith(uri))), /outside the model's folder/),
);

test.each([
  ["none.bin", /none.bin": no such file or directory$/],
  ["c%20d.bin", /c%20d.bin": no such file or directory$/],
  ["%ff.bin", /%ff.bin": URI malformed$/],
  ["sub", /not a regular file/],
  ["a%00", /a%00/],
])("a glTF's reference to %s is refused by name", (uri, message) =>
  expectRefusal(readModelFile(saved("model/scene.gltf", gltfWith(uri))), message),
);
