// Triangle meshes as a source of elements: the record, the layout of a leaf, and what elements.ts calls for a mesh.
//
// Vertices stay as the caller gave them, in f32 or in f64. A leaf is one cache line: four triples of vertex numbers,
// then the four triangles' ids. A short leaf repeats its last triangle, so all four lanes are safe to read.

import { high2, low2, lowHalves, max2, max4, min2, min4, mul2, mul4, sub2, sub4 } from "../../math/lanes";
import { Triangle, Vec3 } from "../../math/vector";
import { MAX_COORDINATE } from "../../memory/limits";
import { KIND_ELEMENT_SET, MESH_BYTES } from "../../memory/records";
import { NOT_FOUND } from "../../memory/results";
import { Body, Shape } from "../../shape/shape";
import { CORNER_B, ElementSet, elementSetOf, SOURCE_MESH_F32, SOURCE_MESH_F64, storeCorner } from "../element-set";
import { laneOf, leafOffset } from "../link";
import { LANE_BYTES, setAabbWithSlack } from "../node";
import { Traversal } from "../traversal-stack";

export const TRIPLE_BYTES: u32 = 12;
export const LEAF_IDS: u32 = 48;

/** The address of a triangle's three vertex numbers. */
export function triangleIn(leaf: usize, lane: u32): usize {
  return leaf + lane * TRIPLE_BYTES;
}

export function vertexOf(triangle: usize, corner: u32): u32 {
  return load<u32>(triangle + corner * sizeof<u32>());
}

/** The caller's number for a triangle. */
export function triangleId(leaf: usize, lane: u32): u32 {
  return load<u32>(leaf + lane * LANE_BYTES, LEAF_IDS);
}

@unmanaged
export class Mesh extends ElementSet {
  /** Packed xyz. They are read 16 bytes at a time, so 8 spare bytes follow them. */
  positions: usize;
  /** A bit for each vertex that some triangle has. */
  usedVertices: usize;
  vertexCount: u32;
  // Derived data from mesh/adjacency.ts. It is there only once the bindings have asked for it since the last update.
  welded: usize;
  owners: usize;
  // Likewise, from classify.ts, facing.ts and exposed.ts in mesh/. `exposed` is 0 if no face is buried.
  solidity: usize;
  facings: usize;
  exposed: usize;

  get triangleCount(): u32 {
    return this.elementCount;
  }

  leaf(link: u32): usize {
    return this.leaves + leafOffset(link);
  }

  /** The address of an element's three vertex numbers. @inline */
  triple(element: u32): usize {
    return triangleIn(this.leaf(element), laneOf(element));
  }

  /** The lowest-numbered vertex at the same position. @inline */
  weldedVertex(vertex: u32): u32 {
    return load<u32>(this.welded + vertex * sizeof<u32>());
  }

  /** @inline */
  isUsed(vertex: u32): bool {
    return ((load<u8>(this.usedVertices + (vertex >> 3)) >> u8(vertex & 7)) & 1) !== 0;
  }

  /** @inline */
  loadVertex(vertex: u32, out: Vec3): void {
    if (this.isF64) loadMeshVertex<f64>(this, vertex, out);
    else loadMeshVertex<f32>(this, vertex, out);
  }

  /** The triangle whose three vertex numbers are at an address. */
  loadTriangle(triple: usize, out: Triangle): void {
    if (this.isF64) loadCorners<f64>(this, triple, out);
    else loadCorners<f32>(this, triple, out);
  }
}

/** For code that needs shared vertices, which no other source has. @inline */
export function asMesh(set: ElementSet): Mesh {
  assert(set.source === SOURCE_MESH_F32 || set.source === SOURCE_MESH_F64, "the element set is no mesh");
  return changetype<Mesh>(set);
}

export function meshOf(body: Body): Mesh {
  return asMesh(elementSetOf(body));
}

/** @inline */
function loadMeshVertex<T>(mesh: Mesh, vertex: u32, out: Vec3): void {
  const at = vertexAddress<T>(mesh, vertex);
  out.set(f64(load<T>(at)), f64(load<T>(at, sizeof<T>())), f64(load<T>(at, 2 * sizeof<T>())));
}

/** @inline */
export function loadCorners<T>(mesh: Mesh, triple: usize, out: Triangle): void {
  loadMeshVertex<T>(mesh, vertexOf(triple, 0), out.a);
  loadMeshVertex<T>(mesh, vertexOf(triple, 1), out.b);
  loadMeshVertex<T>(mesh, vertexOf(triple, 2), out.c);
}

