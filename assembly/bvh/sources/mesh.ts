// Triangle meshes as a source of elements: the record, the layout of a leaf, and what elements.ts calls for a mesh.
//
// Vertices stay as the caller gave them, in f32 or in f64. A leaf is four packed triangles. A short leaf repeats its
// last one, so all four lanes are safe to read. A packed triangle has as many bits for each number as the mesh needs,
// and takes `laneBytes`: for a closed mesh, 8 up to 65,000 triangles, 9 to 260,000, and 10 to a million.
// From its lowest bit on:
//
//   | vertex 0 | vertex 1 | unused | vertex 2 | id |
//
// So its first 8 bytes hold the first two numbers, and its last 8 bytes the other two.

import { lowHalves, max4, min4, mul2, mul4, sub2, sub4 } from "../../math/lanes";
import { Triangle, VEC3_BYTES, Vec3 } from "../../math/vector";
import { KIND_ELEMENT_SET, MESH_BYTES } from "../../memory/records";
import { Body, Shape } from "../../shape/shape";
import {
  CORNER_B,
  ElementSet,
  elementSetOf,
  isTriangleSet,
  SOURCE_MESH_F32,
  SOURCE_MESH_F64,
  storeCorner,
} from "../element-set";
import { laneOf, lanesBefore, WIDTH } from "../link";
import { ROW_BYTES, setAabbWithSlack } from "../node";

export const TRIPLE_BYTES: u32 = 12;

/** One of the three vertex numbers at an address, as in the caller's indices. */
export function vertexOf(triple: usize, corner: u32): u32 {
  return load<u32>(triple + corner * sizeof<u32>());
}

@unmanaged
export class Mesh extends ElementSet {
  /** Packed xyz. They are read 16 bytes at a time, so 8 spare bytes follow them. */
  positions: usize;
  /** A bit for each vertex that some triangle has. */
  usedVertices: usize;
  vertexCount: u32;
  // The packing: a mask of `vertexBits` ones, and where vertex 2 and the id start in the last 8 bytes.
  vertexMask: u32;
  vertexBits: u8;
  thirdShift: u8;
  idShift: u8;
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

  /** The address of a leaf's first packed triangle. @inline */
  leaf(link: u32): usize {
    return this.leaves + lanesBefore(link) * this.laneBytes;
  }

  /** The address of an element's packed triangle. @inline */
  packed(element: u32): usize {
    return this.leaves + (lanesBefore(element) + laneOf(element)) * this.laneBytes;
  }

  /** @inline */
  unpackVertex(packed: usize, corner: u32): u32 {
    if (corner === 2) return u32(load<u64>(packed + this.laneBytes - 8) >> this.thirdShift) & this.vertexMask;
    return u32(corner ? load<u64>(packed) >> this.vertexBits : load<u64>(packed)) & this.vertexMask;
  }

  /** @inline */
  unpackId(packed: usize): u32 {
    return u32(load<u64>(packed + this.laneBytes - 8) >> this.idShift);
  }

  /** Writes no byte outside the packed triangle, since another thread may be writing the next. @inline */
  pack(packed: usize, indices: usize, id: u32): void {
    const triple = indices + id * TRIPLE_BYTES;
    const offset = this.laneBytes - 8;
    const low = u64(vertexOf(triple, 0)) | (u64(vertexOf(triple, 1)) << this.vertexBits);
    const high = (u64(vertexOf(triple, 2)) << this.thirdShift) | (u64(id) << this.idShift);
    store<u64>(packed, low);
    store<u64>(packed + offset, high | (low >> u64(8 * offset)));
  }

  /** The number of the vertex at one corner of an element. */
  vertexAt(element: u32, corner: u32): u32 {
    return this.unpackVertex(this.packed(element), corner);
  }

