// Turns the result of `findHull` into a shape's record: a Solid, and after it the Polytope with all its arrays. That
// adds the face normals, the vertex adjacency, the tables for hill climbing, and the facets (groups of nearly coplanar
// faces). The core is the hull less its rounding radius. A slot is an index into the items of packed lists. Support
// vertices are looked up in `cells`, a table of directions. A hub is a vertex with over HUB_VALENCE neighbours.
import { greater, lesser, ROUNDOFF, ROUNDOFF_F32, unitScale } from "../math/scalar";
import { distanceToSegment, Triangle, VEC3_BYTES, Vec3, vectorAt } from "../math/vector";
import { KIND_HULL, SOLID_BYTES } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Arena, NO_INDEX, takeArena, U32Array } from "../memory/u32-array";
import { unitNormal } from "../predicates/orientation";
import { cellCorner, cellCount } from "../shape/direction-grid";
import { facePlaneBytes, MAX_PLANES, writeFacePlane } from "../shape/face-planes";
import { HUB_VALENCE, MAX_LISTED, MAX_SCANNED, Polytope, SEED_CELL } from "../shape/polytope";
import { Solid } from "../shape/solid";
import { allocateLists, Hull, writeFans } from "./faces";
import { mergeFacets } from "./facets";

/** Facet tolerance. Rounding moves a point by up to 2 roundoffs of its size, and a plane of three by 3 times that. */
const FLAT_ROUNDOFFS: f64 = 16;
/** The most cells along a side of a table that has only seeds. */
const MAX_SEED_WIDTH: u32 = 28;
/** Up to this many vertices, a scan is quicker than a table. */
const MAX_WITHOUT_TABLE: u32 = 12;
/** The two records, the centre, the headers of the packed lists and all padding. */
const HEADER_BYTES: u32 = 400;
/** Covers the roundings of two unit vectors, of their distance and of a slope. */
const BULGE_ERROR: f64 = 32 * ROUNDOFF;

function vertexCountOf(hull: Hull): u32 {
  if (hull.faceCount === 0) return hull.least === hull.greatest ? 1 : 2;
  // Euler's formula.
  return hull.halfEdgeCount / 2 + 2 - hull.faceCount;
}

/** With 16 cells for each vertex, few cells have over four candidates. For seeds, one cell for each is enough. */
function gridWidthFor(vertexCount: u32): u32 {
  if (vertexCount > MAX_LISTED) return min(u32(sqrt(f64(vertexCount) / 2)), MAX_SEED_WIDTH);
  return vertexCount > MAX_WITHOUT_TABLE ? u32(sqrt(8 * f64(vertexCount))) : 0;
}

/** How many vertices `vertexPairs` has room for. */
function pairedCountFor(vertexCount: u32): u32 {
  return vertexCount > MAX_SCANNED ? 0 : vertexCount + (vertexCount & 1);
}

/** Allocates the arrays. There are no more facets than faces, and their boundaries have no more edges. */
function layOut(polytope: Polytope, hull: Hull, room: Arena): void {
  const vertexCount = vertexCountOf(hull);
  const faceCount = hull.faceCount;
  const slots = max<u32>(hull.halfEdgeCount, 2);
  const width = gridWidthFor(vertexCount);
  polytope.vertexCount = vertexCount;
  polytope.faceCount = faceCount;
  polytope.gridWidth = width;
  polytope.centre = vectorAt(room.bytes(VEC3_BYTES));
  polytope.vertices = room.bytes(vertexCount * VEC3_BYTES);
  polytope.vertexPairs = room.bytes(pairedCountFor(vertexCount) * VEC3_BYTES);
  polytope.neighbours = allocateLists(room, vertexCount, slots);
  polytope.cells = room.u32Array(cellCount(width));
  polytope.pointIndices = room.u32Array(vertexCount);
  polytope.edgeFaces = room.u32Array(slots);
  polytope.bulges = room.bytes(u32(vertexCount > HUB_VALENCE) * slots * sizeof<f32>());
  polytope.faceNormals = room.bytes(faceCount * VEC3_BYTES);
  polytope.facePlanes = room.bytes(facePlaneBytes(faceCount));
  polytope.faces = allocateLists(room, faceCount, slots);
  polytope.facetNormals = room.bytes(faceCount * VEC3_BYTES);
  polytope.facetBoundaries = allocateLists(room, faceCount, slots);
  polytope.vertexFacets = allocateLists(room, vertexCount, slots);
}

