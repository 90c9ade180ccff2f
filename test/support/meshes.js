// A mesh here is { positions, indices }, as MeshShape takes it. A triangle is a list of three points.
import { IDENTITY, transform } from "./poses.js";
import { add, chunks, lerp, repeat, times, unit } from "./vectors.js";

/** As `rows.flat()`, which is many times as slow. */
function flat(rows) {
  const items = [];
  for (const row of rows) {
    if (Array.isArray(row)) for (const item of row) items.push(item);
    else items.push(row);
  }
  return items;
}

export const meshOf = (vertices, faces) => ({
  positions: new Float64Array(flat(vertices)),
  indices: new Uint32Array(flat(faces)),
});

/** Every triangle gets three vertices of its own. */
export const soupOf = (triangles) =>
  meshOf(
    flat(triangles),
    repeat(3 * triangles.length, (i) => i),
  );

export const verticesOf = (mesh, pose = IDENTITY) => chunks(mesh.positions, 3).map((point) => transform(pose, point));

export function trianglesOf(mesh, pose = IDENTITY) {
  const vertices = verticesOf(mesh, pose);
  return chunks(mesh.indices, 3).map((face) => face.map((index) => vertices[index]));
}

export const mapVertices = (mesh, move) => meshOf(verticesOf(mesh).map(move), [...mesh.indices]);
/** The mesh with a pose worked into its coordinates. */
export const baked = (mesh, pose) => mapVertices(mesh, (point) => transform(pose, point));
export const inSinglePrecision = (mesh) => ({ ...mesh, positions: Float32Array.from(mesh.positions) });

/** The positions among other numbers, which no query may read. The array ends with the last coordinate. */
export function interleaved({ positions, indices }, stride, offset) {
  const padded = new positions.constructor(offset + stride * (positions.length / 3 - 1) + 3).fill(777);
  for (const [i, point] of chunks(positions, 3).entries()) padded.set(point, offset + stride * i);
  return { positions: padded, indices, stride, offset };
}

/** A polygon as triangles round its first corner. */
export const fan = (corners) => repeat(corners.length - 2, (i) => [corners[0], corners[i + 1], corners[i + 2]]);

/** Closed and facing outwards. Two triangles each for -x, +x, -y, +y, -z and +z, in that order. */
export function boxMesh(min, max) {
  const corners = repeat(8, (bits) => repeat(3, (axis) => ((bits >> axis) & 1 ? max : min)[axis]));
  const sides = chunks([0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6], 4);
  return meshOf(corners, sides.flatMap(fan));
}

export const cubeMesh = (low, high) => boxMesh([low, low, low], [high, high, high]);

/** A unit sphere of 8 * 4^splits triangles, closed and facing outwards. With no splits it is the octahedron. */
export function sphereMesh(splits) {
  const vertices = chunks([1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1], 3);
  let faces = chunks([0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5], 3);
  const middles = new Map();
  function middle(i, j) {
    const key = `${Math.min(i, j)} ${Math.max(i, j)}`;
    if (!middles.has(key)) middles.set(key, vertices.push(unit(lerp(vertices[i], vertices[j], 0.5))) - 1);
    return middles.get(key);
  }
  for (let round = 0; round < splits; round++) {
    faces = faces.flatMap(([a, b, c]) => {
      const [ab, bc, ca] = [middle(a, b), middle(b, c), middle(c, a)];
      return chunks([a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca], 3);
    });
  }
  return meshOf(vertices, faces);
}

/** A dented sphere. Every ray from the origin still crosses it once. */
export const bumpySphere = (random, splits) =>
  mapVertices(sphereMesh(splits), (point) => times(point, random.between(0.8, 1.2)));

/**
 * Unit squares from (0, 0) to (cells, cells), facing +z. The square at (x, y) is triangle 2 * (y * cells + x), below
 * its rising diagonal, and the next one above it.
 */
export function gridMesh(cells, height = () => 0) {
  const row = cells + 1;
  const positions = new Float64Array(3 * row * row);
  const indices = new Uint32Array(6 * cells * cells);
  for (let y = 0; y < row; y++) {
    for (let x = 0; x < row; x++) {
      const i = y * row + x;
      positions.set([x, y, height(x, y)], 3 * i);
      if (x < cells && y < cells) indices.set([i, i + 1, i + row + 1, i, i + row + 1, i + row], 6 * (y * cells + x));
    }
  }
  return { positions, indices };
}

/** Loose triangles in general position, about the cube from -1 to 1. */
export function randomSoup(random, count, extent = 0.4) {
  const triangleAround = (centre) => repeat(3, () => add(centre, random.point(extent)));
  return soupOf(repeat(count, () => triangleAround(random.point())));
}

/** Loose triangles on a lattice of halves: many touch or share a plane, and a fifth or more have no area. */
export function latticeSoup(random, count) {
  function triangle(i) {
    const centre = random.gridPoint(2);
    const [a, b, c] = repeat(3, () => times(add(centre, random.gridPoint(1)), 0.5));
    if (i % 10 === 3) return [a, a, a];
    return i % 10 === 7 ? [a, b, lerp(a, b, 0.5)] : [a, b, c];
  }
  return soupOf(repeat(count, triangle));
}

/** Triangles from 2^-80 to 2^80 in size, each as far from the origin as it is large. No even split suits them. */
export function unbalancedSoup(random) {
  const triangleOfSize = (size) => repeat(3, () => times(add([1, 1, 1], random.point(0.9)), size));
  return soupOf(repeat(161, (i) => triangleOfSize(2 ** (i - 80))));
}

/** One triangle, many times over. */
export const copiesOf = (triangle, count) =>
  meshOf(
    triangle,
    repeat(3 * count, (i) => i % 3),
  );

/** Several meshes as one. */
export function joined(...meshes) {
  const [vertices, faces] = [[], []];
  for (const mesh of meshes) {
    faces.push([...mesh.indices].map((index) => index + vertices.length));
    vertices.push(...verticesOf(mesh));
  }
  return meshOf(vertices, faces);
}

/** The mesh with each face, a list of three indices, replaced. An empty list drops it. */
export const mapFaces = (mesh, change) => meshOf(verticesOf(mesh), chunks(mesh.indices, 3).map(change));