  /** The caller's number for an element. @inline */
  triangleId(element: u32): u32 {
    return this.unpackId(this.packed(element));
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

  loadElement(element: u32, out: Triangle): void {
    if (this.isF64) loadCorners<f64>(this, element, out);
    else loadCorners<f32>(this, element, out);
  }

  /** The triangle whose three vertex numbers are at an address. */
  loadTriangle(triple: usize, out: Triangle): void {
    for (let corner: u32 = 0; corner < 3; corner++) this.loadVertex(vertexOf(triple, corner), out.corner(corner));
  }
}

/** Whether a shape is a mesh of triangles. Points and lines are only stored as one. @inline */
export function isMesh(shape: Shape): bool {
  return isTriangleSet(shape) && changetype<ElementSet>(shape).source <= SOURCE_MESH_F64;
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
export function loadCorners<T>(mesh: Mesh, element: u32, out: Triangle): void {
  const packed = mesh.packed(element);
  const a = mesh.unpackVertex(packed, 0);
  const b = mesh.unpackVertex(packed, 1);
  const c = mesh.unpackVertex(packed, 2);
  loadMeshVertex<T>(mesh, a, out.a);
  loadMeshVertex<T>(mesh, b, out.b);
  loadMeshVertex<T>(mesh, c, out.c);
}

/** @inline */
export function vertexAddress<T>(mesh: Mesh, vertex: u32): usize {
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

/** One corner of a leaf's four triangles, whose vertex numbers are `shift` bits into words `step` bytes apart. @inline */
function gatherCornerF32(mesh: Mesh, word: usize, step: u32, shift: u64, origin: v128, scale: v128, out: usize): void {
  const positions = mesh.positions;
  const mask = mesh.vertexMask;
  const v0 = v128.load(positions + (u32(load<u64>(word) >> shift) & mask) * TRIPLE_BYTES);
  const v1 = v128.load(positions + (u32(load<u64>(word + step) >> shift) & mask) * TRIPLE_BYTES);
  const v2 = v128.load(positions + (u32(load<u64>(word + 2 * step) >> shift) & mask) * TRIPLE_BYTES);
  const v3 = v128.load(positions + (u32(load<u64>(word + 3 * step) >> shift) & mask) * TRIPLE_BYTES);
  storeCorner(
    out,
    mul4(sub4(v0, origin), scale),
    mul4(sub4(v1, origin), scale),
    mul4(sub4(v2, origin), scale),
    mul4(sub4(v3, origin), scale),
  );
}

/** One coordinate, at an offset in bytes, of four f64 vertices. It rounds as `inFrame` does. @inline */
function rowInFrame(a: usize, b: usize, c: usize, d: usize, at: usize, origin: v128, scale: v128): v128 {
  const low = mul2(sub2(v128.load64_lane(b + at, v128.load64_zero(a + at), 1), origin), scale);
  const high = mul2(sub2(v128.load64_lane(d + at, v128.load64_zero(c + at), 1), origin), scale);
  return lowHalves(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high));
}

/** Writes a leaf's packet: rows x, y and z of each corner, in the frame, with a lane for each triangle. */
export function gatherF64(mesh: Mesh, link: u32, packet: usize): void {
  const leaf = mesh.leaf(link);
  const step = mesh.laneBytes;
  const mask = mesh.vertexMask;
  const positions = mesh.positions;
  const originX = f64x2.splat(mesh.originX);
  const originY = f64x2.splat(mesh.originY);
  const originZ = f64x2.splat(mesh.originZ);
  const scale = f64x2.splat(mesh.scale);
  for (let corner: u32 = 0; corner < 3; corner++) {
    const word = corner === 2 ? leaf + step - 8 : leaf;
    const shift: u64 = corner === 2 ? mesh.thirdShift : corner * mesh.vertexBits;
    const v0 = positions + (u32(load<u64>(word) >> shift) & mask) * VEC3_BYTES;
    const v1 = positions + (u32(load<u64>(word + step) >> shift) & mask) * VEC3_BYTES;
    const v2 = positions + (u32(load<u64>(word + 2 * step) >> shift) & mask) * VEC3_BYTES;
    const v3 = positions + (u32(load<u64>(word + 3 * step) >> shift) & mask) * VEC3_BYTES;
    const rows = packet + corner * CORNER_B;
    v128.store(rows, rowInFrame(v0, v1, v2, v3, 0, originX, scale));
    v128.store(rows, rowInFrame(v0, v1, v2, v3, 8, originY, scale), ROW_BYTES);
    v128.store(rows, rowInFrame(v0, v1, v2, v3, 16, originZ, scale), 2 * ROW_BYTES);
  }
}

/** As `gatherF64`, with the mesh's fields in registers. The engine would read them again for each vertex. @inline */
export function gatherF32(mesh: Mesh, link: u32, packet: usize): void {
  const leaf = mesh.leaf(link);
  const step = mesh.laneBytes;
  const origin = mesh.originLanes;
  const scale = mesh.scaleLanes;
  gatherCornerF32(mesh, leaf, step, 0, origin, scale, packet);
  gatherCornerF32(mesh, leaf, step, mesh.vertexBits, origin, scale, packet + CORNER_B);
  gatherCornerF32(mesh, leaf + step - 8, step, mesh.thirdShift, origin, scale, packet + 2 * CORNER_B);
}

/** @inline */
export function fitLeaf<T>(mesh: Mesh, link: u32, slot: usize): void {
  let low = f32x4.splat(Infinity);
  let high = f32x4.splat(-Infinity);
  for (let packed = mesh.leaf(link), end = packed + WIDTH * mesh.laneBytes; packed < end; packed += mesh.laneBytes) {
    const a = inFrame<T>(mesh, mesh.unpackVertex(packed, 0));
    const b = inFrame<T>(mesh, mesh.unpackVertex(packed, 1));
    const c = inFrame<T>(mesh, mesh.unpackVertex(packed, 2));
    low = min4(low, min4(min4(a, b), c));
    high = max4(high, max4(max4(a, b), c));
  }
  setAabbWithSlack(slot, low, high);
}

/** Reads a word of two corners of each of a leaf's triangles, which are nearly all its vertices, to prefetch them. @inline */
export function touchVertices(mesh: Mesh, leaf: usize): u32 {
  let bits: u32 = 0;
  const vertexBytes: u32 = mesh.isF64 ? 24 : 12;
  for (let packed = leaf, end = leaf + WIDTH * mesh.laneBytes; packed < end; packed += mesh.laneBytes) {
    bits ^= load<u32>(mesh.positions + mesh.unpackVertex(packed, 0) * vertexBytes);
    bits ^= load<u32>(mesh.positions + mesh.unpackVertex(packed, 1) * vertexBytes, 8);
  }
  return bits;
}

/** The bits that the numbers below `count` need, and at least one. */
function bitsFor(count: u32): u32 {
  return 32 - clz(max<u32>(count, 2) - 1);
}

export function startMesh(mesh: Mesh, vertexCount: u32, triangleCount: u32, usedVertices: usize): void {
  assert(offsetof<Mesh>() <= usize(MESH_BYTES));
  memory.fill(changetype<usize>(mesh), 0, MESH_BYTES);
  mesh.kind = KIND_ELEMENT_SET;
  mesh.cornerCount = 3;
  mesh.elementCount = triangleCount;
  const vertexBits = bitsFor(vertexCount);
  const idBits = bitsFor(triangleCount);
  mesh.laneBytes = max<u32>(8, (3 * vertexBits + idBits + 7) / 8);
  mesh.vertexMask = (1 << vertexBits) - 1;
  mesh.vertexBits = u8(vertexBits);
  mesh.thirdShift = u8(64 - idBits - vertexBits);
  mesh.idShift = u8(64 - idBits);
  mesh.vertexCount = vertexCount;
  mesh.usedVertices = usedVertices;
}

/** Writes 0, 1, 2 and so on: the indices of a mesh that has none. */
export function writeSequentialIndices(indices: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(indices + i * sizeof<u32>(), i);
}