/** An upper bound on the bytes of the Solid and of all that `layOut` allocates. */
export function hullRecordBytes(hull: Hull): usize {
  const vertices = vertexCountOf(hull);
  const width = gridWidthFor(vertices);
  const perHalfEdge = vertices > HUB_VALENCE ? 6 : 5;
  const words = 3 * vertices + 2 * hull.faceCount + perHalfEdge * hull.halfEdgeCount + cellCount(width);
  const vectors = vertices + pairedCountFor(vertices) + 2 * hull.faceCount;
  return HEADER_BYTES + facePlaneBytes(hull.faceCount) + vectors * VEC3_BYTES + words * sizeof<u32>();
}

/** Copies the corners in the points' order. Returns each point's vertex index, or NO_INDEX if it is no corner. */
function writeVertices(polytope: Polytope, hull: Hull, room: Arena): U32Array {
  const vertexOf = room.u32Array(hull.pointCount).clear(hull.pointCount);
  vertexOf.set(hull.least, 0);
  vertexOf.set(hull.greatest, 0);
  for (let slot: u32 = 0; slot < hull.halfEdgeCount; slot++) vertexOf.set(hull.loops.item(slot), 0);
  let count: u32 = 0;
  for (let index: u32 = 0; index < hull.pointCount; index++) {
    if (vertexOf.at(index) === NO_INDEX) continue;
    polytope.vertex(count).copy(vectorAt(hull.points, index));
    polytope.pointIndices.set(count, index);
    vertexOf.set(index, count++);
  }
  if (count <= MAX_SCANNED) polytope.writeVertexPairs();
  assert(count === polytope.vertexCount);
  return vertexOf;
}

/** Sets the AABB, the core's size, and the centre: the mean of the vertices. */
function writeBounds(solid: Solid): void {
  const polytope = solid.polytope;
  const first = polytope.vertex(0);
  for (let axis: u32 = 0; axis < 3; axis++) {
    let low = first.at(axis);
    let high = low;
    let sum: f64 = 0;
    for (let index: u32 = 1; index < polytope.vertexCount; index++) {
      const value = polytope.vertex(index).at(axis);
      low = lesser(low, value);
      high = greater(high, value);
      sum += value - first.at(axis);
    }
    solid.min.setAt(axis, low - solid.radius + 0);
    solid.max.setAt(axis, high + solid.radius);
    solid.size.setAt(axis, 0.5 * (high - low));
    polytope.centre.setAt(axis, first.at(axis) + sum / f64(polytope.vertexCount));
    polytope.coordinateBound = greater(axis > 0 ? polytope.coordinateBound : 0, greater(-low, high));
  }
}

/** Writes the faces and their normals. Returns the face of each half-edge. */
function writeFaces(polytope: Polytope, hull: Hull, vertexOf: U32Array, room: Arena): U32Array {
  const faces = polytope.faces;
  const faceOf = room.u32Array(hull.halfEdgeCount);
  const triangle = take<Triangle>();
  for (let face: u32 = 0; face < hull.faceCount; face++) {
    const first = hull.loops.first(face);
    const length = hull.loops.length(face);
    faces.starts.set(face + 1, first + length);
    for (let slot = first; slot < first + length; slot++) {
      faces.items.set(slot, vertexOf.at(hull.loops.item(slot)));
      faceOf.set(slot, face);
    }
    for (let k: u32 = 0; k < 3; k++) triangle.corner(k).copy(polytope.vertex(faces.item(first + (k * length) / 3)));
    const normal = polytope.faceNormal(face);
    unitNormal(triangle, normal);
    // Adding 0 turns -0 into 0.
    normal.set(normal.x + 0, normal.y + 0, normal.z + 0);
    const height = unitScale(polytope.coordinateBound) * (normal.dot(triangle.a) - normal.dot(polytope.centre));
    if (hull.faceCount <= MAX_PLANES) writeFacePlane(polytope.facePlanes, face, normal, height);
  }
  return faceOf;
}

/** Goes round each vertex, from half-edge to half-edge. `leaving` has room for a u32 for each vertex. */
function writeNeighbours(polytope: Polytope, hull: Hull, faceOf: U32Array, leaving: U32Array): void {
  const faces = polytope.faces;
  const neighbours = polytope.neighbours;
  for (let slot: u32 = 0; slot < hull.halfEdgeCount; slot++) leaving.set(faces.item(slot), slot);
  let count: u32 = 0;
  for (let vertex: u32 = 0; vertex < polytope.vertexCount; vertex++) {
    if (polytope.vertexCount === 2) neighbours.items.set(count++, 1 - vertex);
    for (let slot = leaving.at(vertex); hull.faceCount > 0; ) {
      const twin = hull.twins.at(slot);
      polytope.edgeFaces.set(count, faceOf.at(slot));
      neighbours.items.set(count++, faces.item(twin));
      slot = faces.after(faceOf.at(twin), twin);
      if (slot === leaving.at(vertex)) break;
    }
    neighbours.starts.set(vertex + 1, count);
  }
}

