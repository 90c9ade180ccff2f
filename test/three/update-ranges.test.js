import { raycast } from "carom";
import { accelerateRaycast, worldFromObject } from "carom/three";
import * as THREE from "three";
import { expect, test } from "vitest";
import { expectNoFaults } from "../support/expectations.js";
import { seededRandom } from "../support/random.js";
import { repeat } from "../support/vectors.js";
import { down, ENCODINGS, encoded, material, moveVertices, refusal, upload } from "./scenes.js";

const TILES = 100;

/** A row of level triangles, each of which has a height of its own. `heights` is what the library says they are. */
function tiles(encoding) {
  const corners = (i, y) => [
    [i / 128, y, 0],
    [(i + 1) / 128, y, 0],
    [i / 128, y, 1],
  ];
  const geometry = new THREE.BufferGeometry().setAttribute(
    "position",
    new THREE.Float32BufferAttribute(repeat(TILES, (i) => corners(i, 0)).flat(2), 3),
  );
  const mesh = new THREE.Mesh(encoded(geometry, encoding), material());
  const { position } = geometry.attributes;
  const undo = accelerateRaycast(mesh);
  const mirror = worldFromObject(mesh);
  const xOf = (i) => (i + 0.25) / 128;
  return {
    position,
    buffer: position.data ?? position,
    mirror,
    lift: (i, y) => moveVertices(position, 3 * i, 3, (vertex) => corners(i, y)[vertex % 3]),
    write: (i, y) => repeat(3, (corner) => position.setY(3 * i + corner, y)),
    byRaycaster: (i) => down(xOf(i), 0.25).intersectObject(mesh)[0]?.point.y,
    byWorld: (i) => raycast(mirror.world, [xOf(i), 3, 0.25], [0, -1, 0])?.point[1],
    dispose: () => [undo(), mirror.dispose()],
  };
}

const NAMES = ["f32", "f64", "four to a vertex", "half floats", "interleaved"];

test.each(NAMES)("only the ranges of %s are read, before an upload and after it", (name) => {
  const { position, mirror, lift, write, byRaycaster, byWorld, dispose } = tiles(ENCODINGS[name]);
  write(50, 0.5);
  for (const [round, y] of [0.25, 2, -1].entries()) {
    lift(3, y);
    if (round > 0) upload(position);
    if (round > 1) lift(4, y);
    mirror.sync();
    for (const heightOf of [byRaycaster, byWorld]) {
      expect([3, 4, 50].map(heightOf)).toEqual([y, round > 1 ? y : 0, 0].map((value) => expect.closeTo(value, 12)));
    }
  }
  dispose();
});

test.each(NAMES)("no order of edits, ranges, uploads and rays leaves %s stale", (name) => {
  const random = seededRandom(8);
  const { position, buffer, mirror, lift, write, byRaycaster, byWorld, dispose } = tiles(ENCODINGS[name]);
  const stride = buffer.stride ?? buffer.itemSize;
  const addRange = (i) => buffer.addUpdateRange(3 * i * stride, 3 * stride);
  const announce = () => Object.assign(position, { needsUpdate: true });
  const edited = [];
  const check = () => {
    mirror.sync();
    const wrong = edited
      .splice(0)
      .find((i) => [byRaycaster, byWorld].some((heightOf) => !(Math.abs(heightOf(i) - position.getY(3 * i)) < 1e-9)));
    return wrong === undefined ? "" : `tile ${wrong} is stale`;
  };
  const FRAMES = [
    (i, y) => lift(i, y),
    (i, y) => [write(i, y), announce()],
    (i, y) => [write(i, y), announce(), addRange(i), upload(position)],
    (i, y) => [write(i, y), addRange(i), announce(), announce()],
    (i, y) => [write(i, y), buffer.addUpdateRange(0, buffer.array.length), announce()],
    // A ray between the range and `needsUpdate`, when the list holds nothing of the edits before.
    (i, y) => {
      upload(position);
      addRange(i);
      const fault = check();
      write(i, y);
      announce();
      return fault;
    },
  ];
  expectNoFaults(
    repeat(200, (step) => step),
    () => {
      const i = random.integer(0, TILES - 1);
      const result = random.pick(FRAMES)(i, random.integer(-8, 8) / 4);
      edited.push(i);
      if (random.integer(0, 1)) upload(position);
      return (typeof result === "string" && result) || (random.integer(0, 1) ? check() : "");
    },
  );
  dispose();
});

test("a bad vertex in a range leaves the world as it was, and the good ones count once it is mended", () => {
  const { mirror, lift, byWorld, dispose } = tiles(ENCODINGS.f32);
  lift(1, 1);
  lift(2, NaN);
  expect(() => mirror.sync()).toThrow(refusal("INVALID_INPUT", /in the Mesh .*NaN/));
  expect([1, 2].map(byWorld)).toEqual([0, 0]);
  lift(2, 2);
  mirror.sync();
  expect([1, 2].map(byWorld)).toEqual([1, 2]);
  dispose();
});
