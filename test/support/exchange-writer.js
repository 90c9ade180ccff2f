// What the writers of IFC and STEP files share, and the measures of the parts that come back.
import { expect } from "vitest";

export const real = (value) =>
  value
    .toExponential()
    .replace(/^(-?\d)e/, "$1.e")
    .replace("e", "E");
export const reals = (values) => `(${values.map(real)})`;
export const bytesOf = (text) => new TextEncoder().encode(text);

export class InstanceWriter {
  lines = [];

  constructor(schema) {
    this.schema = schema;
  }

  /** Returns the reference to it. */
  add(instance) {
    return `#${this.lines.push(instance)}`;
  }

  /** The instance #n is on line n + 7. */
  get text() {
    return [
      "ISO-10303-21;",
      "HEADER;",
      "FILE_DESCRIPTION((''),'2;1');",
      "FILE_NAME('','2020-01-01T00:00:00',(''),(''),'','','');",
      `FILE_SCHEMA(('${this.schema}'));`,
      "ENDSEC;",
      "DATA;",
      ...this.lines.map((line, i) => `#${i + 1}=${line};`),
      "ENDSEC;",
      "END-ISO-10303-21;\n",
    ].join("\n");
  }

  get bytes() {
    return bytesOf(this.text);
  }
}

/** The faces of the box from `at` to `at + size`, anticlockwise from outside. */
export function boxFaces(size, at = [0, 0, 0]) {
  const corner = (bits) => at.map((start, axis) => start + ((bits >> axis) & 1) * size[axis]);
  return ["0231", "4576", "0154", "2673", "0462", "1375"].map((face) => [...face].map(corner));
}

/** The posed corners of each triangle, less `origin`, anticlockwise from outside. */
export function trianglesOf({ positions, indices, matrix: m }, origin = [0, 0, 0]) {
  const posed = (vertex) =>
    origin.map((start, row) =>
      [0, 1, 2].reduce((sum, k) => sum + m[4 * k + row] * positions[3 * vertex + k], m[12 + row] - start),
    );
  const order = tripleProduct([0, 4, 8].map((at) => m.slice(at, at + 3))) < 0 ? [0, 2, 1] : [0, 1, 2];
  return Array.from({ length: indices.length / 3 }, (_, i) => order.map((corner) => posed(indices[3 * i + corner])));
}

const tripleProduct = ([a, b, c]) =>
  a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);

export const volumeOf = (part, origin) => trianglesOf(part, origin).reduce((sum, t) => sum + tripleProduct(t) / 6, 0);

/** The least x, y and z, then the greatest. */
export function extentOf(part, origin) {
  const corners = trianglesOf(part, origin).flat();
  return [Math.min, Math.max].flatMap((pick) =>
    [0, 1, 2].map((k) => corners.map((p) => p[k]).reduce((a, b) => pick(a, b))),
  );
}

/** By vertex numbers alone: each edge is run through as often one way as the other. */
export function isClosed({ indices }) {
  const edges = (step) =>
    Array.from(indices, (_, i) => [indices[i], indices[i - (i % 3) + ((i + step) % 3)]].join()).sort();
  return edges(1).join(" ") === edges(2).join(" ");
}

export function expectNear(actual, expected, tolerance) {
  const error = Math.max(...expected.map((value, i) => Math.abs(actual[i] - value)));
  expect(error, `${actual} against ${expected}`).toBeLessThanOrEqual(tolerance);
}

export async function expectRefusal(promise, code, message) {
  await expect(promise).rejects.toMatchObject({ name: "CaromError", code, message: expect.stringMatching(message) });
}