/** Fills `bulges` for a range of a hub's slots and its halves. `directions` has the unit edge vectors from `low` on. */
function writeBulges(polytope: Polytope, directions: usize, low: u32, high: u32): void {
  if (high - low < 2) return;
  const middle = (low + high) >> 1;
  // The greatest distance of the range's directions from the chord between its first and its last.
  let bulge: f64 = 0;
  for (let i: u32 = 1; i < high - low; i++) {
    const distance = distanceToSegment(vectorAt(directions, i), vectorAt(directions), vectorAt(directions, high - low));
    bulge = greater(bulge, distance);
  }
  store<f32>(polytope.bulges + middle * sizeof<f32>(), f32((bulge + BULGE_ERROR) * (1 + 2 * f64(ROUNDOFF_F32))));
  writeBulges(polytope, directions, low, middle);
  writeBulges(polytope, directions + (middle - low) * VEC3_BYTES, middle, high);
}

/** Writes the hubs' `bulges` and the table of directions. `directions` has room for a vector for each vertex. */
function writeClimbTables(polytope: Polytope, directions: usize): void {
  const neighbours = polytope.neighbours;
  const direction = take<Vec3>();
  for (let hub: u32 = 0; hub < polytope.vertexCount; hub++) {
    const first = neighbours.first(hub);
    const length = neighbours.length(hub);
    if (length <= HUB_VALENCE) continue;
    for (let i: u32 = 0; i < length; i++) {
      const neighbour = polytope.vertex(neighbours.item(first + i));
      vectorAt(directions, i).setDifference(neighbour, polytope.vertex(hub)).normalize();
    }
    writeBulges(polytope, directions, first, first + length - 1);
  }
  const count = cellCount(polytope.gridWidth);
  polytope.cells.clear(count);
  if (polytope.vertexCount <= MAX_LISTED) return;
  for (let i: u32 = 0, top: u32 = 0; i < count; i++) {
    // One sign of z after the other, so that each climb starts near its end.
    const cell = ((2 * i) % count) + u32(2 * i >= count);
    cellCorner(cell, 0, polytope.gridWidth, direction);
    top = polytope.climb(direction.x, direction.y, direction.z, top);
    polytope.cells.set(cell, SEED_CELL + top);
  }
}

/** Fills a block of `hullRecordBytes`. This overwrites `hull`, which cannot be used again. */
export function writeHullRecord(solid: Solid, hull: Hull, radius: f64): void {
  const mark = scratchMark();
  const record = takeArena(changetype<usize>(solid) + SOLID_BYTES);
  const polytope = changetype<Polytope>(record.bytes(offsetof<Polytope>()));
  layOut(polytope, hull, record);
  assert(record.top <= changetype<usize>(solid) + hullRecordBytes(hull));
  solid.kind = KIND_HULL;
  solid.radius = radius;
  solid.polytope = polytope;
  const room = takeArena(hull.spare);
  const vertexOf = writeVertices(polytope, hull, room);
  writeBounds(solid);
  const faceOf = writeFaces(polytope, hull, vertexOf, room);
  writeNeighbours(polytope, hull, faceOf, vertexOf);
  writeClimbTables(polytope, room.top);
  const adjacentFaces = hull.twins;
  for (let slot: u32 = 0; slot < hull.halfEdgeCount; slot++) adjacentFaces.set(slot, faceOf.at(adjacentFaces.at(slot)));
  const rounding = f64(ROUNDOFF_F32) * 2 * solid.size.maxAbs() + ROUNDOFF * polytope.coordinateBound;
  mergeFacets(polytope, adjacentFaces, FLAT_ROUNDOFFS * rounding, room);
  rewind(mark);
}

export function hullVertexCount(solid: Solid): u32 {
  return solid.polytope.vertexCount;
}

/** Copies the core's vertices and triangles, and returns the number of triangles. */
export function writeHullMesh(solid: Solid, positions: usize, indices: U32Array): u32 {
  const polytope = solid.polytope;
  memory.copy(positions, polytope.vertices, polytope.vertexCount * VEC3_BYTES);
  return writeFans(polytope.faces, polytope.faceCount, indices);
}
