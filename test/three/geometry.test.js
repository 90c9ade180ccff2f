import { raycast } from "carom";
import { shapeFromGeometry } from "carom/three";
import * as THREE from "three";
import { expect, test } from "vitest";
import { ENCODINGS, encoded, refusal } from "./scenes.js";

function cornersOf(shape) {
  const { positions, indices } = shape.toMeshData();
  return [...indices].map((vertex) => [...positions.subarray(3 * vertex, 3 * vertex + 3)]);
}

test.each(Object.entries(ENCODINGS))("a shape has the very corners that three.js reads from %s", (_, encoding) => {
  const torus = () => new THREE.TorusGeometry(0.6, 0.3, 3, 4);
  for (const geometry of [torus(), torus().toNonIndexed()]) {
    const { index, attributes } = encoded(geometry, encoding);
    const before = attributes.position.array.slice();
    const corners = Array.from({ length: 72 }, (_, i) =>
      new THREE.Vector3().fromBufferAttribute(attributes.position, index ? index.getX(i) : i).toArray(),
    );
    // biome-ignore format: start, count, and the corners that are drawn
    const ranges = [[0, Infinity, 0, 72], [6, 9, 6, 15], [4, 8, 4, 10], [60, 99, 60, 72], [9, 0, 0, 0], [90, 3, 0, 0]];
    for (const [start, count, from, to] of ranges) {
      geometry.setDrawRange(start, count);
      expect(cornersOf(shapeFromGeometry(geometry))).toEqual(corners.slice(from, to));
    }
    expect(attributes.position.array).toEqual(before);
  }
});

test("a unit cube in normalised Int16 with a stride of 4 is 2.5 below y = 3", () => {
  const quantised = (count) =>
    new THREE.InterleavedBufferAttribute(new THREE.InterleavedBuffer(new Int16Array(4 * count), 4), 3, 0, true);
  const drop = (body) => raycast(body, [0, 3, 0], [0, -1, 0]).distance;
  // A half lies between two steps, and three.js stores the upper one.
  expect(drop(shapeFromGeometry(encoded(new THREE.BoxGeometry(), quantised)))).toBe(3 - 16384 / 32767);
  expect(drop(shapeFromGeometry(encoded(new THREE.BoxGeometry(2, 2, 2), quantised)).at({ scale: 0.5 }))).toBe(2.5);
});

test.each(["f32", "interleaved"])("update takes the array of an attribute that is %s", (name) => {
  const geometry = encoded(new THREE.BoxGeometry(), ENCODINGS[name]);
  const shape = shapeFromGeometry(geometry, { volume: "obb" });
  shape.update(geometry.translate(0, 1, 0).attributes.position.array);
  expect(shape.bounds).toEqual({ min: [-0.5, 0.5, -0.5], max: [0.5, 1.5, 0.5] });
});

test("no positions are an empty shape, two coordinates lie in z = 0, and a spare vertex takes no part", () => {
  const geometry = new THREE.BufferGeometry();
  expect(shapeFromGeometry(geometry).triangleCount).toBe(0);
  geometry.setAttribute("position", new THREE.Float32BufferAttribute([0, 0, 1, 0, 0, 1, NaN, NaN], 2));
  expect(cornersOf(shapeFromGeometry(geometry)).flat()).toEqual([0, 0, 0, 1, 0, 0, 0, 1, 0]);
});

test("bad input is refused by name", () => {
  const box = () => new THREE.BoxGeometry();
  const onGpu = box().setAttribute("position", new THREE.GLBufferAttribute({}, 0, 3, 4, 24));
  expect(() => shapeFromGeometry(new THREE.Mesh())).toThrow(refusal("INVALID_INPUT", /BufferGeometry, but is a Mesh/));
  expect(() => shapeFromGeometry()).toThrow(refusal("INVALID_INPUT", /geometry/));
  expect(() => shapeFromGeometry(box().setIndex([0, 1, 70]))).toThrow(refusal("INVALID_INPUT", /24 vertices.*70/));
  expect(() => shapeFromGeometry(box().scale(NaN, 1, 1))).toThrow(refusal("INVALID_INPUT", /positions.*NaN/));
  expect(() => shapeFromGeometry(box(), { volume: "cube" })).toThrow(refusal("INVALID_INPUT", /volume/));
  expect(() => shapeFromGeometry(onGpu)).toThrow(refusal("UNSUPPORTED", /GPU/));
});
