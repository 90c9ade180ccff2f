// A mesh as the files that exporters write.
import { type Mesh, triangleCount } from "./meshes.js";

type Bytes = Uint8Array<ArrayBuffer>;

const textOf = (lines: string[]): Bytes => new TextEncoder().encode(`${lines.join("\n")}\n`);

const verticesOf = ({ positions }: Mesh, spell: (value: number) => string): string[] =>
  Array.from({ length: positions.length / 3 }, (_, v) =>
    Array.from(positions.slice(3 * v, 3 * v + 3), spell).join(" "),
  );

const facesOf = (mesh: Mesh): number[][] =>
  Array.from({ length: triangleCount(mesh) }, (_, t) => Array.from(mesh.indices.slice(3 * t, 3 * t + 3)));

export function obj(mesh: Mesh, spell: (value: number) => string): Bytes {
  const vertices = verticesOf(mesh, spell).map((vertex) => `v ${vertex}`);
  return textOf([...vertices, ...facesOf(mesh).map((face) => `f ${face.map((v) => v + 1).join(" ")}`)]);
}

export function textStl(mesh: Mesh): Bytes {
  const vertices = verticesOf(mesh, (value) => value.toExponential(6));
  const facets = facesOf(mesh).map((face) => {
    const corners = face.map((v) => `      vertex ${vertices[v]}\n`).join("");
    return `  facet normal 0.000000e+0 0.000000e+0 1.000000e+0\n    outer loop\n${corners}    endloop\n  endfacet`;
  });
  return textOf(["solid mesh", ...facets, "endsolid mesh"]);
}

export function binaryStl(mesh: Mesh): Bytes {
  const bytes = Buffer.alloc(84 + 50 * triangleCount(mesh));
  bytes.writeUInt32LE(triangleCount(mesh), 80);
  for (const [corner, v] of mesh.indices.entries()) {
    const at = 96 + 50 * Math.floor(corner / 3) + 12 * (corner % 3);
    for (let axis = 0; axis < 3; axis++) bytes.writeFloatLE(mesh.positions[3 * v + axis], at + 4 * axis);
  }
  return new Uint8Array(bytes);
}

const plyHeader = (mesh: Mesh, format: string): string[] => [
  "ply",
  `format ${format} 1.0`,
  `element vertex ${mesh.positions.length / 3}`,
  ...["x", "y", "z"].map((axis) => `property float ${axis}`),
  `element face ${triangleCount(mesh)}`,
  "property list uchar int vertex_indices",
  "end_header",
];

export function textPly(mesh: Mesh): Bytes {
  const faces = facesOf(mesh).map((face) => `3 ${face.join(" ")}`);
  return textOf([...plyHeader(mesh, "ascii"), ...verticesOf(mesh, (value) => value.toFixed(6)), ...faces]);
}

export function binaryPly(mesh: Mesh): Bytes {
  const faces = Buffer.alloc(13 * triangleCount(mesh), 3);
  for (const [corner, v] of mesh.indices.entries()) faces.writeInt32LE(v, 4 * corner + Math.floor(corner / 3) + 1);
  const vertices = new Uint8Array(Float32Array.from(mesh.positions).buffer);
  return new Uint8Array(Buffer.concat([textOf(plyHeader(mesh, "binary_little_endian")), vertices, faces]));
}