/** @inline */
function vertexAddress<T>(mesh: Mesh, vertex: u32): usize {
  return mesh.positions + usize(vertex) * 3 * sizeof<T>();
}

/** A vertex of type T in the BVH's frame, (point - origin) × scale, as f32 xyz. Relative error: about 2^-24. @inline */
export function inFrame<T>(mesh: Mesh, vertex: u32): v128 {
  const at = vertexAddress<T>(mesh, vertex);
  if (sizeof<T>() === sizeof<f32>()) return mul4(sub4(v128.load(at), mesh.originLanes), mesh.scaleLanes);
  const origin = changetype<usize>(mesh.origin);
  const scale = f64x2.splat(mesh.scale);
  const xy = mul2(sub2(v128.load(at), v128.load(origin)), scale);
  const z = mul2(sub2(v128.load64_zero(at, 16), v128.load64_zero(origin, 16)), scale);
  return lowHalves(f32x4.demote_f64x2_zero(xy), f32x4.demote_f64x2_zero(z));
}

/** `inFrame`, with the mesh's fields in registers. The engine would read them again for each vertex. @inline */
function gatherCornerF32(positions: usize, origin: v128, scale: v128, vertices: usize, out: usize): void {
  const v0 = mul4(sub4(v128.load(positions + load<u32>(vertices) * TRIPLE_BYTES), origin), scale);
  const v1 = mul4(sub4(v128.load(positions + load<u32>(vertices, TRIPLE_BYTES) * TRIPLE_BYTES), origin), scale);
  const v2 = mul4(sub4(v128.load(positions + load<u32>(vertices, 2 * TRIPLE_BYTES) * TRIPLE_BYTES), origin), scale);
  const v3 = mul4(sub4(v128.load(positions + load<u32>(vertices, 3 * TRIPLE_BYTES) * TRIPLE_BYTES), origin), scale);
  storeCorner(out, v0, v1, v2, v3);
}

/** Writes a leaf's packet: rows x, y and z of each corner, in the frame, with a lane for each triangle. */
export function gatherF64(mesh: Mesh, link: u32, packet: usize): void {
  const leaf = mesh.leaf(link);
  for (let corner: u32 = 0; corner < 3; corner++) {
    const v0 = inFrame<f64>(mesh, vertexOf(triangleIn(leaf, 0), corner));
    const v1 = inFrame<f64>(mesh, vertexOf(triangleIn(leaf, 1), corner));
    const v2 = inFrame<f64>(mesh, vertexOf(triangleIn(leaf, 2), corner));
    const v3 = inFrame<f64>(mesh, vertexOf(triangleIn(leaf, 3), corner));
    storeCorner(packet + corner * CORNER_B, v0, v1, v2, v3);
  }
}

/** @inline */
export function gatherF32(mesh: Mesh, link: u32, packet: usize): void {
  const leaf = mesh.leaf(link);
  const positions = mesh.positions;
  const origin = mesh.originLanes;
  const scale = mesh.scaleLanes;
  gatherCornerF32(positions, origin, scale, leaf, packet);
  gatherCornerF32(positions, origin, scale, leaf + 4, packet + CORNER_B);
  gatherCornerF32(positions, origin, scale, leaf + 8, packet + 2 * CORNER_B);
}

/** @inline */
export function fitLeaf<T>(mesh: Mesh, link: u32, slot: usize): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let triple = mesh.leaf(link), end = triple + LEAF_IDS; triple < end; triple += TRIPLE_BYTES) {
    const a = inFrame<T>(mesh, vertexOf(triple, 0));
    const b = inFrame<T>(mesh, vertexOf(triple, 1));
    const c = inFrame<T>(mesh, vertexOf(triple, 2));
    low = min4(low, min4(min4(a, b), c));
    high = max4(high, max4(max4(a, b), c));
  }
  setAabbWithSlack(slot, low, high);
}

/** Reads a word of each of a triangle's vertices, to bring them into the cache. @inline */
function touchTriangle(positions: usize, vertexBytes: u32, triangle: usize): u32 {
  const first = load<u32>(positions + vertexBytes * vertexOf(triangle, 0));
  const second = load<u32>(positions + vertexBytes * vertexOf(triangle, 1), 4);
  return first ^ second ^ load<u32>(positions + vertexBytes * vertexOf(triangle, 2), 8);
}

