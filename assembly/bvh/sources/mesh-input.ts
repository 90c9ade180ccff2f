// Checks a mesh's indices and positions, and finds its bounds and its frame. Only the vertices that some triangle uses
// count. Each pass takes a range, so that a pool can share it among tasks.
//
// `flags` has a byte for each vertex, and 7 more. Setting the bits of `usedVertices` at once would make each store wait
// for the one before, and threads could not share them.

import { Bounds } from "../../math/bounds";
import { high2, low2, max2, min2, sub2 } from "../../math/lanes";
import { MAX_COORDINATE } from "../../memory/limits";
import { NOT_FOUND } from "../../memory/results";
import { Aabb } from "../../shape/aabb";
import { Shape } from "../../shape/shape";
import { SOURCE_MESH_F32, SOURCE_MESH_F64 } from "../element-set";
import { Mesh, vertexAddress } from "./mesh";

/** Flags the vertices that a range of indices names. Returns the position of the first that is out of range, or NOT_FOUND. */
export function flagVertices(mesh: Mesh, indices: usize, first: u32, end: u32, flags: usize): i32 {
  const vertexCount = mesh.vertexCount;
  for (let i = first; i < end; i++) {
    const vertex = load<u32>(indices + i * sizeof<u32>());
    if (vertex >= vertexCount) return i;
    store<i8>(flags + vertex, -1);
  }
  return NOT_FOUND;
}

/** `first` is a multiple of 8. */
function packFlags(mesh: Mesh, flags: usize, first: u32, end: u32): void {
  for (let vertex = first; vertex < end; vertex += 8)
    store<u8>(mesh.usedVertices + (vertex >> 3), i8x16.bitmask(v128.load64_zero(flags + vertex)));
}

/** Fills `usedVertices`, and returns what `flagVertices` does. */
export function markUsedVertices(mesh: Mesh, indices: usize, flags: usize): i32 {
  memory.fill(flags, 0, mesh.vertexCount + 7);
  const bad = flagVertices(mesh, indices, 0, mesh.triangleCount * 3, flags);
  packFlags(mesh, flags, 0, mesh.vertexCount);
  return bad;
}

/** Two successive coordinates, as f64x2. @inline */
function pairAt<T>(address: usize): v128 {
  return sizeof<T>() === sizeof<f32>() ? f64x2.promote_low_f32x4(v128.load64_zero(address)) : v128.load(address);
}

function fitBounds<T>(mesh: Mesh, first: u32, end: u32, out: Bounds): i32 {
  const limit = f64x2.splat(MAX_COORDINATE);
  let minXY = f64x2.splat(mesh.triangleCount > 0 ? Infinity : 0);
  let minYZ = minXY;
  let maxXY = sub2(f64x2.splat(0), minXY);
  let maxYZ = maxXY;
  for (let vertex = first; vertex < end; vertex++) {
    if (!mesh.isUsed(vertex)) continue;
    const xy = pairAt<T>(vertexAddress<T>(mesh, vertex));
    const yz = pairAt<T>(vertexAddress<T>(mesh, vertex) + sizeof<T>());
    if (i64x2.bitmask(v128.and(f64x2.le(f64x2.abs(xy), limit), f64x2.le(f64x2.abs(yz), limit))) !== 3) return vertex;
    minXY = min2(minXY, xy);
    minYZ = min2(minYZ, yz);
    maxXY = max2(maxXY, xy);
    maxYZ = max2(maxYZ, yz);
  }
  out.min.set(low2(minXY), low2(minYZ), high2(minYZ));
  out.max.set(low2(maxXY), low2(maxYZ), high2(maxYZ));
  return NOT_FOUND;
}

/** Writes the AABB of the used vertices in a range. Returns the first of them that is out of range, or NOT_FOUND. */
export function boundVertices(mesh: Mesh, first: u32, end: u32, out: Bounds): i32 {
  return mesh.isF64 ? fitBounds<f64>(mesh, first, end, out) : fitBounds<f32>(mesh, first, end, out);
}

/** Points the mesh at changed positions, and forgets the optional data that was fitted to the old ones. */
export function usePositions(mesh: Mesh, positions: usize): void {
  mesh.positions = positions;
  mesh.orientedBoxes = mesh.spheres = mesh.discs = 0;
  mesh.hull = changetype<Shape>(0);
}

/** Gives the mesh positions that have yet to be checked. */
export function placePositions(mesh: Mesh, positions: usize, isF64: bool): void {
  usePositions(mesh, positions);
  mesh.isF64 = isF64;
  mesh.source = isF64 ? SOURCE_MESH_F64 : SOURCE_MESH_F32;
}

/** Gives the mesh its positions, bounds and frame. Returns the first used vertex out of range, or NOT_FOUND. */
export function setPositions(mesh: Mesh, positions: usize, isF64: bool): i32 {
  placePositions(mesh, positions, isF64);
  const bad = boundVertices(mesh, 0, mesh.vertexCount, mesh);
  mesh.chooseFrame();
  if (mesh.radius > 0 && mesh.elementCount > 0) changetype<Aabb>(mesh).grow(mesh.radius);
  return bad;
}

/** A pool's task, once all vertices are flagged: `boundVertices` on a range that starts at a multiple of 8. */
export function boundFlaggedVertices(mesh: Mesh, flags: usize, first: u32, end: u32, out: Bounds): i32 {
  packFlags(mesh, flags, first, end);
  return boundVertices(mesh, first, end, out);
}

/** Gives the mesh its bounds and frame from the AABBs of those tasks, in order. That of a range may be empty. */
export function joinBounds(mesh: Mesh, boxes: usize, count: u32): void {
  memory.copy(changetype<usize>(mesh), boxes, offsetof<Bounds>());
  for (let i: u32 = 1; i < count; i++) {
    const box = changetype<Bounds>(boxes + i * offsetof<Bounds>());
    if (box.minX > box.maxX) continue;
    mesh.include(box.min);
    mesh.include(box.max);
  }
  mesh.chooseFrame();
}
