// Which way each triangle of a solid faces, as the rule "auto" counts it. Volumes are integrals over those signs.
// Where crossings are counted with their signs, a shell has one sign, from shells.ts. A solid with holes faces outward.
// A closed mesh whose triangles face either way, a solid by parity, is oriented here:
// 1. Across each edge of two triangles, join the sides of them that must be alike. That gives oriented patches.
// 2. For each patch, find a triangle that has the solid on just one side. A patch without one is buried, and gets 0.

import { Mesh } from "../bvh/sources/mesh";
import { greater, ROUNDOFF, unitScale } from "../math/scalar";
import { cross, maxAbsDiff, plusScaled, Triangle, takeCentred, Vec3 } from "../math/vector";
import { idTableBytes, takeIdTable } from "../memory/id-table";
import { SOLID_BY_COUNT, SOLID_BY_PARITY } from "../memory/records";
import { rewind, scratchMark, take } from "../memory/scratch";
import { Arena, NO_INDEX, takeArena, U32Array } from "../memory/u32-array";
import { unitNormal } from "../predicates/orientation";
import { EdgeKeys } from "./adjacency";
import { DisjointSets } from "./boundary";
import { encloses } from "./parity";
import { loadById, takeUnposed } from "./shells";
import { isReversed, solidityOf } from "./solidity";

/** 1 if a triangle, by id, faces out of the solid, -1 if into it, and 0 if it bounds nothing. */
export function facingOf(mesh: Mesh, id: u32): i32 {
  return load<i8>(mesh.facings + id);
}

function hasNegativeVolume(mesh: Mesh, indices: U32Array): bool {
  const scale = unitScale(maxAbsDiff(mesh.max, mesh.min));
  const corners = take<Triangle>();
  const mark = scratchMark();
  let volume: f64 = 0;
  for (let id: u32 = 0; id < mesh.triangleCount; id++, rewind(mark)) {
    loadById(mesh, indices, id, corners);
    const offsets = takeCentred(mesh.min, corners, scale);
    volume += offsets.a.dot(cross(offsets.b, offsets.c));
  }
  return volume < 0;
}

/** Step 1. A triangle's front is the member 2 × id, and its back the next one. */
function joinSides(mesh: Mesh, indices: U32Array, arena: Arena): DisjointSets {
  const count = mesh.triangleCount * 3;
  const sides = changetype<DisjointSets>(arena.u32Array(2 * mesh.triangleCount)).separate(2 * mesh.triangleCount);
  const seen = takeIdTable(arena.bytes(idTableBytes(count)), count);
  // For an edge's first use: its second, or itself once there is a third.
  const partners = arena.u32Array(count).clear(count);
  const edges = changetype<EdgeKeys>(indices);
  for (let i: u32 = 0; i < count; i++) indices.set(i, mesh.weldedVertex(indices.at(i)));
  for (let edge: u32 = 0; edge < count; edge++) {
    const first = edges.isCollapsed(edge) ? edge : seen.add<EdgeKeys>(edges, edge);
    if (first !== edge) partners.set(first, partners.at(first) === NO_INDEX ? edge : first);
  }
  for (let edge: u32 = 0; edge < count; edge++) {
    const partner = partners.at(edge);
    if (partner === NO_INDEX || partner === edge) continue;
    // Triangles that face alike run along their edge in opposite directions.
    const differ = u32(indices.at(edge) === indices.at(partner));
    sides.join(2 * (edge / 3), 2 * (partner / 3) + differ);
    sides.join(2 * (edge / 3) + 1, 2 * (partner / 3) + 1 - differ);
  }
  return sides;
}

/** Step 2. `isOuter` marks the sets of sides that have been found to look out of the solid. */
function orientByParity(mesh: Mesh, indices: U32Array, arena: Arena): void {
  const sides = joinSides(mesh, indices, arena);
  const isOuter = arena.u32Array(2 * mesh.triangleCount).zero(2 * mesh.triangleCount);
  const instance = takeUnposed(mesh);
  const corners = take<Triangle>();
  const normal = take<Vec3>();
  // Far enough from a face to be clear of cracks, and of the rounding of its centre.
  const step = 4 * solidityOf(mesh).gap + 1024 * ROUNDOFF * greater(mesh.min.maxAbs(), mesh.max.maxAbs());
  const mark = scratchMark();
  for (let id: u32 = 0; id < mesh.triangleCount; id++, rewind(mark)) {
    if (isOuter.at(sides.find(2 * id)) || isOuter.at(sides.find(2 * id + 1))) continue;
    loadById(mesh, indices, id, corners);
    if (!unitNormal(corners, normal)) continue;
    const centre = corners.pointAt(1.0 / 3, 1.0 / 3);
    const isFrontInside = encloses(instance, plusScaled(centre, normal, step));
    if (isFrontInside !== encloses(instance, plusScaled(centre, normal, -step)))
      isOuter.set(sides.find(2 * id + u32(isFrontInside)), 1);
  }
  for (let id: u32 = 0; id < mesh.triangleCount; id++)
    store<i8>(mesh.facings + id, isOuter.at(sides.find(2 * id)) - isOuter.at(sides.find(2 * id + 1)));
}

/** The table of edges, and seven u32 for each triangle: two sides, three partners and two marks. */
export function facingWorkspaceBytes(mesh: Mesh): f64 {
  if (solidityOf(mesh).kind !== SOLID_BY_PARITY) return 0;
  return f64(idTableBytes(mesh.triangleCount * 3)) + 28 * f64(mesh.triangleCount) + 32;
}

/** Fills a byte for each triangle of a solid. It overwrites `indices`. */
export function findFacings(mesh: Mesh, indices: U32Array, workspace: usize, facings: usize): void {
  const mark = scratchMark();
  const solidity = solidityOf(mesh);
  mesh.facings = facings;
  if (solidity.kind === SOLID_BY_PARITY) {
    orientByParity(mesh, indices, takeArena(workspace));
  } else if (solidity.kind === SOLID_BY_COUNT && solidity.shellCount > 1) {
    for (let id: u32 = 0; id < mesh.triangleCount; id++) store<i8>(facings + id, isReversed(solidity, id) ? -1 : 1);
  } else {
    const isInsideOut = solidity.kind === SOLID_BY_COUNT && hasNegativeVolume(mesh, indices);
    memory.fill(facings, isInsideOut ? 0xff : 1, mesh.triangleCount);
  }
  rewind(mark);
}