/** Reads each leaf, and then its first and last triangles, which have nearly all its vertices. */
export function prefetchLeaves(mesh: Mesh, start: usize, end: usize): u32 {
  const leaves = mesh.leaves;
  const positions = mesh.positions;
  const vertexBytes: u32 = mesh.isF64 ? 24 : 12;
  let bits: u32 = 0;
  for (let at = start; at < end; at += sizeof<usize>())
    bits ^= load<u32>(leaves + leafOffset(load<Traversal>(at).link));
  for (let at = start; at < end; at += sizeof<usize>()) {
    const leaf = leaves + leafOffset(load<Traversal>(at).link);
    bits ^= touchTriangle(positions, vertexBytes, leaf) ^ touchTriangle(positions, vertexBytes, triangleIn(leaf, 3));
  }
  return bits;
}

export function startMesh(mesh: Mesh, vertexCount: u32, triangleCount: u32, usedVertices: usize): void {
  assert(offsetof<Mesh>() <= usize(MESH_BYTES));
  memory.fill(changetype<usize>(mesh), 0, MESH_BYTES);
  mesh.kind = KIND_ELEMENT_SET;
  mesh.cornerCount = 3;
  mesh.elementCount = triangleCount;
  mesh.leafMask = leafOffset(u32.MAX_VALUE);
  mesh.vertexCount = vertexCount;
  mesh.usedVertices = usedVertices;
  memory.fill(usedVertices, 0, (vertexCount + 7) >> 3);
}

/** Writes 0, 1, 2 and so on: the indices of a mesh that has none. */
export function writeSequentialIndices(indices: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(indices + i * sizeof<u32>(), i);
}

/** Fills `usedVertices`. Returns the position of the first index that is out of range, or NOT_FOUND. */
export function markUsedVertices(mesh: Mesh, indices: usize): i32 {
  const vertexCount = mesh.vertexCount;
  const bits = mesh.usedVertices;
  for (let i: u32 = 0, count = mesh.triangleCount * 3; i < count; i++) {
    const vertex = load<u32>(indices + i * sizeof<u32>());
    if (vertex >= vertexCount) return i;
    const byte = bits + (vertex >> 3);
    store<u8>(byte, u32(load<u8>(byte)) | (1 << (vertex & 7)));
  }
  return NOT_FOUND;
}

/** Two successive coordinates, as f64x2. @inline */
function pairAt<T>(address: usize): v128 {
  return sizeof<T>() === sizeof<f32>() ? f64x2.promote_low_f32x4(v128.load64_zero(address)) : v128.load(address);
}

function fitBounds<T>(mesh: Mesh): i32 {
  const limit = f64x2.splat(MAX_COORDINATE);
  let minXY = f64x2.splat(mesh.triangleCount > 0 ? Infinity : 0);
  let minYZ = minXY;
  let maxXY = sub2(f64x2.splat(0), minXY);
  let maxYZ = maxXY;
  for (let vertex: u32 = 0, count = mesh.vertexCount; vertex < count; vertex++) {
    if (!mesh.isUsed(vertex)) continue;
    const xy = pairAt<T>(vertexAddress<T>(mesh, vertex));
    const yz = pairAt<T>(vertexAddress<T>(mesh, vertex) + sizeof<T>());
    if (i64x2.bitmask(v128.and(f64x2.le(f64x2.abs(xy), limit), f64x2.le(f64x2.abs(yz), limit))) !== 3) return vertex;
    minXY = min2(minXY, xy);
    minYZ = min2(minYZ, yz);
    maxXY = max2(maxXY, xy);
    maxYZ = max2(maxYZ, yz);
  }
  mesh.min.set(low2(minXY), low2(minYZ), high2(minYZ));
  mesh.max.set(low2(maxXY), low2(maxYZ), high2(maxYZ));
  mesh.chooseFrame();
  return NOT_FOUND;
}

/** Gives the mesh its positions, bounds and frame. Returns the first used vertex out of range, or NOT_FOUND. */
export function setPositions(mesh: Mesh, positions: usize, isF64: bool): i32 {
  mesh.positions = positions;
  mesh.isF64 = isF64;
  mesh.source = isF64 ? SOURCE_MESH_F64 : SOURCE_MESH_F32;
  mesh.orientedBoxes = 0;
  mesh.hull = changetype<Shape>(0);
  mesh.spheres = 0;
  return isF64 ? fitBounds<f64>(mesh) : fitBounds<f32>(mesh);
}
